"""Latency, time and memory as the collection grows, through a real service. It needs Linux.

    python -m benchmarks.scale

At each size, workers answer at an even pace with learning on. Memory is the peak resident size of
any one process, mapped files included.
"""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import click

from benchmarks.stage import EAGER, own_service
from partwise.launcher import Service
from partwise.loadtest.crowd import Workplace
from partwise.loadtest.run import Load, drive
from pipeline.evaluation.results import markdown
from pipeline.evaluation.synthetic import WIDTH, synthetic


@contextmanager
def peaks(service: Service, found: dict[str, float], **roles: str) -> Iterator[None]:
    """Adds the megabytes of each role's largest process, under the name that it is given."""
    folders = {
        name: [Path(f"/proc/{p.pid}") for p in service.family(role)] for name, role in roles.items()
    }
    for folder in (folder for own in folders.values() for folder in own):
        (folder / "clear_refs").write_text("5")
    yield
    for name, own in folders.items():
        sizes = (
            re.findall(r"VmHWM:\s*(\d+)", (folder / "status").read_text())[0] for folder in own
        )
        found[f"{name}, MB"] = max(map(int, sizes)) / 1000


def longest(service: Service, role: str, duty: str) -> float:
    lines = (service.folder / f"logs/{role}.log").read_text().splitlines()
    steps = [json.loads(line) for line in lines if f'"duty": "{duty}' in line]
    return max(step["seconds"] for step in steps)


def measure(parts: int, labels: int, seconds: int) -> dict[str, float]:
    sample, found = synthetic(parts, labels), {"Features, MB": parts * WIDTH * 4 / 1e6}
    with own_service() as (service, client):
        named = [{"name": name} for name in sample.labels]
        project = client.create_project(
            name="Scale", labels=named, budget="1000", pay_per_answer="0.01"
        )
        with peaks(service, found, Import="celery-slow"):
            client.import_examples(name := project["id"], "examples.jsonl", sample.content)
        client.start(name)
        client.settled(name)
        found["Import, s"] = longest(service, "celery-slow", "import")
        place = Workplace(service.url, project["invite"], sample.oracle, replace(EAGER, think=0.5))
        with peaks(service, found, Planning="celery-quick", Training="celery-slow"):
            report = drive(place, Load(50, 1, seconds), lambda _: None, dict)
            client.pause(name)
            client.settled(name)
        found["Planning, s"] = longest(service, "celery-quick", "plan")
        found["Training, s"] = longest(service, "celery-slow", "train")
        with peaks(service, found, Export="web"):
            began = time.monotonic()
            assert sum(block.count(b"\n") for block in client.export(name)) > parts // 10 * labels
            found["Export, s"] = time.monotonic() - began
    found = dict(sorted(found.items())) | {
        f"Latency {p}, ms": report["latency_ms"][p] for p in ("p50", "p99")
    }
    click.echo(f"{parts}: {found} {report['waits']}", err=True)
    return found


@click.command()
@click.option("--parts", default="10000,100000,1000000")
@click.option("--labels", default=50)
@click.option("--seconds", default=40)
def main(parts: str, labels: int, seconds: int) -> None:
    os.environ["PARTWISE_LOG_LEVEL"] = "debug"
    sizes = [int(size) for size in parts.split(",")]
    runs = [measure(size, labels, seconds) for size in sizes]
    rows = [[name, *(f"{run[name]:,.1f}" for run in runs)] for name in runs[0]]
    click.echo(markdown(["Parts", *(f"{size:,}" for size in sizes)], rows))


if __name__ == "__main__":
    main()
