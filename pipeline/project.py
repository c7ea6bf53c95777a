"""What an operator says about a project and an import."""

import math
import secrets
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from pipeline.crowd.evidence import MAX_ADAPTIVE, Overlap
from pipeline.crowd.money import Amount, to_micros
from pipeline.crowd.prices import Tariff
from pipeline.errors import InputError
from pipeline.quorum import Quorum
from pipeline.strategies import Strategy, canonical_name, strategy_named
from pipeline.validation import Name, fold, validate

MAX_LABELS = 1000
MAX_KEYWORDS = 100
MAX_OVERLAP = 25
DEFAULT_ONLY = ("min_parts", "min_share", "audit_share", "auto_stop")
#: The fields that can change once a project exists, apart from its labels and its budget.
EDITABLE = (
    *("name", "instructions", "pay_per_answer", "min_hourly_pay", "panel", "run_length"),
    *("qualification", "pass_mark", "screening", "max_skips", "lease_seconds"),
    *("audit_share", "answers_per_fix", "auto_stop"),
)
#: Lua multiplies a shift's pay by its fee in doubles, which must stay exact to a millionth.
MAX_SHIFT_PAY = 1_000_000

#: For text, images and audio. One that doesn't suit an example gives way to its usual one.
Split = Literal["sentence", "paragraph", "tiles", "windows", "segments", "none"]
FeatureKind = Literal["given", "embeddings", "tfidf", "pixels", "pretrained", "spectrum"]
Prose = Annotated[str, StringConstraints(strip_whitespace=True, max_length=5000)]
Language = Annotated[str, StringConstraints(pattern="^[a-z]{2,3}$")]
#: Only these two schemes, because it becomes a link on the worker's page.
WebAddress = Annotated[
    str, StringConstraints(strip_whitespace=True, pattern=r"^https?://\S+$", max_length=2000)
]


class Strict(BaseModel):
    """A misspelt option must not pass unnoticed where money is spent."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Label(Strict):
    name: Name
    description: Prose = ""
    #: Words or phrases that suggest it, for the default strategy. Workers don't see them.
    keywords: list[Name] = Field(default_factory=list, max_length=MAX_KEYWORDS)

    @field_validator("description", mode="before")
    @classmethod
    def _null_is_empty(cls, description: object) -> object:
        return "" if description is None else description


class Panel(Strict):
    """A platform that sends workers for a shift each. The defaults are Prolific's."""

    #: What the platform pays for a completion code. Pay for answers is a bonus on top.
    reward: Amount
    #: In one shift.
    answers: int = Field(default=100, ge=1, le=10_000, strict=True)
    fee_percent: Decimal = Field(ge=0, le=100, decimal_places=4, allow_inf_nan=False)
    completion_code: Name
    completion_url: WebAddress | None = None
    #: For a participant who arrives when the budget covers no shift. None: the same code.
    no_work_code: Name | None = None
    participant_parameter: Name = "PROLIFIC_PID"
    study_parameter: Name = "STUDY_ID"
    session_parameter: Name = "SESSION_ID"
    shifts_each: int = Field(default=1, ge=1, le=1000, strict=True)
    abandon_minutes: int = Field(default=30, ge=1, le=1440, strict=True)
    #: Whether people can also join by the plain link, outside any shift.
    open_link: bool = Field(default=False, strict=True)

    def cost(self, price: int, answers: int | None = None) -> int:
        """Of one shift in millionths, with the fee."""
        pay = to_micros(self.reward) + price * (self.answers if answers is None else answers)
        return pay + math.ceil(pay * self.fee_percent / 100)


