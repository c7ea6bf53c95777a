"""Excel workbooks and Parquet files."""

import io
import re
import warnings
from datetime import datetime
from itertools import islice
from typing import Any

from pipeline.data.formats import tables
from pipeline.data.formats.archives import open_zip
from pipeline.data.formats.base import Reading, Rows
from pipeline.data.formats.objects import renamed
from pipeline.errors import InputError

#: Cells further right are not read.
MAX_COLUMNS = 1000


def read_workbook(content: bytes, reading: Reading) -> Rows:
    """Every visible sheet that has the columns."""
    import openpyxl

    reading.notes.format = "Excel workbook"
    open_zip(content, reading.max_unpacked)
    refusals: list[InputError] = []
    try:
        with warnings.catch_warnings(action="ignore"):  # Of styles that it doesn't know.
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            try:
                yield from _sheet(sheet, f"sheet {sheet.title!r}, " * (len(sheets) > 1), reading)
            except tables.NoHeaderError as error:
                refusals.append(error)
                reading.notes.remarks.append(f"The sheet {sheet.title!r} lacks the columns.")
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise InputError(f"The workbook can't be read ({error}). Save it again as .xlsx.") from None
    if refusals and len(refusals) == len(sheets):
        raise refusals[0]


def _sheet(sheet: Any, place: str, reading: Reading) -> Rows:
    sheet.reset_dimensions()  # Some programs write a wrong size.
    rows = (
        (f"{place}row {number}", [_shown(cell) for cell in cells[:MAX_COLUMNS]])
        for number, cells in enumerate(sheet.iter_rows(), 1)
    )
    wanted, notes = tables.example_columns(reading), reading.notes
    _, header = tables.find_header(islice(rows, tables.HEADER_SEARCH_LINES), wanted[0], notes)
    return tables.examples_in(tables.pick(rows, header, wanted, notes), reading)


def _shown(cell: Any) -> str:
    """As the sheet shows it: the number 7 in the format 000 is the id 007."""
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        padded = re.fullmatch("0+", cell.number_format or "")
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return "" if value is None else unescape(str(value))


def read_parquet(content: bytes, reading: Reading) -> Rows:
    """Its columns are an examples file's keys."""
    import pyarrow
    from pyarrow import parquet

    reading.notes.format = "Parquet"
    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        if sum(group.total_byte_size for group in groups) > reading.max_unpacked:
            raise InputError("The file unpacks to more than PARTWISE_MAX_UNPACKED_MB. Split it.")
        rows = (row for batch in file.iter_batches(256) for row in batch.to_pylist())
        yield from renamed(((f"row {n}", row) for n, row in enumerate(rows, 1)), reading)
    except (pyarrow.ArrowException, OSError, OverflowError, ValueError) as error:
        raise InputError(f"The file can't be read as Parquet ({error}).") from None
