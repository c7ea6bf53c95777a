"""The shape of every reply. The OpenAPI description and the Python client both come from these.

Amounts are decimal strings, and times are ISO 8601. docs/api.md explains the fields.
"""

from typing import Any, Literal, NotRequired

# Before Python 3.12, pydantic can't read the standard library's.
from typing_extensions import TypedDict


class Error(TypedDict):
    error: str


class Interval(TypedDict):
    estimate: float
    low: float
    high: float


class Quality(TypedDict):
    cases: int
    precision: Interval | None
    recall: Interval | None
    prevalence: Interval | None


class Definition(TypedDict):
    name: str
    description: str


class Label(Definition):
    keywords: list[str]
    answers: int
    spent: str
    positives: int
    negatives: int
    gap: float | None
    model_version: int
    pinned: int | None
    answers_per_fix: float | None
    stop_advised: bool
    stopped: Literal["operator", "automatic"] | None
    audit: Quality


class Warning(TypedDict):
    kind: str
    message: str


class Project(TypedDict):
    id: str
    name: str
    created: str
    status: Literal["draft", "running", "paused", "archived"]
    finished: Literal["budget", "complete"] | None
    invite: str
    worker_url: str
    panel_url: str | None
    labels: list[Label]
    budget: str
    spent: str
    reserved: str
    remaining: str
    unbatched: str
    spent_on: dict[str, str]
    currency: str
    pay_per_answer: str
    pay_per_1000_characters: str
    min_hourly_pay: str
    panel: dict[str, Any] | None
    instructions: str
    strategy: str
    kind: str
    learner: str
    weighs_answers: bool
    predictor: str | None
    rho: float
    seed: int
    overlap: int | None
    max_overlap: int
    min_parts: int
    min_share: float
    run_length: int | None
    qualification: int
    pass_mark: float
    screening: bool
    audit_share: float
    answers_per_fix: float
    auto_stop: bool
    lease_seconds: int
    max_skips: int
    split: str
    language: str
    features: str | None
    examples: int
    parts: int
    answers: int
    skips: int
    gold: int
    workers: int
    workers_present: int
    on_shift: int
    leases: int
    queued: int
    open: int
    set_aside: int
    reports: int
    models_current: bool
    training_error: str | None
    warnings: list[Warning]


class Projects(TypedDict):
    projects: list[Project]


class Forecast(TypedDict):
    funds: str
    answers: int
    cost: str
    cost_per_answer: str
    seconds_per_answer: float
    measured: bool
    hours: float
    hourly_pay: str
    shifts: int | None
    pairs: int
    questions: int
    cost_of_everything: str
    saving: float | None


class SpendingPoint(TypedDict):
    time: str
    spent: str
    answers: int


class QualityPoint(Interval):
    spent: str
    answers: int
    cases: int


class Spending(TypedDict):
    points: list[SpendingPoint]
    quality: list[QualityPoint]
    answers_per_minute: float


class JobId(TypedDict):
    job: str


class Job(TypedDict):
    id: str
    filename: str
    created: str
    state: Literal["queued", "running", "done", "failed"]
    stage: str
    progress: float
    error: str | None
    examples: int
    parts: int
    notes: list[str]


class Jobs(TypedDict):
    jobs: list[Job]


class Piece(TypedDict, total=False):
    """What is shown of a part. `image`, `audio` and `spectrogram` are addresses."""

    text: str
    before: str
    after: str
    picture: str
    image: str
    size: list[int]
    box: list[int]
    audio: str
    spectrogram: str
    clip: list[float]
    start: float
    end: float


class Sample(Piece):
    example: str
    count: int
    parts: list[Piece]


class Preview(TypedDict):
    error: str | None
    format: str
    columns: list[str]
    indexes: list[str]
    features: str | None
    examples: int
    parts: int
    known: int
    exact: bool
    notes: list[str]
    samples: list[Sample]
    cost_of_everything: str


class Shown(Piece):
    kind: Literal["part", "label", "key-part", "checklist"]
    example: str
    part: int | None
    label: str | None
    description: NotRequired[str]
    parts: NotRequired[list[Piece]]
    labels: NotRequired[list[Definition]]


class Question(Shown):
    """One that the operator is to look at, with what is known of it."""

    question: NotRequired[str]
    answer: NotRequired[str]
    yes: NotRequired[int]
    no: NotRequired[int]
    worker: NotRequired[str]
    note: NotRequired[str]
    count: NotRequired[int]
    excluded: NotRequired[bool]
    probability: NotRequired[float]
    value: NotRequired[int]
    source: NotRequired[str]


class Questions(TypedDict):
    questions: list[Question]
    total: int


class Worker(TypedDict):
    name: str
    answers: int
    skips: int
    earned: str
    standing: str
    revoked: bool
    checked: int
    sensitivity: float | None
    specificity: float | None
    seconds: float
    seconds_per_answer: float | None
    hourly_pay: str | None
    underpaid: bool


class Workers(TypedDict):
    workers: list[Worker]


class AuditedLabel(Quality):
    name: str


class Quote(TypedDict):
    answers: int
    price: str
    currency: str
    total_answers: int


class Audit(TypedDict):
    labels: list[AuditedLabel]
    spent: str
    total_answers: int
    answers_to_come: int
    quote: Quote


class Version(TypedDict):
    version: int
    time: str
    answers: int
    positives: int
    negatives: int
    copy_of: int | None
    restorable: bool


class LabelVersions(TypedDict):
    label: str
    pinned: int | None
    versions: list[Version]


class Models(TypedDict):
    labels: list[LabelVersions]


class Shift(TypedDict):
    number: int
    worker: str
    study: str
    session: str
    started: str
    outcome: str | None
    answers: int
    reward: str
    bonus: str
    fee: str
    reserved: str


class Shifts(TypedDict):
    shifts: list[Shift]


class Payout(TypedDict):
    batch: int
    time: str
    workers: int
    answers: int
    amount: str
    fees: str
    paid_by_platform: str
    to_pay: str


class Payouts(TypedDict):
    payouts: list[Payout]


class Token(TypedDict):
    token: str


class Practice(TypedDict):
    number: int
    of: int


class Task(Shown):
    id: str
    pay: str
    expires: str
    previous_answer: str | list[str] | None
    qualification: NotRequired[Practice]


class Feedback(TypedDict):
    correct: bool
    answer: str


class OwnShift(TypedDict):
    answers: int
    of: int
    reward: str
    outcome: str | None
    completion_code: str | None
    completion_url: str | None


class Turn(TypedDict):
    task: Task | None
    answers: int
    earned: str
    last_task: str | None
    status: NotRequired[Literal["wait", "paused", "finished"]]
    accepted: NotRequired[bool]
    reason: NotRequired[str]
    feedback: NotRequired[Feedback]
    shift: NotRequired[OwnShift]
