"""Requests to a model's server over HTTP, and the transport for OpenAI-compatible endpoints."""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from urllib.parse import urlsplit

import aiohttp

from appliance.base import tls, wire
from appliance.base.loopback import is_loopback
from appliance.base.wire import Json
from appliance.models.answer import MAX_CHARS
from appliance.models.failure import MALFORMED, SILENT, UNREACHABLE, ModelError
from appliance.models.providers import Provider

CONNECT_TIMEOUT = 15
MAX_ERROR_BYTES = 100_000  # It may hold the whole call that the server could not read.

_LAST_CHUNK = {"choices": [{"message": {"content": ""}}]}  # ends an answer whose server gave no reason for its end


class HttpTransport:
    def __init__(self, provider: Provider, timeout: float, unix_socket: str = ""):
        self._url = url_under(provider.url, "chat/completions")
        self.session = open_session(self._url, bearer(provider.key), timeout, unix_socket)

    async def stream(self, request: Json) -> AsyncGenerator[Json, None]:
        async with aclosing(post_for_events(self.session, self._url, request)) as chunks:
            async for chunk in chunks:
                yield chunk

    async def close(self) -> None:
        await self.session.close()


def url_under(base: str, path: str) -> str:
    """Return the address of a path under another, whose query stays."""
    address = urlsplit(base)
    return address._replace(path=f"{address.path.rstrip('/')}/{path}").geturl()


def bearer(key: str) -> dict[str, str]:
    if not key:
        return {}
    return {"Authorization": f"Bearer {key}"}


def open_session(url: str, headers: dict[str, str], timeout: float, unix_socket: str = "") -> aiohttp.ClientSession:
    """Return a session for one server. It never queues a request, as `Model` has the limit on open calls."""
    address = urlsplit(url)
    connector: aiohttp.BaseConnector
    if unix_socket:
        connector = aiohttp.UnixConnector(unix_socket, force_close=True, limit=0)
    elif address.scheme == "https":
        connector = aiohttp.TCPConnector(limit=0, ssl=tls.public_context())
    else:
        connector = aiohttp.TCPConnector(limit=0)
    return aiohttp.ClientSession(
        connector=connector,
        headers={"Content-Type": "application/json", **headers},
        timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_TIMEOUT, sock_read=timeout),
        read_bufsize=MAX_CHARS,
        # A proxy in the environment is for the outside world, and must not see a local model's prompts.
        trust_env=not is_loopback(address.hostname or ""),
    )


async def post_for_events(session: aiohttp.ClientSession, url: str, request: Json) -> AsyncGenerator[Json, None]:
    """Yield the server-sent events that answer a request, or the one body of a server that does not stream."""
    try:
        async with session.post(url, data=wire.encode(request), allow_redirects=False) as reply:
            if reply.status != 200:
                body = (await reply.read())[:MAX_ERROR_BYTES].decode(errors="replace")
                raise ModelError(reply.status, body, reply.headers.get("Retry-After"))
            if reply.content_type != "text/event-stream":
                yield json.loads(await reply.read())
                return
            async for line in reply.content:
                if event := _event_in(line):
                    yield event
    except aiohttp.SocketTimeoutError as error:
        raise ModelError(SILENT, "") from error
    except aiohttp.ClientError as error:
        raise ModelError(UNREACHABLE, str(error)) from error
    except (ValueError, RecursionError, aiohttp.http.HttpProcessingError) as error:
        raise ModelError(MALFORMED, str(error)) from error


def _event_in(line: bytes) -> Json | None:
    field, _, data = line.partition(b":")
    data = data.strip()
    if field == b"error":  # as older releases of llama.cpp send it
        raise ModelError.in_stream(json.loads(data))
    if field != b"data" or not data:
        return None
    if data == b"[DONE]":
        return _LAST_CHUNK
    event: Json = json.loads(data)
    return event
