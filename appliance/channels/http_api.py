"""A client for a service's HTTP and WebSocket API."""

import asyncio
import io
import json
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import aiohttp

from appliance.base import pictures
from appliance.base.config import Setting
from appliance.base.errors import ConfigError
from appliance.base.loopback import is_loopback
from appliance.base.wire import Json
from appliance.channels import network
from appliance.channels.adapter import RefusedError, ServiceError
from appliance.channels.channel_settings import ChannelSettings
from appliance.channels.http_failures import as_service_errors, error_for, parse_object
from appliance.channels.settings import ALLOW_INSECURE, CA_FILE, PROXY
from appliance.core.turn.sent_files import File

HTTP_SETTINGS = (ALLOW_INSECURE, CA_FILE, PROXY)  # for the `uses` of an adapter with an `HttpApi`
CONNECT_TIMEOUT = 15.0
TIMEOUT = 30.0
UPLOAD_TIMEOUT = 300.0
PING_INTERVAL = 20.0
MAX_BYTES = 32 << 20  # of one answer or frame


class HttpApi:
    """Requests to the service whose address is in a setting. Each failure is a `ServiceError`."""

    def __init__(
        self,
        resources: AsyncExitStack,
        settings: ChannelSettings,
        address: Setting[str],
        token: str = "",
        insecure: bool = False,
    ):
        """Its connections are closed together with `resources`."""
        self.url = settings.required(address)
        host_name = checked_host(address.name, self.url, insecure or settings[ALLOW_INSECURE])
        self.proxy = network.proxy_for(host_name, settings[PROXY]) or None
        self._login = {}
        if token:
            self._login["Authorization"] = f"Bearer {token}"
        tls: ssl.SSLContext | bool = True  # aiohttp's own context, which all sessions share
        if settings.ca_file:
            tls = network.tls_context(settings.ca_file)
        self.session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=tls),
            timeout=aiohttp.ClientTimeout(TIMEOUT, connect=CONNECT_TIMEOUT),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=self.proxy,
        )
        resources.push_async_callback(self.session.close)

    def url_of(self, path: str) -> str:
        """Return the URL of a path at the service."""
        return self.url.rstrip("/") + path

    async def call(
        self, method: str, path: str, body: Json | None = None, query: Json | None = None, wait: float = 0
    ) -> Any:
        """Return the JSON that answers a request. `wait` is how long the service may hold a long poll."""
        timeout = aiohttp.ClientTimeout(TIMEOUT + wait, connect=CONNECT_TIMEOUT)
        answer = await self._request(method, self.url_of(path), MAX_BYTES, json=body, params=query, timeout=timeout)
        return self._parse(answer)

    async def upload(self, path: str, content: aiohttp.Payload, query: Json) -> Any:
        """Post a file, and return the JSON that answers."""
        timeout = aiohttp.ClientTimeout(UPLOAD_TIMEOUT, connect=CONNECT_TIMEOUT)
        answer = await self._request("POST", self.url_of(path), MAX_BYTES, data=content, params=query, timeout=timeout)
        return self._parse(answer)

    async def download(self, url: str, max_bytes: int) -> bytes:
        """Return a file. aiohttp leaves the token behind when it follows a redirect to another origin."""
        return await self._request("GET", url, max_bytes)

    @asynccontextmanager
    async def socket(self, url: str, alive: Callable[[], None]) -> AsyncIterator["Socket"]:
        """Keep a WebSocket open for the length of a `with` block. `alive` is called on each frame that comes."""
        headers = {}
        if url.startswith(self.url):  # An address that the service gave has a ticket of its own.
            headers = self._login
        with as_service_errors():
            connection = await self.session.ws_connect(url, headers=headers, autoping=False, max_msg_size=MAX_BYTES)
        socket = Socket(connection, alive)
        pinger = asyncio.create_task(socket.keep_pinging())
        try:
            yield socket
        finally:
            pinger.cancel()
            with suppress(TimeoutError):
                await asyncio.wait_for(connection.close(), 1)

    def _parse(self, answer: bytes) -> Any:
        try:
            return json.loads(answer)
        except ValueError:
            raise ServiceError(f"{self.url} did not answer in JSON. Check the address") from None

    async def _request(self, method: str, url: str, max_bytes: int, **options: Any) -> bytes:
        body = bytearray()
        with as_service_errors():
            async with self.session.request(method, url, headers=self._login, **options) as response:
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > max_bytes:
                        raise RefusedError(f"it is over {max_bytes} bytes")
        if response.status >= HTTPStatus.BAD_REQUEST:
            raise error_for(response.status, response.headers, bytes(body))
        return bytes(body)


class Socket:
    """A WebSocket of JSON objects, one a frame. A pong counts as a successful exchange, so that silence is noticed."""

    def __init__(self, connection: "aiohttp.ClientWebSocketResponse[Any]", alive: Callable[[], None]):
        self._connection = connection
        self._alive = alive

    async def send(self, frame: Json) -> None:
        """Send one object."""
        with as_service_errors():
            await self._connection.send_str(json.dumps(frame, ensure_ascii=False))

    async def receive(self) -> Json | None:
        """Return the next object, or None once the connection is closed."""
        async for frame in self._connection:
            if frame.type is aiohttp.WSMsgType.ERROR:
                raise ServiceError(str(frame.data))
            self._alive()
            if frame.type is aiohttp.WSMsgType.PING:
                await self._connection.pong(frame.data)
            elif content := parse_object(frame.data):
                return content
        return None

    async def keep_pinging(self) -> None:
        """Ping until the connection ends."""
        with suppress(ConnectionError):
            while True:
                await asyncio.sleep(PING_INTERVAL)
                await self._connection.ping()


def as_body(file: File) -> aiohttp.Payload:
    """Return a file as the whole body of a request."""
    return aiohttp.BytesIOPayload(io.BytesIO(file.data), content_type=media_type(file), disposition=None)


def as_form(field: str, file: File) -> aiohttp.Payload:
    """Return a file as the one field of a form."""
    # With quoted fields, a name in another script would be shown percent-encoded.
    form = aiohttp.FormData(quote_fields=False)
    form.add_field(field, io.BytesIO(file.data), filename=file.name, content_type=media_type(file))
    return form()


def media_type(file: File) -> str:
    """Return a picture's type. Other files get none, so that no service shows one as a page."""
    return pictures.media_type_of(file.data) or "application/octet-stream"


def checked_host(setting_name: str, url: str, allow_insecure: bool) -> str:
    """Return a URL's host, or raise a `ConfigError` if a token should not be sent there."""
    try:
        parts = urlsplit(url)
        _ = parts.port  # Reading it checks it.
    except ValueError as error:
        raise ConfigError(f"{setting_name} is no address: {error}.") from error
    if parts.scheme not in ("https", "http", "wss", "ws") or not parts.hostname:
        raise ConfigError(f"{setting_name} must start with https:// or wss:// and a host.")
    if parts.scheme in ("http", "ws") and not allow_insecure and not is_loopback(parts.hostname):
        raise ConfigError(f"{setting_name} would send the token unencrypted. Use TLS, or set channel_allow_insecure.")
    return parts.hostname
