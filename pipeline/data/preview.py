"""What an import would do, from the upload's first examples. Nothing is stored."""

import json
from base64 import b64encode
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from pipeline.data import batches
from pipeline.data.collection import Collection
from pipeline.data.examples import Example, ExampleBuilder
from pipeline.data.media import clips
from pipeline.data.media.images import Picture
from pipeline.data.media.intake import Intake
from pipeline.data.media.sounds import Recording
from pipeline.data.readers import TEXTS, Upload, suffix
from pipeline.data.records import Notes
from pipeline.errors import InputError
from pipeline.project import ImportOptions, ProjectSpec
from pipeline.settings import Settings

#: The examples that are split, of text and of media; those that are counted; and those shown.
SPLIT, SPLIT_MEDIA, COUNTED, SHOWN = 500, 12, 200_000, 4
PARTS_SHOWN, THUMBNAIL, SECONDS_SHOWN = 60, 480, 20


@dataclass
class Preview:
    notes: Notes = field(default_factory=Notes)
    indexes: list[str] = field(default_factory=list)
    #: Why the import would fail.
    error: str | None = None
    features: str | None = None
    #: Those that would be added. Unless `exact`, the numbers are scaled up from the first.
    examples: int = 0
    parts: int = 0
    #: Questions that the file's own labels answer.
    known: int = 0
    #: A part's mean, in characters.
    length: float = 0
    exact: bool = True
    samples: list[dict[str, Any]] = field(default_factory=list)


def preview(
    content: bytes,
    options: ImportOptions,
    spec: ProjectSpec,
    base: Collection | None,
    settings: Settings,
) -> Preview:
    found = Preview()
    try:
        upload = batches.open_upload(content, options, spec, settings, found.notes)
        found.indexes = upload.indexes
        examples = _count(upload, spec, base, found)
        chosen = batches.chosen_kind(options, spec, base)
        found.features = batches.checked_kind(examples, chosen, base, settings)
        found.samples = [_sample(example, upload) for example in examples[:SHOWN]]
    except InputError as error:
        found.error = str(error)
    return found


def _count(
    upload: Upload, spec: ProjectSpec, base: Collection | None, found: Preview
) -> list[Example]:
    splitter = upload.reading.options.splitter(spec.splitter)
    builder = ExampleBuilder(
        spec, splitter, found.notes, Intake(upload.folder, with_features=False)
    )
    of_media = any(suffix(path) not in TEXTS for path in upload.files)
    records, stored = upload.records(), base.digests if base else {}
    first = list(islice(records, SPLIT_MEDIA if of_media else SPLIT))
    examples = list(builder.build(first, stored))
    rest = [len(r.parts or ()) for _, r in islice(records, COUNTED) if r.id not in stored]
    sizes = [len(example.contents) for example in examples]
    found.examples, found.exact = len(sizes) + len(rest), not rest
    typical = sum(sizes) / max(len(sizes), 1)
    found.parts = round(sum(sizes) + sum(given or typical for given in rest))
    scale = found.parts / max(sum(sizes), 1)
    found.known = round(scale * sum(int((e.given_parts != 0).sum()) for e in examples))
    texts = [json.loads(content).get("text", "") for e in examples for content in e.contents]
    found.length = sum(map(len, texts)) / max(len(texts), 1)
    return examples


def _sample(example: Example, upload: Upload) -> dict[str, Any]:
    parts = [json.loads(content) for content in example.contents[:PARTS_SHOWN]]
    sample: dict[str, Any] = {"example": example.id, "count": len(example.contents)}
    if "box" in parts[0]:
        picture = Picture(upload.folder.read(parts[0]["file"])).copy(THUMBNAIL)
        sample |= {"image": _address(picture), "size": parts[0]["size"]}
    elif "start" in parts[0]:
        sound = Recording(upload.folder.read(parts[0]["file"]))
        picture = clips.spectrogram(sound.samples[: SECONDS_SHOWN * sound.rate], sound.rate)
        sample |= {"spectrogram": _address(picture), "clip": [0, min(sound.seconds, SECONDS_SHOWN)]}
    shown = ("text", "picture", "box", "start", "end")
    return sample | {"parts": [{key: part[key] for key in shown if key in part} for part in parts]}


def _address(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + b64encode(jpeg).decode()
