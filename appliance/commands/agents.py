"""Import, list, grant and run other ACP agents."""

import os
import shlex
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from appliance.bridges.names import slug
from appliance.client import Client
from appliance.command import Caller, command
from appliance.errors import OmegaError, UsageError, did_you_mean
from appliance.parameters import Arg
from appliance.paths import expanded
from appliance.text import printable
from appliance.wire import Json, compact

if TYPE_CHECKING:
    from appliance.bridges.acp_agents import AcpAgents

Name = Annotated[str, Arg("The agent, as `agents list` names it.")]
Read = Annotated[list[str] | None, Arg("A path that it may read.")]
Write = Annotated[list[str] | None, Arg("A folder that it may change. It works in the first.")]
Network = Annotated[bool, Arg("Let it use the network.")]
Secret = Annotated[list[str] | None, Arg("A secret that it gets, as a variable of that name.")]


def _agents(caller: Caller) -> "AcpAgents":
    from appliance.bridges.acp_agents import AcpAgents

    return caller.agent.part(AcpAgents)


def _grants(read: Read, write: Write, network: bool, secret: Secret) -> Json:
    paths = {"read": read or [], "write": write or []}
    if missing := [path for path in (*paths["read"], *paths["write"]) if not Path(path).exists()]:
        raise UsageError(f"There is no {missing[0]}.")
    grants = {kind: [os.path.realpath(path) for path in named] for kind, named in paths.items()}
    return {kind: given for kind, given in (grants | {"network": network, "secret": secret}).items() if given}


def _imported(result: Json) -> str:
    lines = (f"{a['status']:9} {a['name']}: {a['note']}".removesuffix(": ") for a in result["agents"])
    return "\n".join(lines) or "No registry names an agent."


@command("agents import", show=_imported)
def import_(
    client: Client, files: Annotated[list[str] | None, Arg("By default those of acpx and OpenClaw.")] = None
) -> Json:
    """Take over the commands in acpx and OpenClaw registries, and no credentials."""
    from appliance.bridges import registries

    agents = []
    for entry in registries.read(files or []):
        stored = client.call("agents store", name=entry.name, argv=entry.argv) if entry.argv else {"status": "skipped"}
        agents.append({"name": entry.name, "note": entry.note} | stored)
    return {"added": sum(agent["status"] == "added" for agent in agents), "agents": agents}


@command("agents add", show=lambda result: f"{result['status']} {result['name']}")
def add(
    client: Client,
    name: Annotated[str, Arg("What to call it.")],
    line: Annotated[str, Arg("Its command line, in quotes.")],
) -> Json:
    """Add an agent by its command. It has no rights until `agents grant`."""
    try:
        program, *arguments = shlex.split(line)
    except ValueError as error:
        raise UsageError("The command line is empty, or has an open quote.") from error
    program = str(expanded(program).absolute()) if "/" in program else program
    return client.call("agents store", name=name, argv=[program, *arguments])


@command("agents store", listed=False)
async def store(caller: Caller, name: str, argv: list[str]) -> Json:
    """Keep an agent's command."""
    if caller.agent.secrets.mask(line := " ".join(argv)) != line:
        return {"name": name, "status": "skipped", "note": "its command holds a secret; grant that instead"}
    name, new = _agents(caller).add(name, argv)
    return {"name": name, "status": "added" if new else "unchanged"}


def _listing(result: Json) -> str:
    return "\n".join(f"{a['name']}: {a['summary']}" for a in result["agents"]) or "No agents. Try agents import."


@command("agents list", show=_listing)
async def list_(caller: Caller) -> Json:
    """List the agents, with what each was granted."""
    from appliance.bridges.acp_agents import peer

    return {"agents": [row | {"summary": peer(**row).summary} for row in _agents(caller).all()]}


@command("agents grant", show=lambda result: f"{result['name']}: {result['summary']}")
def grant(
    client: Client,
    name: Name,
    *,
    read: Read = None,
    write: Write = None,
    network: Network = False,
    secret: Secret = None,
) -> Json:
    """Set all that an agent may use. What is not named is taken away."""
    return client.call("agents set-grants", name=name, grants=_grants(read, write, network, secret))


