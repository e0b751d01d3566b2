"""Slack: Socket Mode with an app token, else polling. Either way, what came while we were away is read first."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Literal
from urllib.parse import urlsplit

from slack_sdk.web.async_client import AsyncWebClient

from appliance.base.wire import Json
from appliance.channels import markup
from appliance.channels.adapter import (
    UNREADABLE,
    Adapter,
    Attachment,
    Button,
    Cursor,
    Host,
    Incoming,
    Outgoing,
    Quoted,
    Rate,
    RefusedError,
    ServiceError,
)
from appliance.channels.adapters import slack_messages
from appliance.channels.adapters.mentions import take_mention
from appliance.channels.adapters.slack_calls import call
from appliance.channels.adapters.slack_history import Missed, SlackHistory
from appliance.channels.channel_settings import ChannelSettings
from appliance.channels.http_api import HTTP_SETTINGS, HttpApi, Socket
from appliance.channels.settings import SL_APP_TOKEN, SL_CHANNEL, SL_POLL, SL_TOKEN, SL_URL
from appliance.core.turn.sent_files import File

MRKDWN = markup.Style(block="```\n{}\n```", code="`{}`", bold="*{}*")
WORKING = "eyes"  # the reaction on a message that is being answered
REMOVAL_PATIENCE = 3.0  # seconds
OLD_THREADS_INTERVAL = 3600  # seconds between readings of the threads that catching up has left

log = logging.getLogger(__name__)


class Slack(Adapter):
    """One app's bot user."""

    uses = (SL_TOKEN, SL_APP_TOKEN, SL_CHANNEL, SL_POLL, SL_URL, *HTTP_SETTINGS)
    limit = 3900
    room_setting = SL_CHANNEL
    rooms_by_id = True

    def __init__(self, host: Host, settings: ChannelSettings):
        super().__init__(host, settings)
        token = settings.required(SL_TOKEN)
        self.source = token
        self._app_token = settings[SL_APP_TOKEN]
        self._api = HttpApi(host.resources, settings, SL_URL, token)
        # The outbox decides what is sent again, so the SDK retries nothing.
        self._web = AsyncWebClient(token, self._api.url, session=self._api.session, retry_handlers=[])
        self._web.proxy = self._api.proxy
        self._history = SlackHistory(host, self._web, settings[SL_POLL])
        self._user_id = ""
        self._rooms: dict[str, bool] = {}  # that we read, each with whether it is a direct chat
        self.silence_limit = 120
        if not self._app_token:
            self.silence_limit += settings[SL_POLL]

    async def greet(self) -> None:
        identity = await call(self._web.auth_test)
        self._user_id = identity["user_id"]

    async def listen(self) -> None:
        await self.greet()
        self._history.note_first_start()
        if self._app_token:
            await self._listen_on_socket()
        else:
            await self._poll()

    async def send(self, message: Outgoing) -> None:
        text = markup.escape(message.text)
        if not message.plain:
            text = markup.render(message.text, MRKDWN)
        cards = None
        if message.buttons and self._app_token:  # Taps come only by the socket.
            cards = _as_cards(message.buttons)
        await call(
            self._web.chat_postMessage,
            channel=message.room,
            thread_ts=message.thread or None,
            text=text,
            attachments=cards,
            mrkdwn=not message.plain,
            unfurl_links=False,
            unfurl_media=False,
        )

    async def send_file(self, message: Outgoing, file: File) -> None:
        await call(
            self._web.files_upload_v2,
            channels=message.room,  # Unlike `channel`, this may name a person.
            thread_ts=message.thread or None,
            filename=file.name,
            content=file.data,
        )

    def rates(self, room: str) -> list[Rate]:
        return [Rate(room, burst=1, interval=1.0)]

    async def show_working(self, room: str, thread: str, message_id: str) -> None:
        """Mark the message with a reaction, since a bot cannot show that it types."""
        if not message_id:
            return
        reaction = {"channel": room, "timestamp": message_id.split(":")[1], "name": WORKING}
        try:
            await call(self._web.reactions_add, **reaction)
            await asyncio.Event().wait()
        finally:
            with suppress(ServiceError, TimeoutError):
                await asyncio.wait_for(call(self._web.reactions_remove, **reaction), REMOVAL_PATIENCE)

    async def look_up(self, room: str, message_id: str, relation: Literal["reply", "thread"]) -> Quoted:
        only_this = {"oldest": message_id, "latest": message_id, "inclusive": True, "limit": 1}
        answer = await call(self._web.conversations_history, channel=room, **only_this)
        if not answer["messages"]:  # It is deleted.
            return Quoted(relation=relation, text=UNREADABLE)
        message = answer["messages"][0]
        forwards = slack_messages.forwards_in(message)
        sender = slack_messages.sender_of(message)
        if forwards:
            sender = ""
        return Quoted(
            relation=relation,
            text="\n".join([slack_messages.text_of(message), *(each.text for each in forwards)]),
            name=slack_messages.bot_name_of(message) or message.get("user", ""),
            sender=sender,
            is_ours=message.get("user") == self._user_id,
            files=slack_messages.files_of(message),
        )

    async def display_name(self, sender: str) -> str:
        answer = await call(self._web.users_info, user=sender)
        user = answer["user"]
        return str(user.get("profile", {}).get("display_name") or user["name"])

    async def download(self, file: Attachment, max_bytes: int) -> bytes:
        # The address of an external file is its owner's choice, and must not get the token.
        address = urlsplit(file.handle)
        slack = urlsplit(self._api.url)
        if address.scheme != slack.scheme or address.netloc not in (slack.netloc, f"files.{slack.netloc}"):
            raise RefusedError("it is not stored in Slack")
        return await self._api.download(file.handle, max_bytes)

    async def _poll(self) -> None:
        await self._catch_up(is_connecting=True)
        with self._reading_old_threads():
            while True:
                await asyncio.sleep(self.settings[SL_POLL])
                await self._catch_up(is_connecting=False)

    async def _listen_on_socket(self) -> None:
        opened = await call(self._web.apps_connections_open, app_token=self._app_token)
        async with self._api.socket(opened["url"], self.host.alive) as socket:
            payloads: asyncio.Queue[Json | None] = asyncio.Queue()
            reader = asyncio.create_task(self._acknowledge(socket, payloads))
            try:
                await self._catch_up(is_connecting=True)
                with self._reading_old_threads():
                    while payload := await payloads.get():
                        if payload.get("type") == "block_actions":
                            await self._receive_tap(payload)
                        elif payload.get("event", {}).get("type") == "message":
                            await self._read_event(payload["event"])
                await reader
            finally:
                reader.cancel()

    async def _acknowledge(self, socket: Socket, payloads: asyncio.Queue[Json | None]) -> None:
        """Queue what comes, and then None. Slack wants each acknowledged within 3 s, whatever else we are at.

        A message that is lost from the queue is read from the history, as no cursor has passed it.
        """
        try:
            while (frame := await socket.receive()) and frame.get("type") != "disconnect":
                if payload := frame.get("payload"):
                    event = payload.get("event", {})
                    if event.get("type") == "message":
                        self._follow_thread(event, event["channel"])
                    payloads.put_nowait(payload)
                if "envelope_id" in frame:
                    await socket.send({"envelope_id": frame["envelope_id"]})
        finally:
            payloads.put_nowait(None)

    async def _catch_up(self, *, is_connecting: bool) -> None:
        async for room in self._history.rooms():
            is_direct = bool(room.get("is_im"))
            if not is_direct and not self.listens_in(room["id"]):
                continue
            self._rooms[room["id"]] = is_direct
            with suppress(RefusedError):  # One that is listed may still be closed to us.
                missed = await self._history.missed(room["id"], is_direct, is_connecting=is_connecting)
                await self._receive_missed(missed, room["id"], is_direct)
        self.host.caught_up()

    async def _receive_missed(self, missed: Missed, room: str, is_direct: bool) -> None:
        unread = {message["ts"] for message in missed.messages}
        for message in missed.edited:
            if message["ts"] in unread:  # It is read once, as it is by now.
                self.host.set_cursor(*self._history.edits_cursor(room, slack_messages.edited_at(message)))
            else:
                await self._receive(message, room, is_direct, is_edit=True)
        for message in missed.messages:
            self._follow_thread(message, room)
            await self._receive(message, room, is_direct)

    @contextmanager
    def _reading_old_threads(self) -> Iterator[None]:
        """Read them in the background, as that takes minutes in a long room."""
        task = asyncio.create_task(self._read_old_threads())
        try:
            yield
        finally:
            task.cancel()

    async def _read_old_threads(self) -> None:
        while True:
            for room, is_direct in list(self._rooms.items()):
                try:
                    async for message, before_restore in self._history.old_replies(room):
                        self._follow_thread(message, room)
                        if incoming := self._to_incoming(message, room, is_direct):
                            await self.host.receive(replace(incoming, cursor=None, before_restore=before_restore))
                except Exception as error:
                    unforeseen = not isinstance(error, ServiceError)
                    log.warning("slack: the old threads of %s are read later: %s", room, error, exc_info=unforeseen)
            await asyncio.sleep(OLD_THREADS_INTERVAL)

    async def _read_event(self, event: Json) -> None:
        room = event["channel"]
        is_direct = event.get("channel_type") == "im"
        if event.get("subtype") != "message_changed":
            await self._receive(event, room, is_direct)
            return
        message = event["message"]
        # A message also changes when it gets a reply, or a link's preview.
        is_edited = message.get("text") != event.get("previous_message", {}).get("text")
        if is_edited and slack_messages.edited_at(message):
            await self._receive(message, room, is_direct, is_edit=True)

    async def _receive(self, message: Json, room: str, is_direct: bool, *, is_edit: bool = False) -> None:
        incoming = self._to_incoming(message, room, is_direct)
        if not incoming:
            return
        if is_edit:
            edited_at = slack_messages.edited_at(message)
            cursor = self._history.edits_cursor(room, at_least=edited_at)
            incoming = replace(incoming, id=f"{incoming.id}:{edited_at}", edited=True, cursor=cursor)
        await self.host.receive(incoming)

    def _to_incoming(self, message: Json, room: str, is_direct: bool) -> Incoming | None:
        """Return a message as the host takes it, unless it is ours, or was not said by anyone."""
        if message.get("subtype") not in slack_messages.SPOKEN or message.get("user") == self._user_id:
            return None
        ts = message["ts"]
        text, names_us = take_mention(slack_messages.text_of(message), f"@{self._user_id}")
        return Incoming(
            id=f"{room}:{ts}",
            room=room,
            sender=slack_messages.sender_of(message),
            text=text,
            private=is_direct,
            name=slack_messages.bot_name_of(message),
            thread=_thread_of(message),
            addressed=names_us,
            quoted=slack_messages.forwards_in(message),
            files=slack_messages.files_of(message),
            cursor=Cursor(room, max(ts, self.host.cursor(room) or "")),
            before_restore=self.host.is_behind_a_restore(),
        )

    async def _receive_tap(self, tap: Json) -> None:
        """Hand a button's command in as if whoever tapped had typed it, and take the buttons away."""
        room = tap["channel"]["id"]
        message = tap["message"]
        if not room.startswith("D"):  # We put buttons only in direct chats.
            return
        incoming = Incoming(
            id=f"{room}:{message['ts']}:tap",  # so that only the first tap counts
            room=room,
            sender=tap["user"]["id"],
            text=tap["actions"][0]["value"],
            private=True,
            thread=_thread_of(message),
        )
        await self.host.receive(incoming)
        # An update cannot turn markup off, which would take the stars out of `rm *.a *.b`.
        content = {"text": message["text"], "blocks": _as_literal(message["text"]), "attachments": []}
        with suppress(ServiceError):
            await call(self._web.chat_update, channel=room, ts=message["ts"], **content)

    def _follow_thread(self, message: Json, room: str) -> None:
        if _thread_of(message) and self.host.is_paired(slack_messages.sender_of(message)):
            self._history.follow(room, _thread_of(message), message["ts"])


def _thread_of(message: Json) -> str:
    thread: str = message.get("thread_ts", "")
    if thread == message["ts"]:  # It begins a thread, and is not in one.
        return ""
    return thread


def _as_literal(text: str) -> list[Json]:
    """Return blocks that show a message's text as it was typed."""
    words = {"type": "text", "text": slack_messages.plain_text(text)}
    return [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": [words]}]}]


def _as_cards(buttons: Sequence[Button]) -> list[Json]:
    """Return buttons in a card. In a message's own blocks they would hide its text."""
    elements = [
        {"type": "button", "text": {"type": "plain_text", "text": button.label}, "value": button.command}
        for button in buttons
    ]
    return [{"fallback": "Buttons", "blocks": [{"type": "actions", "elements": elements}]}]


ADAPTER = Slack
