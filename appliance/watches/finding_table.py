"""The table `open_findings`."""

import hashlib
import json
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

from appliance.base.errors import UsageError
from appliance.base.text import storable
from appliance.base.wire import compact
from appliance.core.erasure.columns import Columns
from appliance.core.erasure.scan import scan
from appliance.core.erasure.sweep import Change, Sweep
from appliance.core.store.store import Row, Store
from appliance.rules.api import Finding
from appliance.secrets.masking import masked
from appliance.watches.watch import BLIND, OpenFinding

_COLUMNS = """id, watch, rule, key_hash, args_hash, finding AS finding_json, since, gone, told, runbook, outcome,
              silenced_until"""
_WORDS = Columns("open_findings", ("outcome",), {"finding": ("args", "key", "text", "rows")})


def key_hash(finding: Finding) -> str:
    """Return what stays the same while only a finding's figures change."""
    return _hash([finding["rule"], finding["key"]])


def args_hash(finding: Finding) -> str:
    return _hash([finding["rule"], finding["args"]])


@dataclass(frozen=True, kw_only=True)
class SeenFinding:
    """A finding of one check, with what the table keeps of it."""

    finding: Finding  # without its rows
    key_hash: str
    args_hash: str
    finding_json: str  # masked


class FindingTable:
    """The owner of the table `open_findings`."""

    def __init__(self, store: Store, mask: Callable[[str], str]):
        self._store = store
        self._mask = mask

    def prepare(self, finding: Finding) -> SeenFinding:
        """Do the slow part of storing a finding, which needs no transaction."""
        return SeenFinding(
            finding=Finding(rule=finding["rule"], args=finding["args"], text=finding["text"]),
            key_hash=key_hash(finding),
            args_hash=args_hash(finding),
            finding_json=compact(masked(finding, lambda text: self._mask(storable(text)))),
        )

    def add(self, watch: str, seen: SeenFinding, now: float, runbook: str) -> None:
        self._store.insert(
            "open_findings",
            watch=watch,
            rule=seen.finding["rule"],
            key_hash=seen.key_hash,
            args_hash=seen.args_hash,
            finding=seen.finding_json,
            since=now,
            runbook=runbook,
        )

    def see_again(self, held: OpenFinding, seen: SeenFinding, runbook: str) -> None:
        """Store a finding as it is now, unless that is as it was."""
        is_same = held.args_hash == seen.args_hash and held.finding_json == seen.finding_json
        if not is_same or held.gone is not None or held.runbook != runbook:
            changes = {"args_hash": seen.args_hash, "finding": seen.finding_json, "gone": None, "runbook": runbook}
            self._store.update("open_findings", held.id, **changes)

    def mark_gone(self, held: OpenFinding, now: float) -> None:
        self._store.update("open_findings", held.id, gone=now, runbook="")

    def mark_told(self, held: OpenFinding, now: float) -> None:
        self._store.update("open_findings", held.id, told=now)

    def set_outcome(self, held: OpenFinding, outcome: str, told: float | None = None) -> None:
        """Store what a runbook has come to. Unless a time is given, that is yet to be told."""
        self._store.update("open_findings", held.id, runbook="", outcome=self._mask(outcome), told=told)

    def silence(self, held: OpenFinding, until: float) -> None:
        self._store.update("open_findings", held.id, silenced_until=until)

    def delete(self, held: OpenFinding) -> None:
        self._store.run("DELETE FROM open_findings WHERE id = ?", held.id)

    def get(self, number: int) -> OpenFinding:
        """Return the finding with this number, or raise."""
        row = self._store.one(f"SELECT {_COLUMNS} FROM open_findings WHERE id = ?", number)
        if not row:
            raise UsageError(f"No finding {number} is open. `watch findings` lists those that are.")
        return _parse_finding(row)

    async def of_watch(self, watch: str) -> AsyncIterator[OpenFinding]:
        """Yield a watch's open findings, the oldest first, with pauses for the service's other work."""
        async for row in scan(self._store, "open_findings", _COLUMNS, "watch = ?", watch):
            yield _parse_finding(row)

    def page(self, watch: str, after: int, limit: int) -> list[OpenFinding]:
        """Return the open findings that follow the one with this number."""
        return self._select("watch = ? AND id > ?", watch, after, limit=limit)

    def awaiting_runbook(self, watch: str) -> list[OpenFinding]:
        """Return those for which a runbook is yet to be started."""
        return self._select("watch = ? AND runbook != ''", watch)

    def blind_spots(self, watch: str) -> list[OpenFinding]:
        """Return those that say what the watch still cannot see."""
        return self._select("watch = ? AND rule = ? AND gone IS NULL", watch, BLIND)

    def counts(self, watch: str) -> dict[str, int]:
        """Return the number of a watch's open findings, by rule."""
        sql = "SELECT rule, count(*) FROM open_findings WHERE watch = ? AND rule != ? GROUP BY rule ORDER BY min(id)"
        return dict(self._store.tuples(sql, watch, BLIND))

    def changes(self, sweep: Sweep) -> AsyncIterator[Change]:
        return _WORDS.changes(self._store, sweep, "open findings")

    def _select(self, condition: str, *values: object, limit: int = -1) -> list[OpenFinding]:
        sql = f"SELECT {_COLUMNS} FROM open_findings WHERE {condition} ORDER BY id LIMIT {limit:d}"
        return [_parse_finding(row) for row in self._store.all(sql, *values)]


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _parse_finding(row: Row) -> OpenFinding:
    return OpenFinding(**{name: value for name, value in row.items() if name != "rowid"})
