"""Runs the commands that a browser asks for, and writes their results to it, a JSON line each."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress

from aiohttp import web

from appliance.base import wire
from appliance.base.errors import OmegaError
from appliance.base.wire import Json
from appliance.console.presenting import present_page, present_update
from appliance.core.message import CONSOLE, Message
from appliance.core.service import long_results
from appliance.core.service.command_table import CommandTable
from appliance.secrets.secrets import Secrets

FOLLOW = "chat follow"
FOLLOW_PAUSE = 0.1  # seconds between updates, since each one has the whole draft parsed anew

_CALLER = Message.from_owner(CONSOLE)


class Relay:
    """A reload, a closed tab or a phone that falls asleep is no decision, so a command outlives its request."""

    def __init__(self, commands: CommandTable, secrets: Secrets):
        self._commands = commands
        self._secrets = secrets
        self._running: set[asyncio.Task[None]] = set()

    async def run(self, name: str, arguments: Json, response: web.StreamResponse) -> None:
        """Run a command to its end, even if this is cancelled."""
        task = asyncio.create_task(self._relay(name, arguments, response))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        await asyncio.shield(task)

    async def follow(self, response: web.StreamResponse, is_signed_in: Callable[[], bool]) -> None:
        """Run `chat follow`, which has no end, until this is cancelled or the browser's sign-in is over."""
        async with aclosing(self._commands.run(FOLLOW, _CALLER, {})) as updates:
            async for update in updates:
                if not is_signed_in():
                    return
                await _write(response, await present_update(update))
                await asyncio.sleep(FOLLOW_PAUSE)

    async def close(self) -> None:
        """Cancel the commands that still run."""
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    async def _relay(self, name: str, arguments: Json, response: web.StreamResponse) -> None:
        members: list[object] = []
        try:
            async with aclosing(self._commands.run(name, _CALLER, arguments)) as results:
                async for result in results:
                    members = wire.long_list_members(result)
                    if name == "chat record":
                        await _write(response, await present_page(result))
                    else:
                        await _write(response, result)
                    del result
        except OmegaError as error:
            await _write(response, {"error": self._secrets.mask(str(error))})
        await long_results.release(members)


async def _write(response: web.StreamResponse, result: Json) -> None:
    with suppress(ConnectionError):
        if wire.long_list_members(result):
            async for chunk in long_results.encoded_chunks(result):
                await response.write(chunk)
            await response.write(b"\n")
        else:
            await response.write(wire.encode(result))
