"""Finds the messages that came in Slack while we were away."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from slack_sdk.web.async_client import AsyncWebClient

from appliance.base.wire import Json, compact
from appliance.channels.adapter import BusyError, Cursor, Host, RefusedError
from appliance.channels.adapters.slack_calls import Method, call
from appliance.channels.adapters.slack_messages import edited_at

# A room's last messages whose threads are checked.
CONNECT_DEPTH = 1000
POLL_DEPTH = 100
LONGEST_PAGE = 500
MAX_FOLLOWED = 10  # threads of a room that are checked however old they are
FOLLOWED_FOR = 30 * 86_400  # seconds

log = logging.getLogger(__name__)


@dataclass
class _Reading:
    """What a room's history shows."""

    messages: dict[str, Json]  # by timestamp
    has_new_replies: dict[str, bool]  # by the thread's timestamp
    began: str  # when we began to read, by Slack's clock if that is ahead of ours
    oldest_read: str = ""  # if the room has older messages


@dataclass(frozen=True)
class Missed:
    """What has happened in a room, each in order."""

    messages: list[Json]  # and replies
    edited: list[Json]  # of those, and of the ones that we have read


@dataclass(frozen=True)
class _Gap:
    """What catching up has left to read of a room. Its fields are timestamps."""

    since: str  # the replies after this
    began_before: str  # in the threads that began before this
    restored_until: str  # Replies up to this may have been answered before a restore.


