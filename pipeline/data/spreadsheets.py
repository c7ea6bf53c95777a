"""CSV that is safe to open in a spreadsheet, produced a block at a time."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

Row = Sequence[object]
ROWS_AT_ONCE = 2000
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


def as_text(cell: object) -> object:
    """A leading apostrophe stops a spreadsheet from running a user's text as a formula."""
    if isinstance(cell, str) and FORMULA.match(cell) and not NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def csv_blocks(header: Row, rows: Iterable[Row], raw: bool = False) -> Iterator[str]:
    remaining, block = iter(rows), [header]
    while block:
        buffer = io.StringIO()
        csv.writer(buffer).writerows(block if raw else (map(as_text, row) for row in block))
        yield buffer.getvalue()
        block = list(islice(remaining, ROWS_AT_ONCE))
