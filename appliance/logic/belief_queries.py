"""Reads the tables `beliefs` and `spaces`. `beliefs.py` adds the writing."""

import time
from collections.abc import AsyncIterator, Sequence
from typing import Any, TypedDict, cast

from appliance.base.wire import compact
from appliance.core.erasure.scan import PAGE, paced, scan
from appliance.core.message import OWNER, TRUSTED, visible_to
from appliance.core.paging import WordFilter
from appliance.core.store.store import Store
from appliance.logic import atoms, statements
from appliance.logic.atoms import Atom
from appliance.logic.belief import MAIN, Source, StoredBelief, number_of
from appliance.logic.protocol import MirroredBelief
from appliance.logic.records import BeliefView
from appliance.logic.terms import RULES

MAX_CONFLICTS = 20  # that are shown with one belief

# In the order of the fields of `Source`.
SOURCE_COLUMNS = "origin, source, formal, audience, tainted, quote, place, sha256, probe, time, confirmed, expires"
# Of a source or a probe: ?1 is the space, ?2 the name.
FROM_SOURCE = "space = ?1 AND (source = ?2 OR probe = ?2 AND probe != '')"

_IS_OPEN_READING = "NOT formal AND origin != 'model'"
_IS_RULE = " OR ".join(f"claim BETWEEN '({head} ' AND '({head}!'" for head in RULES)


class SpaceSize(TypedDict):
    """A space, with the number of its beliefs."""

    name: str
    beliefs: int


class BeliefWords(TypedDict):
    """As much of a belief as `forget` needs."""

    id: int
    term: str
    quote: str
    place: str
    formal: bool
    audience: str


