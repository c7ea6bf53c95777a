"""The operator's commands for a project and its labels."""

from collections.abc import Iterable
from typing import Any, get_args

import click

from api.shapes import Label, Project
from partwise.client import Client
from partwise.commands.common import (
    Command,
    connected,
    json_option,
    on_project,
    print_json,
    print_table,
)
from partwise.transport import given
from pipeline.errors import InputError
from pipeline.project import FeatureKind, Split
from pipeline.strategies import STRATEGIES
from pipeline.validation import fold

DEFINITION = "'NAME: DESCRIPTION'"
#: Those of `create` that `set` has too.
EDITABLE = (
    click.option("--instructions", help="Shown to workers."),
    click.option("--min-hourly-pay", metavar="AMOUNT", help="Warn of workers who earn less."),
    click.option("--run-length", type=int, help="Questions about one label in a row."),
    click.option("--lease-seconds", type=int, help="How long a worker may hold a task."),
    click.option("--max-skips", type=int, help="Skips that set a question aside."),
    click.option("--qualification", type=int, help="Gold questions that each worker begins with."),
    click.option("--pass-mark", type=float, help="The share of those to get right."),
    click.option("--screening/--no-screening", default=None, help="Stop careless workers."),
    click.option("--audit-share", type=float, help="The share of answers that go to the audit."),
    click.option("--answers-per-fix", type=float, help="Advise stopping a label past this cost."),
    click.option("--auto-stop/--no-auto-stop", default=None, help="Follow that advice."),
)


def editable(command: Command) -> Command:
    for option in reversed(EDITABLE):
        command = option(command)
    return command


@click.command()
@click.argument("name")
@click.option(
    "--label",
    "labels",
    multiple=True,
    required=True,
    metavar=DEFINITION,
    help="A label, with or without a description; repeat for each.",
)
@click.option("--keywords", multiple=True, metavar="'LABEL: WORD, WORD'", help="For a label.")
@click.option("--budget", required=True, metavar="AMOUNT")
@click.option("--pay", "pay_per_answer", required=True, metavar="AMOUNT", help="For one answer.")
@click.option("--pay-per-1000-characters", metavar="AMOUNT", help="On top of --pay.")
@click.option("--currency", help="A code such as USD, for display.")
@click.option("--strategy", help=f"One of {', '.join(STRATEGIES)}.")
@click.option("--rho", type=float, help="For the semantic-gap strategies.")
@click.option("--overlap", type=int, help="A fixed number of answers a question.")
@click.option("--max-overlap", type=int, help="The most that the default strategy buys.")
@click.option("--min-parts", type=int, help="Parts that must have a label for their example to.")
@click.option("--min-share", type=float, help="The same, as a share of its parts.")
@click.option("--split", type=click.Choice(get_args(Split)), help="How examples get parts.")
@click.option("--language", help="Of the text, such as en.")
@click.option("--features", type=click.Choice(get_args(FeatureKind)))
@editable
@connected
def create(client: Client, labels: tuple[str, ...], keywords: tuple[str, ...], **spec: Any) -> None:
    """Create a project, and print its id."""
    described = _defined(labels)
    by_name = {fold(label["name"]): label for label in described}
    for name, _, words in (each.partition(":") for each in keywords):
        if fold(name) not in by_name:
            raise InputError(f"--keywords names {name!r}, which is not one of the labels.")
        by_name[fold(name)]["keywords"] += _words(words)
    click.echo(client.create_project(labels=described, **given(spec))["id"])


def _defined(labels: Iterable[str]) -> list[dict[str, Any]]:
    parts = (label.partition(":") for label in labels)
    return [{"name": name, "description": about, "keywords": []} for name, _, about in parts]


def _words(text: str) -> list[str]:
    return [word for word in text.split(",") if word.strip()]


@on_project("set")
@click.option("--name")
@click.option("--pay", "pay_per_answer", metavar="AMOUNT", help="For one answer.")
@editable
def set_(client: Client, project: str, **fields: Any) -> None:
    """Change a project's settings."""
    click.echo(summary(client.edit(project, **given(fields))))


