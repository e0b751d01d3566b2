"""Slack's Web API and Socket Mode. Events that come while no socket is open are not sent later."""

import html
import json
import re
import time
import uuid
from collections import defaultdict, deque

from aiohttp import web

from tests.channels.peers.base import Fake, Sent

BOT_TOKEN, APP_TOKEN = "xoxb-1-test-token", "xapp-1-test-token"
CHANNELS = {"ana": "DANA", "bob": "DBOB", "eve": "DEVE", "shared": "CROOM"}
ROOMS = {channel: room for room, channel in CHANNELS.items()} | {"UANA": "ana"}
PAGE = 15  # what the strictest tier gives


def error(code, status=200, **headers):
    return web.json_response({"ok": False, "error": code}, status=status, headers=headers)


def ok(**fields):
    return web.json_response({"ok": True, **fields})


def page(name, items, arguments):
    start = int(arguments.get("cursor") or 0)
    end = start + min(int(arguments["limit"]), PAGE)
    more = end < len(items)
    cursor = {"next_cursor": str(end) if more else ""}
    return ok(**{name: items[start:end]}, has_more=more, response_metadata=cursor)


def shown(update):
    """What a message looks like after `chat.update`, which always reads `text` as markup."""
    if "blocks" in update:
        return "".join(part["text"] for part in update["blocks"][0]["elements"][0]["elements"])
    return re.sub(r"\*(.+?)\*", r"\1", html.unescape(update["text"]))


