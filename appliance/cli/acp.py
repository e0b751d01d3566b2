"""`omegaclaw acp`: an ACP agent on standard input and output."""

import asyncio
from contextlib import closing

from appliance.bridges import lean
from appliance.bridges.service import Service
from appliance.client import Client


def main(arguments: list[str]) -> int:
    with closing(Client(arguments)) as client:
        client.attach()  # First, so that a temporary service is forked with no SDK and no thread.
        with lean.importing(without=("opentelemetry",)):
            from appliance.bridges.acp_server import Server
        asyncio.run(Server(Service(client)).serve())
    return 0
