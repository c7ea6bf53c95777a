"""From records to examples that are ready to store: split, checked and free of repeats."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.arrays import NO, UNKNOWN, YES, Floats, Verdicts
from pipeline.bags import Layout
from pipeline.data.media.intake import Intake
from pipeline.data.records import MAX_PARTS, Notes, Part, Record
from pipeline.data.splitters import paragraph_starts, split_text
from pipeline.errors import InputError
from pipeline.knowledge import example_verdicts
from pipeline.project import ProjectSpec, Splitter
from pipeline.validation import fold

EMPTY = "Empty parts"


@dataclass(frozen=True, slots=True)
class Example:
    id: str
    #: Its place in the file.
    where: str
    #: Of what the file said, to tell a repeat from a clash of ids.
    digest: int
    #: For each part, as JSON: its `text` or `picture`, or its place in its `media`.
    contents: list[str]
    features: Floats | None
    #: Where the features came from: "given", "pixels", "pretrained" or "spectrum"; or "text".
    kind: str
    given_parts: Verdicts
    given: Verdicts


class ExampleBuilder:
    def __init__(self, spec: ProjectSpec, splitter: Splitter, notes: Notes, media: Intake) -> None:
        self.spec, self.splitter, self.notes, self.media = spec, splitter, notes, media
        self.label_index = {fold(name): index for index, name in enumerate(spec.label_names)}

    def build(
        self, records: Iterable[tuple[str, Record]], stored: Mapping[str, int]
    ) -> Iterator[Example]:
        """The examples that are new. `stored` has the digest of each one in the project."""
        seen = {name: (digest, "the project") for name, digest in stored.items()}
        empty = True
        for where, record in records:
            try:
                digest = self._digest(record)
                earlier, first = seen.get(record.id, (None, None))
                example = None if digest == earlier else self.example(record, where, digest)
            except InputError as error:
                raise InputError(f"{where}: {str(error).removeprefix(f'{where}: ')}") from None
            if digest == earlier:
                empty = False
                self.notes.count("Repeated examples left out", where)
            elif example is None:
                self.notes.count("Empty examples left out", where)
            elif first:
                raise InputError(
                    f"{where}: the id {record.id!r} is already in {first}, with other content. "
                    "Give each example its own id."
                )
            else:
                empty, seen[record.id] = False, (digest, where)
                yield example
        if empty:
            raise InputError("The file has no examples with text, media or features.")

    def example(self, record: Record, where: str, digest: int = 0) -> Example | None:
        """None if it is empty."""
        features = None
        if record.file:
            taken = self.media.take(record.file, record.parts or [], self.splitter)
            parts, contents, faults, features, kind = taken
        else:
            parts, contents = self._parts(record)
            faults = [EMPTY if part.blank else None for part in parts]
            kind = "given" if any(part.features for part in parts) else "text"
        if len(parts) > MAX_PARTS:
            raise InputError(f"it makes more than {MAX_PARTS:,} parts, which is the limit.")
        for key in {key for item in (record, *parts) for key in item.model_extra or ()}:
            self.notes.count(f"Examples whose key {key[:50]!r} was not used", where)
        if all(faults):
            return None
        given = self._verdicts(record.labels)
        given_parts = np.array([self._verdicts(part.labels) for part in parts])
        for index, fault in enumerate(faults):
            # An empty part keeps its place, so that part numbers match the file.
            if fault and parts[index].labels is None:
                given_parts[index] = NO
                self.notes.count(f"{fault}, taken to have no label", where)
            elif fault:
                self.notes.count(f"{fault}, kept with their labels", where)
        if given.any():
            self._reconcile(given, given_parts)
        features = _features(parts) if kind == "given" else features
        stored = [json.dumps(content, ensure_ascii=False) for content in contents]
        return Example(record.id, where, digest, stored, features, kind, given_parts, given)

    def _reconcile(self, given: Verdicts, parts: Verdicts) -> None:
        layout, quorum = Layout(np.array([0, len(parts)])), self.spec.quorum
        clash = given * example_verdicts(layout, parts, 0 * given[None], quorum)[0] < 0
        if clash.any():
            name = self.spec.label_names[int(clash.argmax())]
            raise InputError(f"the example's labels and its parts' disagree about {name!r}.")
        if quorum.needed(layout.sizes) == 1:
            parts[:, given == NO] = NO

    def _parts(self, record: Record) -> tuple[list[Part], list[dict[str, Any]]]:
        if parts := record.parts or ([record] if record.features or record.picture else []):
            if any(part.blank and (part.box or part.end) for part in parts):
                raise InputError("parts with a `box` or an `end` need their example's `file`.")
            shown = ({"text": part.text, "picture": part.picture} for part in parts)
            return [*parts], [{k: v for k, v in each.items() if v is not None} for each in shown]
        if not {"text", "parts"} & record.model_fields_set:
            raise InputError("an example needs `text`, `file` or `parts`.")
        split = self.splitter.split if self.splitter.split in ("paragraph", "none") else "sentence"
        texts = split_text(record.text or "", split, self.splitter.language)
        opening = zip(texts, paragraph_starts(record.text or "", texts), strict=True)
        contents = [{"text": text} | ({"opens": 1} if opens else {}) for text, opens in opening]
        return [Part(text=text) for text in texts], contents

    def _digest(self, record: Record) -> int:
        """The same for a record however it is split, so a second import of it adds nothing."""
        digest = hashlib.blake2b(digest_size=8)
        file = record.file and self.media.digest(record.file)
        for each in (record, *(record.parts or ())):
            names = each.labels and sorted({self.label_index.get(fold(n), -1) for n in each.labels})
            said = (each.text or "").split(), each.picture, each.box, each.start, each.end
            digest.update(json.dumps([file, *said, names]).encode())
            digest.update(np.array(each.features or (), np.float32).tobytes())
        return int.from_bytes(digest.digest(), signed=True)

    def _verdicts(self, names: list[str] | None) -> Verdicts:
        verdicts = np.full(len(self.label_index), UNKNOWN if names is None else NO, dtype=np.int8)
        for name in names or ():
            if fold(name) not in self.label_index:
                known = ", ".join(self.spec.label_names)[:300]
                raise InputError(f"{name[:200]!r} is not one of the project's labels ({known}).")
            verdicts[self.label_index[fold(name)]] = YES
        return verdicts


def _features(parts: list[Part]) -> Floats:
    widths = sorted({len(part.features or ()) for part in parts})
    if len(widths) > 1:
        raise InputError(
            f"one part has {widths[0]} features and another {widths[-1]}; all need the same number."
        )
    return np.array([part.features for part in parts], dtype=np.float32)
