"""Commands that take files in and give files out."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any, get_args
from zipfile import ZipFile, ZipInfo

import click
from rich.console import Console
from rich.progress import Progress

from api.shapes import Preview
from partwise.client import Client
from partwise.commands.common import (
    Command,
    data_option,
    on_project,
    operator_token,
    output_option,
    print_table,
    resolve,
    url_option,
)
from partwise.transport import given
from pipeline.errors import InputError
from pipeline.project import FeatureKind, ImportOptions, Split
from pipeline.settings import Settings
from pipeline.validation import validate

FORMATS = ("csv", "jsonl", "parquet", "json")
READING = (
    click.argument("file", type=click.Path(exists=True, path_type=Path)),
    click.option("--id-column", help="If it isn't `id`. `#` numbers the rows."),
    click.option("--text-column", help="If it isn't `text`."),
    click.option(
        "--index", help="In a folder: the file or subfolder that lists the examples, or none."
    ),
    click.option("--split", type=click.Choice(get_args(Split)), help="How examples get parts."),
    click.option("--tiles", type=int, help="Across an image."),
    click.option("--window-seconds", type=float),
    click.option("--encoding", help="Needed only if it isn't UTF-8, UTF-16 or Windows-1252."),
)
format_option = click.option(
    "--format",
    "form",
    type=click.Choice(FORMATS),
    help="By the output's name, or else csv. json is Label Studio's.",
)


def reading(command: Command) -> Command:
    for option in reversed(READING):
        command = option(command)
    return command


def packed(path: Path) -> tuple[str, bytes]:
    """A file's name and bytes. A folder becomes a zip, the same each time."""
    if not path.is_dir():
        return path.name, path.read_bytes()
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for file in sorted(filter(Path.is_file, path.rglob("*"))):
            if not any(step.startswith(".") for step in file.relative_to(path).parts):
                archive.writestr(
                    ZipInfo(f"top/{file.relative_to(path).as_posix()}"), file.read_bytes()
                )
    return f"{path.resolve().name}.zip", buffer.getvalue()


@on_project("import")
@reading
@click.option("--features", type=click.Choice(get_args(FeatureKind)))
@click.option("--labels", type=click.Choice(["keep", "ignore"]), help="Those in the file.")
@click.option("--preview", is_flag=True, help="Show what it would add, and store nothing.")
def import_(client: Client, project: str, file: Path, preview: bool, **options: Any) -> None:
    """Add the examples in a file, a folder or a zip."""
    if preview:
        _show(client.preview(project, *packed(file), **options))
        return
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("uploading", total=1)
        job = client.import_examples(
            project,
            *packed(file),
            lambda job: progress.update(bar, description=job["stage"], completed=job["progress"]),
            **options,
        )
    click.echo(f"Imported {job['examples']:,} examples with {job['parts']:,} parts.")
    for note in job["notes"]:
        click.echo(note)


def _show(found: Preview) -> None:
    if found["columns"]:
        click.echo(f"Columns found: {', '.join(found['columns'])}")
    if found["error"]:
        raise InputError(found["error"])
    about = "" if found["exact"] else "about "
    click.echo(
        f"Read as {found['format']}: {found['examples']:,} new examples "
        f"with {about}{found['parts']:,} parts."
    )
    click.echo(
        f"Asking about every part and label would cost {about}{found['cost_of_everything']}."
    )
    for note in found["notes"]:
        click.echo(note)
    rows = (
        (
            sample["example"],
            n,
            part.get("text")
            or part.get("box")
            or (part.get("end") and (part["start"], part["end"])),
        )
        for sample in found["samples"]
        for n, part in enumerate(sample["parts"][:5])
    )
    print_table(["Example", "Part", ""], rows)


@on_project()
@click.argument(
    "what",
    default="labels",
    type=click.Choice(["labels", "answers", "ledger", "label-studio-config", "model"]),
)
@output_option
@format_option
@click.option("--raw", is_flag=True, help="Don't guard text that a spreadsheet would run.")
def export(
    client: Client, project: str, what: str, output: IO[bytes], form: str | None, raw: bool
) -> None:
    """Write a project's labels, answers, ledger or model."""
    if form and what != "labels":
        raise InputError("--format is for labels.")
    names = {
        "labels": f"labels.{form or _format_of(output)}",
        "label-studio-config": "label-studio.xml",
        "model": "model.npz",
    }
    write(client.export(project, names.get(what, what), raw), output)


@click.command()
@click.argument("model", metavar="MODEL_OR_PROJECT")
@reading
@output_option
@format_option
@url_option
@data_option
def predict(
    model: str,
    file: Path,
    output: IO[bytes],
    form: str | None,
    url: str,
    data: Path,
    **options: Any,
) -> None:
    """Label a new file or folder, here, with an exported model.npz or a project's models."""
    from pipeline.data import exports
    from pipeline.labeller import Labeller

    if model.endswith(".npz") or Path(model).is_file():
        stored = Path(model).read_bytes()
    else:
        with Client(url, operator_token(data)) as client:
            stored = b"".join(client.export(resolve(client, model), "model.npz"))
    labeller, (name, content) = Labeller.read(io.BytesIO(stored)), packed(file)
    chosen = validate(ImportOptions, {"filename": name, **given(options)})
    labelled = labeller.label(labeller.read_upload(content, chosen, Settings.load()))
    write(exports.FORMATS[form or _format_of(output)][1](labelled), output)


def _format_of(output: IO[bytes]) -> str:
    ending = Path(str(getattr(output, "name", ""))).suffix.lower()[1:]
    return ending if ending in FORMATS else "csv"


def write(blocks: Iterable[bytes], output: IO[bytes]) -> None:
    """The output is opened at the first block, so a refusal leaves an old file as it was."""
    for block in blocks:
        output.write(block)
    output.write(b"")
