"""What the operator's commands share: finding the server and the project, and printing."""

import functools
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.table import Table

from partwise.client import Client
from pipeline.errors import InputError
from pipeline.settings import Settings

DEFAULT_DATA, TOKEN_FILE = Path("partwise-data"), "operator-token"
FOLDER = click.Path(file_okay=False, path_type=Path)
Command = Callable[..., None]

json_option = click.option("--json", "as_json", is_flag=True, help="Print what the API returns.")
output_option = click.option(
    "-o",
    "--output",
    default="-",
    type=click.File("wb", lazy=True),
    help="Standard output by default.",
)
url_option = click.option(
    "--url",
    envvar="PARTWISE_URL",
    default="http://127.0.0.1:8000",
    show_default=True,
    show_envvar=True,
)
data_option = click.option(
    "--data",
    default=DEFAULT_DATA,
    type=FOLDER,
    show_default=True,
    help="Where the token is kept, unless PARTWISE_OPERATOR_TOKEN is set.",
)


def operator_token(data: Path) -> str:
    try:
        return Settings.load().operator_token or (data / TOKEN_FILE).read_text().strip()
    except OSError:
        raise InputError(
            "No operator token: set PARTWISE_OPERATOR_TOKEN, or --data as for `partwise up`."
        ) from None


def connected(command: Command) -> Command:
    """Add the options that find the server. The command gets a client, and `project` as an id."""

    @url_option
    @data_option
    @functools.wraps(command)
    def run(url: str, data: Path, **options: Any) -> None:
        with Client(url, operator_token(data)) as client:
            if options.get("project") is not None:
                options["project"] = resolve(client, options["project"])
            command(client, **options)

    return run


def on_project(name: str | None = None) -> Callable[[Command], click.Command]:
    """A connected command whose first argument is a project's name or id."""
    return lambda command: click.command(name)(click.argument("project")(connected(command)))


def resolve(client: Client, project: str) -> str:
    """A project's id, from its id or its name."""
    found = [each["id"] for each in client.projects() if project in (each["id"], each["name"])]
    if not found:
        raise InputError(f"There is no project {project!r}. `partwise status` lists them.")
    if len(found) > 1:
        raise InputError(f"Several projects are called {project!r}; use an id: {', '.join(found)}.")
    return str(found[0])


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*header, box=None)
    for row in rows:
        table.add_row(*("-" if cell is None else str(cell) for cell in row))
    Console(markup=False, emoji=False, highlight=False).print(table)


def print_records(records: Iterable[Mapping[str, Any]], fields: str, as_json: bool = False) -> None:
    if as_json:
        print_json(records)
    else:
        header = [field.replace("_", " ").capitalize() for field in fields.split()]
        print_table(header, ([each.get(field) for field in fields.split()] for each in records))


def print_json(reply: object) -> None:
    click.echo(json.dumps(reply, indent=2))
