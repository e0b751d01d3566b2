"""How every channel reaches its service: TLS with private CAs, and proxies."""

import asyncio
import base64
import ssl
import urllib.request
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit

from appliance.base.errors import ConfigError, cause
from appliance.base.loopback import is_loopback
from appliance.channels.adapter import ServiceError


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    """Return a context that trusts the system's CAs, and those in a file."""
    context = ssl.create_default_context()
    if ca_file:
        try:
            context.load_verify_locations(cadata=ca_file.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError, TypeError) as error:
            raise ConfigError(f"channel_ca_file: {ca_file} is no readable PEM file: {cause(error)}") from error
    return context


def proxy_for(host: str, configured: str) -> str:
    """Return the URL of the proxy through which a host is reached, or "".

    A proxy in the environment is for the outside world, so it never gets what is meant for this host.
    """
    proxy = configured
    if not proxy and not is_loopback(host) and not urllib.request.proxy_bypass(host):
        proxy = urllib.request.getproxies().get("https", "")
    if not proxy:
        return ""
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    if not _is_http_proxy(proxy):  # Its text is not quoted, as it could show the password.
        raise ConfigError("channel_proxy, or https_proxy, must be as in http://proxy.example.org:3128.")
    return proxy


def _is_http_proxy(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme == "http" and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


async def open_stream(
    host: str, port: int, tls: ssl.SSLContext | None, proxy_url: str
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Open a connection, through a proxy's tunnel if there is a proxy."""
    if not proxy_url:
        return await asyncio.open_connection(host, port, ssl=tls)
    proxy = urlsplit(proxy_url)
    reader, writer = await asyncio.open_connection(proxy.hostname, proxy.port or 80)
    try:
        writer.write(_connect_request(host, port, proxy))
        head = await reader.readuntil(b"\r\n\r\n")
        status_line = head.decode(errors="replace").splitlines()[0]
        if not status_line.partition(" ")[2].startswith("2"):
            raise ServiceError(f"the proxy answered {status_line}")
        if tls:
            await writer.start_tls(tls, server_hostname=host)
    except BaseException:
        writer.close()
        raise
    return reader, writer


def _connect_request(host: str, port: int, proxy: SplitResult) -> bytes:
    if ":" in host:
        host = f"[{host}]"
    request = f"CONNECT {host}:{port} HTTP/1.1\r\nHost: {host}:{port}\r\n"
    if proxy.username:
        login = unquote(f"{proxy.username}:{proxy.password or ''}")
        request += f"Proxy-Authorization: Basic {base64.b64encode(login.encode()).decode()}\r\n"
    return f"{request}\r\n".encode()
