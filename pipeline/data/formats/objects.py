"""JSON Lines and JSON: examples, Label Studio's tasks, or COCO's boxes."""

from itertools import chain, dropwhile
from typing import Any

from pydantic_core import from_json

from pipeline.data.formats import label_studio
from pipeline.data.formats.base import NUMBERED, Reading, Rows
from pipeline.data.formats.boxes import read_coco
from pipeline.data.formats.tables import label_list
from pipeline.errors import InputError
from pipeline.validation import fold

MAX_COLUMNS_SHOWN = 100
ONE_A_LINE = " Put one whole example on each line."


def read_json(content: bytes, reading: Reading) -> Rows:
    reading.notes.format = "JSON"
    rest = dropwhile(lambda each: not each[1].strip(), enumerate(reading.lines(content), 1))
    number, first = next(rest, (1, ""))
    start, lines = first.strip(), chain([(number, first)], rest)
    rows: Rows = (
        (f"line {n}", _parse(line.strip(), f"line {n}", ONE_A_LINE))
        for n, line in lines
        if line.strip()
    )
    # One value over many lines, or COCO's on one.
    spread = start.startswith("{") and start.endswith(("{", "[", ","))
    if start.startswith("[") or spread or ('"images"' in start and '"file_name"' in start):
        whole = _parse("\n" * (number - 1) + "".join(line for _, line in lines), "the file")
        if isinstance(whole, dict) and "images" in whole:
            return read_coco(whole, reading)
        rows = (
            (f"item {n}", each)
            for n, each in enumerate(whole if isinstance(whole, list) else [whole], 1)
        )
    return renamed(
        ((where, label_studio.as_example(r, where, reading)) for where, r in rows), reading
    )


def renamed(rows: Rows, reading: Reading) -> Rows:
    """With the chosen columns as `id` and `text`."""
    chosen = {"id": fold(reading.options.id_column), "text": fold(reading.options.text_column)}
    changes = {name: key for key, name in chosen.items() if name not in (key, NUMBERED)}
    columns = reading.notes.columns
    for where, row in rows:
        if isinstance(row, dict):
            if len(columns) < MAX_COLUMNS_SHOWN:
                columns += [key for key in row if key not in columns][:MAX_COLUMNS_SHOWN]
            if changes:
                found = {fold(key): value for key, value in row.items()}
                if missing := [name for name in changes if name not in found]:
                    raise InputError(f"{where} has no {missing[0]!r}.")
                row = {k: v for k, v in found.items() if k not in (*changes, *changes.values())}
                row |= {key: found[name] for name, key in changes.items()}
            if isinstance(row.get("labels"), str):
                row["labels"] = label_list(row["labels"])
        yield where, row


def _parse(text: str, where: str, advice: str = "") -> Any:
    try:
        return from_json(text)
    except ValueError as error:
        cause = str(error).replace("line 1 column", "column")
        raise InputError(f"{where} is not valid JSON ({cause}).{advice}") from None
