"""Walks the rules from what is observed to what could be behind it.

Manuals write rules both ways: from a cause to its symptom, and from symptoms to a fault.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from appliance.logic import statements, terms
from appliance.logic.atoms import Atom

MAX_CANDIDATES = 40
MAX_SIGNS = 200

Signs: TypeAlias = dict[Atom, bool]  # statements, and whether each is expected to hold


@dataclass(frozen=True)
class Candidates:
    """What the rules link to the observations."""

    causes: dict[Atom, Signs]  # each with what would be seen if it were the one
    effects: list[Atom]  # that would merely follow from one of them
    is_at_limit: bool  # The rules may link more.


@dataclass(frozen=True)
class _Sides:
    """A rule's conditions and outcomes, the side from which it is followed first."""

    near: Signs
    far: Signs


class _RuleIndex:
    """Rules, to be followed from their conditions or, with `backward`, from their outcomes."""

    def __init__(self, rules: list[str], backward: bool):
        self.backward = backward
        self._by_last_name: dict[str, list[tuple[Atom, _Sides]]] = defaultdict(list)
        for rule in rules:
            term = statements.read(rule)
            condition = term[1]
            outcome = term[2]
            if backward:
                sides = _Sides(near=signs_of(outcome), far=signs_of(condition))
            else:
                sides = _Sides(near=signs_of(condition), far=signs_of(outcome))
            for pattern in sides.near:
                names = statements.names(pattern) or [""]
                self._by_last_name[names[-1]].append((pattern, sides))

    def touching(self, sign: Atom, holds: bool) -> Iterator[_Sides]:
        """Yield each rule whose near side the sign fits, with its variables filled in."""
        for name in ("", *statements.names(sign)):
            for pattern, sides in self._by_last_name.get(name, ()):
                if sides.near[pattern] != holds:
                    continue
                bindings = statements.matched(pattern, sign, {})
                if bindings is not None:
                    yield _Sides(_filled_in(sides.near, bindings), _filled_in(sides.far, bindings))


def find_candidates(rules: list[str], observed: Signs, firm: Collection[Atom]) -> Candidates:
    """Return the possible causes of what is observed. What is `firm` is known, and so is no candidate."""
    forward = _RuleIndex(rules, backward=False)
    behind = _linked(_RuleIndex(rules, backward=True), observed, firm)
    ahead = _linked(forward, observed, firm)

    expected = {cause: signs | _effects_of(cause, forward) for cause, signs in behind.items()}
    expected_of_any: set[Atom] = set()
    for signs in expected.values():
        expected_of_any.update(signs)
    effects = []
    for term, signs in ahead.items():
        if term not in behind and term in expected_of_any:
            effects.append(term)
        else:
            expected[term] = expected.get(term, {}) | signs
    causes = {cause: _checkable(signs, cause) for cause, signs in expected.items()}
    return Candidates(causes, effects, is_at_limit=max(len(behind), len(ahead)) >= MAX_CANDIDATES)


def signs_of(term: Atom) -> Signs:
    """Return what a statement, or each part of a conjunction, affirms or denies."""
    signs = {}
    for part in statements.parts(term):
        claim = statements.claim(part)
        signs[claim] = claim == part
    return signs


def literal(sign: Atom, holds: bool) -> Atom:
    """Return the sign, or its denial."""
    if holds:
        return sign
    return ("¬", sign)


def _linked(rules: _RuleIndex, observed: Signs, firm: Collection[Atom]) -> dict[Atom, Signs]:
    """Return what stands on the far side of the rules, however many of them away, each with its near sides."""
    linked: dict[Atom, Signs] = {}
    queue = list(observed.items())
    for sign, holds in queue:  # It grows as it is read.
        for rule in rules.touching(sign, holds):
            for term, affirmed in rule.far.items():
                cause = literal(term, affirmed)
                if cause not in linked:
                    is_eligible = affirmed or rules.backward  # A lack can be a cause, but no fault.
                    if not is_eligible or len(linked) >= MAX_CANDIDATES or term in firm or terms.variables(term):
                        continue
                    linked[cause] = {}
                    queue.append((term, affirmed))
                linked[cause] |= rule.near
    return linked


def _effects_of(cause: Atom, forward: _RuleIndex) -> Signs:
    """Return what follows from a cause alone."""
    effects = list(signs_of(cause).items())
    for sign, holds in effects:  # It grows as it is read.
        for rule in forward.touching(sign, holds):
            if len(rule.near) == 1 and len(effects) < MAX_SIGNS:
                effects += [outcome for outcome in rule.far.items() if outcome not in effects]
    return dict(effects[1:])


def _checkable(signs: Signs, cause: Atom) -> Signs:
    return {sign: holds for sign, holds in signs.items() if sign != cause and not terms.variables(sign)}


def _filled_in(signs: Signs, bindings: statements.Bindings) -> Signs:
    return {statements.substituted(term, bindings): holds for term, holds in signs.items()}
