"""What the supervisor and the reasoner process send each other."""

from typing import NotRequired, TypedDict, final

from appliance.core.message import Origin
from appliance.logic.records import Conflict, Finding, Lack, Premise, SearchEnd, Step, Tier, Valued, Verdict


class MirroredBelief(Valued):
    """As much of a stored belief as the reasoner needs."""

    id: int
    origin: Origin
    source: str
    audience: str
    formal: bool
    sha256: str  # of a reading's text


@final
class Question(TypedDict):
    """A question, and which beliefs may answer it."""

    question: str
    premises: NotRequired[list[str]]  # supposed for this question; their ids are p1, p2 and so on
    weak: NotRequired[bool]
    page: NotRequired[int]
    page_size: NotRequired[int]
    space: NotRequired[str]
    audiences: NotRequired[list[str]]  # none: all
    formal: NotRequired[bool]
    without: NotRequired[list[int]]  # the numbers of beliefs


@final
class SearchResult(TypedDict):
    """One page of the answers to a question, with their proofs."""

    question: str  # in normal form
    answers: list[Finding]
    premises: list[str]  # the ids of those that the proofs use
    given: dict[str, Valued]  # those of them that came with the question
    steps: list[Step]
    search: SearchEnd
    matches: int
    total: int
    page: int
    pages: int
    missing: list[Lack]
    spent: int
    objections: list[str]
    out_of_time: bool


class Claim(TypedDict):
    """What one answer of a receipt claims to have proved."""

    statement: str
    proof: str | None
    conflict: Conflict | None


class Proofs(TypedDict):
    """A receipt's proofs, with statements in the form in which the steps use them."""

    format: int
    premises: list[Premise]
    steps: list[Step]
    question: str
    answers: list[Claim]


class Recomputed(TypedDict):
    """What the checker makes of one claim."""

    verdict: Verdict
    f: float
    c: float
    tier: Tier
    hypothesis: bool
    readings: NotRequired[list[str]]


class ProofCheck(TypedDict, total=False):
    """An `error`; or the first `fault`, and `where` it is; or how each claim is `judged`."""

    error: str
    fault: str
    where: str  # a step's id, or "answer"
    judged: list[Recomputed]


class Truth(TypedDict, total=False):
    """The value of a truth function. It is empty where the function has none."""

    f: float
    c: float
