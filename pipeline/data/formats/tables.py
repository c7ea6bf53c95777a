"""CSV and TSV files as people save them, and the header of any table."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from pipeline.data.formats.base import NUMBERED, Reading, Rows
from pipeline.data.records import MAX_TEXT, Notes
from pipeline.errors import InputError
from pipeline.validation import fold

#: Rows of cells, each with its place in the file.
Cells = Iterator[tuple[str, list[str]]]
Place = TypeVar("Place")
SEPARATORS = ",;\t|"
#: How far down the header may be, below titles and empty rows.
HEADER_SEARCH_LINES = 50

csv.field_size_limit(2 * MAX_TEXT)


class NoHeaderError(InputError):
    """No row names the columns that are needed."""


def read_table(content: bytes, reading: Reading) -> Rows:
    reading.notes.format = "table"
    lines = reading.lines(content)
    return examples_in(read_columns(lines, *example_columns(reading), reading.notes), reading)


def example_columns(reading: Reading) -> tuple[list[str], list[str]]:
    """The required columns, and the optional."""
    name, text = fold(reading.options.id_column), fold(reading.options.text_column)
    if reading.lists_files:
        return ["file"], ["labels", name]
    return ([text] if name == NUMBERED else [text, name]), ["labels"]


def examples_in(rows: Cells, reading: Reading) -> Rows:
    required, optional = example_columns(reading)
    for where, cells in rows:
        row = dict(zip(required + optional, cells, strict=True))
        name = row.get(fold(reading.options.id_column), "")
        if reading.lists_files:
            example = {"id": name.strip() or cells[0], "file": cells[0].strip()}
        else:
            example = {"id": name, "text": cells[0]}
        yield where, example | {"labels": label_list(row["labels"])}


def read_columns(
    lines: Iterator[str], required: Sequence[str], optional: Sequence[str], notes: Notes
) -> Cells:
    """Each row's cells in these columns. A missing cell is empty."""
    candidates = (
        ((number, each), next(csv.reader([line[:MAX_TEXT]], delimiter=each, skipinitialspace=True)))
        for number, line in enumerate(islice(lines, HEADER_SEARCH_LINES), 1)
        for each in SEPARATORS
    )
    (number, separator), header = find_header(candidates, required, notes)
    advice = f" Put quotes around any text that contains {separator!r}."
    return pick(_rows(lines, separator, number), header, (required, optional), notes, advice)


def find_header(
    candidates: Iterable[tuple[Place, list[str]]], required: Sequence[str], notes: Notes
) -> tuple[Place, list[str]]:
    """The first row that names every required column."""
    best, likeliest = (0, 0), []
    for place, cells in candidates:
        names, shown = [fold(cell) for cell in cells], [c.strip()[:200] for c in cells if c.strip()]
        if set(required) <= set(names):
            notes.columns = shown
            return place, names
        # A header is the first row of several short cells; a title has one, and text is long.
        fit = len(set(required) & set(names)), min(len(shown), 2) * all(len(c) < 80 for c in shown)
        if fit > best:
            best, likeliest = fit, shown
    notes.columns = likeliest
    missing = " and ".join(repr(n) for n in required if n not in map(fold, likeliest))
    found = f" The header seems to be: {', '.join(likeliest)[:200]}." if likeliest else ""
    raise NoHeaderError(
        f"The table has no column called {missing}; rename one, or choose other columns.{found}"
    )


def pick(
    rows: Cells,
    header: list[str],
    wanted: tuple[Sequence[str], Sequence[str]],
    notes: Notes,
    advice: str | None = None,
) -> Cells:
    """The required and the optional columns. With `advice`, a row past the header is an error."""
    required, columns = list(wanted[0]), [*wanted[0], *wanted[1]]
    if repeated := [name for name in columns if header.count(name) > 1]:
        raise InputError(f"Two columns are called {repeated[0]!r}. Rename one.")
    if unused := [name for name in header if name and name not in columns]:
        notes.remarks.append(f"Columns that were not used: {', '.join(unused)[:500]}.")
    width = max(index for index, name in enumerate(header) if name) + 1
    places = [header.index(name) if name in header else width for name in columns]
    for where, cells in rows:
        if not "".join(cells).strip():
            continue
        if advice and "".join(cells[width:]).strip():
            raise InputError(f"{where} has more cells than the header.{advice}")
        cells = (cells[:width] + [""] * (width + 1))[: width + 1]
        row = [cells[place] for place in places]
        # Where files were joined, the header comes again.
        if len(row[0]) > 200 or list(map(fold, row[: len(required)])) != required:
            yield where, row


def _rows(lines: Iterator[str], separator: str, offset: int) -> Cells:
    """Each with the line on which it starts."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        where = f"line {offset + reader.line_num + 1}"
        try:
            yield where, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            raise InputError(
                f"{where}: a quote is not closed, or is in the wrong place ({error}). "
                'Inside quoted text, write a quote twice ("").'
            ) from None


def label_list(cell: str) -> list[str] | None:
    """Names between `;` or `|`. An empty cell is unknown, and `[]` is none."""
    if not cell.strip():
        return None
    return [name for name in re.split(r"[;|]", cell) if name.strip() not in ("", "[]")]
