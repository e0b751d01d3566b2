"""Ranks the possible causes of what is observed, and picks the check that best tells them apart.

This only chooses what to ask. Every value comes from the reasoner, with a receipt.
"""

import asyncio
import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from appliance.core.message import OWNER
from appliance.logic import atoms, english, statements
from appliance.logic.atoms import Atom
from appliance.logic.belief import StoredBelief, space_name
from appliance.logic.causes import MAX_SIGNS, Signs, find_candidates, literal, signs_of
from appliance.logic.declared import Probe
from appliance.logic.knowledge import Knowledge
from appliance.logic.probes import Probes
from appliance.logic.records import Answer, Cause, Diagnosis, NextCheck, Verdict

MAX_OBSERVATIONS = 500  # the newest, probes' results first
MAX_SHOWN = 10
LEAST_LEANING = 0.0999  # of a frequency from 0.5, to count as observed: 0.1, less a margin for rounding
FIRM_CONFIDENCE = 0.5

_SETTLED = ("true", "false")
_TOO_MANY_FACTS = f"Only the {MAX_OBSERVATIONS} newest facts were looked at. Name a subject or a statement."
_TOO_MANY_CAUSES = "The rules may link more causes than could be weighed. Name a subject or a statement."


class Diagnoser:
    """Diagnoses from fresh results of the operator's probes."""

    def __init__(self, knowledge: Knowledge, probes: Probes):
        self._knowledge = knowledge
        self._probes = probes

    def probes_to_run(self, space: str, audience: str) -> list[Probe]:
        """Return the probes that a diagnosis begins with. Their results are the owner's, so a room gets none."""
        if audience != OWNER:
            return []
        return self._probes.of_space(space_name(space))

    async def diagnose(self, about: str, space: str, audience: str) -> Diagnosis:
        """Run the space's probes, and then diagnose. `about` may also be a subject's alias."""
        declared = self._probes.file.load()
        results = await self._probes.run(self.probes_to_run(space, audience))
        checks = []
        if audience == OWNER:
            checks = list(declared.probes.values())
        inquiry = Inquiry(self._knowledge, space, audience)
        diagnosis = await inquiry.run(_without_alias(about, declared.aliases), checks)
        diagnosis["probes"] = results
        return diagnosis


@dataclass(frozen=True)
class _Observed:
    signs: Signs
    firm: Collection[Atom]  # those of them that are beyond doubt
    tainted: bool


class Inquiry:
    """One diagnosis, from what is believed now."""

    def __init__(self, knowledge: Knowledge, space: str, audience: str):
        self._knowledge = knowledge
        self._space = knowledge.beliefs.open_space(space, audience)
        self._audience = audience
        self._supposed: list[str] = []
        self._left_out: list[str] = []

    async def run(self, about: str, checks: Sequence[Probe]) -> Diagnosis:
        """Diagnose a subject, or a statement that is taken as observed, or with no `about` all that is believed."""
        # 1. What is observed.
        observed = await self._observe(about)
        # 2. What could be behind it.
        rules = self._knowledge.beliefs.rules(self._space, self._audience)
        rule_terms = [rule.term for rule in rules]
        candidates = await asyncio.to_thread(find_candidates, rule_terms, observed.signs, observed.firm)
        if candidates.is_at_limit:
            self._left_out.append(_TOO_MANY_CAUSES)
        answers = {cause: await self._ask(cause, weak=True) for cause in candidates.causes}
        # 3. How each of those fits all else that is believed.
        verdicts = await self._judge_signs(candidates.causes)
        assessed = [_assess(answers[cause], signs, verdicts) for cause, signs in candidates.causes.items()]
        causes = sorted((cause for cause in assessed if cause["c"] or cause["explains"]), key=_rank)
        if len(causes) > MAX_SHOWN:
            self._left_out.append(f"Less likely causes that are not shown: {len(causes) - MAX_SHOWN}.")
        effects = [await self._ask(effect) for effect in candidates.effects[:MAX_SHOWN]]

        literals = [atoms.show(literal(sign, holds)) for sign, holds in observed.signs.items()]
        rules_are_tainted = any(rule.source.tainted for rule in rules)
        answers_are_tainted = any(answer["tainted"] for answer in answers.values())
        return Diagnosis(
            observed=literals[-MAX_SHOWN * 2 :],
            causes=causes[:MAX_SHOWN],
            follows=[effect for effect in effects if effect["verdict"] == "true"],
            check=_best_check(causes, candidates.causes, verdicts, checks),
            left_out=self._left_out,
            tainted=observed.tainted or rules_are_tainted or answers_are_tainted,
        )

    async def _observe(self, about: str) -> _Observed:
        focus: Atom = ""
        if about.strip():
            focus = statements.statement(about)
        if not isinstance(focus, str):
            return await self._take_as_observed(focus, tainted=False)
        facts = self._facts_about(focus)
        tainted = any(fact.source.tainted for fact in facts)
        if any(fact.claim == focus for fact in facts):  # The word is a statement, and no subject.
            return await self._take_as_observed(focus, tainted)

        confidence = {}  # the highest with which each sign is stated
        for fact in sorted(facts, key=lambda fact: fact.c):
            for sign in signs_of(statements.read(fact.term)):
                confidence[sign] = fact.c
        signs = {}
        for sign in confidence:
            answer = await self._ask(sign)
            if abs(answer["f"] - 0.5) > LEAST_LEANING:
                signs[sign] = answer["f"] > 0.5
        firm = {sign for sign in signs if confidence[sign] >= FIRM_CONFIDENCE}
        return _Observed(signs, firm, tainted)

    async def _take_as_observed(self, statement: Atom, tainted: bool) -> _Observed:
        """Suppose each part of the statement that is not believed, which makes the answers hypothetical."""
        signs = signs_of(statement)
        answers = {sign: await self._ask(sign) for sign in signs}
        for sign, holds in signs.items():
            if not answers[sign]["c"]:
                self._supposed.append(atoms.show(literal(sign, holds)))
        return _Observed(signs, firm=signs.keys(), tainted=tainted)

    def _facts_about(self, subject: str) -> list[StoredBelief]:
        facts = self._knowledge.beliefs.newest_facts(subject, self._space, self._audience, MAX_OBSERVATIONS)
        if len(facts) == MAX_OBSERVATIONS:
            self._left_out.append(_TOO_MANY_FACTS)
        if not subject:
            return facts
        return [fact for fact in facts if subject in statements.names(statements.read(fact.term))]

    async def _judge_signs(self, causes: Mapping[Atom, Signs]) -> dict[Atom, Verdict]:
        expected: Signs = {}
        for signs in causes.values():
            expected.update(signs)
        verdicts = {}
        for sign in list(expected)[:MAX_SIGNS]:
            answer = await self._ask(sign)
            verdicts[sign] = answer["verdict"]
        return verdicts

    async def _ask(self, term: Atom, weak: bool = False) -> Answer:
        return await self._knowledge.ask(
            atoms.show(term), self._space, self._audience, weak=weak, given=self._supposed, keep=False, name_stale=False
        )


