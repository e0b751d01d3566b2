"""The confined worker of one audit. It reads the tables and evaluates the rules, so no row need leave it.

`audit.py` is the other side. It sends `load`, then `supply` for each table, and then its questions.
"""

import base64
import gc
import itertools
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from appliance.base import zones
from appliance.base.errors import OmegaError, UsageError, cause
from appliance.base.wire import Json, compact
from appliance.base.yaml_file import MAX_BYTES
from appliance.rules import examples, receipt, seal
from appliance.rules import pack as packs
from appliance.rules.display import notes
from appliance.rules.engine import api as engine
from appliance.rules.findings import Findings, as_arguments, read_program
from appliance.rules.origins import draft_reasons
from appliance.rules.records import (
    Answered,
    CheckedAudit,
    Explained,
    Finding,
    Loaded,
    Quoted,
    Summary,
    Supply,
    TableView,
    Task,
    Tested,
)
from appliance.sandbox.serve import serve
from appliance.tables import reading
from appliance.tables.declaration import Declaration
from appliance.tables.table import Number, Table

# The service parses each such batch in one step, while all else waits.
FINDINGS_AT_ONCE = 200
ANSWERS_AT_ONCE = 20_000
RECEIPT_CHARS_AT_ONCE = 1 << 20


class Session:
    """One pack with its sources. The tables are read, and the rules evaluated, when first needed."""

    def load(self, task: Task) -> Loaded:
        self._origin = task["origin"]
        self._zone = task["zone"]
        self._supplies: dict[str, Supply] = {}
        try:
            self._pack = packs.parse(Path(task["folder"]), task["manifest"], task["rules"])
            self._program = read_program(self._pack, self._zone)
            self._now = _time_of(task["at"], self._zone)
        except UsageError as error:
            return Loaded(at="", fault=str(error))
        return Loaded(at=engine.show(self._now, "time", self._zone), fault="")

    def supply(self, table: str, supply: Supply) -> None:
        self._supplies[table] = supply

    def summary(self) -> Summary:
        return self._findings.summary(self._origin, self._views)

    def half_written(self) -> str:
        """Return a sentence that names the tables whose last line was left for next time, or "" if there are none."""
        names = [table.name for table in self._tables if table.is_half_written]
        if not names:
            return ""
        return f"The last line of {', '.join(names)} may be half written. Try again, or end it with a line break."

    def findings(self, with_rows: bool, with_keys: bool, limit: int | None) -> Iterator[str]:
        """Yield batches in JSON. Parsed, those that wait for a slow caller would lengthen each garbage collection."""
        each = self._findings.each(with_rows=with_rows, with_keys=with_keys, limit=limit)
        while batch := list(itertools.islice(each, FINDINGS_AT_ONCE)):
            yield compact(batch)

    def finding_with_rows(self, rule: str, position: int) -> Finding:
        return self._findings.with_rows(rule, position)

    def why(self, goal: str) -> Explained:
        explanation = engine.Explainer(self._result).why(goal)
        return Explained(
            verdict=explanation.verdict, lines=explanation.lines, notes=notes(self._views), draft=self._draft
        )

    def query(self, goal: str, limit: int | None) -> Iterator[Answered]:
        """Yield the answers in batches, of which there is at least one."""
        found = engine.query(self._program, self._tables, self._now, goal)
        rows = found.rows[:limit]
        for start in range(0, len(rows) or 1, ANSWERS_AT_ONCE):
            yield Answered(
                variables=found.variables,
                answers=[as_arguments(row, found.types, self._zone) for row in rows[start : start + ANSWERS_AT_ONCE]],
                count=len(found.rows),
                unknown=found.unknown or self.half_written(),
                notes=notes(self._views),
                draft=self._draft,
            )

    def test(self) -> Tested:
        return examples.run(self._pack, self._program, self._zone, self._now)

    def read_back(self, policy: Supply | None) -> Quoted:
        from appliance.rules.read_back import read_back  # with all of `logic`

        try:
            text = _policy_text(policy)
        except OmegaError as error:
            return read_back(self._program, "", str(error))
        return read_back(self._program, text, "")

    def receipt(self, max_chars: int | None) -> Iterator[str]:
        """Yield the hash of what a seal covers, and then that text in pieces, unless it is longer than wanted."""
        covered = seal.covered_text(receipt.draw_up(self._pack.manifest, self.summary(), self._findings, self._result))
        yield seal.hash_of(covered)
        if max_chars is None or len(covered) <= max_chars:
            for start in range(0, len(covered), RECEIPT_CHARS_AT_ONCE):
                yield covered[start : start + RECEIPT_CHARS_AT_ONCE]

    @property
    def _views(self) -> list[TableView]:
        views = []
        for table in self._tables:
            supply = self._supplies[table.name]
            view = TableView(
                name=table.name,
                source=supply["source"],
                origin=supply["origin"],
                rows=len(table.rows),
                sha256=table.sha256,
                unknown=table.unknown,
                notes=list(table.notes),
            )
            views.append(view)
        return views

    @property
    def _draft(self) -> list[str]:
        return draft_reasons(self._origin, {name: supply["origin"] for name, supply in self._supplies.items()})

    @cached_property
    def _tables(self) -> list[Table]:
        return [self._read(declaration, self._supplies[name]) for name, declaration in self._pack.tables.items()]

    @cached_property
    def _result(self) -> engine.Result:
        return engine.evaluate(self._program, self._tables, self._now)

    @cached_property
    def _findings(self) -> Findings:
        return Findings(self._pack, self._result, self._zone)

    def _read(self, declaration: Declaration, supply: Supply) -> Table:
        zone = zones.zone(self._zone)
        if "path" in supply:
            return reading.read_file(declaration, Path(supply["path"]), zone=zone, now=self._now)
        if "output" in supply:
            return reading.read_output(declaration, supply["output"].encode(), zone=zone, now=self._now)
        if "data" in supply:
            data = base64.b64decode(supply.pop("data"))
            return reading.read_bytes(
                declaration, data, source=supply["source"], written=supply["written"], zone=zone, now=self._now
            )
        return reading.unknown_table(declaration, supply["unknown"])


def check(unchecked: Json) -> CheckedAudit:
    return receipt.check(unchecked)


def _time_of(at: str, zone: str) -> Number:
    if not at:
        return int(time.time())
    try:
        return examples.read_time(at, zones.zone(zone))
    except OmegaError as error:
        raise UsageError(f"The time of the audit cannot be read: {error}") from error


def _policy_text(supply: Supply | None) -> str:
    if not supply:
        raise OmegaError(f"{packs.MANIFEST} names no `policy` file")
    if "data" in supply:
        return packs.decoded(Path(supply["source"]), base64.b64decode(supply["data"]))
    if "path" not in supply:
        raise OmegaError(supply["unknown"])
    try:
        with Path(supply["path"]).open("rb") as file:
            return packs.decoded(Path(supply["path"]), file.read(MAX_BYTES + 1))
    except OSError as error:
        raise OmegaError(cause(error)) from error


def main() -> None:
    gc.disable()  # The process is short-lived, and its millions of cells hold no cycle.
    session = Session()
    serve(
        session.load,
        session.supply,
        session.summary,
        session.half_written,
        session.findings,
        session.finding_with_rows,
        session.why,
        session.query,
        session.test,
        session.read_back,
        session.receipt,
        check,
    )