@on_project("add-label")
@click.argument("labels", nargs=-1, required=True, metavar=f"{DEFINITION}...")
def add_label(client: Client, project: str, labels: tuple[str, ...]) -> None:
    """Add labels, at any time."""
    click.echo(f"Labels: {len(client.add_labels(project, _defined(labels))['labels']):,}.")


@on_project("edit-label")
@click.argument("label")
@click.option("--name", help="A new name. The label's answers stay.")
@click.option("--description")
@click.option("--keywords", type=_words, metavar="'WORD, WORD'")
def edit_label(client: Client, project: str, label: str, **fields: Any) -> None:
    """Rename a label, or change its description or keywords."""
    client.edit_label(project, label, **given(fields))
    click.echo(f"{fields['name'] or label} is saved.")


@on_project()
def start(client: Client, project: str) -> None:
    """Start or resume a project, and print its link for workers."""
    click.echo(link(client.start(project)))


@on_project()
@click.option("--renew", is_flag=True, help="Revoke the link, and make another.")
def invite(client: Client, project: str, renew: bool) -> None:
    """Print the link for workers."""
    found = client.project(project)
    click.echo(link(client.renew_invite(project, found["invite"]) if renew else found))


def link(project: Project) -> str:
    return project["panel_url"] or project["worker_url"]


@on_project()
def pause(client: Client, project: str) -> None:
    """Hand out no more tasks."""
    click.echo(summary(client.pause(project)))


@on_project()
def archive(client: Client, project: str) -> None:
    """End the job. Nothing is deleted, and `start` reopens it."""
    click.echo(summary(client.archive(project)))


@on_project()
@click.argument("amount")
def budget(client: Client, project: str, amount: str) -> None:
    """Set a project's total budget."""
    click.echo(summary(client.set_budget(project, amount)))


@on_project()
@click.option("--budget", metavar="AMOUNT", help="With this total budget.")
@click.option("--pay", metavar="AMOUNT", help="With this pay for an answer.")
@json_option
def forecast(
    client: Client, project: str, budget: str | None, pay: str | None, as_json: bool
) -> None:
    """Show what the rest of the budget buys."""
    found = client.forecast(project, budget, pay)
    if as_json:
        return print_json(found)
    lines = [
        "{cost} {currency} buys {answers:,} answers"
        + " in {shifts:,} shifts" * bool(found["shifts"])
        + ".",
        "That is {hours:,} hours of work at {hourly_pay} an hour, at {seconds_per_answer} seconds "
        + ("each (measured)." if found["measured"] else "each (assumed)."),
        "Asking all {questions:,} questions about {pairs:,} pairs would cost {cost_of_everything}.",
    ]
    return click.echo(
        "\n".join(lines).format(**found, currency=client.project(project)["currency"])
    )


@click.command()
@click.argument("project", required=False)
@json_option
@connected
def status(client: Client, project: str | None, as_json: bool) -> None:
    """Show one project's spend and labels, or list all projects."""
    if as_json:
        print_json(client.projects() if project is None else client.project(project))
    elif project is None:
        click.echo("\n".join(map(summary, client.projects())) or "No projects yet.")
    else:
        _show(client, client.project(project))


def _show(client: Client, project: Project) -> None:
    click.echo(summary(project))
    if spent := [f"{why} {amount}" for why, amount in project["spent_on"].items() if float(amount)]:
        click.echo(f"Spent on: {', '.join(spent)}")
    for point in client.spending(project["id"])["quality"][-1:]:
        click.echo("Estimated macro-F1: {estimate:.2f} ({low:.2f}-{high:.2f})".format_map(point))
    header = [
        "Label",
        "Answers",
        "Spent",
        "Examples yes",
        "Examples no",
        "Model",
        "Answers a fix",
        "",
    ]
    print_table(header, map(_row, project["labels"]))
    for warning in project["warnings"]:
        click.echo(warning["message"], err=True)


def _row(label: Label) -> list[object]:
    advice = "stopped" if label["stopped"] else "stop advised" if label["stop_advised"] else ""
    counts = label["answers"], label["spent"], label["positives"], label["negatives"]
    return [label["name"], *counts, label["model_version"], label["answers_per_fix"], advice]


def summary(project: Project) -> str:
    return (
        "{id}  {name}: {status}, {examples:,} examples, {answers:,} answers, "
        "{spent} of {budget} {currency} spent".format_map(project)
    )
