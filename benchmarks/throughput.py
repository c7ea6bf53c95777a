"""Answers a second, against a bare Flask route with one Lua script on the same Redis.

    python -m benchmarks.throughput

The same workers drive all three, with no time to think. Each round has a new project.
"""

import sys
from pathlib import Path

import click
import numpy as np

from benchmarks.stage import EAGER, own_service, processor_seconds, program, training_idle
from partwise.launcher import free_port
from partwise.loadtest.crowd import Workplace
from partwise.loadtest.run import Clock, Load, drive, prepare
from pipeline.evaluation.results import markdown
from pipeline.evaluation.synthetic import synthetic


@click.command()
@click.option("--seconds", default=20)
@click.option("--workers", default=64)
@click.option("--rounds", default=3)
def main(seconds: int, workers: int, rounds: int) -> None:
    sample, load, port = synthetic(20_000, 10), Load(workers, 1, seconds), free_port()
    found: dict[str, list[list[float]]] = {"Bare Flask": [], "Training idle": [], "Training": []}

    def run(name: str, url: str, invite: str, clock: Clock) -> None:
        report = drive(Workplace(url, invite, sample.oracle, EAGER), load, lambda _: None, clock)
        cpu = report["server_cpu_ms_per_answer"]
        latency = report["latency_ms"]["p50"], report["latency_ms"]["p99"]
        found[name].append(
            [report["answers_per_second"], *latency, cpu["web"], cpu["redis"], cpu["celery-quick"]]
        )
        click.echo(f"{name}: {found[name][-1]} {report['waits']}", err=True)

    for _ in range(rounds):
        with own_service() as (service, client):
            command = [
                sys.executable,
                Path(__file__).with_name("bare.py"),
                service.settings.redis_url,
                port,
            ]
            with program(command, url := f"http://127.0.0.1:{port}") as bare:
                run(
                    "Bare Flask",
                    url,
                    "",
                    lambda: service.processor_seconds() | {"web": processor_seconds(bare)},
                )
            project = prepare(client, sample, 10**6)
            with training_idle(service):
                run("Training idle", service.url, project["invite"], service.processor_seconds)
        with own_service() as (service, client):
            run(
                "Training",
                service.url,
                prepare(client, sample, 10**6)["invite"],
                service.processor_seconds,
            )
    medians = {name: np.median(runs, axis=0) for name, runs in found.items()}
    rows = [
        [
            name,
            f"{rate:,.0f}",
            f"{rate / medians['Bare Flask'][0]:.2f}",
            *(f"{each:.2f}" for each in rest),
        ]
        for name, (rate, *rest) in medians.items()
    ]
    header = [
        "",
        "Answers a second",
        "Ratio",
        "p50 ms",
        "p99 ms",
        "Web CPU ms",
        "Redis CPU ms",
        "Aggregation and planning CPU ms",
    ]
    click.echo(markdown(header, rows))


if __name__ == "__main__":
    main()
