"""One load test: make a project, set the crowd on it, and watch."""

import multiprocessing
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ProcessPoolExecutor, wait
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

import numpy as np

from api.shapes import Project
from partwise.client import Client
from partwise.loadtest import books
from partwise.loadtest.crowd import Trace, Workplace
from pipeline.evaluation.oracle import Oracle
from pipeline.evaluation.synthetic import Sample

PAY = Decimal("0.01")
#: Each role's processor seconds so far.
Clock = Callable[[], Mapping[str, float]]
WATCH_SECONDS = 1


@dataclass(frozen=True)
class Load:
    workers: int
    processes: int
    seconds: float
    #: How often quality is measured, besides at the start and the end. Each is an export.
    checkpoints: int = 0


def prepare(client: Client, sample: Sample, answers: int, **fields: Any) -> Project:
    """A running project whose budget covers so many answers."""
    labels = [{"name": name} for name in sample.labels]
    money = {"budget": str(PAY * answers), "pay_per_answer": str(PAY)}
    project = client.create_project(**{"name": "Load test", "labels": labels, **money, **fields})[
        "id"
    ]
    client.import_examples(project, "examples.jsonl", sample.content)
    client.start(project)
    return client.settled(project)


def drive(
    place: Workplace, load: Load, look: Callable[[float], object], clock: Clock
) -> dict[str, Any]:
    """Run the crowd, calling `look` with the seconds so far. The figures include its `trace`."""
    count = min(load.processes, load.workers)
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(_warm_up, range(count)))
        began, before = time.time(), clock()
        shares = (range(n, load.workers, count) for n in range(count))
        running: list[Future[Trace]] = [
            pool.submit(_work, place, share, began + load.seconds) for share in shares
        ]
        while wait(running, WATCH_SECONDS).not_done:
            look(time.time() - began)
        after, trace = clock(), Trace()
        for each in running:
            trace.add(each.result())
    times, latencies = np.reshape(trace.replies, (-1, 2)).T
    seconds, answers = float(times.max(initial=began + 1e-3) - began), len(trace.accepted)
    return {
        "answers": answers,
        "seconds": round(seconds, 1),
        "answers_per_second": round(answers / seconds, 1),
        "latency_ms": _percentiles(1000 * latencies),
        "waits": {
            "count": len(trace.waits),
            "longest_seconds": round(max(trace.waits, default=0), 1),
        },
        "abandoned": trace.abandoned,
        "failed_requests": dict(trace.failures),
        "server_cpu_ms_per_answer": {
            role: round(1000 * (after[role] - before[role]) / max(answers, 1), 3) for role in after
        }
        or None,
        "by_second": [
            {"answers": len(own), **(_percentiles(1000 * own) or {})}
            for own in (latencies[(times - began).astype(int) == n] for n in range(int(seconds)))
        ],
        "trace": trace,
    }


def _warm_up(number: int) -> None:
    """So that every process has started before the clock does."""
    time.sleep(1)


def _work(place: Workplace, numbers: range, until: float) -> Trace:
    return place.run(numbers, lambda: time.time() < until)


@dataclass
class Watcher:
    """The operator's view of a project while the crowd works."""

    client: Client
    project: str
    oracle: Oracle
    load: Load
    versions: list[list[int]] = field(default_factory=list)
    #: By label: when each of its models was published, and the answers that it reflects.
    models: defaultdict[str, set[tuple[float, int]]] = field(
        default_factory=lambda: defaultdict(set)
    )
    quality: list[dict[str, Any]] = field(default_factory=list)

    def look(self, seconds: float) -> None:
        labels = self.client.models(self.project)
        self.versions.append(
            [max((v["version"] for v in n["versions"]), default=0) for n in labels]
        )
        for label in labels:
            self.models[label["label"]] |= {
                (_seconds(v["time"]), v["answers"]) for v in label["versions"]
            }
        if len(self.quality) <= self.load.checkpoints:
            now = self.client.project(self.project)
            done = max(seconds / self.load.seconds, float(now["spent"]) / float(now["budget"]))
            if done * (self.load.checkpoints + 1) >= len(self.quality):
                self.score()

    def score(self) -> None:
        now = self.client.project(self.project)
        found = self.oracle.mean_average_precision(books.table(self.client, self.project, "labels"))
        self.quality.append(
            {"answers": now["answers"], "spent": now["spent"], "map": round(found, 4)}
        )

    def lags(self) -> dict[str, float] | None:
        """From each answer to its label's first model that reflects it, by the server's clock."""
        places, lags = dict[str, int](), []
        models = {label: np.reshape(sorted(each), (-1, 2)).T for label, each in self.models.items()}
        for row in books.table(self.client, self.project, "answers"):
            times, reflected = models[row["label_name"]]
            later = times[reflected >= places.setdefault(row["task_id"], len(places) + 1)]
            lags += (later[:1] - _seconds(row["time"])).tolist()
        return _percentiles(lags)


def measure(
    client: Client, project: str, place: Workplace, load: Load, clock: Clock = dict
) -> dict[str, Any]:
    watcher = Watcher(client, project, place.oracle, load)
    watcher.look(0)
    try:
        report = drive(place, load, watcher.look, clock)
    finally:
        client.pause(project)
    invariants = books.check(client, project, report.pop("trace").accepted, watcher.versions)
    client.settled(project)
    watcher.look(0)
    watcher.score()
    return report | {
        "lag_seconds": watcher.lags(),
        "quality": watcher.quality,
        "invariants": invariants,
    }


def _seconds(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()


def _percentiles(values: Any) -> dict[str, float] | None:
    shares = {"p50": 50, "p90": 90, "p99": 99, "max": 100}
    return (
        {n: round(float(np.percentile(values, q)), 2) for n, q in shares.items()}
        if len(values)
        else None
    )
