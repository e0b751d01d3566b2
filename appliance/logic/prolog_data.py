"""Writes statements, beliefs and proofs as Prolog data. Every symbol is quoted, so no text can become a goal."""

import functools
import json
from collections.abc import Iterable

from appliance.base.text import one_line
from appliance.logic import atoms, canonical
from appliance.logic.atoms import MAX_DEPTH, Atom, AtomError
from appliance.logic.grounds import GIVEN, is_reading
from appliance.logic.protocol import Claim, MirroredBelief, Question
from appliance.logic.records import Premise, Step, Valued
from appliance.logic.terms import is_variable


@functools.lru_cache(4096)
def quoted(symbol: str) -> str:
    """Return a symbol as a Prolog atom. It is escaped for JSON too, so that Prolog can put it in an answer as it is."""
    escaped = json.dumps(symbol, ensure_ascii=False)[1:-1]
    return "'" + escaped.replace("\\", "\\\\").replace("'", "\\'") + "'"


def sequence(members: Iterable[str]) -> str:
    """Return a list of members that are Prolog data already."""
    return f"[{','.join(members)}]"


def names(symbols: Iterable[str]) -> str:
    """Return a list of atoms."""
    return sequence(quoted(symbol) for symbol in symbols)


def boolean(value: bool) -> str:
    """Return `true` or `false`."""
    if value:
        return "true"
    return "false"


def truth(f: float, c: float) -> str:
    """Return a truth value, with no digit lost."""
    return f"stv({f:.17e},{c:.17e})"


def term(atom: Atom, scope: str) -> str:
    """Return a statement. Those of different scopes share no variable."""
    return _term(atom, {}, scope)


def stored_belief(belief: MirroredBelief) -> str:
    """Return `belief(Id, Term, Truth, Tag)`."""
    statement = term(atoms.parse(canonical.of_text(belief["term"])), "V")
    tag = f"tag({_trust(belief)},{quoted(belief['audience'])},{boolean(is_reading(belief))})"
    return f"belief(b{belief['id']:d},{statement},{truth(belief['f'], belief['c'])},{tag})"


def given_belief(name: str, term_and_truth: str) -> str:
    """Return a premise that came with the question as a belief. It is a source of its own."""
    return f"belief({name},{term_and_truth},tag(trusted({name},[]),everyone,false))"


def filters(question: Question) -> str:
    """Return the conditions that a belief must meet to answer a question."""
    conditions = []
    if question.get("audiences"):
        conditions.append(f"audiences({names(question['audiences'])})")
    if question.get("formal"):
        conditions.append("formal")
    if question.get("without"):
        ids = sequence(f"b{number:d}" for number in question["without"])
        conditions.append(f"without({ids})")
    return sequence(conditions)


def premise(entry: Premise) -> str:
    """Return `premise(Id, Term, Truth, Trust)`."""
    return f"premise({quoted(entry['id'])},{_term_and_truth(entry)},{_trust(entry)})"


def step(entry: Step) -> str:
    """Return `step(Id, Rule, From, Strengths, Term, Truth)`."""
    inputs = f"{names(entry['from'])},{names(entry.get('strengths', []))}"
    return f"step({quoted(entry['id'])},{quoted(entry['rule'])},{inputs},{_term_and_truth(entry)})"


def claim(question: str, answer: Claim) -> str:
    """Return `claim(Question, Statement, Proof, Sides, Standoff, Inherited)`."""
    statements = f"{term(atoms.parse(question), 'Q')},{term(atoms.parse(answer['statement']), 'A')}"
    dispute = "[],false,false"
    if conflict := answer["conflict"]:
        sides = names([conflict["for"], conflict["against"]])
        dispute = f"{sides},{boolean(conflict['standoff'])},{boolean(conflict.get('inherited', False))}"
    return f"claim({statements},{quoted(str(answer['proof']))},{dispute})"


def _term(atom: Atom, variables: dict[str, str], scope: str) -> str:
    if isinstance(atom, str):
        if is_variable(atom):
            return variables.setdefault(atom, f"_{scope}{len(variables)}")
        return quoted(atom)
    if not atom or not isinstance(atom[0], str) or is_variable(atom[0]):
        raise AtomError(f"A statement starts with a symbol, such as -->, unlike {one_line(atoms.show(atom), 80)}")
    head = atoms.SPELLINGS.get(atom[0], atom[0])
    parts = [_term(part, variables, scope) for part in atom[1:]]
    if head not in ("∧", "∨") or len(parts) <= 2:
        return f"{quoted(head)}({','.join(parts)})"
    if len(parts) > MAX_DEPTH:
        raise AtomError(f"{head} joins at most {MAX_DEPTH} statements.")
    nested = parts.pop()
    for part in reversed(parts):
        nested = f"{quoted(head)}({part},{nested})"
    return nested


def _term_and_truth(entry: Valued) -> str:
    # Entries may use the same variable names: Prolog copies each before it binds anything.
    return f"{term(atoms.parse(entry['term']), 'V')},{truth(entry['f'], entry['c'])}"


def _trust(belief: Premise | MirroredBelief) -> str:
    """Return whose word a belief is. For a reading, that includes the text from which it was read."""
    origin = belief["origin"]
    if origin == "model":
        return "model"
    if origin == GIVEN:
        return f"trusted({quoted(str(belief['id']))},[])"
    if origin == "untrusted":
        return f"untrusted({quoted(belief['source'])})"
    # Each message of the owner's is a text of its own, and a file is one text however it was paged.
    if belief["formal"]:
        texts = []
    elif origin == "owner":
        texts = [belief["sha256"]]
    else:
        texts = [belief["source"]]
    return f"trusted({quoted(belief['source'])},{names(texts)})"