@command("agents set-grants", listed=False)
async def set_grants(caller: Caller, name: str, grants: Json) -> Json:
    """Keep an agent's grants."""
    name = _agents(caller).find(name).name
    with caller.agent.store.transaction():
        caller.agent.store.run("UPDATE acp_agents SET grants = ? WHERE name = ?", compact(grants), name)
        caller.agent.journal.write("agent_granted", name=name, grants=grants)
    return {"name": name, "summary": _agents(caller).find(name).summary}


@command("agents remove", show=lambda result: f"Removed {result['removed']}.")
async def remove(caller: Caller, name: Name) -> Json:
    """Remove an agent, its grants and its own folder."""
    import shutil

    gone = _agents(caller).find(name)
    with caller.agent.store.transaction():
        caller.agent.store.run("DELETE FROM acp_agents WHERE name = ?", gone.name)
        caller.agent.journal.write("agent_removed", name=gone.name)
    shutil.rmtree(gone.folder(caller.agent), ignore_errors=True)
    return {"removed": gone.name}


@command("agents run", show=lambda result: result["answer"])
def run(
    client: Client,
    name: Name,
    task: Annotated[str, Arg("What it is to do, in quotes.")],
    *,
    registry: Annotated[list[str] | None, Arg("Where to look for a name that was not imported.")] = None,
    read: Read = None,
    write: Write = None,
    network: Network = False,
    secret: Secret = None,
    yes: Annotated[bool, Arg("Allow all that it asks permission for.")] = False,
) -> Json:
    """Hand one task to an agent, imported or only in a registry. Grants given here last for this run."""
    found = _look_up(client, name, registry or [])
    chosen = found | {"grants": found["grants"] | _grants(read, write, network, secret)}
    address = f"agents:{os.urandom(4).hex()}"
    outcome, said, asked = _follow(client.request("agents start", {"chosen": chosen, "task": task}, address))
    while asked:
        question = printable(f"Approval is needed, because {asked['reason']}: {asked['arguments'].get('asks', task)}")
        if not (yes or _confirmed(question)):
            client.call("approvals deny", id=asked["id"])
            raise OmegaError(f"{question}\nIt was denied. Run this on a terminal to be asked, or with --yes.")
        outcome, said, asked = _follow(client.request("approvals approve", {"id": asked["id"]}, address))
    if outcome != "replied":
        raise OmegaError(said or "The task was stopped.")
    return {"agent": found["name"], "answer": said}


@command("agents start", listed=False)
async def start(caller: Caller, chosen: Json, task: str) -> AsyncIterator[Json]:
    """Pass one `delegate` call through the gate, with no model."""
    from appliance.bridges.acp_agents import peer

    _agents(caller).lend(caller.message.address, peer(**chosen))
    action = compact({"tool": "delegate", "args": {"tasks": [task], "agent": chosen["name"]}})
    inbox = caller.agent.inbox
    async with aclosing(inbox.follow(inbox.submit(replace(caller.message, text=task, action=action)))) as events:
        async for event in events:
            yield event.to_json()


def _look_up(client: Client, name: str, files: list[str]) -> Json:
    known = {} if files else {agent["name"]: agent for agent in client.call("agents list")["agents"]}
    if stored := known.get(slug(name, "")):
        return {key: stored[key] for key in ("name", "argv", "grants")}
    from appliance.bridges import registries

    registered = registries.read(files)[::-1]  # The first of a name wins.
    entries = {slug(entry.name, ""): entry for entry in registered} | {entry.name: entry for entry in registered}
    if not (entry := entries.get(name) or entries.get(slug(name, name))):
        raise OmegaError(f"There is no agent {name}, here or in a registry.{did_you_mean(name, [*known, *entries])}")
    if not entry.argv:
        raise OmegaError(f"{entry.name} cannot be run: {entry.note}.")
    return {"name": slug(name), "argv": entry.argv, "grants": {}, "kind": "once"}


def _follow(events: Iterator[Json]) -> tuple[str, str, Json]:
    """A turn's outcome, its last words, and the approval that it waits for."""
    last = {event["event"]: event for event in events}
    return last["done"]["outcome"], last.get("say", {}).get("text", ""), last.get("approval", {})


def _confirmed(question: str) -> bool:
    if not sys.stdin.isatty():
        return False
    print(f"{question}\nAllow? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
