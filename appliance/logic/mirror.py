"""Keeps the reasoner's copy of a space in step with the store. A space is loaded when it is first asked about."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from appliance.logic.beliefs import Beliefs
from appliance.sandbox.worker import Link, Worker

CHUNK = 250  # beliefs in one request. The reasoner never gives back the memory that its largest one took.

_NEWER = """SELECT id, term, f, c, origin, source, audience, formal, iif(formal, '', sha256) AS sha256
            FROM beliefs WHERE space = ? AND id > ? ORDER BY id LIMIT ?"""


class Mirror:
    def __init__(self, beliefs: Beliefs, worker: Worker):
        self._beliefs, self._worker = beliefs, worker
        self._link: Link | None = None
        self._loaded: dict[str, int] = {}  # the last belief of each space that the reasoner has
        self._in_use = asyncio.Lock()

    @asynccontextmanager
    async def current(self, space: str) -> AsyncIterator[Link]:
        """One user at a time, so that no question's deadline runs while it waits for another."""
        async with self._in_use, self._worker.link() as link:
            if link is not self._link:
                self._link, self._loaded = link, {}
                self._beliefs.removed.clear()
            try:
                while await self._update(link, space):
                    pass
            except BaseException:  # How much of it arrived is unknown, so the next question starts afresh.
                link.close()
                raise
            yield link

    async def _update(self, link: Link, space: str) -> bool:
        removed = [f"b{number}" for number in self._beliefs.removed[:CHUNK]]
        del self._beliefs.removed[:CHUNK]
        if added := self._beliefs.store.all(_NEWER, space, self._loaded.get(space, 0), CHUNK):
            self._loaded[space] = added[-1]["id"]
        if added or removed:
            await link.call("update", space=space, removed=removed, added=added)
        return bool(added or removed)
