"""Kill and hinder a real service under load, and check after each fault that nothing was lost.

    python -m benchmarks.faults --faults 200

Workers by the plain link and on shifts answer, abandon tasks, answer late and lose replies. Only
processes that this script started are killed.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from decimal import Decimal
from itertools import count
from pathlib import Path

import click
import httpx2
import psutil
import redis

from benchmarks.stage import eventually
from partwise import Client
from partwise.launcher import free_port
from partwise.loadtest import books
from partwise.loadtest.crowd import Habits, Trace, Workplace
from partwise.loadtest.run import PAY, prepare
from pipeline.evaluation.crowds import Crowd
from pipeline.evaluation.results import markdown
from pipeline.evaluation.synthetic import synthetic

TOKEN, RESUME_SECONDS, FAULTS_A_PROJECT = "token-for-faults", 30, 20
HABITS = Habits(Crowd(((0.9, 0.9),)), think=0.3, abandon=0.02, lease_seconds=1, lose=0.05)
PANEL = {
    "reward": "0.10",
    "answers": 8,
    "fee_percent": "33.3",
    "completion_code": "C",
    "open_link": True,
}
#: What is in each role's command line.
ROLES = {"Redis": "redis", "web server": "partwise web", "scheduler": "partwise beat"}
CELERY = ("--queue=aggregate", "--queue=train")
FAULTS = (
    *ROLES,
    "Celery child",
    "Celery worker",
    "process group",
    "dropped replies",
    "refused writes",
)


class Victim:
    """`partwise up`, in a process group of its own."""

    def __init__(self, folder: Path, rng: random.Random) -> None:
        self.folder, self.port, self.rng = folder, free_port(), rng
        self.client = Client(f"http://127.0.0.1:{self.port}", TOKEN)
        self.start()

    def start(self) -> None:
        env = {
            name: value for name, value in os.environ.items() if not name.startswith("PARTWISE_")
        }
        command = [
            sys.executable,
            "-m",
            "partwise",
            "up",
            "--data",
            self.folder,
            "--port",
            str(self.port),
        ]
        env |= {"PARTWISE_OPERATOR_TOKEN": TOKEN, "PARTWISE_JOINS_PER_MINUTE": "100000"}
        self.up = subprocess.Popen(
            command,
            env=env,
            start_new_session=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def end(self) -> None:
        with self.up, suppress(ProcessLookupError):
            os.killpg(self.up.pid, signal.SIGKILL)

    def child(self, word: str) -> psutil.Process:
        children = psutil.Process(self.up.pid).children
        return eventually(
            lambda: next(c for c in children() if word in " ".join(c.cmdline())), word
        )

    def inflict(self, fault: str) -> None:
        if fault == "Redis":
            with self._unwatched():
                self.child("redis").kill()
                self._expect_503()
        elif fault in ROLES or fault == "Celery worker":
            process = self.child(ROLES.get(fault) or self.rng.choice(CELERY))
            for each in (process, *process.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        elif fault == "Celery child":
            worker = self.child(self.rng.choice(CELERY))
            self.rng.choice(eventually(worker.children, "a child")).kill()
        elif fault == "process group":
            self.end()
            self.start()
        else:
            with redis.Redis.from_url(
                self.child("partwise web").environ()["PARTWISE_REDIS_URL"]
            ) as server:
                (self._drop_replies if fault == "dropped replies" else self._refuse_writes)(server)

    def _drop_replies(self, server: redis.Redis) -> None:
        """Between Redis and its clients. Workers lose some of theirs all the time."""
        for _ in range(40):
            server.client_kill_filter(_type="normal", skipme=True)
            time.sleep(0.03)

    def _refuse_writes(self, server: redis.Redis) -> None:
        """As when it is full, or has lost its replicas."""
        setting = self.rng.choice(["maxmemory", "min-replicas-to-write"])
        server.config_set(setting, 1)
        self._expect_503()
        time.sleep(self.rng.uniform(0.5, 3))
        server.config_set(setting, 0)

    @contextmanager
    def _unwatched(self) -> Iterator[None]:
        """So that what dies stays dead until it has been seen."""
        self.up.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.up.send_signal(signal.SIGCONT)

    def _expect_503(self) -> None:
        time.sleep(0.3)
        body = {"invite": "any", "worker": "w", "secret": "s"}
        ready = httpx2.get(f"{self.client.url}/readyz", trust_env=False)
        joined = httpx2.post(f"{self.client.url}/api/v1/join", json=body, trust_env=False)
        assert ready.status_code == joined.status_code == 503, (ready, joined)


class Trial:
    """One project, with a crowd that comes for each fault."""

    def __init__(self, victim: Victim, seed: int) -> None:
        self.victim, self.client, self.sample = victim, victim.client, synthetic(12_000, 2, seed)
        fields = {
            "lease_seconds": HABITS.lease_seconds,
            "panel": PANEL,
            "screening": False,
            "seed": seed,
        }
        strategy = {"strategy": "cmal", "overlap": 2} if seed % 2 else {}
        self.project = prepare(self.client, self.sample, 100_000, **fields, **strategy)
        self.id, self.trace = self.project["id"], Trace()
        self.versions = [self.read_versions()]
        self.seeds, self.participants = count(seed * 1000), range(100, 100)

    def read_versions(self) -> list[int]:
        return [label["model_version"] for label in self.client.project(self.id)["labels"]]

    @contextmanager
    def crowd(self, until_finished: bool = False) -> Iterator[None]:
        leave, habits = threading.Event(), replace(HABITS, seed=next(self.seeds))
        # Earlier participants come back too: an open shift keeps its money for half an hour.
        self.participants = range(self.participants.start, self.participants.stop + 2)
        groups = [(range(12), False), (self.participants, True)]
        with ThreadPoolExecutor() as pool:
            place = self.client.url, self.project["invite"], self.sample.oracle, habits
            running = [
                pool.submit(Workplace(*place).run, numbers, lambda: not leave.is_set(), from_panel)
                for numbers, from_panel in groups
            ]
            try:
                yield
                if until_finished:
                    eventually(lambda: all(each.done() for each in running), "the work to finish")
            finally:
                leave.set()
        for each in running:
            self.trace.add(each.result())

    def suffer(self, fault: str) -> float:
        """Returns the seconds until every label's model reflects answers given after it."""
        with self.crowd():
            time.sleep(self.victim.rng.uniform(0.5, 1.5))
            self.victim.inflict(fault)
            began = time.monotonic()
            answers = eventually(lambda: self.client.project(self.id), "the server")["answers"]

            def resumed() -> bool:
                self.versions.append(self.read_versions())
                newest = [
                    n["versions"][0]["answers"]
                    for n in self.client.models(self.id)
                    if n["versions"]
                ]
                return len(newest) == 2 and min(newest) > answers

            eventually(resumed, f"training after: {fault}")
            seconds = time.monotonic() - began
        self.check(fault)
        return seconds

    def finish(self) -> None:
        """Nothing is stuck if the crowd can spend the last of a small budget, and be dismissed."""
        now = self.client.project(self.id)
        self.client.set_budget(
            self.id, str(Decimal(now["spent"]) + Decimal(now["reserved"]) + 90 * PAY)
        )
        with self.crowd(until_finished=True):
            pass
        self.check("the end")
        assert Decimal(self.client.settled(self.id)["remaining"]) < PAY
        self.client.archive(self.id)

    def check(self, after: str) -> None:
        found = books.check(self.client, self.id, self.trace.accepted, self.versions)
        assert all(found.values()), f"after {after}: {found}"
        assert not self.client.project(self.id)["training_error"]


