"""Reads one imported file through the confined reader, in deliveries after each of which it can be stopped."""

import time
from collections.abc import AsyncGenerator
from typing import TYPE_CHECKING, Literal, TypedDict

from appliance.base.wire import Json
from appliance.memory.files.cutting import Cutter
from appliance.reader.parts import EMPTY, Part, UnknownKindError, Unread, UnreadableError

if TYPE_CHECKING:
    from appliance.memory.files.register import Imported
    from appliance.reader.client import Session, Source

# The service does nothing else while it stores a delivery, and a stop loses what is not yet in one.
DELIVERY_ROWS = 25
DELIVERY_SECONDS = 1.0


class Reading(TypedDict):
    """A file to be read, and where to begin."""

    path: str
    name: str
    stamp: str
    next_page: int
    next_position: int
    is_named: bool  # by the operator, who thereby asks for its forgotten text too


class Delivery(Reading):
    """Some passages of a file, and where to go on after them."""

    rows: list[Json]
    pages: int  # in all
    unread: dict[str, list[str]]  # for each cause, the places; none for the whole file
    ending: Literal["", "read", "failed"]
    is_unknown_kind: bool


def to_reading(file: "Imported", is_named: bool = False) -> Reading:
    """Return what is left to read of a file."""
    return Reading(
        path=file.path,
        name=file.name,
        stamp=file.stamp.to_text(),
        next_page=file.next_page,
        next_position=file.next_position,
        is_named=is_named,
    )


def refusal(reading: Reading, why: str) -> Delivery:
    """Return the one delivery of a file that cannot be opened."""
    delivery = _empty_delivery(reading)
    delivery["unread"][why] = []
    delivery["ending"] = "failed"
    return delivery


async def deliveries(session: "Session", source: "Source", reading: Reading) -> AsyncGenerator[Delivery, None]:
    """Yield a file's passages, some at a time. The last delivery has an `ending`, whatever became of the file."""
    cutter = Cutter(reading["path"], reading["name"], reading["next_position"])
    delivery = _empty_delivery(reading)
    send_at = time.monotonic() + DELIVERY_SECONDS
    page = reading["next_page"]
    has_unread = False
    try:
        async for item in session.read(source, first_page=page):
            if item.place.page > page and not item.place.within:
                page = item.place.page
                delivery["next_page"] = page
                delivery["next_position"] = cutter.position
            if len(delivery["rows"]) >= DELIVERY_ROWS or time.monotonic() > send_at:
                yield delivery
                delivery = _empty_delivery(delivery, delivery["pages"])
                send_at = time.monotonic() + DELIVERY_SECONDS
            _add(delivery, item, cutter)
            has_unread = has_unread or isinstance(item, Unread)
        delivery["ending"] = "read"
    except UnreadableError as error:
        delivery["unread"][str(error)] = []
        delivery["ending"] = "failed"
        delivery["is_unknown_kind"] = isinstance(error, UnknownKindError)
    delivery["rows"] += cutter.finish()
    if delivery["ending"] == "read" and not cutter.position and not has_unread:
        delivery["unread"][EMPTY] = [""]  # the place that is the whole file
    yield delivery


def _add(delivery: Delivery, item: Part | Unread, cutter: Cutter) -> None:
    if not item.place.within:
        delivery["pages"] = item.place.pages or delivery["pages"]
    if isinstance(item, Part):
        delivery["rows"] += cutter.rows(item)
    else:
        delivery["unread"].setdefault(item.why, []).append(str(item.place))


def _empty_delivery(reading: Reading, pages: int = 0) -> Delivery:
    return Delivery(
        path=reading["path"],
        name=reading["name"],
        stamp=reading["stamp"],
        next_page=reading["next_page"],
        next_position=reading["next_position"],
        is_named=reading["is_named"],
        rows=[],
        pages=pages,
        unread={},
        ending="",
        is_unknown_kind=False,
    )
