"""Mulan ARFF files, dense, sparse or relational, with the XML file that names their labels.

SciPy's reader lacks sparse rows, and liac-arff lacks relational attributes.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from pipeline.arrays import Floats
from pipeline.data.formats.base import decode
from pipeline.data.records import Notes
from pipeline.data.research.dataset import Dataset
from pipeline.errors import InputError

QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
CELL = re.compile(rf"\s*({QUOTED}|[^,]*)\s*,")
Lines = Iterator[tuple[int, str]]


class Attribute(NamedTuple):
    name: str
    #: numeric, nominal, relational, or another that gives no features.
    kind: str
    values: list[str]

    @property
    def default(self) -> str:
        """What a sparse row means by leaving it out."""
        return self.values[0] if self.values else "0"

    def encode(self, cell: str) -> list[float]:
        """A number is one feature, and a nominal value is one for each choice past two."""
        if cell == "?":
            raise ValueError(f"{self.name} is missing (?)")
        if self.kind != "nominal":
            return [float(cell)] if self.kind == "numeric" else []
        if cell not in self.values:
            raise ValueError(f"{cell!r} is not a value of {self.name}")
        return [cell == value for value in self.values[len(self.values) == 2 :]]


def read_arff(path: Path) -> Dataset:
    text = decode(path.read_bytes(), None, Notes())
    stripped = enumerate(map(str.strip, text.splitlines()), 1)
    lines = ((number, line) for number, line in stripped if line and line[0] != "%")
    attributes, inner = _header(lines)
    names = [attribute.name for attribute in attributes]
    labels = _label_names(path, names)
    label_columns = [names.index(label) for label in labels]
    columns = [index for index, name in enumerate(names) if name not in labels]
    bag = next((index for index in columns if attributes[index].kind == "relational"), None)
    bags, truth = [], []
    for number, line in lines:
        try:
            cells = _row(line, attributes)
            truth.append([float(cells[index]) for index in label_columns])
            if bag is None:
                bags.append(_encode([cells], attributes, columns))
            else:  # The other attributes, such as the bag's id, are not features.
                parts = [_row(row, inner) for row in re.split(r"\\n", cells[bag]) if row.strip()]
                bags.append(_encode(parts, inner, list(range(len(inner)))))
        except ValueError as error:
            raise InputError(f"line {number}: {error}.") from None
    if not bags:
        raise InputError("it has no rows after @data.")
    return Dataset.checked(labels, list(map(len, bags)), np.vstack(bags), truth, of_parts=False)


def _header(lines: Lines) -> tuple[list[Attribute], list[Attribute]]:
    """The attributes of a row, and those within its relational attribute."""
    outer: list[Attribute] = []
    inner: list[Attribute] = []
    current = outer
    for _, line in lines:
        if line.lower().startswith("@data"):
            return outer, inner
        if line.lower().startswith("@end"):
            current = outer
        elif match := ATTRIBUTE.match(line):
            name, kind = _unquote(match[1]), match[2]
            if kind.startswith("{"):
                current.append(Attribute(name, "nominal", _cells(kind[1 : kind.rfind("}")])))
            else:
                kind = kind.split()[0].lower()
                current.append(
                    Attribute(name, "numeric" if kind in ("real", "integer") else kind, [])
                )
                current = inner if kind == "relational" else current
    raise InputError("it has no @data line, so it isn't an ARFF file.")


def _label_names(path: Path, attributes: list[str]) -> list[str]:
    """From the XML file beside it: `scene.xml` serves `scene-train.arff`."""
    candidates = [p for p in path.parent.iterdir() if p.suffix.lower() == ".xml"]
    named = [p for p in candidates if path.stem.lower().startswith(p.stem.lower())]
    if not named and len(candidates) != 1:
        raise InputError(f"its labels are named by an XML file: put {path.stem}.xml beside it.")
    xml = max(named or candidates, key=lambda p: len(p.stem))
    labels = {label.get("name") for label in ElementTree.parse(xml).iterfind(".//{*}label")}
    if absent := labels - set(attributes):
        raise InputError(f"{xml.name} names the label {absent.pop()!r}, which is no attribute.")
    return [name for name in attributes if name in labels]


def _row(line: str, attributes: list[Attribute]) -> list[str]:
    if not line.startswith("{"):
        if len(cells := _cells(line)) != len(attributes):
            raise ValueError(f"{len(cells)} values for {len(attributes)} attributes")
        return cells
    cells = [attribute.default for attribute in attributes]
    for index, value in re.findall(rf"(\d+)\s+({QUOTED}|[^,}}]+)", line):
        if int(index) >= len(cells):
            raise ValueError(f"there is no attribute {index}")
        cells[int(index)] = _unquote(value.strip())
    return cells


def _encode(rows: list[list[str]], attributes: list[Attribute], columns: list[int]) -> Floats:
    if not rows:
        raise ValueError("the bag is empty")
    return np.array([[x for c in columns for x in attributes[c].encode(row[c])] for row in rows])


def _cells(text: str) -> list[str]:
    return [_unquote(cell.strip()) for cell in CELL.findall(text + ",")]


def _unquote(text: str) -> str:
    return re.sub(r"\\(['\"])", r"\1", text[1:-1]) if text[:1] in ("'", '"') else text
