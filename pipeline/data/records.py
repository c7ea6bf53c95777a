"""An example as a file gives it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from pipeline.validation import fold

MAX_TEXT = 1_000_000
MAX_PARTS = 10_000
MAX_FEATURES = 20_000

Text = Annotated[str, StringConstraints(max_length=MAX_TEXT)]
#: The bound keeps a feature within float32.
Feature = Annotated[float, Field(allow_inf_nan=False, ge=-1e30, le=1e30)]
Position = Annotated[float, Field(allow_inf_nan=False, ge=-1e9, le=1e9)]
#: Raster formats only, and never an address: pages must not run or fetch what a file says.
Picture = Annotated[
    str,
    StringConstraints(
        pattern=r"^data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/]+=*$", max_length=500_000
    ),
]


class Part(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    text: Text | None = None
    features: Annotated[list[Feature], Field(min_length=1, max_length=MAX_FEATURES)] | None = None
    picture: Picture | None = None
    #: Left, top, right and bottom in its example's image; or seconds into its recording.
    box: Annotated[list[Position], Field(min_length=4, max_length=4)] | None = None
    start: Position | None = None
    end: Position | None = None
    #: All that apply: [] is none, and None is unknown.
    labels: list[str] | None = None

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {"text": data} if isinstance(data, str) and cls is Part else data
        folded = {fold(key): value for key, value in data.items()}
        if len(folded) < len(data):
            raise ValueError("two keys differ only in case or spacing")
        return folded

    @property
    def blank(self) -> bool:
        return not (self.features or self.picture or (self.text or "").strip())


class Record(Part):
    """Without `parts`, the example's own text is split, or its own features are its one part."""

    id: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
    #: Its image, recording or text, as a path within the upload.
    file: Annotated[str, StringConstraints(max_length=2000)] | None = None
    parts: Annotated[list[Part], Field(max_length=MAX_PARTS)] | None = None


@dataclass
class Notes:
    """What an import did that the operator might not expect, for the job's report."""

    remarks: list[str] = field(default_factory=list)
    #: For a preview: what kind of file it was, and the columns or keys that it has.
    format: str = ""
    columns: list[str] = field(default_factory=list)
    _counts: Counter[str] = field(default_factory=Counter)
    _first: dict[str, str] = field(default_factory=dict)

    def count(self, what: str, where: str) -> None:
        self._counts[what] += 1
        self._first.setdefault(what, where)

    def lines(self, most: int = 20) -> list[str]:
        counted = [
            f"{what}: {n} (first at {self._first[what]})." for what, n in self._counts.items()
        ]
        return [*dict.fromkeys(self.remarks), *counted][:most]
