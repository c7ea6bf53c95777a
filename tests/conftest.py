import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from api.app import create_app
from partwise import redis_server
from pipeline.settings import Settings
from pipeline.store.connection import Store
from tests.support import TOKEN, Api, responds, until

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_outside_settings():
    """Tests start their own servers, and must never reach one that the shell points at."""
    with pytest.MonkeyPatch.context() as patch:
        for name in (*Settings.model_fields, "url"):
            patch.delenv(f"PARTWISE_{name.upper()}", raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """As in Celery. On matrices this small, more threads only contend."""
    with threadpool_limits(1), pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")  # For the processes that tests start.
        yield


@pytest.fixture(scope="session")
def redis_url():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        socket = Path(folder) / "redis.sock"
        command = redis_server.command(redis_server.find(), Path(folder), socket)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
            try:
                url = f"unix://{socket}"
                until(lambda: responds(Store(Settings(redis_url=url, blob_url=folder))))
                # Nothing here outlives the server, and the live tests sync as users' servers do.
                Store(Settings(redis_url=url, blob_url=folder)).redis.config_set(
                    "appendfsync", "no"
                )
                yield url
            finally:
                server.terminate()


@pytest.fixture
def server_settings(redis_url, tmp_path):
    return Settings(
        operator_token=TOKEN,
        redis_url=redis_url,
        blob_url=str(tmp_path / "blobs"),
        cache_dir=tmp_path / "cache",
        text_features="tfidf",
    )


@pytest.fixture
def operator(server_settings):
    """The real app on an empty Redis. Background work runs only when a test asks for it."""
    api = Api(create_app(server_settings), TOKEN)
    api.store.redis.flushall()
    return api


@pytest.fixture
def shared_data():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the measuring data is not beside the checkout")
    return folder


def pytest_collection_modifyitems(items):
    """The slow tests start first, so that the processes end together."""
    items.sort(key=lambda item: item.path.parent.name != "live")
