"""The event bus, in claw-hermes's wire format: one event in each WebSocket frame."""

import asyncio
import hmac
import json
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

import aiohttp
from aiohttp import web

from appliance.automation.event import Events, Subscription, checked, new_event
from appliance.automation.serving import serving
from appliance.errors import OmegaError, UsageError
from appliance.settings.automation import BUS_HOST, BUS_ORIGINS, BUS_PORT, BUS_TOKEN
from appliance.wire import Json, compact

if TYPE_CHECKING:
    from appliance.core.agent import Agent

HEARTBEAT = 30.0
MAX_FRAME = 1 << 20  # as in claw-hermes's WebSocket library
MAX_CLIENTS = 100

log = logging.getLogger(__name__)


class Bus:
    def __init__(self, agent: "Agent", *, persist: bool = True):
        self._events, self._config, self._persist = agent.part(Events), agent.config, persist
        self._token = agent.secrets.get(BUS_TOKEN.name)
        self._clients: set[web.RequestHandler] = set()
        if not self._token:
            raise OmegaError("The bus needs a token. Run `omegaclaw-ctl secrets set bus_token`.")

    async def run(self) -> None:
        async with self.listening(self._config[BUS_HOST], self._config[BUS_PORT]) as url:
            log.info("the bus is on %s", url)
            await asyncio.Future()

    @asynccontextmanager
    async def listening(self, host: str, port: int) -> AsyncIterator[str]:
        app = web.Application()
        app.router.add_get("/", self._serve)
        async with serving(app, host, port, spared=self._clients) as port:
            yield f"ws://{f'[{host}]' if ':' in host else host}:{port}"

    def _admit(self, request: web.Request) -> None:
        # Only browsers send an Origin, and any page that they show may try a port on loopback.
        origin = request.headers.get("Origin")
        if origin is not None and origin not in self._config[BUS_ORIGINS]:
            raise web.HTTPForbidden(text="This origin is not in bus_origins.")
        # claw-hermes's client can send nothing but a URL.
        token = request.query.get("token") or request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not hmac.compare_digest(token.encode(errors="replace"), self._token.encode()):
            raise web.HTTPUnauthorized(text="Give bus_token as ?token= or as a bearer token.")
        if len(self._clients) >= MAX_CLIENTS:
            raise web.HTTPServiceUnavailable(text=f"The bus has {MAX_CLIENTS} clients already.")

    async def _serve(self, request: web.Request) -> web.WebSocketResponse:
        self._admit(request)
        client = web.WebSocketResponse(max_msg_size=MAX_FRAME, compress=False)
        with Subscription(self._events) as news:
            await client.prepare(request)
            self._clients.add(request.protocol)
            tasks = [asyncio.create_task(work) for work in (_forward(news, client), _beat(news))]
            try:
                async for frame in client:
                    if frame.type != aiohttp.WSMsgType.ERROR:
                        self._take(frame.data, news)
                    await asyncio.sleep(0)  # A burst is read from a buffer, and would starve the senders.
            finally:
                self._clients.remove(request.protocol)
                for task in tasks:
                    task.cancel()
        return client

    def _take(self, frame: str | bytes, sender: Subscription) -> None:
        try:
            event = checked(json.loads(frame))
            if event["kind"] != "system.heartbeat":
                self._events.record(event, keep=self._persist, sender=sender)
        except (OmegaError, ValueError, RecursionError) as error:
            log.warning("the bus dropped a frame: %s", error)


async def _forward(news: Subscription, client: web.WebSocketResponse) -> None:
    with suppress(ConnectionError):
        async for event in news:
            await client.send_str(compact(event))
        await client.close(code=aiohttp.WSCloseCode.TRY_AGAIN_LATER, message=b"You have fallen too far behind.")


async def _beat(news: Subscription) -> None:
    while True:
        await asyncio.sleep(HEARTBEAT)
        news.put(new_event("system.heartbeat", {}, "bus.server"))


def remote(url: str, event: Json | None = None) -> Iterator[Json]:
    """In the client: send one event to the bus at a URL, or else follow what it sends."""
    with asyncio.Runner() as runner:
        events = _remote(url, event)
        while found := runner.run(_next(events)):
            yield found


async def _next(events: AsyncIterator[Json]) -> Json | None:
    return await anext(events, None)


async def _remote(url: str, event: Json | None) -> AsyncIterator[Json]:
    place = url.partition("?")[0]
    try:
        async with aiohttp.ClientSession() as session, session.ws_connect(url) as bus:
            if event:
                await bus.send_str(compact(event))
                yield event
                return
            async for frame in bus:
                with suppress(OmegaError, ValueError, TypeError):
                    yield checked(json.loads(frame.data))
    except aiohttp.WSServerHandshakeError as error:
        advice = "the ?token= in its URL" if error.status == 401 else "that it is a bus"
        raise OmegaError(f"{place} answered {error.status}. Check {advice}.") from None
    except (aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError):
        raise UsageError(f"{place} is no URL of a bus. Write ws://HOST:PORT/?token=TOKEN.") from None
    except (aiohttp.ClientError, OSError) as error:
        raise OmegaError(f"Cannot reach the bus at {place} ({type(error).__name__}).") from None
    raise OmegaError(f"The bus at {place} hung up.")
