"""A made-up collection of any size, for load tests. Each label is two clusters of parts."""

import io
import json
from typing import NamedTuple

import numpy as np

from pipeline.evaluation.oracle import Oracle

WIDTH, PARTS_EACH = 32, 10
#: The share of parts that have a label, and how far a cluster is from the rest, in deviations.
LABELLED, DISTANCE = 0.3, 5


class Sample(NamedTuple):
    labels: list[str]
    #: An examples file, without the labels.
    content: bytes
    oracle: Oracle


def synthetic(parts: int, labels: int, seed: int = 0) -> Sample:
    rng, names = np.random.default_rng(seed), [f"label {n}" for n in range(labels)]
    centres = rng.normal(0, DISTANCE / np.sqrt(WIDTH), (labels + 1, 2, WIDTH))
    centres[labels] = 0
    truths = [*({"labels": [name]} for name in names), {"labels": []}]
    file, examples = io.BytesIO(), []
    for number in range(-(-parts // PARTS_EACH)):
        kinds = np.where(
            rng.random(PARTS_EACH) < LABELLED, rng.integers(labels, size=PARTS_EACH), labels
        )
        points = rng.normal(centres[kinds, rng.integers(2, size=PARTS_EACH)]).round(2).tolist()
        own = [
            {"text": f"Part {k} of example {number}.", "features": p} for k, p in enumerate(points)
        ]
        file.write(
            json.dumps({"id": f"x{number}", "parts": own}, separators=(",", ":")).encode() + b"\n"
        )
        examples.append({"id": f"x{number}", "parts": [truths[kind] for kind in kinds]})
    return Sample(names, file.getvalue(), Oracle(examples))
