"""The journal as the console lists it."""

import json
from typing import TYPE_CHECKING, TypedDict

from appliance.base.errors import UsageError
from appliance.base.wire import Json
from appliance.core.command import command
from appliance.core.commands.journal import ShownEntry
from appliance.core.message import Message
from appliance.core.paging import Limit, Offset, Search, Window

if TYPE_CHECKING:
    from appliance.core.gate.approvals import Approvals
    from appliance.core.store.journal import Journal, JournalEntry
    from appliance.core.turn.conversations import Conversations
    from appliance.core.turn.turns import Turns

MAX_ENTRIES = 10_000


class LinkedEntry(ShownEntry):
    """An entry, with what the store still knows of the call that it is about."""

    tool: str | None
    session: int | None


class Listing(TypedDict):
    entries: list[LinkedEntry]
    total: int


class JournalListCommands:
    def __init__(self, journal: "Journal", turns: "Turns", conversations: "Conversations", approvals: "Approvals"):
        self._journal = journal
        self._turns = turns
        self._conversations = conversations
        self._approvals = approvals

    @command("journal list", listed=False)
    async def list_entries(
        self, caller: Message, *, search: Search = "", offset: Offset = 0, limit: Limit = 50
    ) -> Listing:
        """Some of the entries that hold these words, the newest first."""
        if limit > MAX_ENTRIES:
            raise UsageError(f"limit is at most {MAX_ENTRIES:,}. `omegaclaw-ctl journal export` gives every entry.")
        entries, total = await self._journal.search(search, Window.of(offset, limit))
        return Listing(entries=[self._linked(entry) async for entry in entries], total=total)

    def _linked(self, entry: "JournalEntry") -> LinkedEntry:
        payload = json.loads(entry["payload"] or "null")
        tool, turn_id = self._call_of(entry["kind"], payload or {})
        session_id = None
        if turn_id and (turn := self._turns.find(turn_id)):
            session_id = turn.session
        return LinkedEntry(
            seq=entry["seq"], time=entry["time"], kind=entry["kind"], payload=payload, tool=tool, session=session_id
        )

    def _call_of(self, kind: str, payload: Json) -> tuple[str | None, int | None]:
        """Return the tool and the turn that an entry is about."""
        if kind == "result" and (item := self._conversations.item(payload.get("item", 0))):
            return item.tool, item.turn
        if kind == "approval" and (approval := self._approvals.get(payload.get("id", ""))):
            return approval.question.tool, approval.turn
        return payload.get("tool"), payload.get("turn")