class SlackHistory:
    """Reads rooms from their cursors on. A room's cursor is the timestamp of the last message read."""

    def __init__(self, host: Host, web: AsyncWebClient, poll_interval: float):
        self._host = host
        self._web = web
        self._poll_interval = poll_interval
        self._widened: set[str] = set()  # the rooms whose gap has grown since we began to read it

    def note_first_start(self) -> None:
        """Record the time before which nothing was said to us, unless it is known."""
        if not self._host.cursor("began"):
            self._host.set_cursor("began", _timestamp(time.time()))

    async def rooms(self) -> AsyncIterator[Json]:
        """Yield the rooms that we are in."""
        types = "public_channel,private_channel,mpim,im"
        async for page in self._pages(self._web.users_conversations, types=types, exclude_archived=True):
            for room in page["channels"]:
                yield room

    async def missed(self, room: str, is_direct: bool, *, is_connecting: bool) -> Missed:
        """Return what is unread in a room.

        History comes newest first and without replies, and a bot cannot ask which threads have new ones. So the last
        messages are read for their threads, and the threads that we follow are asked outright. The older
        threads are noted as a gap. Only a message itself shows that it was edited, so on connecting, the last reply
        that we followed in each thread is read again.
        """
        depth = POLL_DEPTH
        if is_connecting:
            depth = CONNECT_DEPTH
        since = self._cursor_of(room, is_direct)
        reading = await self._read_history(room, since, depth)
        if reading.oldest_read:
            self._widen_gap(room, since, reading)
        threads = {thread: since for thread, is_new in reading.has_new_replies.items() if is_new}
        if is_connecting:
            threads |= {thread: min(since, _just_before(ts)) for thread, ts in self._followed(room).items()}
        for thread, after in threads.items():
            reading.messages.update(await self._replies(room, thread, after))

        # What came after we began to read would move a cursor past others that we have not seen.
        messages = [reading.messages[ts] for ts in sorted(reading.messages) if since < ts <= reading.began]
        edits_since = str(self.edits_cursor(room, at_least=since).value)
        edited = [each for each in reading.messages.values() if edits_since < edited_at(each) <= reading.began]
        return Missed(messages, sorted(edited, key=edited_at))

    def edits_cursor(self, room: str, at_least: str) -> Cursor:
        """Return the cursor that has the time of the last edit read, or this time if it is later."""
        name = f"{room} edits"
        return Cursor(name, max(at_least, self._host.cursor(name) or ""))

    async def old_replies(self, room: str) -> AsyncIterator[tuple[Json, bool]]:
        """Yield the replies in a room's gap, each with whether it came before a restore. Then close the gap.

        That takes a request for each page of the room's whole history.
        """
        gap = self._gap(room)
        if not gap:
            return
        self._widened.discard(room)
        read_until = self._host.cursor(room)
        replies: dict[str, Json] = {}
        older = {"channel": room, "latest": gap.began_before}
        async for page in self._pages(self._web.conversations_history, LONGEST_PAGE, **older):
            for message in page["messages"]:
                if message.get("latest_reply", "") > gap.since:
                    replies.update(await self._replies(room, message["ts"], gap.since))
        for ts in sorted(replies):
            yield replies[ts], ts <= gap.restored_until
        rest = None
        if room in self._widened:  # by a poll, while we read
            rest = replace(self._gap(room) or gap, since=read_until)
        self._set_gap(room, rest)

    def follow(self, room: str, thread: str, ts: str) -> None:
        """Remember a thread in which someone paired has just spoken."""
        threads = self._followed(room)
        threads[thread] = ts
        oldest_first = sorted(threads.items(), key=lambda item: item[1])
        self._host.set_cursor(f"{room} threads", compact(dict(oldest_first[-MAX_FOLLOWED:])))

    def _widen_gap(self, room: str, since: str, reading: _Reading) -> None:
        old = self._gap(room) or _Gap(since, began_before="", restored_until="")
        restored_until = old.restored_until
        if self._host.is_behind_a_restore():
            restored_until = reading.began
        new = _Gap(old.since, max(old.began_before, reading.oldest_read), restored_until)
        if new != old:
            self._set_gap(room, new)
        self._widened.add(room)

    def _gap(self, room: str) -> _Gap | None:
        stored = self._host.cursor(f"{room} gap")
        if not stored:
            return None
        return _Gap(**json.loads(stored))

    def _set_gap(self, room: str, gap: _Gap | None) -> None:
        stored = ""
        if gap:
            stored = compact(asdict(gap))
        self._host.set_cursor(f"{room} gap", stored)

    async def _replies(self, room: str, thread: str, since: str) -> dict[str, Json]:
        """Return a thread's messages after a time, by their timestamps."""
        replies = {}
        try:
            async for page in self._pages(self._web.conversations_replies, channel=room, ts=thread, oldest=since):
                replies.update({message["ts"]: message for message in page["messages"] if message["ts"] > since})
        except RefusedError as error:
            if "thread_not_found" not in str(error):  # That one has been deleted.
                log.warning("slack: the replies to %s in %s cannot be read: %s", thread, room, error)
        return replies

    def _followed(self, room: str) -> dict[str, str]:
        """Return the threads in which someone paired spoke last, each with when."""
        threads: dict[str, str] = json.loads(self._host.cursor(f"{room} threads") or "{}")
        oldest = _timestamp(time.time() - FOLLOWED_FOR)
        return {thread: ts for thread, ts in threads.items() if ts > oldest}

    def _cursor_of(self, room: str, is_direct: bool) -> str:
        """Return a room's cursor, which is set now if the room is new to us."""
        if cursor := self._host.cursor(room):
            return str(cursor)
        since = str(self._host.cursor("began"))
        if not is_direct:  # What was said in a channel before we joined was not said to us.
            since = max(since, _timestamp(time.time() - self._poll_interval))
        self._host.set_cursor(room, since)
        return since

    async def _read_history(self, room: str, since: str, depth: int) -> _Reading:
        followed = dict.fromkeys(self._followed(room), True)
        reading = _Reading(messages={}, has_new_replies=followed, began=_timestamp(time.time()))
        count = 0
        async for page in self._pages(self._web.conversations_history, min(depth, LONGEST_PAGE), channel=room):
            messages = page["messages"]
            is_first_page = count == 0
            for message in messages:
                ts = message["ts"]
                latest_reply = message.get("latest_reply", "")
                if is_first_page:
                    reading.began = max(reading.began, ts, latest_reply, edited_at(message))
                reading.has_new_replies[ts] = latest_reply > since
                if ts > since or edited_at(message):
                    reading.messages[ts] = message
            count += len(messages)
            if count >= depth and messages and messages[-1]["ts"] <= since:
                if page.get("has_more"):
                    reading.oldest_read = messages[-1]["ts"]
                break
        return reading

    async def _pages(self, method: Method, size: int = 200, **arguments: object) -> AsyncIterator[Any]:
        cursor = None
        while cursor != "":
            try:
                page = await call(method, **arguments, limit=size, cursor=cursor)
            except BusyError as busy:  # Starting over would never reach the last rooms.
                await asyncio.sleep(busy.seconds)
                continue
            self._host.alive()
            yield page
            cursor = page.get("response_metadata", {}).get("next_cursor", "")


def _just_before(ts: str) -> str:
    return _timestamp(float(ts) - 1)


def _timestamp(seconds: float) -> str:
    """Return a time as Slack writes it. That has a fixed width, so timestamps compare as text."""
    return f"{seconds:017.6f}"
