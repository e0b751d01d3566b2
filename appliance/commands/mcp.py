"""See the tools of MCP servers, and accept those that changed."""

from typing import TYPE_CHECKING, Annotated

from appliance.command import Caller, command
from appliance.errors import OmegaError, did_you_mean
from appliance.parameters import Arg
from appliance.text import one_line
from appliance.wire import Json, compact

if TYPE_CHECKING:
    from appliance.bridges.mcp_link import McpLink


def _listing(result: Json) -> str:
    lines = []
    for server in result["servers"]:
        lines += [
            f"{server['name']}: {server['summary']}",
            *filter(None, [server["problem"] and f"  {server['problem']}"]),
        ]
        lines += (f"  {name}  {one_line(tool['description'], 80)}" for name, tool in server["tools"].items())
        for name, change in server["withheld"].items():
            lines.append(f"  {name}  WITHHELD until: omegaclaw-ctl mcp accept {server['name']} {name}")
            lines += (f"    {when}: {compact(tool)}" for when, tool in change.items() if tool)
    return "\n".join(lines) or "No MCP servers. Name them in mcp.yaml in the config folder."


def _name(link: "McpLink") -> str:
    """An ACP session's own server is known by its folder's name, which holds the session's id."""
    return link.peer.home.removeprefix("mcp-")


@command("mcp list", show=_listing)
async def list_(caller: Caller) -> Json:
    """Ask each server for its tools, and show those that are withheld beside what was accepted."""
    import asyncio

    from appliance.bridges.mcp_tools import McpTools

    tools = caller.agent.part(McpTools)
    links = tools.everywhere()
    problems = await asyncio.gather(*map(tools.refresh, links))
    servers = [
        {
            "name": _name(link),
            "summary": link.peer.summary,
            "problem": caller.agent.secrets.mask(problem),
            "tools": link.usable,
            "withheld": {name: {"was": link.accepted.get(name), "now": now} for name, now in link.withheld.items()},
        }
        for link, problem in zip(links, problems, strict=True)
    ]
    return {"ok": not any(problems), "servers": servers}


@command("mcp accept", show=lambda result: f"Accepted: {', '.join(result['accepted']) or 'nothing was withheld'}.")
async def accept(
    caller: Caller,
    server: Annotated[str, Arg("As `mcp list` names it.")],
    tools: Annotated[list[str] | None, Arg("By default all that are withheld.")] = None,
) -> Json:
    """Let the model use new or changed tools, as the server last listed them."""
    from appliance.bridges.mcp_tools import McpTools

    links = {_name(link): link for link in caller.agent.part(McpTools).everywhere()}
    if not (link := links.get(server.lower())):
        raise OmegaError(f"There is no MCP server {server}.{did_you_mean(server, links)}")
    if unknown := [name for name in tools or () if name not in link.offered]:
        raise OmegaError(f"{server} has no tool {unknown[0]}.{did_you_mean(unknown[0], link.offered)}")
    if names := [name for name in link.withheld if not tools or name in tools]:
        link.accept(names)
    return {"accepted": names}
