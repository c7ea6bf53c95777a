"""What every reader is given, and turning bytes into text."""

import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import chardet

from pipeline.data.records import Notes
from pipeline.errors import InputError
from pipeline.project import ImportOptions
from pipeline.validation import fold

#: Each with its place in the file.
Rows = Iterator[tuple[str, object]]
#: What editors and spreadsheets save. Guessing among every code page misreads short files.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
#: As `id_column`, it numbers the rows.
NUMBERED = "#"


@dataclass(frozen=True)
class Reading:
    options: ImportOptions
    notes: Notes = field(default_factory=Notes)
    #: The project's, folded.
    labels: Collection[str] = ()
    #: Whether rows name files, as in a folder of images, and don't hold text.
    lists_files: bool = False
    max_unpacked: int = 2**32

    def text(self, content: bytes) -> str:
        return decode(content, self.options.encoding, self.notes)

    def lines(self, content: bytes) -> Iterator[str]:
        return read_lines(content, self.options.encoding, self.notes)

    def class_labels(self, name: object, where: str) -> list[str] | None:
        """A box's class is its label if the project has one of that name. Else nothing is known."""
        if isinstance(name, str) and fold(name) in self.labels:
            return [name]
        if self.options.labels == "keep":
            self.notes.count(f"Boxes of the class {str(name)[:50]!r}, which is not a label", where)
        return None


def decode(content: bytes, encoding: str | None, notes: Notes) -> str:
    return "".join(read_lines(content, encoding, notes))


def read_lines(content: bytes, encoding: str | None, notes: Notes) -> Iterator[str]:
    """One at a time, so that a large file is never in memory twice."""
    found = encoding or chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=ENCODINGS
    ).get("encoding")
    if found == "Windows-1252" and not encoding and not content.isascii():
        notes.remarks.append("The file is not UTF-8, and was read as Windows-1252.")
    try:
        lines = io.TextIOWrapper(io.BytesIO(content), found or "utf-8")
        yield lines.readline().removeprefix("\ufeff")
        yield from lines
    except (LookupError, ValueError) as error:
        raise InputError(
            f"The file can't be read as text ({error}). "
            "Save it as UTF-8, or name its encoding with the `encoding` option."
        ) from None
