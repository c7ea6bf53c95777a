"""`partwise up`: Redis, the web server and Celery as children, with their data in one folder."""

import os
import secrets
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote

import psutil
from filelock import FileLock, Timeout

from partwise import processes, redis_server
from partwise.client import Client
from partwise.commands.common import TOKEN_FILE
from partwise.transport import ApiError
from pipeline.errors import InputError, PartwiseError
from pipeline.settings import PREFIX, Settings
from pipeline.store import duties
from pipeline.store.connection import Store, StoreError
from workers.app import QUEUES

#: Loading a large Redis folder is the slow part of a start.
START_SECONDS = 600
#: Unfinished background work is taken up again after a restart, so it need not be waited for.
GRACE_SECONDS = 3
REDIS_GRACE_SECONDS = 30


class Interrupted(Exception):  # noqa: N818
    """A signal asked the service to stop."""


class Service:
    """A context manager that starts everything on entry, and ends everything on exit."""

    def __init__(
        self, folder: Path, host: str, port: int, install_redis: bool = False, private: bool = False
    ) -> None:
        """A `private` one keeps to its own folder, whatever Redis and blobs the settings name."""
        self.folder, self.host, self.port = folder.resolve(), host, port
        self.install_redis = install_redis
        self.settings = Settings.load()
        if private:
            self.settings.redis_url = self.settings.broker_url = self.settings.blob_url = None
            self.settings.joins_per_minute = 10**9
        self.generated_token = self.settings.operator_token is None
        reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = f"http://{f'[{reachable}]' if ':' in reachable else reachable}:{port}"
        self._stopping = False
        self._children: list[processes.Child] = []
        self._cleanup = ExitStack()

    @property
    def token(self) -> str:
        return self.settings.require("operator_token")

    def dashboard_link(self, path: str = "/") -> str:
        """Signs in by itself, unless the operator chose the token: that one is never printed."""
        return self.url + path + (f"#token={quote(self.token)}" if self.generated_token else "")

    def __enter__(self) -> "Service":
        try:
            self._start()
        except BaseException:
            self._cleanup.close()
            raise
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._cleanup.close()
        if self._stopping and isinstance(error, ApiError):
            raise Interrupted from None  # Ctrl-C ended the web server in the middle of a request.

    def watch(self, seconds: float) -> None:
        """Wait, then restart any child that has died. Raises Interrupted once told to stop."""
        dead = [child for child in self._children if not child.look()]
        # Ctrl-C reaches the children too, perhaps a moment before it reaches this process.
        time.sleep(max(seconds, 0.2) if dead else seconds)
        if self._stopping:
            raise Interrupted
        for child in dead:
            print(f"{child.name} stopped, and is being restarted.", file=sys.stderr)
            child.restart()
        processes.record(self._children, self.folder / "processes.json")

    def family(self, name: str) -> list[psutil.Process]:
        """A child's processes."""
        (child,) = (child for child in self._children if child.name == name)
        child.look()
        return list(child.family)

    def processor_seconds(self) -> dict[str, float]:
        return {
            child.name: sum(sum(p.cpu_times()[:2]) for p in self.family(child.name))
            for child in self._children
        }

    def _ask_to_stop(self, *signal_and_frame: object) -> None:
        self._stopping = True

    def _start(self) -> None:
        program = None if self.settings.redis_url else redis_server.find(self.install_redis)
        self._cleanup.enter_context(_on_signals(self._ask_to_stop))
        self._claim_folder()
        check_port(self.host, self.port)
        self.settings.operator_token = self.settings.operator_token or self._kept_token()
        self.settings.blob_url = self.settings.blob_url or str(self.folder / "blobs")
        if program:
            self._start_redis(program)
        store = Store(self.settings)
        if program:
            self._until("Redis", lambda: _responds(store))
        check_store(store, lambda warning: print(f"Warning: {warning}", file=sys.stderr))
        roles: list[processes.Child] = []
        self._cleanup.callback(processes.stop, roles, GRACE_SECONDS)
        for name, arguments in self._roles().items():
            # -P keeps the current folder's own `api` or `workers` from being imported instead.
            roles.append(self._spawn(name, [sys.executable, "-P", "-m", "partwise", *arguments]))
        self._until("The web server", self._serves)
        self._until(
            "Celery", lambda: duties.sweeps_run(store) and not duties.unserved(store, QUEUES)
        )

    def _roles(self) -> dict[str, list[str]]:
        trainers = str(min(max(os.cpu_count() or 1, 2), 8))
        return {
            "web": ["web", "--host", self.host, "--port", str(self.port)],
            "celery-quick": ["celery", "--queue=aggregate", "--queue=plan", "--concurrency=2"],
            "celery-slow": ["celery", "--queue=train", "--queue=import", "--concurrency", trainers],
            "beat": ["beat"],
        }

    def _claim_folder(self) -> None:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.folder / "logs").mkdir(exist_ok=True)
            self._cleanup.enter_context(FileLock(self.folder / "lock", timeout=0))
        except Timeout:
            raise InputError(f"Partwise is already running on {self.folder}.") from None
        except OSError as error:
            raise InputError(f"Can't keep data in {self.folder}: {error.strerror}.") from None
        processes.end_recorded(self.folder / "processes.json", GRACE_SECONDS)
        self._cleanup.callback((self.folder / "processes.json").unlink, missing_ok=True)

    def _kept_token(self) -> str:
        path = self.folder / TOKEN_FILE
        path.touch(mode=0o600)
        if not path.read_text().strip():
            path.write_text(secrets.token_urlsafe(24) + "\n")
        return path.read_text().strip()

    def _start_redis(self, program: str) -> None:
        # Not in the data folder: a socket's path may have only about 100 characters.
        private = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="pw-", dir="/tmp"))
        path = Path(private) / "redis.sock"
        (self.folder / "redis").mkdir(exist_ok=True)
        self.settings.redis_url = f"unix://{path}"
        child = self._spawn("redis", redis_server.command(program, self.folder / "redis", path))
        self._cleanup.callback(processes.stop, [child], REDIS_GRACE_SECONDS)

    def _spawn(self, name: str, command: list[str]) -> processes.Child:
        chosen = self.settings.model_dump()
        env = {
            **os.environ,
            **{PREFIX + key.upper(): str(value or "") for key, value in chosen.items()},
        }
        self._children.append(processes.Child(name, command, env, self.folder / f"logs/{name}.log"))
        processes.record(self._children, self.folder / "processes.json")
        return self._children[-1]

    def _serves(self) -> bool:
        try:
            with Client(self.url, self.token) as client:
                client.projects()
        except ApiError:
            return False
        return True

    def _until(self, what: str, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            if time.monotonic() > deadline:
                raise PartwiseError(f"{what} did not start. See {self.folder / 'logs'}.")
            self.watch(0.1)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def check_port(host: str, port: int) -> None:
    """Granian shares a port with another granian instead of failing, so look first."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.socket(family) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((host, port))
        except OSError as error:
            raise InputError(
                f"Can't use port {port} on {host} ({error.strerror}). Choose another with --port."
            ) from None


def check_store(store: Store, warn: Callable[[str], None]) -> None:
    try:
        for warning in store.check():
            warn(warning)
    except StoreError as error:
        raise InputError(f"Can't use the Redis at PARTWISE_REDIS_URL: {error}") from None


def _responds(store: Store) -> bool:
    try:
        return bool(store.redis.ping())
    except StoreError:
        return False


@contextmanager
def _on_signals(handle: Callable[..., None]) -> Iterator[None]:
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        numbers.append(signal.SIGHUP)
    earlier = [signal.signal(number, handle) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, earlier, strict=True):
            signal.signal(number, handler)
