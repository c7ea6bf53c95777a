"""An upload's examples, read as a project would have them: to import, to preview or to label."""

from collections.abc import Callable
from typing import NamedTuple

from pipeline.data import growth
from pipeline.data.collection import Collection
from pipeline.data.examples import Example, ExampleBuilder
from pipeline.data.formats.base import Reading
from pipeline.data.media.images import Picture
from pipeline.data.media.intake import Intake
from pipeline.data.media.sounds import Recording
from pipeline.data.readers import Upload
from pipeline.data.records import Notes
from pipeline.errors import InputError
from pipeline.project import FeatureKind, ImportOptions, ProjectSpec, Splitter
from pipeline.settings import Settings
from pipeline.validation import fold


class Batch(NamedTuple):
    #: Those that the project lacks.
    examples: list[Example]
    splitter: Splitter
    notes: Notes
    #: Of their features. None if there are no examples.
    kind: FeatureKind | None


def open_upload(
    content: bytes, options: ImportOptions, spec: ProjectSpec, settings: Settings, notes: Notes
) -> Upload:
    labels = {fold(name) for name in spec.label_names}
    return Upload(
        content, Reading(options, notes, labels, max_unpacked=settings.max_unpacked_mb << 20)
    )


def read_batch(
    content: bytes,
    options: ImportOptions,
    spec: ProjectSpec,
    base: Collection | None,
    settings: Settings,
    keep: Callable[[Picture | Recording, int], str],
) -> Batch:
    """`keep` stores a file's copy, and is told how many files there are."""
    notes, chosen = Notes(), chosen_kind(options, spec, base)
    upload, splitter = (
        open_upload(content, options, spec, settings, notes),
        options.splitter(spec.splitter),
    )
    model = model_for(chosen, base, settings) if chosen == "pretrained" else None
    media = Intake(upload.folder, model, lambda medium: keep(medium, len(upload.files)))
    builder = ExampleBuilder(spec, splitter, notes, media)
    examples = list(builder.build(upload.records(), base.digests if base else {}))
    return Batch(examples, splitter, notes, checked_kind(examples, chosen, base, settings))


def chosen_kind(
    options: ImportOptions, spec: ProjectSpec, base: Collection | None
) -> FeatureKind | None:
    if base and options.features not in (None, base.kind):
        raise InputError(f"This project's features are already {base.kind!r}.")
    return base.kind if base else options.features or spec.features


def checked_kind(
    examples: list[Example], chosen: FeatureKind | None, base: Collection | None, settings: Settings
) -> FeatureKind | None:
    if not examples:
        return None
    kind = chosen or growth.usual_kind(examples[0], settings.text_features)
    raw = base.arrays.get("raw") if base else None
    growth.check_features(examples, kind, None if raw is None else raw.shape[1])
    return kind


def model_for(kind: FeatureKind | None, base: Collection | None, settings: Settings) -> str:
    usual = settings.image_model if kind == "pretrained" else settings.embedding_model
    return base.model if base else usual
