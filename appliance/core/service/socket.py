"""The service's Unix socket. A connection is greeted, makes one request, and gets its results line by line."""

import asyncio
import json
import logging
import os
import socket
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import Protocol

from appliance import __version__
from appliance.base import wire
from appliance.base.errors import OmegaError, cause
from appliance.base.paths import Home, short_socket_path
from appliance.base.wire import Json
from appliance.core.message import Message
from appliance.core.parts import Core
from appliance.core.service import long_results

log = logging.getLogger(__name__)


class Host(Protocol):
    """The supervisor, as its socket sees it."""

    @property
    def core(self) -> Core:
        """That of the agent now in force."""

    async def settled_core(self) -> Core:
        """Return the core once no reload is swapping it."""

    async def reload(self) -> None: ...


class AdminSocket:
    def __init__(self, host: Host, home: Home, temporary: bool, on_last_client: Callable[[], None]):
        self._host = host
        self._home = home
        self._temporary = temporary
        self._on_last_client = on_last_client
        self._server: asyncio.Server | None = None
        self._connections: set[asyncio.Task[None]] = set()
        self._commands: set[asyncio.Task[None]] = set()
        self._holders = 0  # connections with no request, by which clients keep a temporary service open

    @property
    def in_use(self) -> bool:
        return bool(self._connections)

    async def listen(self) -> None:
        self._home.socket.unlink(missing_ok=True)  # We hold the lock, so it is a dead service's.
        listener = socket.socket(socket.AF_UNIX)
        with short_socket_path(self._home.socket) as path:
            listener.bind(path)
        if self._home.service:
            self._home.socket.chmod(0o660)
        self._server = await asyncio.start_unix_server(self._accept, sock=listener, limit=wire.MAX_LINE)

    async def adopt(self, connection: socket.socket) -> None:
        """Serve a connection that was made before we listened."""
        reader, writer = await asyncio.open_unix_connection(sock=connection, limit=wire.MAX_LINE)
        self._accept(reader, writer)

    async def cancel_commands(self) -> None:
        """End the commands that are running, and tell their clients. Connections stay."""
        for command in self._commands:
            command.cancel()
        await asyncio.gather(*self._commands, return_exceptions=True)

    async def close(self) -> None:
        if self._server:
            self._server.close()
            self._home.socket.unlink(missing_ok=True)
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(task)
        task.add_done_callback(self._on_disconnect)

    def _on_disconnect(self, task: asyncio.Task[None]) -> None:
        self._connections.discard(task)
        if not self._connections:
            self._on_last_client()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        hello = {
            "version": __version__,
            "pid": os.getpid(),
            "temporary": self._temporary,
            "notices": self._host.core.config.notices(),
        }
        try:
            with suppress(ConnectionError):
                writer.write(wire.encode(hello))
                request = await self._read_request(reader)
                if not request:
                    # A client that only held the service open is leaving: tell it whether others remain.
                    writer.write(wire.encode({"staying": not self._temporary or self._holders > 0}))
                    return
                async with asyncio.TaskGroup() as tasks:
                    response = tasks.create_task(self._respond(request, writer))
                    with suppress(ConnectionError):
                        await reader.read()
                    response.cancel()  # A client that hangs up cancels its command.
        finally:
            writer.close()

    async def _read_request(self, reader: asyncio.StreamReader) -> bytes:
        self._holders += 1
        try:
            return await reader.readline()
        finally:
            self._holders -= 1

    async def _respond(self, line: bytes, writer: asyncio.StreamWriter) -> None:
        """Write a request's results, and then a last line that says how it ended."""
        try:
            await self._dispatch(json.loads(line), writer)
        except ConnectionResetError:
            return
        except asyncio.CancelledError:
            self._write_error(writer, OmegaError("The service stopped or reloaded before it had answered."))
            raise
        except OmegaError as error:
            self._write_error(writer, error)
        except OSError as error:
            log.exception("a command failed")
            self._write_error(writer, OmegaError(f"The command failed: {cause(error)}."))
        except Exception as error:
            log.exception("a command failed")
            self._write_error(writer, OmegaError(f"The command failed: {error!r}"))
        else:
            writer.write(wire.encode({"end": True}))

    async def _dispatch(self, request: Json, writer: asyncio.StreamWriter) -> None:
        if request["command"] == "reload":  # The one request that outlives its agent.
            await asyncio.shield(self._host.reload())
            writer.write(wire.encode({"item": {"ok": True}}))
            return
        core = await self._host.settled_core()
        command = asyncio.create_task(self._run_command(core, request, writer))
        self._commands.add(command)
        command.add_done_callback(self._commands.discard)
        await command

    async def _run_command(self, core: Core, request: Json, writer: asyncio.StreamWriter) -> None:
        caller = Message.from_owner(request["address"])  # Whoever may open the socket is the owner.
        members: list[object] = []
        async with aclosing(core.commands.run(request["command"], caller, request["args"])) as results:
            async for result in results:
                members = wire.long_list_members(result)
                if members:
                    await _write_long_result(writer, result)
                else:
                    writer.write(wire.encode({"item": result}))
                await writer.drain()
                del result
        await long_results.release(members)

    def _write_error(self, writer: asyncio.StreamWriter, error: OmegaError) -> None:
        writer.write(wire.encode({"error": self._host.core.secrets.mask(str(error)), "exit_code": error.exit_code}))


async def _write_long_result(writer: asyncio.StreamWriter, result: Json) -> None:
    """Write a result's line bit by bit, with pauses in which the service does its other work."""
    writer.write(b'{"item":')
    try:
        async for chunk in long_results.encoded_chunks(result):
            writer.write(chunk)
            await writer.drain()
    except BaseException:
        writer.transport.abort()  # No error can follow half a line. The client says that the answer was cut off.
        raise
    writer.write(b"}\n")