def _without_alias(about: str, aliases: Mapping[str, Sequence[str]]) -> str:
    for term, spellings in aliases.items():
        if any(spelling.casefold() == about.casefold() for spelling in spellings):
            return term
    return about


def _assess(answer: Answer, signs: Signs, verdicts: Mapping[Atom, Verdict]) -> Cause:
    """Return a cause's answer, with its signs sorted by whether they are seen."""
    cause = Cause(**answer, explains=[], contradicted_by=[], unchecked=[])
    for sign, expected in signs.items():
        if verdicts.get(sign) not in _SETTLED:
            cause["unchecked"].append(atoms.show(literal(sign, expected)))
            continue
        seen = verdicts[sign] == "true"
        if seen == expected:
            cause["explains"].append(atoms.show(literal(sign, seen)))
        else:
            cause["contradicted_by"].append(atoms.show(literal(sign, seen)))
    return cause


def _support(cause: Cause) -> float:
    """Return by how much a cause's expectation exceeds that of a statement of which nothing is known."""
    return cause["c"] * (cause["f"] - 0.5)


def _rank(cause: Cause) -> tuple[int, int, float, int]:
    """Sort the proved first and the refuted last; within those, the least contradicted and then the best supported."""
    contradictions = len(cause["contradicted_by"])
    if cause["verdict"] == "true":
        place = 0
        contradictions = 0  # A proof outweighs them.
    elif cause["verdict"] == "false":
        place = 2
    else:
        place = 1
    return place, contradictions, -_support(cause), -len(cause["explains"])


def _best_check(
    causes: list[Cause], expected: Mapping[Atom, Signs], verdicts: Mapping[Atom, Verdict], checks: Sequence[Probe]
) -> NextCheck | None:
    """Return the open statement on which the live causes, weighted by expectation, disagree most."""
    live = [cause for cause in causes if cause["verdict"] != "false" and not cause["contradicted_by"]]
    weights = {statements.read(cause["statement"]): _support(cause) + 0.5 for cause in live or causes}
    unchecked = []
    for cause in weights:
        unchecked += [sign for sign in expected[cause] if verdicts.get(sign) not in _SETTLED]
    if not unchecked:
        return None

    def merit(sign: Atom) -> tuple[bool, float, bool]:
        is_symptom = sign not in expected
        return is_symptom, _entropy(sign, weights, expected), bool(_probe_for(sign, checks))

    best = max(unchecked, key=merit)
    statement = atoms.show(best)
    return NextCheck(
        statement=statement,
        english=english.sentence(statement),
        probe=_probe_for(best, checks),
        if_true=[atoms.show(cause) for cause in weights if expected[cause].get(best) is True],
        if_false=[atoms.show(cause) for cause in weights if expected[cause].get(best) is False],
    )


def _entropy(sign: Atom, weights: Mapping[Atom, float], expected: Mapping[Atom, Signs]) -> float:
    """Return how evenly the causes divide into those that expect a sign, deny it, and say nothing of it."""
    total = sum(weights.values())
    shares: dict[bool | None, float] = defaultdict(float)
    for cause, weight in weights.items():
        prediction = expected[cause].get(sign)
        if cause == sign:
            prediction = True
        shares[prediction] += weight / total
    return round(-sum(share * math.log2(share) for share in shares.values() if share), 9)


def _probe_for(sign: Atom, probes: Sequence[Probe]) -> str:
    """Return the name of a probe that could settle a sign, or ""."""
    for probe in probes:
        if statements.matched(statements.normal(probe.term), sign, {}) is not None:
            return probe.name
    return ""
