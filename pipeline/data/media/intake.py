"""From an example's file to its parts, their features, and the copy that workers get."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pipeline.arrays import Floats
from pipeline.data.formats.archives import Folder
from pipeline.data.media import resnet
from pipeline.data.media.images import Picture
from pipeline.data.media.sounds import Recording
from pipeline.data.readers import IMAGES, suffix
from pipeline.data.records import Part
from pipeline.errors import InputError
from pipeline.project import Splitter


class Taken(NamedTuple):
    parts: list[Part]
    contents: list[dict[str, Any]]
    #: For each part, why it holds nothing, if so.
    faults: list[str | None]
    features: Floats | None
    kind: str


@dataclass
class Intake:
    folder: Folder
    #: The image model, where that is to give the features.
    model: str | None = None
    #: Stores a copy for workers, and returns its name.
    keep: Callable[[Picture | Recording], str] = lambda medium: ""
    #: A preview needs none.
    with_features: bool = True

    def digest(self, file: str) -> str:
        return hashlib.sha256(self.folder.read(file)).hexdigest()

    def take(self, file: str, parts: list[Part], splitter: Splitter) -> Taken:
        network = self._network if self.model and suffix(file) in IMAGES else None
        try:
            medium = (Picture if suffix(file) in IMAGES else Recording)(self.folder.read(file))
            parts = parts or medium.split(splitter)
            located = [medium.locate(part) for part in parts]
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        shared = {"file": file, "media": self.keep(medium)}
        contents, faults = [content | shared for content, _ in located], [f for _, f in located]
        kind, features = "pixels" if isinstance(medium, Picture) else "spectrum", None
        if parts and parts[0].features:
            kind = "given"
        elif network and isinstance(medium, Picture):
            kind = "pretrained"
            features = network(medium.crops(contents, resnet.SIDE))
        elif parts and self.with_features:
            features = medium.features(contents)
        return Taken(parts, contents, faults, features, kind)

    @cached_property
    def _network(self) -> resnet.ResNet:
        return resnet.ResNet(self.model or "")
