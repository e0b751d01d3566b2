"""See each step that the agent took, and its errors by category."""

from collections.abc import AsyncIterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from appliance.base.errors import UsageError
from appliance.base.parameters import Arg
from appliance.base.wire import compact
from appliance.core.command import client_command, command
from appliance.core.erasure.scan import Pace
from appliance.core.message import Message
from appliance.core.service.client import Client
from appliance.memory import times, trace_files, traces
from appliance.memory.trace_summary import Summary, Tally, summarize
from appliance.memory.traces import Record

if TYPE_CHECKING:
    from appliance.core.turn.archive import Archive

Since = Annotated[str, Arg("A time, such as 2026-03-04 or '2 hours ago'")]

_IN_EVERY_RECORD = ("ts", "trace_id", "session_id", "turn_id", "iteration", "phase", "input_state_hash")


def _show_record(record: Record) -> str:
    details = []
    for name, value in record.items():
        if name not in _IN_EVERY_RECORD and not name.endswith("_sha"):
            details.append(f"{name}={compact(value)}")
    place = f"turn {record['turn_id']}.{record['iteration']}"
    return f"{record['ts']}  {place}  {record['phase']:16} {' '.join(details)}".rstrip()


def _show_summary(result: Mapping[str, object]) -> str:
    lines = []
    for name, value in result.items():
        shown = value
        if isinstance(value, dict):
            shown = ", ".join(f"{kind} {count}" for kind, count in value.items()) or "none"
        lines.append(f"{name.replace('_', ' ')}: {shown}")
    return "\n".join(lines)


class TraceCommands:
    """The service's commands for traces."""

    def __init__(self, archive: "Archive", always_bodies: bool):
        self._archive = archive
        self._always_bodies = always_bodies

    @command("trace", show=_show_record, records=True)
    async def trace(
        self,
        caller: Message,
        *,
        session: int | None = None,
        since: Since = "",
        turns: Annotated[int, Arg("How many of the last turns. 0: all")] = 10,
        bodies: Annotated[bool, Arg("Include the redacted texts")] = False,
    ) -> AsyncIterator[Record]:
        """Show the steps of the last turns; with --json, as a trace file. See also `trace summary`."""
        async for record in self._records(session, since, turns or None, bodies or self._always_bodies):
            yield record

    @command("trace count", listed=False, show=_show_summary)
    async def count(self, caller: Message, *, session: int | None = None, since: Since = "") -> Summary:
        """Count the steps of the agent's own history."""
        tally = Tally()
        async for record in self._records(session, since, limit=None, bodies=False):
            tally.add(record)
        return tally.summary()

    async def _records(self, session: int | None, since: str, limit: int | None, bodies: bool) -> AsyncIterator[Record]:
        start = 0.0
        if since:
            start = times.moment(since, datetime.now(), hour=0)
        pace = Pace()
        async for turn in self._archive.turns_since(start, session, limit=limit):
            items = self._archive.items_of_turns([turn.id])
            for record in traces.of_turn(turn, items, bodies):
                yield record
            await pace.pause_if_due()


@client_command("trace summary", show=_show_summary)
def summary(
    client: Client,
    path: Annotated[str, Arg("A trace file. Unset: the agent's own history")] = "",
    *,
    session: int | None = None,
    since: Since = "",
) -> Summary:
    """Count iterations, actions, and errors by category."""
    if not path:
        counted: Summary = client.call("trace count", session=session, since=since)
        return counted
    if session is not None or since:
        raise UsageError("--session and --since are for the agent's own history. A file is counted whole.")
    if path != "-" and not Path(path).exists():
        raise UsageError(f"There is no trace file {path}.")
    return summarize(trace_files.read(path))
