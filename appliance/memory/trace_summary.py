"""Counts a trace's iterations, actions and errors."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TypedDict

from appliance.memory.trace_files import error_category, texts_in
from appliance.memory.traces import Record

MAX_LATENCY_MS = 1e12  # Beyond this a file's figure is nonsense, and could overflow the sum.

# An iteration is fully linked if it has all of the first phases, and one of the last.
_FIRST_PHASES = {"iteration_start", "llm_call", "action_parse"}
_LAST_PHASES = {"iteration_result", "iteration_end"}


class Summary(TypedDict):
    """The counts, under OmegaClaw's names."""

    events: int
    malformed_lines: int
    iterations: int
    events_by_phase: dict[str, int]
    parse_errors: int
    invalid_actions: int
    policy_denials: int
    error_events: int
    errors_by_type: dict[str, int]
    actions_by_type: dict[str, int]
    turns_by_outcome: dict[str, int]
    avg_llm_latency_ms: float | None
    fully_linked_iterations: int
    linkage_rate: float


def summarize(records: Iterable[Record | None]) -> Summary:
    """Return the counts of some records. None stands for a malformed line."""
    tally = Tally()
    for record in records:
        if record and record["phase"]:
            tally.add(record)
        else:
            tally.malformed_lines += 1
    return tally.summary()


class Tally:
    """Counts records as they come."""

    def __init__(self) -> None:
        self.malformed_lines = 0
        self._parse_errors = 0
        self._invalid_actions = 0
        self._phases: Counter[str] = Counter()
        self._errors: Counter[str] = Counter()
        self._actions: Counter[str] = Counter()
        self._outcomes: Counter[str] = Counter()
        self._latencies: list[float] = []
        self._phases_by_iteration: dict[str, set[str]] = defaultdict(set)

    def add(self, record: Record) -> None:
        phase = record["phase"]
        self._phases[phase] += 1
        self._phases_by_iteration[str(record.get("trace_id"))].add(phase)
        match phase:
            case "llm_call":
                latency = record.get("latency_ms")
                if isinstance(latency, int | float) and 0 <= latency < MAX_LATENCY_MS:
                    self._latencies.append(latency)
            case "action_parse":
                self._actions.update(texts_in(record, "tools"))
                self._invalid_actions += len(texts_in(record, "error_codes"))
                if not record.get("ok", True):
                    self._parse_errors += 1
            case "error":
                self._errors[error_category(record)] += 1
            case "iteration_end" if record.get("outcome"):
                self._outcomes[str(record["outcome"])] += 1

    def summary(self) -> Summary:
        iterations = self._phases["iteration_start"]
        fully_linked = sum(_is_fully_linked(phases) for phases in self._phases_by_iteration.values())
        linkage_rate: float = 0
        if iterations:
            linkage_rate = round(fully_linked / iterations, 4)
        mean_latency = None
        if self._latencies:
            mean_latency = round(sum(self._latencies) / len(self._latencies), 1)
        return Summary(
            events=self._phases.total(),
            malformed_lines=self.malformed_lines,
            iterations=iterations,
            events_by_phase=dict(self._phases),
            parse_errors=self._parse_errors,
            invalid_actions=self._invalid_actions,
            policy_denials=self._phases["policy_decision"],
            error_events=self._phases["error"],
            errors_by_type=dict(self._errors),
            actions_by_type=dict(self._actions),
            turns_by_outcome=dict(self._outcomes),
            avg_llm_latency_ms=mean_latency,
            fully_linked_iterations=fully_linked,
            linkage_rate=linkage_rate,
        )


def _is_fully_linked(phases: set[str]) -> bool:
    return phases >= _FIRST_PHASES and bool(phases & _LAST_PHASES)
