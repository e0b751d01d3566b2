"""Long work in short slices, between which the service does its other work."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable, Iterator
from typing import TypeVar

from appliance.core.store.store import Row, Store

SLICE = 0.01  # seconds of work
PAUSE = 0.001  # long enough for all that is ready to run, where `sleep(0)` would let each task take one step
PAGE = 50  # rows in memory at once

T = TypeVar("T")


async def pause() -> None:
    """Let the service do its other work."""
    await asyncio.sleep(PAUSE)


class Pace:
    """Times the slices of one piece of work."""

    def __init__(self) -> None:
        self._slice_end = time.monotonic() + SLICE

    @property
    def is_due(self) -> bool:
        """Whether this slice is used up."""
        return time.monotonic() >= self._slice_end

    async def pause_if_due(self) -> bool:
        """Pause if this slice is used up, and return whether it was."""
        if not self.is_due:
            return False
        await pause()
        self._slice_end = time.monotonic() + SLICE
        return True


async def paced(items: Iterable[T]) -> AsyncIterator[T]:
    """Yield the items, with a pause whenever the work on them has used up a slice."""
    pace = Pace()
    for item in items:
        yield item
        await pace.pause_if_due()


async def take_steps(steps: Iterable[None]) -> None:
    """Carry through work that yields after each short step, with pauses."""
    async for _ in paced(steps):
        pass


async def write_in_slices(store: Store, steps: Iterator[None]) -> None:
    """Carry through work that yields after each short write, with a transaction for each slice.

    They are not synced, so this suits only what can be worked out again.
    """
    has_more = True
    while has_more:
        await pause()
        pace = Pace()
        with store.transaction(sync=False):
            has_more = any(pace.is_due for _ in steps)
    await pause()


async def select(store: Store, table: str, columns: str, clauses: str, *values: object) -> AsyncIterator[Row]:
    """Yield the rows that the clauses choose, in their order. One that is deleted meanwhile is left out.

    Only the choosing is done in one step. The rows are then read one by one, with pauses.
    """
    chosen = store.tuples(f"SELECT rowid FROM {table} {clauses}", *values)
    async for (rowid,) in paced(chosen):
        if row := store.one(f"SELECT {columns} FROM {table} WHERE rowid = ?", rowid):
            yield row


async def scan(store: Store, table: str, columns: str, where: str = "1", *values: object) -> AsyncIterator[Row]:
    """Yield a table's rows, each with its `rowid`. No other task runs between reading a row and yielding it.

    `where` must be one that an index answers, as a search through many rows cannot pause.
    """
    sql = f"""SELECT rowid AS rowid, {columns}
              FROM {table}
              WHERE {where} AND rowid > ?
              ORDER BY rowid
              LIMIT {PAGE}"""
    await asyncio.sleep(0)
    pace = Pace()
    last_rowid = -1
    while page := store.all(sql, *values, last_rowid):
        for row in page:
            yield row
            last_rowid = row["rowid"]
            if await pace.pause_if_due():
                break  # The rest of the page may be out of date by now.
