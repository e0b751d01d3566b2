"""The JSON of beliefs, receipts and answers. `docs/reasoning.md` explains the fields.

Those that are `final` stand in a union, where one of their keys tells them from the others.
"""

from collections.abc import Mapping
from typing import Literal, NotRequired, TypeAlias, TypedDict, final

from appliance.core.message import Origin

Verdict: TypeAlias = Literal["true", "false", "unknown", "out_of_budget"]
Tier: TypeAlias = Literal["ACT", "HYPOTHESIZE", "IGNORE"]
SearchEnd: TypeAlias = Literal["complete", "settled", "budget"]


class Valued(TypedDict):
    """A statement with its frequency and confidence."""

    term: str
    f: float
    c: float


@final
class BeliefView(Valued):
    """A stored belief as clients get it."""

    id: str
    space: str
    origin: Origin
    source: str
    formal: bool
    quote: str
    place: str
    sha256: str
    probe: str
    audience: str
    tainted: bool
    time: float
    confirmed: float
    expires: float
    english: str
    conflicts: NotRequired[list["BeliefView"]]  # those that take the other side
    restated: NotRequired[bool]  # it has just replaced what its source said before


@final
class Premise(Valued):
    """A premise of a receipt. One that was `given` with the question has none of the optional fields."""

    id: str
    origin: Origin | Literal["given"]
    source: NotRequired[str]
    place: NotRequired[str]
    sha256: NotRequired[str]
    formal: NotRequired[bool]
    time: NotRequired[str]
    quote: NotRequired[str]  # The quote and its salt can be erased,
    salt: NotRequired[str]
    digest: NotRequired[str]  # since the seal covers only their hash.


# `from` and `for` are Python's words, so these two are declared by a call.
Step = TypedDict(
    "Step",
    {
        "id": str,
        "term": str,
        "f": float,
        "c": float,
        "rule": str,
        "from": list[str],
        "strengths": NotRequired[list[str]],  # the premises that give PLN its terms' own strengths
    },
)
Conflict = TypedDict("Conflict", {"for": str, "against": str, "standoff": bool, "inherited": NotRequired[bool]})

Entry: TypeAlias = Premise | Step


class Judgement(TypedDict):
    """What a statement comes to."""

    statement: str
    verdict: Verdict
    f: float
    c: float
    tier: Tier
    hypothesis: bool  # it rests on a weak rule
    readings: NotRequired[list[str]]  # the unconfirmed ones that it rests on; format 1 does not list them


class Finding(Judgement):
    """One answer within a receipt. A question with variables may have many."""

    proof: str | None  # the id of its last step, or of its one premise
    conflict: Conflict | None


class Counts(TypedDict):
    """How many answers a question has. A receipt of format 1 does not say."""

    matches: NotRequired[int]  # that are true
    total: NotRequired[int]
    page: NotRequired[int]
    pages: NotRequired[int]


class ReceiptHead(Finding, Counts):
    """A receipt's question and first answer."""

    format: int
    time: str
    space: str
    question: str
    hypothetical: bool
    search: SearchEnd


class UnsealedReceipt(ReceiptHead):
    """The answers to a question, with their premises and steps."""

    others: list[Finding]
    premises: list[Premise]
    steps: list[Step]
    canonical: NotRequired[dict[str, str]]  # statements that the steps use in another form; not in format 1


class Seal(TypedDict):
    """What signing adds to a receipt."""

    id: str
    signer: str
    signature: str


class Receipt(UnsealedReceipt, Seal):
    """A receipt as it is stored and exported."""


class ReceiptSummary(ReceiptHead, Seal):
    """A receipt in a list, without its proofs."""


class Lack(TypedDict):
    """Premises that an unknown answer lacks."""

    premises: list[str]
    would_be: Verdict
    via: list[str]  # the ids of the rules that need them


