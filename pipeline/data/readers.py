"""From an uploaded file or folder to records, each with its place in it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from pipeline.data.formats.archives import Folder
from pipeline.data.formats.base import NUMBERED, Reading, Rows
from pipeline.data.formats.boxes import read_voc
from pipeline.data.formats.objects import read_json
from pipeline.data.formats.sheets import read_parquet, read_workbook
from pipeline.data.formats.tables import read_table
from pipeline.data.records import Record
from pipeline.errors import InputError
from pipeline.validation import fold, validate

READERS: dict[str, Callable[[bytes, Reading], Rows]] = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json),
    **dict.fromkeys((".csv", ".tsv"), read_table),
    **dict.fromkeys((".xlsx", ".xlsm"), read_workbook),
    ".parquet": read_parquet,
}
TEXTS = (".txt", ".md")
IMAGES = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".bmp", ".tif", ".tiff")
SOUNDS = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff")
SUFFIXES = (*READERS, ".zip", *TEXTS, *IMAGES, *SOUNDS)
#: In a folder, the first of these kinds that it has lists the examples.
INDEXES = (
    (".jsonl", ".ndjson"),
    (".json",),
    (".csv", ".tsv", ".xlsx", ".xlsm", ".parquet"),
    (".xml",),
)
NO_INDEX = "none"
#: Files that come with a data set, and aren't examples.
ABOUT = ("readme", "license", "licence", "source", "notice", "citation")

Records = Iterator[tuple[str, Record]]


def suffix(path: str) -> str:
    return PurePosixPath(path).suffix.lower()


def check_name(filename: str) -> None:
    if suffix(filename) in (".xls", ".ods", ".numbers"):
        raise InputError(f"Save {filename!r} as .xlsx or .csv, and import that.")
    if suffix(filename) not in SUFFIXES:
        raise InputError(
            f"Can't tell how to read {filename!r}: its name must end in {', '.join(SUFFIXES)}."
        )


class Upload:
    """A zip, or else a folder of one file. A record's `file` is a path in `folder`."""

    def __init__(self, content: bytes, reading: Reading) -> None:
        check_name(name := reading.options.filename)
        self.zipped = suffix(name) == ".zip"
        self.folder = (
            Folder.unzip(content, reading.max_unpacked)
            if self.zipped
            else Folder({name: lambda: content})
        )
        media = self._having(IMAGES + SOUNDS)
        self.files = media or [
            path
            for path in self._having(TEXTS)
            if not (self.zipped and PurePosixPath(path).stem.lower() in ABOUT)
        ]
        self.reading = replace(reading, lists_files=bool(self.files))

    @property
    def indexes(self) -> list[str]:
        """What the `index` option can be."""
        boxes = {str(PurePosixPath(path).parent) for path in self._having((".xml",))}
        return [*self._having(tuple(READERS)), *sorted(boxes), NO_INDEX] if self.zipped else []

    def records(self) -> Records:
        indexes, notes = self._chosen_indexes(), self.reading.notes
        unused = set(self.folder.paths) - set(indexes)
        if not indexes:
            if not self.files:
                raise InputError("The folder has no text, image or audio files, and no table.")
            notes.format = "files"
        for index in indexes or [""]:
            rows = self._rows(index) if index else ((p, {"id": p, "file": p}) for p in self.files)
            for where, row in rows:
                record = validate(Record, row, where)
                if record.file:
                    self._attach(record, index, where)
                    unused.discard(record.file)
                    record.file = None if suffix(record.file) in TEXTS else record.file
                if self.reading.options.labels == "ignore":
                    for each in (record, *(record.parts or ())):
                        each.labels = None
                yield where, record
        for path in sorted(p for p in unused if PurePosixPath(p).stem.lower() not in ABOUT):
            notes.count(f"Unused files{suffix(path) and ' ending in '}{suffix(path)[:20]}", path)

    def _chosen_indexes(self) -> list[str]:
        chosen = self.reading.options.index if self.zipped else None
        if chosen is None:
            return next(filter(None, map(self._having, INDEXES)), [])
        if chosen not in self.indexes:
            raise InputError(f"`index` must be one of: {', '.join(self.indexes)[:500]}.")
        boxes = [p for p in self._having((".xml",)) if str(PurePosixPath(p).parent) == chosen]
        return [] if chosen == NO_INDEX else boxes or [chosen]

    def _rows(self, index: str) -> Rows:
        read, options = READERS.get(suffix(index), read_voc), self.reading.options
        try:
            for number, (where, row) in enumerate(read(self.folder.read(index), self.reading), 1):
                if options.id_column == NUMBERED and isinstance(row, dict):
                    row = {key: value for key, value in row.items() if fold(key) != "id"}
                    row["id"] = f"{index}:{number}"
                yield ", ".join(filter(None, [index * self.zipped, where])), row
        except InputError as error:
            if not self.zipped:
                raise
            advice = "If this file doesn't list the examples, choose another `index`, or none."
            raise InputError(f"{index}: {error} {advice}") from None

    def _attach(self, record: Record, index: str, where: str) -> None:
        try:
            record.file = self.folder.find(record.file or "", index, TEXTS + IMAGES + SOUNDS)
            if suffix(record.file) in TEXTS:
                text = self.reading.text(self.folder.read(record.file))
                record.text = validate(Record, {"id": record.id, "text": text}).text
            elif suffix(record.file) not in IMAGES + SOUNDS:
                raise InputError(f"{record.file} is not a text, an image or a recording.")
        except InputError as error:
            raise InputError(f"{where}: {error}") from None

    def _having(self, suffixes: tuple[str, ...]) -> list[str]:
        return [path for path in self.folder.paths if suffix(path) in suffixes]
