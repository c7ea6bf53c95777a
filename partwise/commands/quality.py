"""The operator's commands for quality: workers, gold, stopping labels, and the audit."""

from typing import IO

import click

from api.shapes import Interval
from partwise.client import Client
from partwise.commands.common import json_option, on_project, print_records, print_table


@on_project()
@json_option
def workers(client: Client, project: str, as_json: bool) -> None:
    """Show each worker's answers, earnings, hourly pay, skill and standing."""
    found = client.workers(project)
    print_records(found, "name answers earned hourly_pay sensitivity specificity standing", as_json)
    if underpaid := sum(worker["underpaid"] for worker in found):
        click.echo(f"Workers who earn less than the project's minimum: {underpaid:,}.", err=True)


@on_project()
@click.argument("worker")
def ban(client: Client, project: str, worker: str) -> None:
    """Stop a worker, and discount their answers. They keep their pay."""
    client.ban(project, worker)
    click.echo(f"{worker} is banned, and their answers no longer count.")


@on_project()
@click.argument("worker")
def reinstate(client: Client, project: str, worker: str) -> None:
    """Let a stopped worker work again, and count their answers."""
    client.reinstate(project, worker)
    click.echo(f"{worker} can work, and their answers count.")


@on_project()
@click.argument("worker")
def revoke(client: Client, project: str, worker: str) -> None:
    """Withdraw a worker's token for good. Their answers and pay stay."""
    client.revoke(project, worker)
    click.echo(f"{worker} has no more access.")


@on_project()
@click.argument("file", type=click.File("rb"))
@click.option("--encoding", help="Needed only if it isn't UTF-8, UTF-16 or Windows-1252.")
def gold(client: Client, project: str, file: IO[bytes], encoding: str | None) -> None:
    """Add gold questions from a table of example, part, label and answer."""
    from pipeline.data.records import Notes
    from pipeline.data.vote_files import read_gold

    questions = read_gold(file.read(), encoding, Notes())
    click.echo(f"Gold questions: {client.add_gold(project, questions)['gold']:,}.")


@on_project("stop-label")
@click.argument("label")
def stop_label(client: Client, project: str, label: str) -> None:
    """Buy no more answers for a label."""
    client.stop_label(project, label)
    click.echo(f"{label} is stopped.")


@on_project("resume-label")
@click.argument("label")
def resume_label(client: Client, project: str, label: str) -> None:
    """Buy answers for a label again, whatever the advice."""
    client.resume_label(project, label)
    click.echo(f"{label} is resumed.")


@on_project()
@click.option("--buy", type=click.IntRange(1), metavar="ANSWERS", help="Buy this many more.")
@click.option("--yes", is_flag=True, help="Don't ask before buying.")
def audit(client: Client, project: str, buy: int | None, yes: bool) -> None:
    """Show each label's audited precision, recall and prevalence, or buy an audit."""
    found = client.audit(project, buy)
    offer = "{answers:,} answers for {price} {currency}".format_map(found["quote"])
    if buy:
        if not yes:
            click.confirm(f"Buy an audit of {offer}?", abort=True)
        client.buy_audit(project, found["quote"]["total_answers"])
        click.echo(f"Bought an audit of {offer}. Workers get it first while the project runs.")
        return
    rows = (
        [n["name"], n["cases"], *map(_interval, (n["precision"], n["recall"], n["prevalence"]))]
        for n in found["labels"]
    )
    print_table(["Label", "Cases", "Precision (90%)", "Recall (90%)", "Prevalence (90%)"], rows)
    click.echo(f"--buy {found['quote']['answers']} buys {offer}.")


def _interval(share: Interval | None) -> str | None:
    return "{estimate:.2f} ({low:.2f}-{high:.2f})".format_map(share) if share else None
