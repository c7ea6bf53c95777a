"""JSON Lines and JSON: examples, Label Studio's tasks, or COCO's boxes."""

import io
from typing import Any

from pydantic_core import from_json

from pipeline.data.formats import label_studio
from pipeline.data.formats.base import NUMBERED, Reading, Rows
from pipeline.data.formats.boxes import read_coco
from pipeline.data.formats.tables import label_list
from pipeline.errors import InputError
from pipeline.validation import fold

MAX_COLUMNS_SHOWN = 100


def read_json(content: bytes, reading: Reading) -> Rows:
    reading.notes.format = "JSON"
    text = reading.text(content).strip(" \t")
    first = text.lstrip()[:100_000].partition("\n")[0].rstrip()
    if first.startswith("["):
        rows: Rows = ((f"item {n}", item) for n, item in enumerate(_parse(text, "the file"), 1))
    elif first == "{" or ('"images"' in text and '"categories"' in text and "\n{" not in text):
        if isinstance(whole := _parse(text, "the file"), dict) and "images" in whole:
            return read_coco(whole, reading)
        rows = iter([("line 1", whole)])
    else:
        lines = enumerate(map(str.strip, io.StringIO(text, newline=None)), 1)
        rows = ((f"line {n}", _parse(line, f"line {n}")) for n, line in lines if line)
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


def _parse(text: str, where: str) -> Any:
    try:
        return from_json(text)
    except ValueError as error:
        cause = str(error).replace("line 1 column", "column")
        raise InputError(
            f"{where} is not valid JSON ({cause}). Put one whole example on each line."
        ) from None
