"""`omegaclaw acp`: an ACP agent on standard input and output."""

import asyncio
import os
import stat
from contextlib import closing

from appliance.base.errors import UsageError
from appliance.bridges.service import Service
from appliance.cli.connect import new_client


def main(arguments: list[str]) -> int:
    """Serve one ACP client until it leaves, and return the exit code."""
    if not all(map(_is_stream, (0, 1))):
        raise UsageError("An editor or another agent starts `omegaclaw acp`. Its input and output must be pipes.")
    with closing(new_client(arguments)) as client:
        client.attach()
        # Imported late, so that a temporary service is forked with no SDK and no thread.
        from appliance.bridges.acp_server import Server

        asyncio.run(Server(Service(client)).serve())
    return 0


def _is_stream(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) or os.isatty(descriptor)
