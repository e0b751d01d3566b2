"""The stored spaces as one program reads and changes them."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from appliance.base.errors import OmegaError
from appliance.logic import admission, atoms, statements, terms
from appliance.logic.atoms import Atom
from appliance.logic.belief import MAIN, Belief, Source, StoredBelief, space_name
from appliance.logic.knowledge import Knowledge
from appliance.logic.metta.definitions import Definitions
from appliance.logic.metta.source import Form
from appliance.logic.statements import Bindings

MAX_NAMES = 4  # of a pattern, by which its candidates are looked up
MAX_TRIED = 300_000  # beliefs that one program tries against its patterns
MAX_CHANGES = 100


def _nothing() -> None:
    pass


@dataclass(frozen=True)
class Speaker:
    """Whose program it is. Each `before_` is called just before a change, and refuses it by raising."""

    source: Source
    before_adding: Callable[[], None] = _nothing
    before_removing: Callable[[], None] = _nothing
    on_tainted_belief: Callable[[], None] = _nothing  # called as soon as the first one is read


class Spaces:
    """Gives `match`, `add-atom` and `remove-atom` the beliefs that the speaker's audience may see."""

    def __init__(self, knowledge: Knowledge, definitions: Definitions, speaker: Speaker):
        self._knowledge = knowledge
        self._beliefs = knowledge.beliefs
        self._definitions = definitions
        self._speaker = speaker
        self._audience = speaker.source.audience
        self._kept = definitions.usable_by(speaker.source)
        self._tried = 0
        self._changes = 0
        self.has_read_tainted = False

    def kept(self) -> list[Form]:
        """Return the definitions with which the program starts."""
        forms = []
        for space, text in self._kept:
            name = f"&{space}"
            if space == MAIN:
                name = "&self"
            forms.append(Form("kept", (name, statements.read(text))))
        return forms

    async def match(self, name: str, pattern: Atom) -> list[Atom]:
        """Return, for each belief that fits a pattern, the values of its variables in order."""
        space = space_name(name)
        if not self._beliefs.has_space(space) and any(space == keeper for keeper, _ in self._kept):
            return []
        space = self._beliefs.open_space(name, self._audience)
        variables = list(dict.fromkeys(filter(terms.is_variable, terms.symbols(pattern))))
        wanted = _in_normal_spelling(pattern)
        matches: list[Atom] = []
        async for belief in self._beliefs.each_numbered(self._candidates(wanted, space)):
            bindings = self._read(wanted, belief)
            if bindings is not None:
                matches.append(tuple(bindings[variable] for variable in variables))
        await asyncio.sleep(0)  # A long join must not hold up other conversations.
        return matches

    def add(self, space: str, atom: Atom) -> Atom:
        """Believe a statement, and return it as stored."""
        self._count_change()
        term, f, c = statements.belief(atom)
        if term in ("True", "False") or _is_number(term):  # as that of (add-atom &self (> 3 500))
            raise OmegaError(f"Nothing was stored, since that works out to {term}. {admission.COMPUTED}")
        self._speaker.before_adding()
        stored = self._knowledge.believe(space, Belief(term, f, c, self._source()))
        return atoms.parse(statements.written(stored["term"], stored["f"], stored["c"]))

    def remove(self, space: str, atom: Atom) -> Atom:
        """Retract the beliefs that state just this, and return how many there were."""
        self._count_change()
        term, f, c = statements.with_truth(atom)
        self._speaker.before_removing()
        on_same_claim = self._beliefs.about(term, self._beliefs.open_space(space, self._audience), self._audience)
        beliefs = [belief for belief in on_same_claim if belief.term == atoms.show(term)]
        if atom[-1][:1] == ("stv",):
            beliefs = [belief for belief in beliefs if belief.f == f and belief.c == c]
        self._beliefs.remove([belief.number for belief in beliefs], by=self._speaker.source.name)
        return ("removed", str(len(beliefs)))

    def keep(self, space: str, definition: Atom) -> bool:
        """Keep a definition, and return whether it is new to the program."""
        self._count_change()
        self._speaker.before_adding()
        entry = (space_name(space), atoms.show(definition))
        self._definitions.keep(*entry, self._source())
        if entry in self._kept:
            return False
        self._kept.append(entry)
        return True

    def drop(self, name: str, pattern: Atom) -> Atom:
        """Delete the kept definitions that fit a pattern, and return how many there were."""
        self._count_change()
        self._speaker.before_removing()
        count = self._definitions.drop(space_name(name), partial(_fits, pattern), self._speaker.source)
        self._kept = self._definitions.usable_by(self._speaker.source)
        return ("removed", str(count))

    def _candidates(self, pattern: Atom, space: str) -> list[int]:
        """Return the numbers of the beliefs that have the pattern's names, and so may fit it."""
        names = [name for name in statements.names(pattern) if name != "stv" and not _is_number(name)]
        numbers = self._beliefs.numbers_mentioning_all(names[:MAX_NAMES], space, self._audience, MAX_TRIED + 1)
        self._tried += len(numbers)
        if self._tried > MAX_TRIED:
            raise OmegaError(f"The program ran out of its budget of {MAX_TRIED} beliefs to try. Narrow its patterns.")
        return numbers

    def _read(self, pattern: Atom, belief: StoredBelief) -> Bindings | None:
        """Return the bindings under which a pattern fits a belief, if it does.

        A pattern with a truth value sees every belief. One without sees those that are affirmed, and not stale.
        """
        term = statements.read(belief.term)
        with_truth = (term, ("stv", str(belief.f), str(belief.c)))
        bindings = statements.matched(_with_truth_as_stored(pattern), with_truth, {})
        if bindings is None and belief.f >= 0.5 and belief.c > 0:
            bindings = statements.matched(pattern, term, {})
        if bindings is not None and belief.source.tainted and not self.has_read_tainted:
            self.has_read_tainted = True
            self._speaker.on_tainted_belief()
        return bindings

    def _source(self) -> Source:
        if self.has_read_tainted:
            return replace(self._speaker.source, tainted=True)
        return self._speaker.source

    def _count_change(self) -> None:
        self._changes += 1
        if self._changes > MAX_CHANGES:
            raise OmegaError(f"One program makes at most {MAX_CHANGES} changes, and that many were made.")


def _fits(pattern: Atom, text: str) -> bool:
    return statements.matched(pattern, statements.read(text), {}) is not None


def _is_number(atom: Atom) -> bool:
    return isinstance(atom, str) and bool(admission.NUMBER.fullmatch(atom))


def _with_truth_as_stored(pattern: Atom) -> Atom:
    """Return a pattern with the numbers of its truth value spelt as a stored one's are: 1 as 1.0."""
    match pattern:
        case (term, ("stv", *values)):
            return (term, ("stv", *[_as_float(value) for value in values]))
    return pattern


def _as_float(atom: Atom) -> Atom:
    if _is_number(atom):
        return str(float(atoms.show(atom)))
    return atom


def _in_normal_spelling(pattern: Atom) -> Atom:
    """Return a pattern with its connectives spelt, and its joins nested, as those of stored beliefs are."""
    if isinstance(pattern, str) or not pattern:
        return pattern
    head, *parts = [_in_normal_spelling(part) for part in pattern]
    if isinstance(head, str):
        head = atoms.SPELLINGS.get(head, head)
    if head in ("∧", "∨") and len(parts) > 2:
        return (head, parts[0], _in_normal_spelling((head, *parts[1:])))
    return (head, *parts)
