"""MATLAB and NumPy files, and the HJA birdsong text files."""

import csv
import re
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io, sparse

from pipeline.data.formats.base import decode
from pipeline.data.records import Notes
from pipeline.data.research.dataset import Dataset, by_example
from pipeline.errors import InputError

LAYOUTS = (
    "`X` and `Y` (a row an example); `X`, `YR` and `XtB` (a row a part, and its example); "
    "or `Bags` with `y` (a cell an example) or with `Y`"
)


def read_npz(path: Path) -> Dataset:
    with np.load(path, allow_pickle=False) as arrays:
        return _from_arrays(dict(arrays))


def read_mat(path: Path) -> Dataset:
    arrays = {name: value for name, value in io.loadmat(path).items() if name[0] != "_"}
    for value in list(arrays.values()):
        if value.dtype.names:  # A struct that holds the arrays.
            arrays |= {name: value[name].flat[0] for name in value.dtype.names}
    return _from_arrays({k: v.toarray() if sparse.issparse(v) else v for k, v in arrays.items()})


def _from_arrays(arrays: dict[str, Any]) -> Dataset:
    names = None
    if "labels" in arrays:
        names = [str(np.ravel(name)[0]).strip() for name in arrays["labels"].ravel()]
    if {"X", "YR", "XtB"} <= arrays.keys():
        order, sizes = by_example(arrays["XtB"])
        return Dataset.checked(names, sizes, arrays["X"][order], arrays["YR"][order], True)
    if "Bags" in arrays and {"y", "Y"} & arrays.keys():
        bags = arrays["Bags"].ravel()
        truth = np.vstack(arrays["y"].ravel()) if "y" in arrays else arrays["Y"]
        return Dataset.checked(names, list(map(len, bags)), np.vstack(bags), truth, "y" in arrays)
    if {"X", "Y"} <= arrays.keys():
        return Dataset.checked(names, [1] * len(arrays["X"]), arrays["X"], arrays["Y"], False)
    raise InputError(f"it holds {', '.join(arrays) or 'nothing'}, where it needs {LAYOUTS}.")


def read_birdsong(path: Path) -> Dataset:
    """Any of `*_features.txt`, `*_instance_labels.txt` and `*_class_names.txt` finds the others.

    A segment with no species is negative for all, and an example's labels are its segments'.
    """
    stem = re.sub(r"(features|instance_labels|bag_labels|class_names)\.txt$", "", path.name)

    def lines(name: str) -> list[str]:
        text = decode(path.with_name(f"{stem}{name}.txt").read_bytes(), None, Notes())
        return [line for line in text.splitlines() if line.strip()[:1].isdigit()]

    features, species = (
        np.array(list(csv.reader(lines(name))), dtype=float)
        for name in ("features", "instance_labels")
    )
    if not np.array_equal(features[:, 0], species[:, 0]):
        raise InputError("the features and the instance labels list different bags.")
    names = dict(line.strip().split(maxsplit=1) for line in lines("class_names"))
    order, sizes = by_example(features[:, 0])
    truth = species[order, 1:2] == np.array(list(names), dtype=float)
    return Dataset.checked(list(names.values()), sizes, features[order, 1:], truth, True)
