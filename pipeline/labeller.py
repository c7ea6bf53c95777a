"""A project's models with its splitter and features, to label new examples without a server."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any
from zipfile import BadZipFile

import numpy as np

from pipeline.arrays import Floats
from pipeline.data import batches, growth
from pipeline.data.collection import Arrays, Collection
from pipeline.data.embedding import Embedder
from pipeline.data.examples import Example, ExampleBuilder
from pipeline.data.exports import Labelled
from pipeline.data.formats.archives import Folder
from pipeline.data.media.intake import Intake
from pipeline.data.records import Notes
from pipeline.errors import InputError
from pipeline.fitted import Fitted
from pipeline.models import portable
from pipeline.project import FeatureKind, ImportOptions, ProjectSpec, Splitter
from pipeline.settings import Settings

FORMAT_VERSION = 1
#: All that a model keeps of its project. Money, instructions and codes stay behind.
KEPT = {"name", "labels", "strategy", "min_parts", "min_share", "predictor", "seed"}


@dataclass(frozen=True)
class Labeller:
    spec: ProjectSpec
    splitter: Splitter
    kind: FeatureKind
    #: The embedding or image model, if the features come from one.
    model: str
    #: Of each part's given features, or those of its image or sound.
    width: int | None
    #: Those of `portable.extract`, the beliefs' fitted values, and the features' after "features.".
    arrays: Arrays

    def to_bytes(self) -> bytes:
        about = {
            "format": FORMAT_VERSION,
            "spec": self.spec.model_dump(mode="json", include=KEPT),
            "splitter": self.splitter.model_dump(),
            **{name: getattr(self, name) for name in ("kind", "model", "width")},
        }
        buffer, header = io.BytesIO(), np.frombuffer(json.dumps(about).encode(), np.uint8)
        np.savez_compressed(buffer, allow_pickle=False, about=header, **self.arrays)
        return buffer.getvalue()

    @classmethod
    def read(cls, file: IO[bytes]) -> "Labeller":
        try:
            arrays = dict(np.load(file, allow_pickle=False))
            about = json.loads(arrays.pop("about").tobytes())
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError):
            raise InputError("This is not a Partwise model. Export the model again.") from None
        if about["format"] > FORMAT_VERSION:
            raise InputError(f"This model has format {about['format']}. Upgrade Partwise.")
        spec = ProjectSpec.model_validate(about["spec"] | {"budget": 0, "pay_per_answer": 0})
        rest = about["kind"], about["model"], about["width"]
        return cls(spec, Splitter(**about["splitter"]), *rest, arrays)

    def read_upload(
        self, content: bytes, options: ImportOptions, settings: Settings, most_parts: float = np.inf
    ) -> list[Example]:
        """A file that an import would take. Labels in it are ignored."""
        notes, options = Notes(), options.model_copy(update={"labels": "ignore"})
        upload, examples = batches.open_upload(content, options, self.spec, settings, notes), []
        builder = self.builder(upload.folder, options.splitter(self.splitter))
        parts = 0
        for example in builder.build(upload.records(), {}):
            examples.append(example)
            if (parts := parts + len(example.contents)) > most_parts:
                raise InputError(
                    f"The file makes over {most_parts:,} parts. Split it, or export the model "
                    "and use `partwise predict`."
                )
        return examples

    def builder(self, folder: Folder, splitter: Splitter) -> ExampleBuilder:
        media = Intake(folder, self.model if self.kind == "pretrained" else None)
        return ExampleBuilder(self.spec, splitter, Notes(), media)

    def label(self, examples: list[Example]) -> Labelled:
        growth.check_features(examples, self.kind, self.width)
        spec, fitted = self.spec, Fitted(portable.section(self.arrays, "features."))
        recipe = growth.Recipe(
            self.kind, self.model, self._embed, spec.labels, spec.weighs, self.splitter
        )
        new: Collection = growth.grow(None, examples, recipe, fitted)
        return Labelled(spec, new, portable.predict(spec, self.arrays, new))

    def _embed(self, texts: list[str]) -> Floats:
        return self._embedder(texts)

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder(self.model)

    def __getstate__(self) -> Mapping[str, Any]:
        """ONNX Runtime's session can't be pickled, and is loaded again when needed."""
        return {name: value for name, value in vars(self).items() if name != "_embedder"}
