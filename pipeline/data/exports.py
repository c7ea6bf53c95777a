"""Labels as CSV, JSON Lines, Parquet and Label Studio's tasks, produced a block at a time."""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from pipeline.data import studio
from pipeline.data.collection import Collection
from pipeline.data.spreadsheets import csv_blocks
from pipeline.models.outcome import SOURCES, Outcome
from pipeline.project import ProjectSpec

EXAMPLES_AT_ONCE, PARQUET_ROWS = 200, 50_000
#: What says where a part is.
PLACE = ("text", "box", "start", "end")


class Pair(NamedTuple):
    example: str
    label: str
    probability: float
    value: int
    source: str
    #: Where `value` is 1: the part that shows it best, and its text, box or seconds.
    evidence_part: int | None
    evidence: str | None


class Labelled(NamedTuple):
    spec: ProjectSpec
    collection: Collection
    outcome: Outcome

    def pairs_of(self, example: int) -> Iterator[Pair]:
        name, first = self.collection.ids[example], int(self.collection.layout.starts[example])
        columns = (column[example].tolist() for column in self.outcome)
        for label, chance, value, source, part in zip(self.spec.label_names, *columns, strict=True):
            shown = value and part >= 0
            evidence = (
                (part, _in_words(self.collection.content(first + part))) if shown else (None, None)
            )
            yield Pair(name, label, round(chance, 6), int(value), SOURCES[source], *evidence)

    @property
    def examples(self) -> range:
        return range(self.collection.layout.n_examples)


def _in_words(content: dict[str, Any]) -> str | None:
    place = content.get("box") or [content[key] for key in ("start", "end") if key in content]
    return " ".join(map(str, place)) or content.get("text")


def _pairs(labelled: Labelled | None) -> Iterator[Pair]:
    return (p for n in labelled.examples for p in labelled.pairs_of(n)) if labelled else iter(())


def as_csv(labelled: Labelled | None, raw: bool = False) -> Iterator[bytes]:
    rows = ((*pair[:2], f"{pair.probability:.6f}", *pair[3:]) for pair in _pairs(labelled))
    return map(str.encode, csv_blocks(Pair._fields, rows, raw))


def by_example(labelled: Labelled, example: int) -> dict[str, Any]:
    first, details = int(labelled.collection.layout.starts[example]), []
    for pair in labelled.pairs_of(example):
        evidence = None
        if pair.evidence_part is not None:
            content = labelled.collection.content(first + pair.evidence_part)
            evidence = {"part": pair.evidence_part} | {k: content[k] for k in PLACE if k in content}
        fields = ("label", "probability", "value", "source")
        details.append({name: getattr(pair, name) for name in fields} | {"evidence": evidence})
    labels = [each["label"] for each in details if each["value"]]
    return {"id": labelled.collection.ids[example], "labels": labels, "details": details}


def as_jsonl(labelled: Labelled | None) -> Iterator[bytes]:
    rows = (by_example(labelled, n) for n in labelled.examples) if labelled else ()
    return _joined(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def as_studio_tasks(labelled: Labelled | None) -> Iterator[bytes]:
    yield b"["
    if labelled:
        tasks = (
            studio.task(labelled.collection, n, by_example(labelled, n)) for n in labelled.examples
        )
        yield from _joined("," * bool(n) + "\n" + json.dumps(task) for n, task in enumerate(tasks))
    yield b"\n]\n"


def as_parquet(labelled: Labelled | None) -> Iterator[bytes]:
    import pyarrow
    from pyarrow import parquet

    kinds = "string", "string", "float64", "int8", "string", "int32", "string"
    schema, pairs = pyarrow.schema(zip(Pair._fields, kinds, strict=True)), _pairs(labelled)
    with tempfile.TemporaryFile() as file:
        with parquet.ParquetWriter(file, schema) as writer:
            while block := list(islice(pairs, PARQUET_ROWS)):
                writer.write_table(pyarrow.table(list(zip(*block, strict=True)), schema=schema))
        file.seek(0)
        yield from iter(lambda: file.read(1 << 20), b"")


def _joined(lines: Iterable[str]) -> Iterator[bytes]:
    remaining = iter(lines)
    return iter(lambda: "".join(islice(remaining, EXAMPLES_AT_ONCE)).encode(), b"")


#: By the ending of a file's name: its media type, and its writer.
FORMATS: dict[str, tuple[str, Callable[[Labelled | None], Iterator[bytes]]]] = {
    "csv": ("text/csv", as_csv),
    "jsonl": ("application/x-ndjson", as_jsonl),
    "parquet": ("application/vnd.apache.parquet", as_parquet),
    "json": ("application/json", as_studio_tasks),
}
