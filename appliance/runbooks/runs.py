"""The table `runbook_runs`: the history of runs. Until a run has ended, its row says that the outcome is unknown."""

import json
from collections.abc import AsyncIterator, Callable
from functools import partial
from itertools import chain
from typing import cast

from appliance.base.errors import OmegaError, UsageError
from appliance.base.wire import Json, compact
from appliance.core.erasure.matcher import texts_in, texts_in_json
from appliance.core.erasure.scan import paced, scan, select
from appliance.core.erasure.sweep import Change, Sweep
from appliance.core.store.identity import Identity
from appliance.core.store.journal import Journal
from appliance.core.store.store import Row, Store
from appliance.core.turn.turn import Turn
from appliance.runbooks import receipt as receipts
from appliance.runbooks.records import Record, Run, RunOutcome
from appliance.secrets.masking import masked

KEPT_RUNS = 500
NO_AUDIT = "null"
MAX_JOURNALLED_CHARS = 1 << 18  # of an audit. Of a longer one, the journal gets only the signature

_COLUMNS = "id, receipt, record, output"
_OF_RUNBOOK = "(?1 = '' OR ?1 = record ->> 'runbook')"


class Runs:
    def __init__(self, store: Store, journal: Journal, identity: Identity, mask: Callable[[str], str]):
        self._store = store
        self._journal = journal
        self._identity = identity
        self._mask = mask

    def begin(self, record: Record, turn: Turn, rests_on: str, audit: str) -> int:
        """Put a run on the disk before it starts, and return its id. `audit` is that receipt in JSON."""
        with self._store.transaction():
            run_id = self._store.insert(
                "runbook_runs",
                turn=turn.id,
                session=turn.session_id,
                receipt="",
                record=compact(masked(record, self._mask)),
                output="",
                rests_on=rests_on,
                audit=audit,
            )
            self._store.run("DELETE FROM runbook_runs WHERE id <= ? AND receipt != ''", run_id - KEPT_RUNS)
        return run_id

    def end(self, run_id: int, outcome: RunOutcome, problem: str, output: str = "") -> Run:
        """Store how a run ended, and journal it with its receipt."""
        row = self._row(run_id)
        record = cast(Record, {**json.loads(row["record"]), "outcome": outcome, "problem": self._mask(problem)})
        with self._store.transaction():
            receipt = self._draw_up(record, row)
            changes = {"receipt": receipt["id"], "record": compact(record), "output": self._mask(output)}
            self._store.update("runbook_runs", run_id, **changes)
            if len(row["audit"]) <= MAX_JOURNALLED_CHARS:
                receipt["audit"] = json.loads(row["audit"])
            self._journal.write(
                "runbook", turn=row["turn"], run=run_id, runbook=record["runbook"], outcome=outcome, receipt=receipt
            )
        return _run_of(row | changes)

    def end_interrupted(self) -> None:
        """End the runs that a crash has left open."""
        for (run_id,) in self._store.tuples("SELECT id FROM runbook_runs WHERE receipt = ''"):
            self.end(run_id, "unknown", "the service was stopped meanwhile")

    async def newest(self, limit: int, runbook: str = "", offset: int = 0) -> list[Run]:
        """Return the last runs, of one runbook or of any, the newest first."""
        clauses = f"WHERE {_OF_RUNBOOK} ORDER BY id DESC LIMIT ? OFFSET ?"
        rows = select(self._store, "runbook_runs", _COLUMNS, clauses, runbook, limit, offset)
        return [_run_of(row) async for row in rows]

    def count(self, runbook: str = "") -> int:
        """Return how many runs are kept, of one runbook or of any."""
        return int(self._store.value(f"SELECT count(*) FROM runbook_runs WHERE {_OF_RUNBOOK}", runbook))

    def of_turn(self, turn_id: int) -> Run | None:
        """Return the last run that a turn has made."""
        sql = f"SELECT {_COLUMNS} FROM runbook_runs WHERE turn = ? ORDER BY id DESC LIMIT 1"
        row = self._store.one(sql, turn_id)
        if not row:
            return None
        return _run_of(row)

    def receipt(self, run: int | str) -> str:
        """Return the receipt of a run in JSON, given the run's id or the receipt's."""
        row = self._row(run)
        if not row["receipt"]:
            raise OmegaError(f"Run {run} has not ended, so it has no receipt yet.")
        return receipts.with_audit(self._draw_up(json.loads(row["record"]), row), row["audit"])

    async def changes(self, sweep: Sweep) -> AsyncIterator[Change]:
        """Yield each run that holds a phrase. It goes whole, as it is signed. The model cannot erase what it did."""
        if sweep.target.call:
            return
        async for row in scan(self._store, "runbook_runs", "id, session, record, output", "receipt != ''"):
            if await self._is_meant(row, sweep):
                yield Change("runs of runbooks", partial(self._delete, row["id"]), names=(str(row["id"]),))

    async def _is_meant(self, row: Row, sweep: Sweep) -> bool:
        if sweep.target.session:
            return bool(row["session"] == sweep.target.session)
        record = json.loads(row["record"])
        # One at a time, as each may be large.
        audit = self._store.value("SELECT audit FROM runbook_runs WHERE id = ?", row["id"])
        own_texts = texts_in([record["arguments"], record["asked_by"], row["output"]])
        async for text in paced(chain(own_texts, texts_in_json(audit))):
            if sweep.holds(text):
                return True
        return False

    def _delete(self, run_id: int) -> None:
        self._store.run("DELETE FROM runbook_runs WHERE id = ?", run_id)

    def _row(self, run: int | str) -> Row:
        sql = "SELECT *, audit ->> 'signature' AS audit_signature FROM runbook_runs WHERE id = ?1 OR receipt = ?1"
        row = self._store.one(sql, run)
        if not row:
            raise UsageError(f"There is no run {run}. `runbook history` lists the last {KEPT_RUNS}.")
        return row

    def _draw_up(self, record: Record, row: Row) -> Json:
        """Return a run's receipt, which is the same each time: Ed25519 signs without chance."""
        return receipts.draw_up(record, row["rests_on"], row["audit_signature"], self._identity)


def _run_of(row: Row) -> Run:
    return cast(Run, {"id": row["id"], **json.loads(row["record"]), "receipt": row["receipt"], "output": row["output"]})
