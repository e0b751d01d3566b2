"""Install, check, sign and write skills, and review those that the agent proposes."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import replace
from typing import Annotated

from appliance.command import Caller, command
from appliance.events import describe
from appliance.parameters import Arg
from appliance.skills import display
from appliance.skills.management import Name, declare
from appliance.text import one_line
from appliance.wire import Json

install, update, verify, pin, remove, review, scan, sources, commit = declare("skills")


def _listing(result: Json) -> str:
    rows = [
        (s["name"], s["version"], s["state"], s["trust"] + ", pinned" * s["pinned"], one_line(s["description"], 60))
        for s in result["skills"]
    ]
    return "\n".join([*display.table(rows).splitlines(), *display.errors(result)]) or "No skill is installed."


def _diagnosis(result: Json) -> str:
    lines = ["{eligible} eligible, {blocked} blocked, {invalid} invalid.".format(**result["counts"])]
    for blocked in result["blocked"]:
        lines += [f"{blocked['name']} is blocked:", *display.reasons(blocked["reasons"])]
    warnings = [f"{warning['name']}: {warning['message']}" for warning in result["warnings"]]
    return "\n".join([*lines, *display.errors(result), *warnings, f"Roots: {', '.join(result['roots'])}"])


@command("skills list", slash="skills", show=_listing)
async def list_(caller: Caller) -> Json:
    """List the skills."""
    from appliance.skills.library import Library

    await (library := caller.agent.part(Library)).refresh(fully=True)
    states = {name: why[0]["kind"] for name, why in library.blocked.items()}
    skills = [
        found.summary() | {"state": states.get(name, "eligible")} for name, found in sorted(library.skills.items())
    ]
    return {"ok": True, "skills": skills, "errors": display.by_path(library.errors)}


@command("skills doctor", show=_diagnosis)
async def doctor(caller: Caller) -> Json:
    """Say which skills cannot be used, why, and what to do."""
    from appliance.skills.library import Library

    await (library := caller.agent.part(Library)).refresh(fully=True)
    eligible = sorted(library.skills.keys() - library.blocked.keys())
    warnings = ((name, text) for name, found in library.skills.items() for text in found.manifest.warnings)
    return {
        "os": "linux",
        "roots": [str(root.folder) for root in library.shelf.roots],
        "eligible": eligible,
        "blocked": [{"name": name, "reasons": why} for name, why in sorted(library.blocked.items())],
        "errors": display.by_path(library.errors),
        "warnings": [{"name": name, "message": text} for name, text in warnings],
        "counts": {"eligible": len(eligible), "blocked": len(library.blocked), "invalid": len(library.errors)},
    }


@command("skills use", slash="skill", show=describe)
async def use(
    caller: Caller, name: Name, request: Annotated[str, Arg("What to do with it")] = ""
) -> AsyncIterator[Json]:
    """Have the agent follow a skill now."""
    from appliance.core.message import MAX_CHARS
    from appliance.skills.library import Library

    agent = caller.agent
    skill = await agent.part(Library).use(name, MAX_CHARS, by_owner=True)
    # The words are the skill's author's, so they must not count as the owner's evidence.
    message = replace(caller.message, text=f"Follow this skill. {request}\n\n{skill}", origin="model", key=None)
    turn = agent.inbox.submit(message)
    if message.attended:  # Otherwise the reply goes to the channel that asked.
        async with aclosing(agent.inbox.follow(turn)) as events:
            async for event in events:
                yield event.to_json()
