"""The transport for a maker's own API. It translates from the chat completions format, and back."""

import os
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Protocol

from appliance.base.wire import Json, compact
from appliance.models.failure import MALFORMED, ModelError
from appliance.models.http import open_session, post_for_events
from appliance.models.providers import Provider


class EventReader(Protocol):
    """Reads the events of one answer."""

    def chunk(self, event: Json) -> Json:
        """Return what an event adds, as a chunk in the chat completions format."""


@dataclass(frozen=True, kw_only=True)
class Api:
    base_url: str
    url_variables: tuple[str, ...]  # by which the maker's own clients are pointed at a gateway
    endpoint: Callable[[str], str]  # takes the base URL
    headers: Callable[[str], dict[str, str]]  # takes the key
    request: Callable[[Json], Json]
    reader: Callable[[], EventReader]


class MakerTransport:
    def __init__(self, api: Api, provider: Provider, timeout: float):
        self._api = api
        bases = [provider.url, *map(os.environ.get, api.url_variables), api.base_url]
        self._url = api.endpoint(next(filter(None, bases)))
        self._session = open_session(self._url, api.headers(provider.key), timeout)

    async def stream(self, request: Json) -> AsyncGenerator[Json, None]:
        reader = self._api.reader()
        async with aclosing(post_for_events(self._session, self._url, self._api.request(request))) as events:
            async for event in events:
                try:
                    chunk = reader.chunk(event)
                except (AttributeError, LookupError, TypeError) as error:
                    raise ModelError(MALFORMED, compact(event)) from error
                yield chunk

    async def close(self) -> None:
        await self._session.close()


def output_cap(chat: Json) -> int:
    """Return the most tokens that a request allows its answer, under either name."""
    return int(chat.get("max_tokens") or chat["max_completion_tokens"])


def delta(finish_reason: str | None = None, **fields: object) -> Json:
    """Return a chunk that adds these fields to the message."""
    return {"choices": [{"delta": fields, "finish_reason": finish_reason}]}


def call_delta(index: int, call_id: str = "", name: str = "", arguments: str = "") -> Json:
    """Return a chunk that starts a call, or adds to its arguments."""
    return delta(tool_calls=[{"index": index, "id": call_id, "function": {"name": name, "arguments": arguments}}])


def usage(input_tokens: int, cached_tokens: int, cache_write_tokens: int, output_tokens: int) -> Json:
    """Return a chunk with an answer's cost so far."""
    details = {"cached_tokens": cached_tokens, "cache_write_tokens": cache_write_tokens}
    counts = {"prompt_tokens": input_tokens, "completion_tokens": output_tokens, "prompt_tokens_details": details}
    return {"usage": counts}


def in_order(layout: list[Json], texts: list[Json], calls: list[Json]) -> list[Json]:
    """Return a past answer's parts in their first order, which the makers check.

    A layout lists the answer's thoughts whole. `{"slot": "text"}` and `{"slot": "call"}` stand for what the history
    holds anyway. A slot's other members go into the part that fills it.
    """
    waiting = {"text": list(texts), "call": list(calls)}
    parts = []
    for entry in layout:
        members = dict(entry)
        slot = members.pop("slot", None)
        if not slot:
            parts.append(entry)
        elif waiting[slot]:
            parts.append(waiting[slot].pop(0) | members)
    return [*parts, *waiting["text"], *waiting["call"]]
