"""Mattermost: events on its WebSocket, after reading what came while we were away."""

import itertools
import json
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal
from urllib.parse import quote

from appliance.base.wire import Json
from appliance.channels.adapter import (
    UNREADABLE,
    Adapter,
    Attachment,
    Cursor,
    Host,
    Incoming,
    Outgoing,
    Quoted,
    Rate,
    ServiceError,
)
from appliance.channels.adapters.cards import objects_in, text_of_card
from appliance.channels.adapters.mentions import take_mention
from appliance.channels.channel_settings import ChannelSettings
from appliance.channels.http_api import HTTP_SETTINGS, MAX_BYTES, HttpApi, as_body
from appliance.channels.pings import without_pings_outside_code
from appliance.channels.settings import MM_CHANNEL, MM_TOKEN, MM_URL
from appliance.core.turn.sent_files import File

ROOT = "/api/v4"
PAGE = 200
DIRECT = "D"
OPEN = "O"
NO_ROOMS = b"app.channel.get_channels.not_found.app_error"
# A webhook's post bears the id of whoever made the webhook, and anyone with its address can write it.
_NOT_A_PERSON = ("from_webhook", "from_bot", "from_oauth_app", "from_plugin")


class Mattermost(Adapter):
    """One bot account. A room's cursor is the time of the last post read, in milliseconds. Its edits have another."""

    uses = (MM_URL, MM_TOKEN, MM_CHANNEL, *HTTP_SETTINGS)
    limit = 3900  # Old databases hold 4000.
    room_setting = MM_CHANNEL

    def __init__(self, host: Host, settings: ChannelSettings):
        super().__init__(host, settings)
        token = settings.required(MM_TOKEN)
        self._api = HttpApi(host.resources, settings, MM_URL, token)
        self.source = f"{self._api.url_of(ROOT)} {token}"
        self._user_id = ""
        self._username = ""
        self._direct_rooms: set[str] = set()

    async def greet(self) -> None:
        bot = await self._get("/users/me")
        self._user_id = bot["id"]
        self._username = bot["username"]

    async def listen(self) -> None:
        await self.greet()
        async with self._api.socket(self._api.url_of(f"{ROOT}/websocket"), self.host.alive) as socket:
            await self._catch_up()
            while frame := await socket.receive():
                await self._read(frame.get("event", ""), frame.get("data", {}))

    async def send(self, message: Outgoing) -> None:
        text = without_pings_outside_code(message.text)
        # Buttons are left out: they would need an address at which the server can reach us.
        if message.plain:  # Every post is read as Markdown.
            text = _as_code(message.text)
        await self._post(message, text, file_ids=[])

    async def send_file(self, message: Outgoing, file: File) -> None:
        where = {"channel_id": message.room, "filename": file.name}
        stored = await self._api.upload(f"{ROOT}/files", as_body(file), where)
        await self._post(message, "", file_ids=[stored["file_infos"][0]["id"]])

    def rates(self, room: str) -> list[Rate]:
        return [Rate("", burst=50, interval=0.1)]

    async def show_typing(self, room: str, thread: str) -> None:
        await self._api.call("POST", f"{ROOT}/users/me/typing", {"channel_id": room, "parent_id": thread})

    async def look_up(self, room: str, message_id: str, relation: Literal["reply", "thread"]) -> Quoted:
        post = await self._get(f"/posts/{quote(message_id)}")
        forwards = _forwards_in(post)
        sender = _sender_of(post)
        if forwards or post.get("edit_at"):
            sender = ""
        return Quoted(
            relation=relation,
            text="\n".join([_text_of(post), *(each.text for each in forwards)]),
            name=_bot_name_of(post),
            sender=sender,
            is_ours=post["user_id"] == self._user_id,
            files=_files_of(post),
        )

    async def display_name(self, sender: str) -> str:
        user = await self._get(f"/users/{quote(sender)}")
        return str(user["username"])

    async def download(self, file: Attachment, max_bytes: int) -> bytes:
        return await self._api.download(self._api.url_of(f"{ROOT}/files/{quote(file.handle)}"), max_bytes)

    async def _post(self, message: Outgoing, text: str, file_ids: list[str]) -> None:
        post = {
            "channel_id": message.room,
            "root_id": message.thread,
            "message": text,
            "file_ids": file_ids,
            "pending_post_id": f"{self._user_id}:{message.token}",  # drops a repeat, but only for 30 s
            "props": {"unsafe_links": "true"},  # no previews, and no images fetched
        }
        await self._api.call("POST", f"{ROOT}/posts", post)

    async def _get(self, path: str, **query: int) -> Any:
        return await self._api.call("GET", ROOT + path, query=query)

    async def _rooms(self) -> Any:
        """Return the rooms that we are in. If there are none, the server writes `[` and then an error."""
        answer = await self._api.download(self._api.url_of(f"{ROOT}/users/me/channels"), MAX_BYTES)
        with suppress(ValueError):
            return json.loads(answer)
        if NO_ROOMS in answer:
            return []
        raise ServiceError("the list of channels broke off")

    async def _catch_up(self) -> None:
        """Hand in the posts that came while we were away."""
        rooms = await self._rooms()
        is_first_start = not self.host.cursor("began")
        for room in rooms:
            is_direct = room["type"] == DIRECT
            if is_direct:
                self._direct_rooms.add(room["id"])
            since = self.host.cursor(room["id"])
            if since is None:
                # What was said before our first start, or in a channel before we joined it, was not said to us.
                since = 0
                if is_first_start or not is_direct:
                    since = room["last_post_at"] + 1
                self.host.set_cursor(room["id"], since)
            if room["last_post_at"] >= since and (is_direct or self.listens_in(room["id"])):
                await self._catch_up_on_edits(room["id"], since)
                for post in await self._posts_since(room["id"], since):
                    await self._receive(post)
        if is_first_start:
            self.host.set_cursor("began", 1)
        self.host.caught_up()
        self.host.alive()

    async def _catch_up_on_edits(self, room: str, since: int) -> None:
        """Hand in the edits of posts that we have read. A later post is read once, as it is by now."""
        read_until = max(since, self.host.cursor(_edits_of(room)) or 0)
        changed = await self._get(f"/channels/{room}/posts", since=read_until)
        # An edit leaves the old text behind as a deleted post.
        posts = [post for post in changed["posts"].values() if not post.get("delete_at")]
        edited = [post for post in posts if post.get("edit_at", 0) > read_until]
        edited.sort(key=lambda post: post["edit_at"])
        for post in edited:
            if post["create_at"] <= since:
                await self._receive(post, edited=True)
            else:
                self.host.set_cursor(_edits_of(room), post["edit_at"])

    async def _posts_since(self, room: str, since: int) -> list[Json]:
        """Return a room's posts in order. They are paged, as the `since` parameter stops at 1000 posts in no order."""
        newest_first: list[Json] = []
        for number in itertools.count():
            page = await self._get(f"/channels/{room}/posts", page=number, per_page=PAGE)
            newest_first += [page["posts"][post_id] for post_id in page["order"]]
            if len(page["order"]) < PAGE or newest_first[-1]["create_at"] < since:
                break
        posts = [post for post in reversed(newest_first) if post["create_at"] >= since]
        return sorted(posts, key=lambda post: post["create_at"])

    async def _read(self, event: str, data: Json) -> None:
        if event not in ("posted", "post_edited"):
            return
        post = json.loads(data["post"])
        if event == "posted":
            if data["channel_type"] == DIRECT:
                self._direct_rooms.add(post["channel_id"])
            await self._receive(post)
        elif post.get("edit_at"):  # Pinning a post is told as an edit too.
            await self._receive(post, edited=True)

    async def _receive(self, post: Json, edited: bool = False) -> None:
        if post["type"].startswith("system_") or post["user_id"] == self._user_id:
            return
        text, names_us = take_mention(_text_of(post), f"@{self._username}")
        incoming = Incoming(
            id=post["id"],
            room=post["channel_id"],
            sender=_sender_of(post),
            text=text,
            private=post["channel_id"] in self._direct_rooms,
            name=_bot_name_of(post),
            thread=post["root_id"],
            addressed=names_us,
            # An administrator can edit anyone's post, and it does not say who did.
            forwarded=bool(post.get("edit_at")),
            quoted=_forwards_in(post),
            files=_files_of(post),
            cursor=Cursor(post["channel_id"], post["create_at"]),
            before_restore=self.host.is_behind_a_restore(),
        )
        if edited:
            name = _edits_of(post["channel_id"])
            cursor = Cursor(name, max(post["edit_at"], self.host.cursor(name) or 0))
            incoming = replace(incoming, id=f"{post['id']}:{post['edit_at']}", edited=True, cursor=cursor)
        await self.host.receive(incoming)


