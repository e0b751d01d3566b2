"""A watch, and a finding that it holds open. Times are seconds since the epoch."""

import json
from dataclasses import dataclass, field
from functools import cached_property

from appliance.rules.api import Finding

BLIND = ""  # as the rule of a finding: it says what the watch cannot see
BLIND_GRACE = 5.0  # seconds before that is told, since a file that is being replaced is unknown for a moment


@dataclass(frozen=True, kw_only=True)
class Watch:
    """A row of `watches`."""

    id: str
    pack: str
    files: dict[str, str] = field(default_factory=dict)  # in place of the sources of these tables
    every: float
    remind: float  # 0: never
    clear_after: float  # for how long a finding must stay away
    runbooks: tuple[str, ...] = ()
    prompt: str = ""  # for the model, when findings appear
    wakes: int = 0
    silenced_until: float = 0.0


@dataclass(frozen=True, kw_only=True)
class OpenFinding:
    """A row of `open_findings`."""

    id: int
    watch: str
    rule: str
    key_hash: str
    args_hash: str
    finding_json: str
    since: float
    gone: float | None
    told: float | None
    runbook: str  # that is yet to be started
    outcome: str  # of the last runbook
    silenced_until: float

    @cached_property
    def finding(self) -> Finding:
        """The finding as it was last seen. With its rows it is slow to parse, and most uses do without it."""
        finding: Finding = json.loads(self.finding_json)
        return finding

    @property
    def is_blindness(self) -> bool:
        return self.rule == BLIND

    def due(self, watch: Watch) -> float | None:
        """Return when it is next to be told of, or to clear, if nothing changes."""
        if self.gone is not None:
            return self.gone + watch.clear_after
        if self.told is None and self.is_blindness:
            return max(self.since + BLIND_GRACE, self.silenced_until)
        if self.told is None:
            return max(self.since, self.silenced_until)
        if watch.remind:
            return max(self.told + watch.remind, self.silenced_until)
        return None
