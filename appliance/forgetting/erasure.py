"""Forgetting, down to the bytes."""

from collections import Counter
from collections.abc import Collection

from appliance.core.agent import Agent
from appliance.core.message import Message, visible_to
from appliance.core.store import Row, Store
from appliance.errors import OmegaError
from appliance.forgetting.quotes import Quotes
from appliance.forgetting.scrub import MARK, Scrub
from appliance.logic.knowledge import Knowledge
from appliance.memory import display, sessions, words
from appliance.memory.embedder import Embedder, index_file
from appliance.memory.notes import shown
from appliance.wire import Json, compact

UNFINISHED = "forgetting"  # set while deleted text may still lie in the store's free space
EVERYDAY = 10  # turns in which a word or two must stand to count as everyday
OWN_TOOLS = ("remember", "remember-claim", "query", "query-claims", "forget", "send", "pin")
OUTSIDE = "Earlier backups and exports, files in the workspace, and whatever was sent to a model or a chat."
IN_SYMBOLS = "The terms of beliefs and receipts. `memory forget --all WORD` removes those that name a word."
_AMONG = "(SELECT value FROM json_each(?))"


class Forgetting:
    """`call` is the model's call that asks for this. The model may not erase the record of its other actions."""

    def __init__(self, agent: Agent, message: Message, call: int = 0):
        self._agent, self._store, self._message, self._call = agent, agent.store, message, call
        self._visible = visible_to(message.audience)
        self._quotes = Quotes(agent, message)
        self._spared: list[str] = []  # everyday words, which would garble the history if they went

    async def one(self, what: str, every: bool = False) -> Json:
        """The note with that id, or else with those words."""
        rows = self._store.all(f"SELECT * FROM memories WHERE key = ? AND {self._visible}", what.strip())
        phrases = [] if rows or self._call else [what]
        rows = rows or self._holding([what])
        notes = {row["digest"]: row for row in rows if row["kind"] != "episode"}
        if len(notes) > 1 and not every:
            if self._call:  # An error carries no taint, so the model must read the notes through `query`.
                raise OmegaError(f"{len(notes)} notes hold that. Find the right one with `query`, and give its id.")
            listed = display.notes([shown(row) for row in list(notes.values())[:10]], what, 150)
            raise OmegaError(f"{len(notes)} notes hold that. Give one's id, or --all:\n{listed}")
        if not rows and not (phrases and Scrub(self._store, (), phrases).remains()):
            raise OmegaError("No note has that id or those words.")
        phrases += [row["text"] for row in notes.values() or rows]
        phrases += self._quotes.within(phrases)
        self._spared = [phrase for phrase in phrases if not every and self._is_everyday(phrase)]
        phrases = [phrase for phrase in phrases if phrase not in self._spared]
        digests = {row["digest"] for row in rows}
        copies = [row for row in self._holding(phrases) if row["kind"] == "episode" or row["digest"] in digests]
        with self._store.transaction():
            self._quotes.forget(Scrub(self._store, (), phrases).pattern, terms=every)
            report = self._delete(list({row["id"]: row for row in rows + copies}.values()), phrases, what)
        return await self._finish(report)

    async def batch(self, name: str, path: str) -> Json:
        """By the name that `memory show` gives, or by the whole path of a file or a folder, which may have gone."""
        sql = "SELECT id, key, turn, batch FROM memories WHERE batch IN (?1, ?2) OR instr(batch, ?2 || '/') = 1"
        if not (rows := self._store.all(sql, name, path)):
            raise OmegaError(f"Nothing was imported from {name}.")
        with self._store.transaction():
            report = self._delete(rows, [], "")
        return await self._finish(report)

    async def everything(self) -> Json:
        rows = self._store.all("SELECT id, key, turn, batch FROM memories")
        calls = self._store.all("SELECT id FROM items WHERE tool IN ('remember', 'remember-claim')")
        with self._store.transaction():
            self._store.run("DELETE FROM vectors")
            self._store.run("DELETE FROM state WHERE name = 'knowledge_priors'")
            self._agent.journal.erase(items=[call["id"] for call in calls])
            for call in calls:
                self._store.update("items", call["id"], arguments=compact({"text": MARK}))
            report = self._delete(rows, [], "")
        return await self._finish(report, anew=True)

    async def session(self, session: int) -> Json:
        """All that was said and done in it. The rows stay, empty, because other records point at them."""
        turns = [row["id"] for row in self._store.all("SELECT id FROM turns WHERE session = ?", session)]
        rows = self._store.all("SELECT id, key, turn, batch FROM memories WHERE batch = ?", f"session {session}")
        with self._store.transaction():
            sessions.blank(self._store, session, MARK)
            self._quotes.forget_session(session, MARK)
            self._agent.journal.erase(turns=turns)
            report = self._delete([row | {"turn": None} for row in rows], [], "")
        return await self._finish(report)

    def beliefs(self, what: str, space: str) -> Json:
        """Retract them, and take their quotes out of the receipts, even if they were retracted before."""
        known, audience = self._agent.part(Knowledge), self._message.audience
        named = known.beliefs.named(what.strip(), known.beliefs.existing(space, audience), audience)
        quotes = {row["quote"] for row in named}
        with self._store.transaction():
            self._store.set(UNFINISHED, True)
            erased = self._quotes.erase(lambda p: p["quote"] in quotes or what.strip() in (p["id"], p["source"]))
            result = known.retract(named if erased else known.chosen(what, space, audience), self._message.sender)
        rewrite(self._store)
        return result | {"receipts_erased": erased}

    def _is_everyday(self, phrase: str) -> bool:
        turns = self._store.value("SELECT count(*) FROM turn_words(?)", words.phrase(phrase))
        return len(phrase.split()) < 3 and turns > EVERYDAY and not any(map(str.isdigit, phrase))

    def _holding(self, phrases: list[str]) -> list[Row]:
        scrub = Scrub(self._store, (), phrases)
        texts = self._store.db.execute(
            f"SELECT id, text FROM memories WHERE {self._visible} AND {scrub.may_be_in('text')}"
        )
        ids = [row for row, text in texts if scrub.pattern.search(str(text))]
        return self._store.all(f"SELECT * FROM memories WHERE id IN {_AMONG}", compact(ids))

    def _delete(self, rows: list[Row], phrases: list[str], asked: str) -> Json:
        store, keys = self._store, {row["key"] for row in rows}
        store.set(UNFINISHED, True)
        store.run(f"DELETE FROM memories WHERE id IN {_AMONG}", compact([row["id"] for row in rows]))
        scrub = Scrub(store, keys, phrases)
        scrub.run()
        if self._call:
            store.update("items", self._call, arguments=compact({"text": asked if asked in keys else MARK}))
            own = f"SELECT id FROM items WHERE id IN {_AMONG} AND tool IN {_AMONG}"
            calls = [row["id"] for row in store.all(own, compact(list(scrub.items)), compact(OWN_TOOLS))]
            self._agent.journal.erase(items=calls if asked in keys else [*calls, self._call])
        else:
            scrub.erase_from(self._agent.journal)
        sessions.index(store, scrub.turns)
        self._agent.journal.write("forget", notes=len(rows), by=self._message.sender, call=self._call)
        turns = scrub.turns | {row["turn"] for row in rows if row["turn"]}
        remains = self._remains(scrub, rows, turns, bool(phrases))
        return {"forgotten": len(rows), "retracted": self._quotes.retracted, "remains": remains}

    def _remains(self, scrub: Scrub, rows: list[Row], turns: Collection[int], by_text: bool) -> list[str]:
        sql = f"SELECT DISTINCT session FROM turns WHERE id IN {_AMONG} AND session ORDER BY 1"
        told = ", ".join(str(row["session"]) for row in self._store.all(sql, compact(list(turns))))
        files = sorted({row["batch"] for row in rows if row["batch"] and not row["batch"].startswith("session ")})
        tables = scrub.remains() if by_text else Counter()
        in_symbols = self._quotes.retracted or tables.keys() & {"beliefs", "receipts"}
        found = [
            *(f"The store's table `{table}` quotes it still (rows: {count})." for table, count in tables.items()),
            *[IN_SYMBOLS] * bool(in_symbols),
            *[f"Sessions that may tell it in other words: {told}. `sessions erase ID` erases one."] * bool(told),
            *["The history, where these words are common. `--all` erases them there too."] * bool(self._spared),
            *(f"The source that it was imported from: {name}" for name in files),
            *(f"The copy made before an upgrade: {copy}" for copy in self._agent.home.state.glob("*.bak")),
        ]
        return [*found, OUTSIDE] if self._visible == "1" else [OUTSIDE]

    async def _finish(self, report: Json, anew: bool = False) -> Json:
        embedder = self._agent.part(Embedder)
        await (embedder.restart() if anew else embedder.purge())
        if not rewrite(self._store):
            report["remains"].insert(0, "The store's log, which another program is reading, until the next start.")
        return report


def rewrite(store: Store) -> bool:
    """Deleting leaves text in FTS5's segments, in free pages and in the WAL, so all three are written anew."""
    for table in ("memory_words", "turn_words"):
        store.run(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
    store.run("VACUUM")
    if busy := store.value("PRAGMA wal_checkpoint(truncate)"):
        return not busy
    store.set(UNFINISHED, False)
    return True


def finish_interrupted(agent: Agent) -> None:
    index_file(agent.home).unlink(missing_ok=True)
    rewrite(agent.store)