def _edits_of(room: str) -> str:
    """Return the name of the cursor of a room's edits."""
    return f"{room} edits"


def _sender_of(post: Json) -> str:
    """Return the id of the person who typed a post, or "" if a program wrote it."""
    props = post["props"] or {}
    if post["type"] not in ("", "me") or any(props.get(name) for name in _NOT_A_PERSON):
        return ""
    return str(post["user_id"])


def _bot_name_of(post: Json) -> str:
    if _sender_of(post):
        return ""
    props = post["props"] or {}
    return str(props.get("override_username") or props.get("webhook_display_name") or "a bot")


def _text_of(post: Json) -> str:
    parts = [post["message"]]
    if not _sender_of(post):
        parts += [text_of_card(card) for card in objects_in(post["props"] or {}, "attachments")]
    return "\n".join(filter(None, parts))


def _files_of(post: Json) -> tuple[Attachment, ...]:
    files = post.get("metadata", {}).get("files", ())
    return tuple(Attachment(file["name"], file["mime_type"], file["id"]) for file in files)


def _forwards_in(post: Json) -> tuple[Quoted, ...]:
    """Return the post that one forwards, which it does by a link."""
    if "previewed_post" not in (post["props"] or {}):
        return ()
    for embed in post.get("metadata", {}).get("embeds", ()):
        match embed:
            # We may be shown a private post that this room's readers are not.
            case {"type": "permalink", "data": {"post": dict(linked), "channel_type": kind}} if (
                kind == OPEN or linked["channel_id"] == post["channel_id"]
            ):
                name = _bot_name_of(linked)
                return (Quoted(relation="forward", text=_text_of(linked), name=name, files=_files_of(linked)),)
    return (Quoted(relation="forward", text=UNREADABLE),)


def _as_code(text: str) -> str:
    """Return Markdown that shows a text exactly."""
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}\n{text}\n{fence}"


ADAPTER = Mattermost
