"""The MCP server behind `omegaclaw mcp`: memory and reasoning for another agent."""

from typing import Any

import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from appliance import __version__
from appliance.bridges.service import Service
from appliance.errors import OmegaError
from appliance.wire import Json, compact

INSTRUCTIONS = (
    "Long-term memory, and a logic engine whose answers come with signed, checkable proofs. Write statements as "
    "(--> pump7 hot), (not S), or the rule (==> (and (--> $x hot) (--> $x loud)) (--> $x worn)). "
    "Report confidences as `ask` gives them, with the receipt's id, and never make one up."
)


def _tool(name: str, description: str, *, writes: bool = False, **properties: tuple[str, str]) -> types.Tool:
    """Its first argument is the required one."""
    shapes = {
        key: {"type": kind, "description": about} | ({"items": {"type": "string"}} if kind == "array" else {})
        for key, (kind, about) in properties.items()
    }
    return types.Tool(
        name=name,
        description=description,
        input_schema={"type": "object", "properties": shapes, "required": list(properties)[:1]},
        annotations=types.ToolAnnotations(read_only_hint=not writes, destructive_hint=False, open_world_hint=False),
    )


_SPACE = ("string", "A separate set of beliefs. The default is `main`.")
TOOLS = [
    _tool("remember", "Keep a note for later conversations.", writes=True, text=("string", "The note.")),
    _tool("recall", "Search the notes by meaning. Each hit shows its date and origin.", query=("string", "Any words.")),
    _tool(
        "believe",
        "Store a fact or a rule. What another agent states is held with a confidence of at most 0.45.",
        writes=True,
        statement=("string", "Such as (--> pump7 hot), (not S), (==> (--> $x hot) (--> $x worn)) or (S (stv f c))."),
        space=_SPACE,
    ),
    _tool(
        "ask",
        "Prove or refute a statement from the stored beliefs and any premises given. Returns the verdict, frequency "
        "f, confidence c, a tier (ACT, HYPOTHESIZE or IGNORE) and a signed receipt of each step.",
        statement=("string", "Such as (--> pump7 worn), or (--> $x worn) to find an x."),
        premises=("array", "Facts and rules to suppose, which are not stored. They make the answer hypothetical."),
        weak=("boolean", "Also use abduction and induction, which give guesses."),
        space=_SPACE,
    ),
    _tool("why", "Show the proof of an earlier answer, and whether its premises stand.", id=("string", "A receipt's.")),
]


async def serve(service: Service, name: str, separate: bool) -> None:
    async def list_tools(*_: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=TOOLS)

    async def call_tool(_: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in (tool.name for tool in TOOLS):
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {params.name}.")
        given = {"tool": params.name, "arguments": params.arguments or {}, "separate": separate}
        try:
            return _result(await service.call(f"mcp:{name}", "mcp call", **given))
        except OmegaError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)

    server = Server(
        "omegaclaw", version=__version__, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())


def _result(answer: Json) -> types.CallToolResult:
    if "receipt" not in answer:
        return types.CallToolResult(content=[types.TextContent(text=answer["text"])])
    return types.CallToolResult(content=[types.TextContent(text=compact(answer))], structured_content=answer)
