"""An exported model as a scikit-learn classifier."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin

from pipeline.arrays import Floats, Ints
from pipeline.data.examples import Example
from pipeline.data.formats.archives import Folder
from pipeline.data.formats.base import decode
from pipeline.data.readers import TEXTS, suffix
from pipeline.data.records import Notes, Record
from pipeline.errors import InputError
from pipeline.labeller import Labeller
from pipeline.models.outcome import Outcome
from pipeline.validation import validate


class Model(MultiOutputMixin, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Results have a row an example, and a column for each of `classes_`.

    An example is a text, the path of a file, a list of its parts' texts or features, one part's
    features, or a mapping like a line of an examples file.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = path

    def fit(self, examples: object = None, labels: object = None) -> Self:
        """Only reads the file. The service has done the training."""
        with Path(self.path).open("rb") as file:
            self.labeller_ = Labeller.read(file)
        self.classes_ = np.array(self.labeller_.spec.label_names)
        return self

    def predict_proba(self, examples: Iterable[Any]) -> Floats:
        return np.asarray(self._outcome(examples).chances, dtype=float)

    def predict(self, examples: Iterable[Any]) -> Ints:
        """0 or 1, by each label's own threshold."""
        return self._outcome(examples).values.astype(int)

    def _outcome(self, examples: Iterable[Any]) -> Outcome:
        if isinstance(examples, str | Mapping | PathLike):
            raise InputError("Give a list of examples, even for one.")
        rows = np.asarray(examples) if hasattr(examples, "columns") else examples
        records = [self._record(each, f"example {n}") for n, each in enumerate(rows)]
        files = {each.file: Path(each.file).read_bytes for each in records if each.file}
        builder = self.labeller_.builder(Folder(files), self.labeller_.splitter)
        built = [builder.example(record, record.id) for record in records]
        full: list[Example] = [example for example in built if example]
        # An empty example has no label.
        blank = np.zeros((len(records), len(self.classes_)))
        outcome = Outcome(blank, blank > 0, blank.astype(int), blank.astype(int) - 1)
        if full:
            for whole, found in zip(outcome, self.labeller_.label(full).outcome, strict=True):
                whole[[example is not None for example in built]] = found
        return outcome

    def _record(self, example: Any, where: str) -> Record:
        of_files = self.labeller_.kind in ("pixels", "pretrained", "spectrum")
        if isinstance(example, PathLike) or (isinstance(example, str) and of_files):
            example = {"file": str(example)}
        elif isinstance(example, str):
            example = {"text": example}
        elif isinstance(example, Iterable) and not isinstance(example, Mapping):
            parts = [each.tolist() if hasattr(each, "tolist") else each for each in example]
            parts = [parts] if parts and isinstance(parts[0], int | float) else parts
            example = {"parts": [{"features": p} if isinstance(p, list) else p for p in parts]}
        if not isinstance(example, Mapping):
            raise InputError(f"{where} is not a text, a path, a list of parts or a mapping.")
        record = validate(Record, {**example, "id": where}, where)
        for each in (record, *(record.parts or ())):
            each.labels = None
        if record.file and suffix(record.file) in TEXTS:
            record.text, record.file = decode(Path(record.file).read_bytes(), None, Notes()), None
        return record
