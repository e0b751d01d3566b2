"""Review the skills that the agent proposes."""

from typing import TYPE_CHECKING, Annotated

from appliance.command import Caller, command
from appliance.parameters import Arg
from appliance.skills import display
from appliance.skills.management import Approve
from appliance.wire import Json

if TYPE_CHECKING:
    from appliance.skills.workshop import Workshop

Proposal = Annotated[str, Arg("As `skills workshop list` shows it")]
Reason = Annotated[str, Arg("Kept with the proposal")]


def _workshop(caller: Caller) -> "Workshop":
    from appliance.skills.workshop import Workshop

    return caller.agent.part(Workshop)


def _listing(result: Json) -> str:
    return "\n".join(map(display.proposal, result["proposals"])) or "Nothing has been proposed."


@command("skills workshop list", show=_listing)
async def list_(caller: Caller) -> Json:
    """List the proposals."""
    return {"ok": True, "proposals": _workshop(caller).listing()}


@command("skills workshop inspect", show=display.proposal)
async def inspect(caller: Caller, id: Proposal) -> Json:
    """Show a proposal's findings, and its diff against the live skill."""
    return await _workshop(caller).inspect(id)


@command("skills workshop apply", show=display.installed)
async def apply(caller: Caller, id: Proposal, *, approve: Approve = False) -> Json:
    """Install a pending proposal, with every check of an install."""
    return await _workshop(caller).apply(id, approve)


@command("skills workshop reject", show=display.proposal)
async def reject(caller: Caller, id: Proposal, *, reason: Reason = "") -> Json:
    """Turn a proposal down."""
    return _workshop(caller).set_aside(id, "rejected", reason)


@command("skills workshop quarantine", show=display.proposal)
async def quarantine(caller: Caller, id: Proposal, *, reason: Reason = "") -> Json:
    """Keep a proposal from being applied until it is revised."""
    return _workshop(caller).set_aside(id, "quarantined", reason)


@command("skills workshop revise", show=display.proposal)
async def revise(
    caller: Caller, id: Proposal, *, file: Annotated[str | None, Arg("The new SKILL.md", file=True)] = None
) -> Json:
    """Replace a proposal's text, or just check it again."""
    return await _workshop(caller).revise(id, file)


@command("skills workshop rollback", show=display.proposal)
async def rollback(caller: Caller, id: Proposal) -> Json:
    """Put back what an applied proposal replaced."""
    return _workshop(caller).rollback(id)


@command("skills workshop add", listed=False)
async def add(caller: Caller, name: str, text: str) -> Json:
    """Queue a proposal from an earlier installation. Nothing is known of how it came to be written."""
    return (await _workshop(caller).propose(name, text, "migration", tainted=True))[0]
