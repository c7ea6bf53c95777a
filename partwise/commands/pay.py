"""The operator's commands for panels and payouts."""

from typing import IO, Any

import click

from partwise.client import Client
from partwise.commands.common import json_option, on_project, output_option, print_records
from partwise.commands.files import write
from partwise.commands.operate import link
from partwise.transport import given


@on_project()
@click.option("--reward", metavar="AMOUNT", help="What the platform pays for a shift.")
@click.option("--answers", type=int, help="In a shift.")
@click.option("--fee-percent", metavar="PERCENT", help="The platform's fee.")
@click.option("--completion-code")
@click.option("--completion-url")
@click.option("--no-work-code", help="For those who arrive when the budget covers no shift.")
@click.option("--participant-parameter")
@click.option("--study-parameter")
@click.option("--session-parameter")
@click.option("--shifts-each", type=int, help="For one participant.")
@click.option("--abandon-minutes", type=int, help="Until a shift that is left ends.")
@click.option("--open-link/--no-open-link", default=None, help="Let others join without a shift.")
@click.option("--off", is_flag=True, help="Turn shifts off.")
def panel(client: Client, project: str, off: bool, **terms: Any) -> None:
    """Set up shifts for Prolific or another panel, and print the URL for the study."""
    merged = (client.project(project)["panel"] or {}) | given(terms)
    click.echo(link(client.edit(project, panel=None if off else merged)))


@on_project()
@json_option
def shifts(client: Client, project: str, as_json: bool) -> None:
    """List participants' shifts."""
    print_records(
        client.shifts(project), "worker outcome answers reward bonus fee reserved", as_json
    )


@on_project()
@json_option
def payouts(client: Client, project: str, as_json: bool) -> None:
    """List the payout batches."""
    print_records(
        client.payouts(project),
        "batch workers answers amount fees paid_by_platform to_pay",
        as_json,
    )


@on_project()
@click.option("--batch", type=click.IntRange(1), help="Write this batch again, and close none.")
@click.option("--prolific", is_flag=True, help="In the format of Prolific's bulk bonus.")
@output_option
def payout(
    client: Client, project: str, batch: int | None, prolific: bool, output: IO[bytes]
) -> None:
    """Close a batch over all that is in none yet, and write it as CSV."""
    if batch is None:
        closed = client.create_payout(project)
        click.echo(
            "Closed batch {batch}: {to_pay} for you to pay. Pay it once.".format_map(closed),
            err=True,
        )
        batch = closed["batch"]
    write(client.export_payout(project, batch, "prolific" if prolific else "workers"), output)
