"""From data files to a data set with features, as an import would make them."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np
from joblib import Memory
from scipy.io.matlab import MatReadError

from pipeline.arrays import UNKNOWN, YES, Floats
from pipeline.bags import Layout
from pipeline.data import features, growth
from pipeline.data.embedding import Embedder
from pipeline.data.examples import ExampleBuilder
from pipeline.data.formats.base import Reading
from pipeline.data.media.intake import Intake
from pipeline.data.readers import READERS, Upload
from pipeline.data.records import Notes
from pipeline.data.research.arff import read_arff
from pipeline.data.research.dataset import Dataset
from pipeline.data.research.matrices import read_birdsong, read_mat, read_npz
from pipeline.errors import InputError
from pipeline.project import FeatureKind, ImportOptions, Label, ProjectSpec
from pipeline.settings import Settings
from pipeline.validation import fold

TABLE_READERS = {".arff": read_arff, ".mat": read_mat, ".npz": read_npz, ".txt": read_birdsong}
UNREADABLE = (BadZipFile, EOFError, LookupError, MatReadError, NotImplementedError, OSError)


def load(
    paths: Sequence[Path],
    settings: Settings,
    most_labels: int | None = None,
    kind: FeatureKind | None = None,
) -> Dataset:
    """Several files, such as a training and a test half, are joined."""
    try:
        if all(path.suffix.lower() in (*READERS, ".zip") for path in paths):
            dataset = _read_examples(paths, settings, kind)
        else:
            dataset = _join([_read_table(path) for path in paths])
            raw = dataset.features
            dataset = replace(dataset, features=features.standardise(raw), raw=raw)
    except (InputError, ParseError, TypeError, ValueError, *UNREADABLE) as error:
        raise InputError(f"Can't use {', '.join(path.name for path in paths)}: {error}") from None
    if not dataset.truth.any():
        raise InputError(f"No example in {paths[0].name} has a label, so there is no oracle.")
    return dataset.commonest(most_labels)


def _read_table(path: Path) -> Dataset:
    if path.suffix.lower() not in TABLE_READERS:
        raise InputError(f"a data file's name ends in {', '.join([*READERS, *TABLE_READERS])}.")
    return TABLE_READERS[path.suffix.lower()](path)


def _join(sets: list[Dataset]) -> Dataset:
    if len({(tuple(each.labels), each.features.shape[1]) for each in sets}) > 1:
        raise InputError("the files differ in their labels or their number of features.")
    by_part = [each.part_truth for each in sets if each.part_truth is not None]
    return Dataset(
        sets[0].labels,
        Layout(np.cumsum([0, *(size for each in sets for size in each.layout.sizes)])),
        np.vstack([each.features for each in sets]),
        np.vstack([each.truth for each in sets]),
        np.vstack(by_part) if len(by_part) == len(sets) else None,
    )


def _read_examples(paths: Sequence[Path], settings: Settings, kind: FeatureKind | None) -> Dataset:
    uploads = [
        Upload(path.read_bytes(), Reading(ImportOptions(filename=path.name))) for path in paths
    ]
    records = [record for upload in uploads for record in upload.records()]
    items = (item for _, record in records for item in (record, *(record.parts or ())))
    names = {fold(name): name for item in items for name in item.labels or ()}
    if not names:
        raise InputError("it has no `labels`, and an experiment needs them as its oracle.")
    labels, free = [Label(name=name) for name in sorted(names.values())], Decimal(0)
    spec = ProjectSpec(name="experiment", labels=labels, budget=free, pay_per_answer=free)
    examples = list(
        ExampleBuilder(spec, spec.splitter, Notes(), Intake(uploads[0].folder)).build(records, {})
    )
    for example in examples:
        if UNKNOWN in example.given and UNKNOWN in example.given_parts:
            raise InputError(f"{example.where}: the example, or each of its parts, needs `labels`.")
    kind = kind or growth.usual_kind(examples[0], settings.text_features)
    growth.check_features(examples, kind, None)
    model, embed = settings.embedding_model, Memory(settings.cache_dir, verbose=0).cache(_embed)
    recipe = growth.Recipe(kind, model, partial(embed, model), labels, False, spec.splitter)
    collection = growth.grow(None, examples, recipe)
    layout, parts = collection.layout, collection.given_parts
    truth = layout.any(parts == YES) | (collection.given_examples == YES)
    single = layout.n_parts == layout.n_examples
    part_truth = truth if single else None if UNKNOWN in parts else parts == YES
    scaled, raw = collection.bags.parts, collection.arrays.get("raw")
    view = growth.grow(collection, [], replace(recipe, viewed=True)).view if raw is None else None
    return Dataset(spec.label_names, layout, scaled, truth, part_truth, raw, view)


def _embed(model: str, texts: list[str]) -> Floats:
    return Embedder(model)(texts)
