"""What reviewing and classifying a pull request give, in the fields that the commands print."""

from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict

if TYPE_CHECKING:
    from appliance.logic.api import Receipt

Label: TypeAlias = Literal["human", "ai-assisted-legit", "ai-slop"]
LABELS: tuple[Label, ...] = ("human", "ai-assisted-legit", "ai-slop")  # from the mildest


class Subject(TypedDict):
    """The pull request that a result is about."""

    repo: str
    pr_number: int
    author: str
    title: str
    url: str


class Judgement(TypedDict):
    """A label, and its grounds."""

    label: Label
    confidence: float
    weak: bool  # no claim holds, so the label is `human` for want of another
    signals: list[str]
    reasoning: str
    receipt: "Receipt"


class Review(Subject):
    """The model's review, or a plain summary."""

    review: str
    used_model: bool


class Classification(Subject, Judgement):
    """A pull request with its label."""

    used_model: bool
    used_hermes: bool  # claw-hermes's name for `used_model`
    recorded_id: int | None
    gaps: list[str]  # what the model did not read or answer


class RecordedLabel(TypedDict):
    """A row of `pull_labels`."""

    id: int
    repo: str
    number: int
    author: str
    head: str
    label: Label
    confidence: float
    signals: tuple[str, ...]
    source: Literal["manual", "auto"]
    recorded: float
