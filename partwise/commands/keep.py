"""Commands that back a project up, restore it, and rebuild it."""

from pathlib import Path

import click

from partwise.client import Client
from partwise.commands.common import connected, on_project
from partwise.commands.files import write
from partwise.commands.operate import summary


@on_project()
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="ID.zip by default."
)
def backup(client: Client, project: str, output: Path | None) -> None:
    """Write a whole project to one file. It may go on running."""
    output = output or Path(f"{project}.zip")
    # An earlier backup of that name stays until this one is whole.
    draft = output.with_name(f"{output.name}.part")
    try:
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            write(client.backup(project), file)
        draft.replace(output)
    finally:
        draft.unlink(missing_ok=True)
    click.echo(output)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@connected
def restore(client: Client, file: Path) -> None:
    """Add the project that a backup holds, with its id, its link and its workers' tokens."""
    with file.open("rb") as content:
        click.echo(summary(client.restore(content)))


@on_project()
def rebuild(client: Client, project: str) -> None:
    """Make a project's verdicts, skills and models again from its events."""
    if client.rebuild(project)["workers_present"]:
        click.echo("Workers are answering, so the rebuild goes on in the background.")
        return
    found = client.settled(project)["labels"]
    click.echo(f"Rebuilt. Settled pairs: {sum(n['positives'] + n['negatives'] for n in found):,}.")
