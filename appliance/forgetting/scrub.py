"""Takes forgotten text out of every table that repeats it, and says what is left."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from appliance.core.journal import Journal
from appliance.core.store import Store
from appliance.memory import sessions, words
from appliance.wire import compact

MARK = "[forgotten]"
TELLING = 12  # characters that are unlikely to stand in another text by chance
CUT_AFTER = 30  # characters of a text by which a shortened copy of it is known
MAX_NEEDLES = 20

# The table, its column, the part of it that is prose (None: plain text; "": all of the JSON), and its turn.
_PLACES = (
    ("items", "text", None, "turn"),
    ("items", "context", None, "turn"),
    ("items", "arguments", "", "turn"),
    ("turns", "message", "text", "id"),
    ("turns", "message", "action", "id"),
    ("turns", "reply", None, "id"),
    ("sessions", "pin", None, "NULL"),
    ("sessions", "summary", None, "NULL"),
    ("beliefs", "quote", None, "NULL"),
    ("approvals", "arguments", "", "NULL"),
    ("chat_commands", "running", "text", "NULL"),
    ("outbox", "text", None, "NULL"),
    ("runs", "output", None, "NULL"),
    ("runs", "error", None, "NULL"),
    ("jobs", "last_output", None, "NULL"),
    ("goal_notes", "text", None, "NULL"),
    ("held", "text", None, "NULL"),
    ("events", "text", None, "NULL"),
    ("events", "event", "payload", "NULL"),
)
_RECALLED = re.compile(r"^- (?:\[[^\n\]]*?, id ([^\n]+?)\] .*|.* \[source_type=.* id=(.+)\])$", re.MULTILINE)


class Scrub:
    """`keys` are notes, whose lines go wherever recall showed them. `phrases` go wherever they stand."""

    def __init__(self, store: Store, keys: Collection[str], phrases: Collection[str]):
        self._store, self._keys = store, keys
        spellings = sorted(filter(None, map(_spellings, phrases)), key=len, reverse=True)
        self.pattern = re.compile("|".join(spellings) or "(?!)", re.IGNORECASE)
        self._needles = {*map(_needle, filter(words.plain, phrases)), *map(_needle, keys)}
        self.turns: set[int] = set()  # those that were changed
        self.items: set[int] = set()

    def may_be_in(self, text: str) -> str:
        """An SQL condition that passes every row to be cleaned. It spares the pattern, which is ten times slower."""
        if len(self._needles) > MAX_NEEDLES:
            return "1"
        return "({})".format(" OR ".join(f"instr(lower({text}), '{needle}')" for needle in self._needles) or "0")

    def run(self) -> None:
        for table, column, part, turn in _PLACES:
            settled = "AND state NOT IN ('waiting', 'approved')" * (table == "approvals")
            sql = f"SELECT rowid, {column}, {turn} FROM {table} WHERE {column} != '' {settled}"
            sql += f" AND {self.may_be_in(column)}"
            changes = [
                (row, new, of) for row, old, of in self._rows(sql) if (new := self._cleaned(str(old), part)) != old
            ]
            for row, new, of in changes:
                self._store.run(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", new, row)
                self.turns.update([of] if of else [])
                self.items.update([row] if table == "items" else [])
        # Each later prompt of the session repeated it, and a prompt's hash would confirm a guess.
        told = "SELECT session FROM turns WHERE id IN (SELECT value FROM json_each(?))"
        self._store.run(f"{sessions.WITHOUT_PROMPTS} AND session IN ({told})", compact(list(self.turns)))

    def erase_from(self, journal: Journal) -> None:
        """An entry of no item can be named only by its text, and a short text would name others too."""
        items, spellings = set(), set()
        for (payload,) in self._rows(
            f"SELECT payload FROM journal WHERE payload NOT NULL AND {self.may_be_in('payload')}"
        ):
            entry = json.loads(payload)
            if found := {match[0] for text in _texts(entry) for match in self.pattern.finditer(text)}:
                items |= {entry["item"]} if "item" in entry else set()
                spellings |= {text for text in found if "item" not in entry and len(text) >= TELLING}
        journal.erase(items=items)
        for spelling in spellings:
            journal.erase(containing=spelling)

    def remains(self) -> Counter[str]:
        """The rows that still hold a phrase, by table. This knows no table, so it finds those of any feature."""
        found: Counter[str] = Counter()
        for (table,) in list(self._rows("SELECT name FROM pragma_table_list WHERE type = 'table' AND strict")):
            texts = self._rows("SELECT name FROM pragma_table_info(?) WHERE type = 'TEXT'", table)
            if table != "vectors" and (columns := ", ".join(f'"{name}"' for (name,) in texts)):
                whole = f"concat_ws(char(10), {columns})"
                for (row,) in self._rows(f"SELECT {whole} FROM {table} WHERE {self.may_be_in(whole)}"):
                    found[table] += bool(self.pattern.search(row.replace("\\n", "\n").replace('\\"', '"')))
        return +found

    def _rows(self, sql: str, *values: Any) -> Iterator[Any]:
        return self._store.db.execute(sql, values)

    def _cleaned(self, text: str, part: str | None) -> str:
        if part is None:
            return str(self._value(text))
        data = json.loads(text)
        cleaned = data | {part: self._value(data[part])} if part in data else data if part else self._value(data)
        return text if cleaned == data else compact(cleaned)

    def _value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._value(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self._value(member) for member in value]
        if not isinstance(value, str):
            return value
        value = _RECALLED.sub(lambda line: f"- {MARK}" if (line[1] or line[2]) in self._keys else line[0], value)
        return self.pattern.sub(MARK, value)


def _needle(phrase: str) -> str:
    """What every spelling has, even in JSON; perhaps nothing. Of ASCII, only i, k and s have a case beyond it."""
    runs = re.findall("[0-9a-hjl-rt-zA-HJL-RT-Z]*", words.plain(phrase)[:CUT_AFTER])
    return str(max(runs, key=len)).lower()


def _spellings(phrase: str) -> str:
    """A pattern for the phrase as whole words in any case and spacing, and for its start cut short by `…`."""

    def spaced(text: str) -> str:
        return r"\s+".join(map(re.escape, text.split()))

    if not (text := words.plain(phrase)):
        return ""
    start, end = r"(?<![a-z0-9])" * text[0].isalnum(), r"(?![a-z0-9])" * text[-1].isalnum()
    shortened = rf"|{spaced(text[:CUT_AFTER])}[^\n…]{{0,{min(len(text), 2000)}}}…" * (len(text) > CUT_AFTER)
    return f"{start}(?:{spaced(text)}{end}{shortened})"


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts(member)
