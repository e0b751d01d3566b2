"""The webhook listener: `POST /webhooks/ID`."""

import asyncio
import logging
import re
import time
from collections import deque
from typing import TYPE_CHECKING

from aiohttp import web

from appliance.automation.serving import MALFORMED, MAX_CONNECTIONS, serving
from appliance.automation.webhooks import RefusedError, Webhooks
from appliance.settings.automation import WEBHOOK_BYTES, WEBHOOK_HOST, WEBHOOK_PORT
from appliance.wire import Json

if TYPE_CHECKING:
    from appliance.core.agent import Agent

SIGNATURE_HEADERS = ("X-Hub-Signature-256", "X-OmegaClaw-Signature", "X-Signature")
_SIGNATURE = re.compile(r"(sha256=)?[0-9a-f]{64}", re.IGNORECASE)
MAX_REFUSALS = 60  # in a minute, after which each is answered late
REFUSAL_DELAY = 1.0
MAX_BODIES = 32  # of the largest size: the memory that unchecked requests can take up
READ_SECONDS = 10  # as long as GitHub waits for an answer

log = logging.getLogger(__name__)


class Listener:
    def __init__(self, agent: "Agent"):
        self._agent, self._config = agent, agent.config
        self._bodies: dict[web.RequestHandler, bytearray] = {}
        self._recent: deque[float] = deque(maxlen=MAX_REFUSALS + 1)
        self._refused = self._waiting = 0
        self._state = "not listening: see the log"

    def status(self) -> Json:
        return {"webhooks": self._state, "webhooks_refused": self._refused}

    async def run(self) -> None:
        app = web.Application()
        app.router.add_post("/webhooks/{id}", self._answer)
        async with serving(app, self._config[WEBHOOK_HOST], self._config[WEBHOOK_PORT]) as port:
            self._state = f"listening on {self._config[WEBHOOK_HOST]}:{port}"
            log.info("webhooks: %s", self._state)
            await asyncio.Future()

    async def _answer(self, request: web.Request) -> web.Response:
        signature = next((request.headers[name] for name in SIGNATURE_HEADERS if name in request.headers), "")
        try:
            if not _SIGNATURE.fullmatch(signature):
                raise RefusedError(401, "invalid signature")
            answer, _ = self._agent.part(Webhooks).receive(
                request.match_info["id"], await self._body(request), signature
            )
            status = 200 if answer["duplicate"] else 202
        except RefusedError as refusal:
            answer, status = {"ok": False, "error": str(refusal), "rejected": True}, refusal.status
        if status in (401, 408, 413):
            status = await self._slowed(status)
        response = web.json_response(answer, status=status, headers={"Retry-After": "60"} if status == 429 else {})
        response.force_close()  # So the oldest connection is the oldest request.
        return response

    async def _slowed(self, status: int) -> int:
        """Only the signature tells a stranger from the sender, as both may come through one proxy. So every request
        is checked, and it is the refusals that are limited."""
        self._refused += 1
        self._recent.append(now := time.monotonic())
        if len(self._recent) <= MAX_REFUSALS or self._recent[0] < now - 60:
            return status
        if self._waiting < MAX_CONNECTIONS // 2:  # They must not crowd the sender out.
            self._waiting += 1
            await asyncio.sleep(REFUSAL_DELAY)
            self._waiting -= 1
        return 429

    async def _body(self, request: web.Request) -> bytes:
        most = self._config[WEBHOOK_BYTES]
        body = self._bodies[request.protocol] = bytearray()
        try:
            async with asyncio.timeout(READ_SECONDS):
                while max(len(body), request.content_length or 0) <= most:
                    if not (chunk := await request.content.readany()):
                        return bytes(body)
                    body += chunk
                    self._make_room(MAX_BODIES * most)
        except (TimeoutError, ConnectionError, *MALFORMED) as error:
            raise RefusedError(408, f"the body did not arrive whole in {READ_SECONDS} s") from error
        finally:
            self._bodies.pop(request.protocol, None)
        raise RefusedError(413, f"the body is over {most} bytes (webhook_max_bytes)")

    def _make_room(self, room: int) -> None:
        """The largest unfinished body gives way, so that whoever fills the memory is the one to lose."""
        if sum(map(len, self._bodies.values())) > room:
            largest = max(self._bodies, key=lambda connection: len(self._bodies[connection]))
            del self._bodies[largest]
            largest.force_close()