def run(
    faults: Sequence[str], seed: int, folder: Path, report: Callable[[str], object] = print
) -> tuple[dict[str, list[float]], int]:
    """The seconds that training took to resume after each kind of fault, and the answers given."""
    victim, seconds, answers = Victim(folder, random.Random(seed)), defaultdict(list), 0
    try:
        victim.up.stdout.readline()
        for first in range(0, len(faults), FAULTS_A_PROJECT):
            trial = Trial(victim, seed + first // FAULTS_A_PROJECT)
            for fault in faults[first : first + FAULTS_A_PROJECT]:
                seconds[fault].append(trial.suffer(fault))
                report(f"{fault}: {seconds[fault][-1]:.1f} s")
            trial.finish()
            answers += len(trial.trace.accepted)
    finally:
        victim.client.close()
        victim.end()
    return seconds, answers


@click.command()
@click.option("--faults", "total", default=200)
@click.option("--seed", default=0)
@click.option("--data", type=click.Path(path_type=Path), help="Keep the data and logs here.")
def main(total: int, seed: int, data: Path | None) -> None:
    rng = random.Random(seed)
    faults = [fault for _ in range(total) for fault in rng.sample(FAULTS, len(FAULTS))][:total]
    with tempfile.TemporaryDirectory() as folder:
        seconds, answers = run(
            faults, seed, data or Path(folder), lambda line: click.echo(line, err=True)
        )
    rows = [
        [name, str(len(s)), f"{sorted(s)[len(s) // 2]:.1f}", f"{max(s):.1f}"]
        for name, s in sorted(seconds.items())
    ]
    click.echo(markdown(["Fault", "Times", "Median s", "Longest s"], rows))
    click.echo(f"{answers:,} acknowledged answers, all there once.")
    if slow := [name for name, each in seconds.items() if max(each) > RESUME_SECONDS]:
        raise click.ClickException(f"Training took over {RESUME_SECONDS} s to resume after {slow}.")


if __name__ == "__main__":
    main()
