"""One process for each role. Each imports only what it needs, so that it starts quickly."""

import logging
import os
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from celery import signals
from flask import Flask

from partwise import logs
from partwise.launcher import check_port, check_store
from pipeline.settings import Settings
from pipeline.store import duties
from pipeline.store.connection import Store, StoreError
from workers.app import SWEEP_SECONDS, create_celery

#: Requests spend most of their time waiting for Redis to sync, and Redis syncs them together.
WEB_THREADS = 16
#: After SIGTERM, requests that are under way have this long to end.
DRAIN_SECONDS = 10
log = logging.getLogger(__name__)


def _begin(role: str) -> Settings:
    logs.start(role, settings := Settings.load())
    # With a listener, Celery leaves logging alone.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    return settings


def web(host: str, port: int, processes: int) -> None:
    from granian import Granian
    from granian.constants import Interfaces

    settings = _begin("web")
    settings.require("operator_token")
    check_store(Store(settings), log.warning)
    check_port(host, port)
    server = Granian(
        "partwise",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        workers=processes,
        blocking_threads=WEB_THREADS,
        websockets=False,
        respawn_failed_workers=True,
        workers_kill_timeout=DRAIN_SECONDS,
        log_dictconfig=logs.configuration("web", settings),
    )
    server.serve(target_loader=_load_app, wrap_loader=False)


def _load_app() -> Flask:
    from api.app import create_app

    return create_app(Settings.load())


def celery(queues: Sequence[str], concurrency: int) -> None:
    from threadpoolctl import threadpool_limits

    from workers import tasks

    settings = _begin("-".join(queues))
    store, app = Store(settings), create_celery(settings)
    check_store(store, log.warning)
    tasks.register(app, store)
    # Labels train side by side in processes; threads on top of that would only contend.
    threadpool_limits(1)
    if not {"aggregate", "plan"} & set(queues):
        os.nice(5)  # On a shared machine, workers' requests come before training.
    # Its own connections, because the pool's children are forked while it runs.
    pulse = threading.Thread(target=_keep_marked, args=(Store(settings), queues), daemon=True)
    signals.worker_ready.connect(lambda **_: pulse.start(), weak=False)
    name = f"{'-'.join(queues)}-{os.getpid()}@%h"
    options = [f"--queues={','.join(queues)}", f"--concurrency={concurrency}", f"--hostname={name}"]
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", *options, *alone])


def _keep_marked(store: Store, queues: Sequence[str]) -> None:
    while True:
        with suppress(StoreError):
            duties.mark_served(store, queues)
        time.sleep(SWEEP_SECONDS)


def beat() -> None:
    create_celery(_begin("beat")).start(["--quiet", "beat"])
