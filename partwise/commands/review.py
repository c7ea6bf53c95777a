"""The operator's commands for looking over verdicts, examples and models."""

from typing import Any, Literal, get_args

import click

from api.shapes import Questions
from partwise.client import Client, ReviewList, YesOrNo
from partwise.commands.common import json_option, on_project, print_json, print_records

#: What is shown beside each question.
COLUMNS = {
    "disputed": "yes no",
    "set-aside": "question",
    "reports": "worker note excluded",
    "gold": "answer",
}
limit_option = click.option("--limit", default=20, show_default=True)
offset_option = click.option("--offset", default=0)


@on_project()
@click.argument("which", default="disputed", type=click.Choice(get_args(ReviewList)))
@limit_option
@offset_option
@json_option
def review(client: Client, project: str, which: ReviewList, as_json: bool, **page: int) -> None:
    """List disputed verdicts, questions set aside, reports of broken files, or gold."""
    found = client.review(project, which, **({} if which == "gold" else page))
    _show(found, f"label {COLUMNS[which]}", as_json)


@on_project()
@click.argument("label")
@click.option("--order", type=click.Choice(["likeliest", "unsure", "unlikeliest"]))
@click.option("--source", type=click.Choice(["model", "crowd", "given"]))
@click.option("--min-probability", type=float)
@click.option("--max-probability", type=float)
@limit_option
@offset_option
@json_option
def browse(client: Client, project: str, label: str, as_json: bool, **query: Any) -> None:
    """List examples by a label's probability, each with the part that is its evidence."""
    _show(client.browse(project, label, **query), "probability value source", as_json)


def _show(found: Questions, columns: str, as_json: bool) -> None:
    if as_json:
        print_json(found)
    else:
        print_records(found["questions"], f"example part {columns} text")
        click.echo(f"{len(found['questions']):,} of {found['total']:,}.")


@on_project()
@click.argument("example")
@click.argument("label")
@click.argument("answer", type=click.Choice(get_args(YesOrNo), case_sensitive=False))
@click.option("--part", type=int, help="From 0. Without it, the answer is for the whole example.")
@click.option("--gold", is_flag=True, help="Also check workers by it.")
def rule(
    client: Client,
    project: str,
    example: str,
    label: str,
    answer: YesOrNo,
    part: int | None,
    gold: bool,
) -> None:
    """Give your own answer, which overrides the crowd and the models."""
    client.rule(project, example, label, answer, part, gold)
    click.echo("Your answer is saved.")


@on_project("judge-report")
@click.argument("example")
@click.argument("outcome", type=click.Choice(["exclude", "restore"]))
def judge_report(
    client: Client, project: str, example: str, outcome: Literal["exclude", "restore"]
) -> None:
    """Keep a reported example from workers for good, or give it back to them."""
    client.judge_report(project, example, outcome)
    click.echo(f"{example} is {outcome}d.")


@on_project()
@json_option
def models(client: Client, project: str, as_json: bool) -> None:
    """List the versions that are kept of each label's model."""
    rows = [
        {"label": label["label"], **version}
        for label in client.models(project)
        for version in label["versions"]
    ]
    print_records(rows, "label version time answers positives negatives copy_of", as_json)


@on_project()
@click.argument("label")
@click.argument("version", type=int)
def rollback(client: Client, project: str, label: str, version: int) -> None:
    """Publish an old version of a label's model again, and pin it."""
    client.roll_back(project, label, version)
    click.echo(f"{label} is pinned to version {version}. `partwise unpin` lets it train again.")


@on_project()
@click.argument("label")
def unpin(client: Client, project: str, label: str) -> None:
    """Let a label that was rolled back train again."""
    client.unpin(project, label)
    click.echo(f"{label} trains again.")
