"""Tools for reasoning. They import what they need when called, so that a start does not pay for it."""

import os
from typing import TYPE_CHECKING, Annotated

from appliance.core.taint import while_tainted
from appliance.core.tool import Call, Result, tool
from appliance.errors import OmegaError
from appliance.parameters import Arg
from appliance.wire import Json, compact

if TYPE_CHECKING:
    from appliance.logic.knowledge import Knowledge

Statement = Annotated[str, Arg(aliases=("question", "term", "belief", "expr", "text"))]


@tool("believe", rank=65, members=True)
async def believe(call: Call, statement: Statement, evidence: str = "", quote: str = "", space: str = "") -> Result:
    """Store a fact or rule: (--> p7 hot), (not S), (==> (and (--> $x hot) S) (--> $x worn)), or (S (stv f c)).

    Give its evidence id and an exact quote naming its terms, or it stays weak.
    """
    from dataclasses import replace

    from appliance.logic import atoms, declared, display, grounding, statements
    from appliance.logic.beliefs import Belief

    agent, turn, doubt = call.agent, call.turn, ""
    term, f, c = statements.belief(atoms.parse(statement))
    source = grounding.speaker(turn)
    if not turn.message.action:
        try:
            source = grounding.source_of(turn, term, evidence, quote, declared.load(agent.home).aliases)
        except grounding.UngroundedError as why:
            doubt = f"\nThis counts as your own word, which never reaches ACT: {why}."
    elif quote:
        source = replace(source, quote=quote[: grounding.MAX_QUOTE])
    stored = knowledge(call).believe(space, Belief(term, f, grounding.discounted(agent.store, term, c, source), source))
    return recalled(display.belief(stored) + doubt, any(row["tainted"] for row in stored["conflicts"]))


@tool("ask", rank=65, members=True)
async def ask(
    call: Call, statement: Statement, weak: bool = False, space: str = "", premises: list[str] | None = None
) -> Result:
    """Prove a statement, such as (--> $x worn), from stored beliefs. weak: also guess. premises: suppose these too."""
    from appliance.logic import display, statements

    known, audience = knowledge(call), call.turn.message.audience
    answer = await known.ask(statement, space, audience, weak=weak, given=premises or (), keep=False)
    known.keep(answer, audience, call.turn.id, call.turn.tainted)
    text, near = display.answer(answer, tree=False), []
    if not answer["receipt"]["proof"] and (names := statements.names(statements.statement(statement))[:4]):
        mentions = " OR ".join(["instr(term, ?)"] * len(names))
        near = known.beliefs.select(
            audience, f"space = ? AND ({mentions})", answer["receipt"]["space"], *names, limit=6
        )
        text += "\nBeliefs with these terms:" * bool(near)
        text += "".join(f"\n  {statements.written(row)}" for row in near)
    return recalled(_for_reader(call, answer, text), answer["tainted"] or any(row["tainted"] for row in near))


@tool("why", members=True)
async def why(call: Call, id: Annotated[str, Arg(aliases=("receipt", "statement", "text"))] = "") -> Result:
    """Show the proof of a receipt or a statement."""
    from appliance.logic import display

    found = await knowledge(call).why(id, "", call.turn.message.audience, call.turn.id, call.turn.tainted)
    return recalled(_for_reader(call, found, display.explanation(found)), found["tainted"])


@tool("retract", risk="medium", needs_approval=while_tainted("retracting"))
async def retract(
    call: Call, what: Annotated[str, Arg(aliases=("id", "statement", "source", "text"))], space: str = ""
) -> Result:
    """Withdraw a belief id, statement or source."""
    from appliance.logic import display

    known = knowledge(call)
    result = known.retract(known.chosen(what, space, call.turn.message.audience), by="model")
    return recalled(display.retracted(result), any(row["tainted"] for row in result["retracted"]))


@tool("diagnose", deadline=300.0)
async def diagnose(
    call: Call, about: Annotated[str, Arg(aliases=("subject", "statement", "text"))] = "", space: str = ""
) -> Result:
    """Run probes and rank likely causes."""
    from appliance.logic import diagnosis, display

    known, turn = knowledge(call), call.turn
    result = await diagnosis.afresh(call.agent, about, space, turn.message.audience)
    for place, cause in enumerate(result["causes"] + result["follows"]):
        known.keep(cause, turn.message.audience, None if place else turn.id, turn.tainted)
    return recalled(display.diagnosis(result), result["tainted"])


@tool("probe", deadline=300.0, offered=lambda agent: os.path.lexists(agent.home.config / "reasoning.yaml"))
async def probe(call: Call, name: str = "") -> str:
    """Take the operator's readings as beliefs."""
    from appliance.logic import display, probes

    if call.turn.message.audience != "owner":
        raise OmegaError("Readings are private, so probes run only in the owner's own conversation.")
    results = await probes.run(call.agent, knowledge(call).beliefs, name)
    return "\n".join(map(display.probed, results)) or "No probe is declared."


@tool(
    "metta",
    members=True,
    needs_approval=while_tainted("retracting", when=lambda arguments: "remove-atom" in arguments["expr"]),
)
async def metta(call: Call, expr: Annotated[str, Arg(aliases=("code", "text", "expression"))]) -> Result:
    """Evaluate (|- (S (stv f c)) P), |~, match, add-atom, maths. S and P are premises, and |~ is the step of PLN."""
    from appliance.logic import display, grounding
    from appliance.logic.metta import Evaluation, Speaker

    def may_remove(read_tainted: bool) -> str:
        if not call.agent.gate.permits(retract, call.turn.message):
            return "Beliefs cannot be removed here."
        waits = (read_tainted or call.turn.tainted) and not call.approved
        return "Untrusted text was read, so use the retract tool, which asks the owner." if waits else ""

    known = knowledge(call)
    evaluation = Evaluation(known.reasoner, Speaker(known, grounding.speaker(call.turn), may_remove))
    try:
        return recalled(display.conclusions(await evaluation.run(expr)), evaluation.tainted)
    finally:
        if evaluation.tainted:  # An error can quote what was read, too.
            call.turn.taint()


def _for_reader(call: Call, found: Json, text: str) -> str:
    """A program that calls the tool itself gets JSON, in which the receipt goes by its id."""
    if not call.turn.message.action or "receipt" not in found:
        return text
    return compact(found | {"receipt": found["receipt"]["id"], "text": text})


def knowledge(call: Call) -> "Knowledge":
    from appliance.logic.knowledge import Knowledge

    return call.agent.part(Knowledge)


def recalled(text: str, tainted: bool) -> Result:
    """What was stored while tainted brings its taint back with it."""
    return Result(text, "untrusted", "beliefs") if tainted else Result(text)