class BeliefQueries:
    """Each query that takes an audience gives only the beliefs which that audience may see."""

    def __init__(self, store: Store):
        self._store = store

    def spaces(self) -> list[SpaceSize]:
        """Return every space."""
        sql = "SELECT name, (SELECT count(*) FROM beliefs WHERE space = name) FROM spaces ORDER BY name"
        return [SpaceSize(name=name, beliefs=count) for name, count in self._store.tuples(sql)]

    def has_space(self, space: str) -> bool:
        """Return whether a space exists. The main one always does."""
        return space == MAIN or bool(self._store.value("SELECT 1 FROM spaces WHERE name = ?", space))

    def count(self, space: str, audience: str) -> int:
        """Return the number of beliefs in a space."""
        return int(self._store.value(f"SELECT count(*) FROM beliefs WHERE space = ? AND {visible_to(audience)}", space))

    def total(self) -> int:
        """Return the number of beliefs in all spaces."""
        return int(self._store.value("SELECT count(*) FROM beliefs"))

    def last_number(self) -> int:
        """Return the newest belief's number, or 0."""
        return int(self._store.value("SELECT coalesce(max(id), 0) FROM beliefs"))

    def get(self, number: int, audience: str = OWNER) -> StoredBelief | None:
        """Return the belief with this number, if there is one."""
        for belief in self._select(audience, "id = ?", number):
            return belief
        return None

    def numbered(self, numbers: Sequence[int]) -> list[StoredBelief]:
        """Return those of the beliefs with these numbers that still exist, the oldest first."""
        return self._select(OWNER, "id IN (SELECT value FROM json_each(?))", compact(numbers))

    async def each_numbered(self, numbers: Sequence[int]) -> AsyncIterator[StoredBelief]:
        """Yield what `numbered` returns, with pauses for the service's other work."""
        async for start in paced(range(0, len(numbers), PAGE)):
            for belief in self.numbered(numbers[start : start + PAGE]):
                yield belief

    def page_of_all(self, after: int, limit: int) -> list[StoredBelief]:
        """Return the beliefs of all spaces that follow the one with this number."""
        return self._select(OWNER, "id > ?", after, limit=limit)

    def page(self, space: str, audience: str, after: int, limit: int) -> list[StoredBelief]:
        """Return the beliefs of a space that follow the one with this number."""
        return self._select(audience, "space = ? AND id > ?", space, after, limit=limit)

    def page_for_reasoner(self, space: str, after: int, limit: int) -> list[MirroredBelief]:
        """Return a page with just what the reasoner needs."""
        sql = """SELECT id, term, f, c, origin, source, audience, formal, iif(formal, '', sha256) AS sha256
                 FROM beliefs
                 WHERE space = ? AND id > ?
                 ORDER BY id LIMIT ?"""
        return cast(list[MirroredBelief], self._store.all(sql, space, after, limit))

    def open_readings(self, after: int, limit: int) -> list[StoredBelief]:
        """Return a page of the readings that the owner has yet to confirm or reject."""
        return self._select(OWNER, f"{_IS_OPEN_READING} AND id > ?", after, limit=limit)

    def count_open_readings(self) -> int:
        """Return how many readings the owner has yet to confirm or reject."""
        return int(self._store.value(f"SELECT count(*) FROM beliefs WHERE {_IS_OPEN_READING}"))

    def about(self, term: Atom, space: str, audience: str) -> list[StoredBelief]:
        """Return the beliefs that affirm or deny a statement."""
        claim = atoms.show(statements.claim(term))
        # Asked for in order of id, SQLite would read the whole space and not the index of claims.
        return self._select(audience, "space = ? AND claim = ?", space, claim, order="+id")

    def named(self, what: str, space: str, audience: str, limit: int = -1) -> list[StoredBelief]:
        """Return the beliefs with this id, or from this source or probe, or that affirm or deny this statement.

        `limit` applies to those of a source or a probe.
        """
        if belief := self.get(number_of(what), audience):
            return [belief]
        from_source = self._select(audience, FROM_SOURCE, space, what, limit=limit)
        if from_source:
            return from_source
        if not what.lstrip().startswith("(") and len(what.split()) != 1:
            return []
        term, _, _ = statements.with_truth(atoms.parse(what))
        return self.about(term, space, audience)

    async def numbers_from(self, source: str, space: str, audience: str) -> list[int]:
        """Return the numbers of the beliefs from a source or a probe, with pauses for the service's other work."""
        rows = scan(self._store, "beliefs", "id", f"{FROM_SOURCE} AND {visible_to(audience)}", space, source)
        return [row["id"] async for row in rows]

    def count_from(self, source: str, space: str, audience: str) -> int:
        """Return the number of beliefs from a source or a probe."""
        sql = f"SELECT count(*) FROM beliefs WHERE {FROM_SOURCE} AND {visible_to(audience)}"
        return int(self._store.value(sql, space, source))

    def quotes_from(self, source: str, space: str, audience: str) -> set[str]:
        """Return the quotes of the beliefs from a source or a probe."""
        sql = f"SELECT DISTINCT quote FROM beliefs WHERE {FROM_SOURCE} AND {visible_to(audience)}"
        return {quote for (quote,) in self._store.tuples(sql, space, source)}

    def numbers_mentioning_all(self, names: Sequence[str], space: str, audience: str, limit: int) -> list[int]:
        """Return the numbers of beliefs whose term holds each of these texts, the oldest first."""
        conditions = ["space = ?", visible_to(audience)] + ["instr(term, ?)" for _ in names]
        sql = f"SELECT id FROM beliefs WHERE {' AND '.join(conditions)} ORDER BY id LIMIT ?"
        return [number for (number,) in self._store.tuples(sql, space, *names, limit)]

    def mentioning_any(self, names: Sequence[str], space: str, audience: str, limit: int) -> list[StoredBelief]:
        """Return beliefs whose term holds at least one of these texts."""
        return self._select(audience, f"space = ? AND ({_holds_any(names)})", space, *names, limit=limit)

    def trusted_belief_names(self, name: str, audience: str) -> bool:
        """Return whether a belief of a trusted origin has this whole symbol."""
        sql = f"""SELECT 1 FROM beliefs
                  WHERE instr(term, ?1) AND origin IN {TRUSTED} AND {visible_to(audience)}
                  AND instr(' ' || replace(replace(term, '(', ' '), ')', ' ') || ' ', ' ' || ?1 || ' ')
                  LIMIT 1"""
        return bool(self._store.value(sql, name))

    def rules(self, space: str, audience: str) -> list[StoredBelief]:
        """Return the rules that are affirmed."""
        return self._select(audience, f"space = ? AND f > 0.5 AND term = claim AND ({_IS_RULE})", space)

    def newest_facts(self, text: str, space: str, audience: str, limit: int) -> list[StoredBelief]:
        """Return facts whose term holds a text. If there are too many, probes' results and then the newest are kept."""
        newest = f"""SELECT id FROM beliefs
                     WHERE space = ? AND {visible_to(audience)} AND instr(term, ?)
                     AND NOT ({_IS_RULE}) AND NOT instr(term, '$')
                     ORDER BY probe != '' DESC, id DESC LIMIT ?"""
        return self._select(audience, f"id IN ({newest})", space, text, limit)

    def probe_names(self) -> list[str]:
        """Return the names of the probes that have results."""
        return [name for (name,) in self._store.tuples("SELECT DISTINCT probe FROM beliefs WHERE probe != ''")]

    def results_of(self, probe: str) -> list[StoredBelief]:
        """Return a probe's results, in whichever space."""
        return self._select(OWNER, "probe = ? AND probe != ''", probe)

    def void_results(self, names: Sequence[str], space: str, audience: str, limit: int) -> list[StoredBelief]:
        """Return results of probes that no longer count. Those that hold one of these texts come first."""
        # The `+` makes SQLite go through the probes' results, and not through the whole space.
        condition = "probe > '' AND probe != '' AND +space = ? AND c = 0"
        return self._select(audience, condition, space, *names, order=f"({_holds_any(names)}) DESC, +id", limit=limit)

    def with_conflicts(self, belief: StoredBelief, audience: str) -> BeliefView:
        """Return a belief with those that take the other side on its claim. It counts as tainted if any of them is."""
        on_same_claim = self.about(statements.read(belief.claim), belief.space, audience)
        rivals = [other for other in on_same_claim if other.leaning * belief.leaning < 0][:MAX_CONFLICTS]
        view = belief.view()
        view["conflicts"] = [rival.view() for rival in rivals]
        view["tainted"] = belief.source.tainted or any(rival.source.tainted for rival in rivals)
        return view

    async def views_of(self, numbers: Sequence[int], audience: str) -> list[BeliefView]:
        """Return those of these beliefs that still exist, with their conflicts. It pauses for other work."""
        views = []
        async for number in paced(numbers):
            if belief := self.get(number, audience):
                views.append(self.with_conflicts(belief, audience))
        return views

    async def search(self, space: str, audience: str, search: str, *, conflicting: bool) -> list[int]:
        """Return the numbers of the beliefs that hold every word of a search, the oldest first.

        A word may stand in the term, its English, the quote or the source. An id finds its belief.
        """
        condition = f"space = ? AND {visible_to(audience)}"
        if conflicting:
            condition += f""" AND EXISTS (SELECT 1 FROM beliefs AS rival
                                          WHERE rival.space = beliefs.space AND rival.claim = beliefs.claim
                                          AND {visible_to(audience, "rival.audience")}
                                          AND {_leaning("rival")} * {_leaning("beliefs")} < 0)"""
        rows = self._store.tuples(f"SELECT id FROM beliefs WHERE {condition} ORDER BY id", space)
        numbers = [number for (number,) in rows]
        wanted = WordFilter(search)
        if not wanted.words:
            return numbers

        named = number_of(search)
        found = []
        async for belief in self.each_numbered(numbers):
            if belief.number == named or _has_words(belief, wanted):
                found.append(belief.number)
        return found

    async def scan_words(self) -> AsyncIterator[BeliefWords]:
        """Yield the words of every belief, with pauses in which the service does its other work."""
        async for row in scan(self._store, "beliefs", "id, term, quote, place, formal, audience"):
            yield cast(BeliefWords, row)

    def _newly_stale(self, space: str) -> list[StoredBelief]:
        return self._select(
            OWNER, "space = ? AND expires > 0 AND c > 0 AND expires <= ?", space, time.time(), order="+id"
        )

    def _select(
        self, audience: str, condition: str, *values: object, order: str = "id", limit: int = -1
    ) -> list[StoredBelief]:
        sql = f"""SELECT id, space, term, claim, f, c, {SOURCE_COLUMNS}
                  FROM beliefs
                  WHERE {visible_to(audience)} AND {condition}
                  ORDER BY {order} LIMIT {limit:d}"""
        return [_from_row(row) for row in self._store.tuples(sql, *values)]


def _from_row(row: Sequence[Any]) -> StoredBelief:
    number, space, term, claim, f, c, origin, name, formal, audience, tainted, *details = row
    source = Source(origin, name, bool(formal), audience, bool(tainted), *details)
    return StoredBelief(number, space, term, claim, f, c, source)


def _has_words(belief: StoredBelief, wanted: WordFilter) -> bool:
    view = belief.view()
    return wanted.matches(f"{view['term']} {view['english']} {view['quote']} {view['source']}")


def _holds_any(names: Sequence[str]) -> str:
    """Return an SQL condition with one parameter for each name."""
    return " OR ".join("instr(term, ?)" for _ in names) or "NULL"


def _leaning(table: str) -> str:
    """Return `StoredBelief.leaning` in SQL."""
    return f"({table}.f - 0.5) * iif({table}.term = {table}.claim, 1, -1)"
