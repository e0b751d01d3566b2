"""An aiohttp server for as long as a block runs. Strangers can reach it, so they can fill neither it nor the log."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Container
from contextlib import asynccontextmanager, closing

from aiohttp import web
from aiohttp.http import HttpProcessingError

from appliance.errors import OmegaError, cause

MAX_CONNECTIONS = 256
ACCEPTED_AT_ONCE = 32  # well below that, so that a new connection is read before it is the oldest
MALFORMED = (HttpProcessingError, web.RequestPayloadError)

log = logging.getLogger(__name__)
# aiohttp logs a traceback for each malformed request.
log.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], MALFORMED)))


@asynccontextmanager
async def serving(app: web.Application, host: str, port: int, spared: Container[object] = ()) -> AsyncIterator[int]:
    """Gives the port, which the kernel chooses if asked for 0.

    When it is full, the oldest connection that is not `spared` gives way. Refusing the new one would let anyone who
    holds connections open lock the real clients out.
    """
    # No access log, as a URL may hold a token. No decompression, as a signature covers the bytes as sent.
    runner = web.AppRunner(
        app, logger=log, access_log=None, auto_decompress=False, keepalive_timeout=30, shutdown_timeout=1
    )
    await runner.setup()

    def connect() -> web.RequestHandler:
        assert runner.server
        others = [found.transport for found in runner.server.connections if found not in spared and found.transport]
        for oldest in others[:-MAX_CONNECTIONS]:
            oldest.abort()
        return runner.server()

    try:
        try:
            server = await asyncio.get_running_loop().create_server(connect, host, port, backlog=ACCEPTED_AT_ONCE)
        except (OSError, OverflowError) as error:
            raise OmegaError(f"Cannot listen on {host}:{port}: {cause(error)}.") from error
        with closing(server):
            for listening in server.sockets:
                with listening.dup() as same:  # asyncio has one number for both, and a short queue drops a burst.
                    same.listen(socket.SOMAXCONN)
            yield server.sockets[0].getsockname()[1]
    finally:
        await runner.cleanup()
