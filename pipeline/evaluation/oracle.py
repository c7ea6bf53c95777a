"""The truth behind a simulation: it answers questions, and scores an export."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score


class Oracle:
    """Built from examples, as in an examples file, whose parts all have `labels`."""

    def __init__(self, examples: Sequence[Mapping[str, Any]]) -> None:
        self.examples = examples
        # A million parts have only a few different sets of labels.
        shared = cache(frozenset[str])
        self.truth = {e["id"]: [shared(tuple(p["labels"])) for p in e["parts"]] for e in examples}

    def blind(self) -> list[dict[str, Any]]:
        """The examples without their labels, to import."""
        return [
            {**e, "parts": [{k: v for k, v in p.items() if k != "labels"} for p in e["parts"]]}
            for e in self.examples
        ]

    def truthful(self, task: Mapping[str, Any]) -> str:
        return "yes" if task["label"] in self.truth[task["example"]][task["part"]] else "no"

    def body(self, task: Mapping[str, Any]) -> dict[str, Any]:
        """The true answer to a task of any kind, as the API takes it."""
        parts = self.truth[task["example"]]
        if task["kind"] == "part":
            return {"answer": self.truthful(task)}
        if task["kind"] == "checklist":
            return {"labels": sorted(set().union(*parts))}
        showing = [index for index, labels in enumerate(parts) if task["label"] in labels]
        return {"answer": "yes", "part": showing[0]} if showing else {"answer": "no"}

    def answer(self, task: Mapping[str, Any], accuracy: float, rng: np.random.Generator) -> str:
        """What a worker who is right with chance `accuracy` says."""
        truth = self.truthful(task) == "yes"
        return "yes" if truth == (rng.random() < accuracy) else "no"

    def mean_average_precision(self, rows: Iterable[Mapping[str, str]]) -> float:
        """Of the rows of labels.csv, over the labels that occur."""
        pairs: dict[str, list[tuple[bool, float]]] = {}
        for row in rows:
            has_label = any(row["label"] in part for part in self.truth[row["example"]])
            pairs.setdefault(row["label"], []).append((has_label, float(row["probability"])))
        columns = (np.array(found).T for found in pairs.values())
        return float(np.mean([average_precision_score(y, p) for y, p in columns if y.any()]))
