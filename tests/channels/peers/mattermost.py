"""Mattermost's API v4 and its WebSocket."""

import json
import time
import uuid
from collections import defaultdict

from aiohttp import web

from tests.channels.peers.base import Fake, Sent

TOKEN = "mm0token0abcdefghijklmnopq"
ROOMS = ("ana", "bob", "eve", "shared")


def error(status, message):
    return web.json_response({"id": "api.error", "message": message, "status_code": status}, status=status)


def changed_at(post):
    return max(post["create_at"], post.get("edit_at", 0), post.get("delete_at", 0))


class Mattermost(Fake):
    name = "mattermost"

    def __init__(self, tls=None):
        super().__init__(tls)
        self.settings = {"MM_URL": self.url, "MM_BOT_TOKEN": TOKEN}
        self.posts = defaultdict(list)
        self.old_texts = defaultdict(list)  # An edit keeps them as deleted posts.
        self.uploads = {}
        self.rooms = ROOMS  # that the bot is in
        self.thread = self.do(self._post("shared", "ana", "said before the bot came", ""))["id"]

    def say(self, text, who="ana", shared=False, thread="", file=None, addressed=True, **more):
        if shared and addressed:
            text = f"@claw {text}"
        if file:
            self.files[handle := uuid.uuid4().hex] = file[1]
            more["metadata"] = {"files": [{"id": handle, "name": file[0], "mime_type": "text/plain"}]}
        self.last = self.do(self._post("shared" if shared else who, who, text, thread, **more))
        return self.last

    def alert(self, text):
        """A webhook's post, which bears the id of the owner, who made the webhook."""
        props = {
            "from_webhook": "true",
            "override_username": "monitor",
            "attachments": [{"text": text, "fields": None}],
        }
        return self.say("", shared=True, addressed=False, type="slack_attachment", props=props)

    def reply(self, earlier, text, **how):
        self.say(text, thread=earlier["id"], **how)

    def edit(self, earlier, text):
        now = int(time.time() * 1000) + 1
        self.old_texts[earlier["channel_id"]].append(earlier | {"id": uuid.uuid4().hex[:26], "delete_at": now})
        earlier |= {"message": text, "edit_at": now}
        self.do(self.push({"event": "post_edited", "data": {"post": json.dumps(earlier)}, "seq": 1}))

    def replay(self):
        self.do(self._announce(self.last))

    async def _post(self, room, who, text, thread, **more):
        post = {"id": uuid.uuid4().hex[:26], "channel_id": room, "user_id": f"id{who}", "root_id": thread}
        post |= {"message": text, "type": "", "props": {}, "create_at": int(time.time() * 1000), **more}
        self.posts[room].append(post)
        await self._announce(post)
        return post

    async def _announce(self, post):
        data = {"channel_type": self._channel(post["channel_id"])["type"], "post": json.dumps(post)}
        await self.push({"event": "posted", "data": data, "broadcast": {"channel_id": post["channel_id"]}, "seq": 1})

    def _find(self, post_id):
        return next((post for posts in self.posts.values() for post in posts if post["id"] == post_id), None)

    def _channel(self, room):
        last = max(map(changed_at, self.posts[room]), default=0)
        return {"id": room, "type": "O" if room == "shared" else "D", "last_post_at": last}

    async def handle(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return error(401, "Invalid or expired session, please login again.")
        match request.match_info["path"].removeprefix("api/v4/").split("/"):
            case ["websocket"]:
                return await self._socket(request)
            case ["users", "me", "channels"] if not self.rooms:  # The list is begun before the error is known.
                return web.Response(text='[{"id":"app.channel.get_channels.not_found.app_error","status_code":404}')
            case ["users", "me", "channels"]:
                return web.json_response([self._channel(room) for room in self.rooms])
            case ["users", "me", "typing"]:
                self.typing.append(await request.json())
                return web.json_response({"status": "OK"})
            case ["users", user]:
                user = "idclaw" if user == "me" else user
                return web.json_response({"id": user, "username": user[2:]})
            case ["channels", room, "posts"]:
                posts = self._posts(room, request.query)
                return web.json_response({"order": [p["id"] for p in posts], "posts": {p["id"]: p for p in posts}})
            case ["files", handle]:
                return web.Response(body=self.files[handle])
            case ["files"]:
                return await self._upload(request)
            case ["posts", post_id] if post := self._find(post_id):
                return web.json_response(post)
            case ["posts"]:
                return await self._message(request, await request.json())
        return error(404, "Sorry, we could not find the page.")

    def _posts(self, room, query):
        if since := int(query.get("since", 0)):
            return [post for post in self.posts[room] + self.old_texts[room] if changed_at(post) > since][:1000]
        size = min(int(query.get("per_page", 60)), 200)
        return self.posts[room][::-1][int(query.get("page", 0)) * size :][:size]

    async def _upload(self, request):
        if not {"channel_id", "filename"} <= request.query.keys() or not request.content_length:
            return error(400, "Invalid or missing parameter in request.")
        handle = uuid.uuid4().hex[:26]
        self.uploads[request.query["channel_id"], handle] = (request.query["filename"], await request.read())
        return web.json_response({"file_infos": [{"id": handle}], "client_ids": []}, status=201)

    async def _message(self, request, body):
        file = None
        for handle in body.get("file_ids", ()):  # A file belongs to one channel, and to one post.
            file = self.uploads.pop((body["channel_id"], handle), None)
        if len(body["message"]) > 4000:
            return error(400, "Invalid message.")
        root = self._find(body["root_id"])
        if body["root_id"] and (not root or root["root_id"] or root["channel_id"] != body["channel_id"]):
            return error(400, "Invalid RootId parameter.")
        if not self.faults:
            await self._post(body["channel_id"], "claw", body["message"], body["root_id"], props={"from_bot": "true"})
        return await self.take(
            request,
            Sent(body["channel_id"], body["message"], body["root_id"], body, file),
            {"id": "post"},
            busy=web.Response(status=429, text="limit exceeded", headers={"Retry-After": "1"}),
            refused=error(403, "You do not have the appropriate permissions."),
        )

    async def _socket(self, request):
        ws = web.WebSocketResponse()
        await ws.prepare(request)
        await ws.send_json({"event": "hello", "data": {"server_version": "10.0.0"}, "seq": 0})
        self.sockets.append(ws)
        try:
            async for _ in ws:
                pass
        finally:
            self.sockets.remove(ws)
        return ws