class AnswerFields(Judgement, Counts):
    """A receipt, with its first answer repeated and with what is known beside it."""

    search: SearchEnd
    receipt: Receipt
    tainted: NotRequired[bool]  # Only a receipt from a file does not say.
    # Of a fresh answer:
    spent: NotRequired[int]  # steps of search
    objections: NotRequired[list[str]]  # unconfirmed readings against it, which are not counted
    out_of_time: NotRequired[bool]
    stale: NotRequired[list[BeliefView]]  # results of probes that would settle it, if they still counted
    # Of a stored one:
    withdrawn: NotRequired[list[str]]  # premises that are no longer believed


@final
class Answer(AnswerFields):
    """The answer to a question. A fresh one that is unknown says what is `missing`."""

    missing: NotRequired[list[Lack]]


class EnglishFinding(Finding):
    """One answer within a receipt, for the console."""

    english: str


class Graph(AnswerFields):
    """An answer in English, for the console."""

    english: str
    answers: list[EnglishFinding]
    nodes: dict[str, Mapping[str, object]]  # each premise and step by its id, with its `english`
    missing: list[str]
    notes: list[str]


@final
class Failure(TypedDict):
    """Stands in for one result among many."""

    error: str


class Retracted(TypedDict):
    """Beliefs that were withdrawn."""

    count: int
    retracted: list[BeliefView]  # the first hundred
    receipts_erased: NotRequired[int]  # that lost a quote


class Checked(Judgement):
    """A receipt that holds."""

    ok: Literal[True]
    id: str
    format: int
    hypothetical: bool
    signer: str
    steps: int
    pinned: bool  # its signer was named beforehand
    own: bool  # its signer is this appliance


class Rejected(TypedDict):
    """A receipt that does not hold, with its first fault."""

    ok: Literal[False]
    error: str


class Conclusion(Valued):
    """What one step of NAL or PLN gives."""

    rule: str
    tier: Tier


@final
class Conclusions(TypedDict):
    """All that one step gives."""

    conclusions: list[Conclusion]
    reasons: NotRequired[list[str]]  # why rules that nearly fit gave nothing


@final
class Values(TypedDict):
    """The values of a MeTTa expression that is no step."""

    results: list[str]
    printed: NotRequired[list[str]]  # by `println!` and `test`


@final
class Printed(TypedDict):
    """A line that a MeTTa program has printed."""

    line: str


@final
class Tested(TypedDict):
    """One `test` of a MeTTa program."""

    passed: bool
    actual: str
    expected: str


Output = Values | Printed | Tested


@final
class TestCounts(TypedDict):
    """The end of a MeTTa program."""

    tests: int
    failed: int


class Probed(TypedDict):
    """One run of a probe. With an error, some of its subjects or all are unknown."""

    probe: str
    beliefs: list[BeliefView]
    error: NotRequired[str]


class Cause(AnswerFields):
    """A possible cause, with the signs that it would bring about."""

    missing: NotRequired[list[Lack]]
    explains: list[str]
    contradicted_by: list[str]
    unchecked: list[str]


class NextCheck(TypedDict):
    """The open statement that best tells the causes apart."""

    statement: str
    english: str
    probe: str  # that would settle it, if one is declared
    if_true: list[str]  # the causes that this would point to
    if_false: list[str]


class Diagnosis(TypedDict):
    """The possible causes of what is observed, the likeliest first."""

    observed: list[str]
    causes: list[Cause]
    follows: list[Answer]
    check: NextCheck | None
    left_out: list[str]  # a sentence on each limit that was met
    tainted: bool
    probes: NotRequired[list[Probed]]


class Reading(TypedDict):
    """A belief that the model read out of prose, as the owner is shown it."""

    id: str
    space: str
    term: str
    f: float
    english: str
    quote: str
    origin: Origin
    source: str
    place: str
    audience: str
    time: float


@final
class ReadingsPage(TypedDict):
    """Some of the open readings."""

    readings: list[Reading]
    more: bool  # others follow these
    total: int  # on all pages


class ImportReport(TypedDict):
    """What the import of a .metta file has done."""

    source: str
    space: str
    imported: int
    replaced: int  # beliefs of the file's last import
    restated: int  # beliefs that took the place of another from their source
    outranked: int  # readings that were left out, since their source has spoken formally or later
