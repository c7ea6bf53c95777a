"""`partwise demo`: a simulated crowd labels strips of digits through the real HTTP routes."""

import csv
import io
import json
import time
from collections.abc import Iterator
from contextlib import ExitStack
from decimal import Decimal
from itertools import cycle, islice

import click
import numpy as np

from api.shapes import Project
from partwise.client import Client
from partwise.launcher import Service
from pipeline.evaluation.digits import LABELS, digit_strips
from pipeline.evaluation.oracle import Oracle

CROWD_SIZE = 8
ACCURACY = 0.99
PAY = Decimal("0.01")
#: Answers that the budget covers beyond the simulated crowd's, for whoever joins.
SPARE_ANSWERS = 500
REPORTS = 20
WATCH_SECONDS = 0.5


def run_demo(service: Service, answers: int, rate: float) -> None:
    oracle = Oracle(digit_strips())
    with Client(service.url, service.token) as operator, ExitStack() as clients:
        project = _start_project(service, operator, oracle, answers)
        click.echo(f"Dashboard:   {service.dashboard_link('/projects/' + project['id'])}")
        click.echo(f"Worker link: {project['worker_url']}\n")
        everything = project["parts"] * len(LABELS) * PAY
        click.echo(
            f"{CROWD_SIZE} simulated workers look for digits in {project['examples']} strips."
            f" Asking every question would cost {everything} USD.\n"
            "Quality is the exported labels' mean average precision against the truth.\n\n"
            "Answers   Spent  Quality"
        )
        crowd = [
            clients.enter_context(operator.join(project["invite"], f"simulated-{number}"))
            for number in range(1, CROWD_SIZE + 1)
        ]
        stream = islice(_work(service, crowd, oracle, rate), answers)
        _report(operator, project["id"], oracle)
        while sum(islice(stream, max(answers // REPORTS, 50))):
            _report(operator, project["id"], oracle)


def _start_project(service: Service, operator: Client, oracle: Oracle, answers: int) -> Project:
    project = operator.create_project(
        name="Digit strips",
        labels=LABELS,
        budget=str(PAY * (answers + SPARE_ANSWERS)),
        pay_per_answer=str(PAY),
        instructions="Each picture is one handwritten digit from a strip of several.",
    )["id"]
    content = "\n".join(map(json.dumps, oracle.blind())).encode()
    operator.import_examples(project, "digits.jsonl", content, lambda job: service.watch(0))
    return operator.start(project)


def _work(service: Service, crowd: list[Client], oracle: Oracle, rate: float) -> Iterator[int]:
    """Workers take turns. Yields 1 for each answer, and ends when there is nothing left."""
    rng, watched = np.random.default_rng(0), 0.0
    for worker in cycle(crowd):
        if time.monotonic() > watched + WATCH_SECONDS:
            service.watch(0)
            watched = time.monotonic()
        time.sleep(1 / rate)
        reply = worker.next_task()
        if task := reply["task"]:
            worker.answer(task["id"], oracle.answer(task, ACCURACY, rng))
            yield 1
        elif reply["status"] == "finished":
            return
        else:
            time.sleep(0.05)


def _report(operator: Client, project: str, oracle: Oracle) -> None:
    status, table = operator.project(project), b"".join(operator.export(project)).decode()
    quality = oracle.mean_average_precision(csv.DictReader(io.StringIO(table)))
    bar = "#" * round(quality * 40)
    click.echo(f"{status['answers']:7,} {status['spent']:>7} {quality:8.3f}  {bar}")
