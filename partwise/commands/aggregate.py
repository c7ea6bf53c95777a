"""`partwise aggregate`. It needs no server, and imports little so that it starts quickly."""

from typing import IO

import click

from pipeline.crowd.skills import estimate
from pipeline.data.records import Notes
from pipeline.data.spreadsheets import csv_blocks
from pipeline.data.vote_files import read_answers


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("-o", "--output", default="-", type=click.File("wb", lazy=True))
@click.option("--encoding", help="Needed only if it isn't UTF-8, UTF-16 or Windows-1252.")
@click.option("--raw", is_flag=True, help="Don't guard text that a spreadsheet would run.")
def aggregate(file: IO[bytes], output: IO[bytes], encoding: str | None, raw: bool) -> None:
    """Turn a table of task, worker and label (0 or 1) into a verdict for each task."""
    notes = Notes()
    tasks, votes = read_answers(file.read(), encoding, notes)
    chances = estimate(votes, len(tasks)).probability.round(6).tolist()
    rows = ((task, int(p > 0.5), f"{p:.6f}") for task, p in zip(tasks, chances, strict=True))
    for block in csv_blocks(("task", "label", "probability"), rows, raw):
        output.write(block.encode())
    for note in notes.lines():
        click.echo(note, err=True)
