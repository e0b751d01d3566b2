"""`omegaclaw mcp`: an MCP server on standard input and output."""

import argparse
import asyncio
from contextlib import closing

from appliance.bridges import lean
from appliance.bridges.names import slug
from appliance.bridges.service import Service
from appliance.client import Client


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("omegaclaw mcp", allow_abbrev=False)
    parser.add_argument("words", nargs="*", metavar="key=value")
    # The operator's choice and not the client's, or one agent could pass for two independent sources.
    parser.add_argument("--name", type=slug, default="agent")
    parser.add_argument("--separate", action="store_true")
    given = parser.parse_intermixed_args(arguments)
    with closing(Client(given.words)) as client:
        client.attach()  # First, so that a temporary service is forked with no SDK and no thread.
        with lean.importing(without=("uvicorn", "python_multipart", "multipart"), deferred=("mcp", "mcp.server")):
            from appliance.bridges import mcp_server
        asyncio.run(mcp_server.serve(Service(client), given.name, given.separate))
    return 0