class ProjectSpec(Strict):
    name: Name
    labels: list[Label] = Field(min_length=1, max_length=MAX_LABELS)
    budget: Amount
    pay_per_answer: Amount
    pay_per_1000_characters: Amount = Decimal(0)
    currency: Annotated[str, StringConstraints(pattern="^[A-Z]{3}$")] = "USD"
    instructions: Prose = ""
    #: The dashboard warns of workers who earn less. This is Prolific's minimum in dollars.
    min_hourly_pay: Amount = Decimal(8)
    panel: Panel | None = None
    #: Questions about one label that a worker gets in a row. None: 10 by default, 1 for the papers.
    run_length: int | None = Field(default=None, ge=1, le=1000, strict=True)
    strategy: str = "default"
    rho: float = Field(default=0.0, ge=0, le=1e6)
    #: None lets the default strategy choose, up to `max_overlap`. For the others it means 1.
    overlap: int | None = Field(default=None, ge=1, le=MAX_OVERLAP, strict=True)
    max_overlap: int = Field(default=MAX_ADAPTIVE, ge=1, le=MAX_OVERLAP, strict=True)
    min_parts: int = Field(default=1, ge=1, le=10_000, strict=True)
    min_share: float = Field(default=0.0, ge=0, le=1)
    #: The gold questions, with feedback, that each worker begins with; and the share to get right.
    qualification: int = Field(default=0, ge=0, le=100, strict=True)
    pass_mark: float = Field(default=0.7, ge=0, le=1)
    #: Whether workers who answer without looking are stopped. None: under the default strategy.
    screening: bool | None = Field(default=None, strict=True)
    audit_share: float = Field(default=0.0, ge=0, le=0.5)
    #: What putting one example's label right is worth, in answers. Past that, stopping is advised.
    answers_per_fix: float = Field(default=50.0, gt=0, le=1e9)
    auto_stop: bool = Field(default=False, strict=True)
    #: None takes the server's setting.
    lease_seconds: int | None = Field(default=None, ge=1, le=86_400, strict=True)
    max_skips: int = Field(default=3, ge=1, le=100, strict=True)
    split: Split = "sentence"
    language: Language = "en"
    #: None takes the file's features if it has them, and else the server's choice for text.
    features: FeatureKind | None = None
    #: For the papers' SVM strategies. None is `combined`.
    predictor: Literal["combined", "example-svm"] | None = None
    seed: int = Field(default_factory=lambda: secrets.randbits(31), ge=0, lt=2**32, strict=True)

    @field_validator("strategy")
    @classmethod
    def _known_strategy(cls, name: str) -> str:
        try:
            return canonical_name(name)
        except InputError as error:
            raise ValueError(str(error)) from None

    @field_validator("labels")
    @classmethod
    def _distinct_labels(cls, labels: list[Label]) -> list[Label]:
        seen = set()
        for label in labels:
            if fold(label.name) in seen:
                raise ValueError(f"{label.name!r} is named twice")
            seen.add(fold(label.name))
        return labels

    @model_validator(mode="after")
    def _fit_the_strategy(self) -> Self:
        for name in () if self.weighs else DEFAULT_ONLY:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"{name} needs the default strategy, not {self.strategy}")
        if self.weighs and self.predictor:
            raise ValueError(f"predictor is for the papers' strategies, not {self.strategy}")
        if self.qualification and self.rules.kind != "part":
            raise ValueError(f"qualification needs part questions, and {self.strategy} has none")
        if self.panel and self.rules.kind != "part":
            raise ValueError(f"a panel needs part questions, and {self.strategy} has none")
        if self.panel and self.panel.cost(self.tariff.fixed) > to_micros(Decimal(MAX_SHIFT_PAY)):
            raise ValueError(f"a shift may cost {MAX_SHIFT_PAY:,} at most")
        return self

    def changed(self, **fields: Any) -> "ProjectSpec":
        return validate(ProjectSpec, self.model_dump() | fields)

    def with_first(self, labels: int) -> "ProjectSpec":
        """Without the labels that were added since."""
        return self if labels >= len(self.labels) else self.changed(labels=self.labels[:labels])

    @property
    def run(self) -> int:
        return self.run_length or (10 if self.weighs else 1)

    @property
    def weighs(self) -> bool:
        """Whether answers are weighed by who gave them, as by the default strategy, or counted."""
        return self.rules.learner == "ensemble"

    @property
    def screens(self) -> bool:
        return self.weighs if self.screening is None else self.screening

    @property
    def overlap_rule(self) -> Overlap:
        adaptive = self.weighs and self.overlap is None
        return Overlap(self.max_overlap if adaptive else self.overlap or 1, adaptive)

    @property
    def quorum(self) -> Quorum:
        return Quorum(self.min_parts, self.min_share)

    @property
    def splitter(self) -> "Splitter":
        return Splitter(split=self.split, language=self.language)

    @cached_property
    def tariff(self) -> Tariff:
        return Tariff(to_micros(self.pay_per_answer), to_micros(self.pay_per_1000_characters))

    @cached_property
    def rules(self) -> Strategy:
        return strategy_named(self.strategy, self.rho)

    @cached_property
    def label_names(self) -> list[str]:
        return [label.name for label in self.labels]

    def label_number(self, name: str) -> int:
        try:
            return [fold(known) for known in self.label_names].index(fold(name))
        except ValueError:
            raise InputError(f"{name[:200]!r} is not one of the project's labels.") from None


class Splitter(Strict):
    """How an example that comes without parts gets them."""

    split: Split = "sentence"
    language: Language = "en"
    tiles: int = Field(default=3, ge=1, le=32)
    window_seconds: float = Field(default=2.0, ge=0.05, le=60)


class ImportOptions(Strict):
    """Those that a project has too override the project's."""

    filename: Name
    split: Split | None = None
    tiles: int | None = Field(default=None, ge=1, le=32)
    window_seconds: float | None = Field(default=None, ge=0.05, le=60)
    features: FeatureKind | None = None
    encoding: Name | None = None
    #: "#" numbers the rows.
    id_column: Name = "id"
    text_column: Name = "text"
    #: In a folder: the file or subfolder that lists the examples, or "none".
    index: Name | None = None
    #: Whether the labels in the file count as known.
    labels: Literal["keep", "ignore"] = "keep"

    def splitter(self, usual: Splitter) -> Splitter:
        chosen = self.model_dump(include=set(Splitter.model_fields), exclude_none=True)
        return usual.model_copy(update=chosen)
