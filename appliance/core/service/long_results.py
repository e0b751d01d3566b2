"""Results with long lists, handled bit by bit, with pauses in which the service does its other work."""

from collections.abc import AsyncIterator

from appliance.base import wire
from appliance.base.wire import Json
from appliance.core.erasure.scan import paced

CHUNK_BYTES = 1 << 16


async def encoded_chunks(result: Json) -> AsyncIterator[bytes]:
    """Yield a result's JSON, with no line break after it."""
    chunk = bytearray()
    async for piece in paced(wire.compact_pieces(result)):
        chunk += piece.encode(errors="replace")
        if len(chunk) >= CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)


async def release(members: list[object]) -> None:
    """Empty a list. Even to free all its members at once would hold up the service."""
    async for _ in paced(range(len(members))):
        members.pop()
