"""`partwise loadtest`."""

import json
import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from partwise.client import Client
from partwise.commands.common import data_option, operator_token
from partwise.launcher import Interrupted, Service, free_port
from pipeline.errors import InputError, PartwiseError
from pipeline.evaluation.crowds import CROWDS, Crowd

if TYPE_CHECKING:
    from partwise.loadtest.run import Clock
    from pipeline.evaluation.synthetic import Sample

SHARE = click.FloatRange(0, 1)
OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.argument(
    "file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--url", help="A running server. Without it, one is started on loopback.")
@data_option
@click.option("--workers", default=20, type=click.IntRange(1, 100_000))
@click.option("--processes", default=2, type=click.IntRange(1, 256), help="That the workers share.")
@click.option(
    "--think", default=0.2, type=click.FloatRange(0, 3600), help="Mean seconds for an answer."
)
@click.option("--noise", default=0.1, type=SHARE, help="The share of answers that are wrong.")
@click.option(
    "--crowd", type=click.Choice(list(CROWDS)), help="One of the lab's, in place of --noise."
)
@click.option(
    "--abandon", default=0.0, type=SHARE, help="The share of tasks that are left to expire."
)
@click.option("--duration", default=30.0, type=click.FloatRange(1, 86_400), help="In seconds.")
@click.option(
    "--answers", default=1_000_000, type=click.IntRange(1, 10**9), help="That the budget covers."
)
@click.option(
    "--parts", default=20_000, type=click.IntRange(10, 10**7), help="Made up, if there is no FILE."
)
@click.option("--labels", default=10, type=click.IntRange(1, 1000), help="The same.")
@click.option("--strategy", default="default")
@click.option(
    "--checkpoints", default=4, type=click.IntRange(0, 100), help="Exports scored during the run."
)
@click.option("--seed", default=0, type=click.IntRange(0, 2**31))
@click.option("--json", "json_path", default="loadtest.json", type=OUTPUT)
@click.option("--plot", default="loadtest.png", type=OUTPUT)
def loadtest(
    file: Path | None, url: str | None, data: Path, json_path: Path, plot: Path, **chosen: Any
) -> None:
    """Set simulated workers on a new project, report how the server did, and check its books.

    FILE is an examples file whose parts have their true labels.
    """
    from partwise.loadtest import crowd, run
    from partwise.loadtest.plot import draw
    from pipeline.evaluation.synthetic import synthetic

    if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError("--plot must end in .png, .svg or .pdf.")
    for path in (json_path, plot):
        path.parent.mkdir(parents=True, exist_ok=True)
    seed, think, right = chosen["seed"], chosen["think"], 1 - chosen["noise"]
    sample = labelled_sample(file) if file else synthetic(chosen["parts"], chosen["labels"], seed)
    skills = CROWDS[chosen["crowd"]] if chosen["crowd"] else Crowd(((right, right),))
    habits = crowd.Habits(skills, think, chosen["abandon"], math.ceil(2 * think) + 3, seed=seed)
    load = run.Load(*(chosen[name] for name in ("workers", "processes", "duration", "checkpoints")))
    with _server(url, data) as (client, clock):
        click.echo(f"Importing {len(sample.oracle.truth):,} examples at {client.url}.", err=True)
        fields = {
            "strategy": chosen["strategy"],
            "seed": seed,
            "lease_seconds": habits.lease_seconds,
        }
        project = run.prepare(client, sample, chosen["answers"], **fields)
        click.echo(f"{load.workers:,} workers are answering.", err=True)
        place = crowd.Workplace(client.url, project["invite"], sample.oracle, habits)
        report = run.measure(client, project["id"], place, load, clock)
        client.archive(project["id"])
    json_path.write_text(json.dumps({"options": chosen, **report}, indent=2) + "\n")
    draw(report).savefig(plot)
    _show(report)
    click.echo(f"Wrote {json_path} and {plot}.")
    if not all(report["invariants"].values()):
        raise PartwiseError("The books don't balance.")


def labelled_sample(file: Path) -> "Sample":
    from pipeline.data.formats.base import Reading
    from pipeline.data.readers import Upload
    from pipeline.evaluation.oracle import Oracle
    from pipeline.evaluation.synthetic import Sample
    from pipeline.project import ImportOptions

    examples = []
    for where, record in Upload(
        file.read_bytes(), Reading(ImportOptions(filename=file.name))
    ).records():
        if not record.parts or any(part.labels is None for part in record.parts):
            raise InputError(
                f"{where}: the simulated workers need `parts`, each with its `labels`."
            )
        examples.append(record.model_dump(include={"id", "parts"}, exclude_none=True))
    oracle = Oracle(examples)
    if not (
        names := sorted(
            {name for parts in oracle.truth.values() for part in parts for name in part}
        )
    ):
        raise InputError("No part has a label.")
    return Sample(names, "\n".join(map(json.dumps, oracle.blind())).encode(), oracle)


@contextmanager
def _server(url: str | None, data: Path) -> Iterator[tuple[Client, "Clock"]]:
    if url:
        with Client(url, operator_token(data)) as client:
            yield client, dict
        return
    try:
        with (
            tempfile.TemporaryDirectory(prefix="partwise-load-") as folder,
            Service(Path(folder), "127.0.0.1", free_port(), private=True) as service,
            Client(service.url, service.token) as client,
        ):
            yield client, service.processor_seconds
    except Interrupted:
        raise click.Abort from None


def _show(report: dict[str, Any]) -> None:
    click.echo(
        "{answers:,} answers in {seconds} s: {answers_per_second:,} a second".format_map(report)
    )
    titles = {
        "latency_ms": "Latency, ms",
        "waits": "Waits for a task",
        "failed_requests": "Failed requests",
        "server_cpu_ms_per_answer": "Server CPU an answer, ms",
        "lag_seconds": "From answer to model, s",
    }
    for name, title in titles.items():
        if report[name]:
            click.echo(
                f"{title}: "
                + ", ".join(f"{k.replace('_', ' ')} {v}" for k, v in report[name].items())
            )
    click.echo(
        "MAP by spend: "
        + ", ".join("{map:.3f} at {spent}".format_map(p) for p in report["quality"])
    )
    for claim, holds in report["invariants"].items():
        click.echo(f"{'ok' if holds else 'FAILED':>6}  {claim}")