class Slack(Fake):
    name = "slack"

    def __init__(self, tls=None):
        super().__init__(tls)
        self.settings = {"SL_API_URL": f"{self.url}/api", "SL_BOT_TOKEN": BOT_TOKEN, "SL_APP_TOKEN": APP_TOKEN}
        self.messages, self.unacknowledged, self.history_faults = defaultdict(list), set(), deque()
        self.uploads, self.cleared, self.reactions = {}, [], set()
        self.updated = {}
        self.thread = self.post("CROOM", {"user": "UANA", "text": "said before the bot came"})["ts"]

    def say(self, text, who="ana", shared=False, thread="", file=None, addressed=True, **more):
        text = html.escape(text, quote=False)
        if shared and addressed:
            text = f"<@UBOT> {text}"
        message = {"user": f"U{who.upper()}", "text": text, **more}
        if file:
            self.files[handle := uuid.uuid4().hex] = file[1]
            link = {"name": file[0], "mimetype": "text/plain", "url_private": f"{self.url}/files-pri/{handle}"}
            message |= {"subtype": "file_share", "files": [link]}
        self.do(self.announce(CHANNELS["shared" if shared else who], message, thread))
        return self.last

    def alert(self, text):
        card = {"title": "FIRING", "fields": [{"title": "what", "value": text}]}
        message = {"subtype": "bot_message", "bot_id": "B7", "username": "monitor", "text": "", "attachments": [card]}
        self.do(self.announce("CROOM", message, ""))
        return self.messages["CROOM"][-1]

    def reply(self, earlier, text, **how):
        self.say(text, thread=earlier["ts"], **how)

    def edit(self, earlier, text):
        message = earlier | {"text": text, "edited": {"user": earlier["user"], "ts": f"{time.time():.6f}"}}
        for stored in self.messages[earlier["channel"]]:
            if stored["ts"] == earlier["ts"]:
                stored |= {"text": text, "edited": message["edited"]}
        change = {"subtype": "message_changed", "message": message, "previous_message": earlier}
        where = {name: earlier[name] for name in ("type", "channel", "channel_type")}
        self.do(self._envelope(where | change | {"ts": message["edited"]["ts"]}))

    def buttons(self, sent):
        (card,) = sent.raw["attachments"]
        return {button["text"]["text"]: button["value"] for button in card["blocks"][0]["elements"]}

    def tap(self, sent, label, who="ana"):
        payload = {
            "type": "block_actions",
            "user": {"id": f"U{who.upper()}"},
            "channel": {"id": CHANNELS[who]},
            "message": {"ts": f"{self.sent.index(sent)}.000000", "text": sent.raw["text"]},
            "actions": [{"type": "button", "value": self.buttons(sent)[label]}],
        }
        self.do(self.push({"envelope_id": str(uuid.uuid4()), "type": "interactive", "payload": payload}))

    def replay(self):
        self.do(self._envelope(self.last, retry=1))

    def post(self, channel, message, thread=""):
        message = {"type": "message", "ts": f"{time.time():.6f}", **message} | ({"thread_ts": thread} if thread else {})
        for parent in self.messages[channel] if thread else ():
            if parent["ts"] == thread:
                parent |= {"thread_ts": thread, "latest_reply": message["ts"]}
        self.messages[channel].append(message)
        return message

    async def announce(self, channel, message, thread):
        kind = "im" if channel.startswith("D") else "channel"
        event = self.post(channel, message, thread) | {"channel": channel, "channel_type": kind}
        self.last = self.last if "bot_id" in message else event
        await self._envelope(event)

    async def _envelope(self, event, retry=0):
        self.unacknowledged.add(envelope := str(uuid.uuid4()))
        payload = {"type": "event_callback", "event_id": f"Ev{event['ts']}", "event": event}
        await self.push({"envelope_id": envelope, "type": "events_api", "payload": payload, "retry_attempt": retry})

    async def handle(self, request):
        path = request.match_info["path"]
        if path == "link":
            return await self._socket(request)
        if path.startswith("upload/v1/"):  # The address itself is the permission.
            self.files[path.rpartition("/")[2]] = await request.read()
            return web.Response(text="OK")
        token = APP_TOKEN if path == "api/apps.connections.open" else BOT_TOKEN
        if request.headers.get("Authorization") != f"Bearer {token}":
            return error("invalid_auth")
        if path.startswith("files-pri/"):
            return web.Response(body=self.files[path.partition("/")[2]])
        body = await (request.json() if request.content_type == "application/json" else request.post())
        if path == "api/chat.postMessage":
            return await self._message(request, body)
        if path == "api/files.getUploadURLExternal":
            return self._begin_upload({**request.query, **body})
        if path == "api/files.completeUploadExternal":
            return await self._complete_upload(request, {**request.query, **body})
        return self._read_method(path.removeprefix("api/"), {**request.query, **body})

    def _begin_upload(self, arguments):
        if not int(arguments["length"]):
            return error("missing_argument")
        handle = f"F{uuid.uuid4().hex}"
        self.uploads[handle] = arguments["filename"]
        return ok(file_id=handle, upload_url=f"{self.url}/upload/v1/{handle}")

    async def _complete_upload(self, request, arguments):
        if arguments.get("channel_id", "C").startswith("U"):
            return error("invalid_arguments")
        (file,) = json.loads(arguments["files"])
        if file["id"] not in self.uploads:
            return error("file_not_found")
        room = ROOMS[arguments.get("channel_id") or arguments["channels"]]
        shared = (self.uploads.pop(file["id"]), self.files[file["id"]])
        sent = Sent(room, "", arguments.get("thread_ts", ""), arguments, shared)
        return await self.take(request, sent, {"ok": True, "files": [file]}, refused=error("not_in_channel"))

    def _read_method(self, method, arguments):
        messages = self.messages[arguments.get("channel")]
        match method:
            case "auth.test":
                return ok(user_id="UBOT", bot_id="BBOT", team_id="T1")
            case "apps.connections.open":
                return ok(url=f"{self.url.replace('http', 'ws')}/link?ticket=1")
            case "users.info":
                return ok(user={"id": arguments["user"], "name": arguments["user"][1:].lower(), "profile": {}})
            case "users.conversations":
                return page("channels", [{"id": c, "is_im": c.startswith("D")} for c in CHANNELS.values()], arguments)
            case "conversations.history" if self.history_faults:
                return error(self.history_faults.popleft(), 429, **{"Retry-After": "1"})
            case "conversations.history":
                ends = (arguments.get("oldest", "0"), arguments.get("latest", "9"))
                span = [m for m in messages if m.get("thread_ts", m["ts"]) == m["ts"] and ends[0] <= m["ts"] <= ends[1]]
                if not arguments.get("inclusive"):
                    span = [m for m in span if m["ts"] not in ends]
                return page("messages", span[::-1], arguments)
            case "conversations.replies":
                thread = [m for m in messages if m.get("thread_ts", m["ts"]) == arguments["ts"]]
                return page("messages", thread, arguments) if thread else error("thread_not_found")
            case "chat.update":
                self.cleared.append(arguments["ts"])
                self.updated[arguments["ts"]] = shown(arguments)
                return ok()
            case "reactions.add" | "reactions.remove":
                return self._react(method, arguments["timestamp"], messages)
        return error("unknown_method")

    def _react(self, method, ts, messages):
        if not any(message["ts"] == ts for message in messages):
            return error("message_not_found")
        if (ts in self.reactions) == (method == "reactions.add"):
            return error("already_reacted" if ts in self.reactions else "no_reaction")
        self.reactions ^= {ts}
        self.typing.append(ts)
        return ok()

    async def _message(self, request, body):
        if len(html.unescape(body["text"])) > 4000:
            return error("msg_too_long")
        room, thread = ROOMS[body["channel"]], body.get("thread_ts", "")
        if not self.faults:
            await self.announce(CHANNELS[room], {"user": "UBOT", "bot_id": "BBOT", "text": body["text"]}, thread)
        return await self.take(
            request,
            Sent(room, html.unescape(body["text"]), thread, body),
            {"ok": True},
            busy=error("ratelimited", 429, **{"Retry-After": "1"}),
            refused=error("channel_not_found"),
        )

    async def _socket(self, request):
        ws = web.WebSocketResponse()
        await ws.prepare(request)
        await ws.send_json({"type": "hello", "num_connections": 1})
        self.sockets.append(ws)
        try:
            async for frame in ws:
                self.unacknowledged.discard(frame.json()["envelope_id"])
        finally:
            self.sockets.remove(ws)
        return ws


class SlackPolling(Slack):
    def __init__(self, tls=None):
        super().__init__(tls)
        self.settings |= {"SL_APP_TOKEN": "", "SL_POLL_INTERVAL": 0.1}
