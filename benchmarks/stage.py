"""What the benchmarks of the service share."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
import psutil

from partwise import ApiError, Client, processes
from partwise.launcher import Service, free_port
from partwise.loadtest.crowd import Habits
from pipeline.evaluation.crowds import Crowd

EAGER = Habits(Crowd(((0.9, 0.9),)))


@contextmanager
def own_service() -> Iterator[tuple[Service, Client]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Service(Path(folder), "127.0.0.1", free_port(), private=True) as service,
        Client(service.url, service.token) as client,
    ):
        yield service, client


@contextmanager
def training_idle(service: Service) -> Iterator[None]:
    """Aggregation and planning go on."""
    trainers = service.family("celery-slow")
    for each in trainers:
        each.suspend()
    try:
        yield
    finally:
        for each in trainers:
            each.resume()


@contextmanager
def program(command: Sequence[object], ready: str = "", **options: Any) -> Iterator[psutil.Process]:
    """Running, once the address `ready` answers. It is ended with its children."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **(quiet | options)) as started:
        process = psutil.Process(started.pid)
        try:
            while ready and not answers(ready):
                assert started.poll() is None, f"{command} ended"
                time.sleep(0.2)
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                processes.end([process, *process.children(recursive=True)], grace=5)


def answers(url: str) -> bool:
    try:
        return httpx2.get(url, trust_env=False).status_code < 500
    except httpx2.TransportError:
        return False


def processor_seconds(process: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children(recursive=True)))


def eventually(check: Callable[[], Any], what: str, seconds: float = 90) -> Any:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(ApiError, StopIteration, psutil.Error):
            if result := check():
                return result
        time.sleep(0.2)
    raise AssertionError(f"waited {seconds} s for {what}")
