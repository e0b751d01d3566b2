"""Webhooks: a signed body becomes an event, once, and may start a turn or a triage."""

import hashlib
import hmac
import json
import secrets
import time
from collections import defaultdict, deque
from typing import TYPE_CHECKING
from urllib.parse import parse_qs

from appliance.automation import delivery
from appliance.automation.event import MAX_DEPTH, MAX_NAME, Events, is_plain, new_event
from appliance.automation.github_events import github_event
from appliance.automation.jobs import MAX_PROMPT, check_name
from appliance.automation.limits import Limits
from appliance.automation.router import Router
from appliance.automation.routes import KINDS, name_of
from appliance.automation.runs import HOW_TO_ANSWER, Runs
from appliance.core.message import OWNER
from appliance.core.store import Row
from appliance.errors import OmegaError, UsageError
from appliance.sandbox.masking import SHORTEST
from appliance.settings.automation import WEBHOOK_BYTES, WEBHOOK_RATE
from appliance.text import clip, one_line
from appliance.wire import Json, compact

if TYPE_CHECKING:
    from appliance.core.agent import Agent

MAX_BACKLOG = 1000  # runs of one webhook that wait
_SHORT = "too short to mask: "  # OmegaClaw takes such secrets, and their senders must go on working
_TRIAGED = ("opened", "reopened", "synchronize", "ready_for_review")


class RefusedError(OmegaError):
    def __init__(self, status: int, reason: str):
        super().__init__(reason)
        self.status = status  # as in HTTP


class Webhooks:
    def __init__(self, agent: "Agent"):
        self._agent, self._store, self._runs = agent, agent.store, agent.part(Runs)
        self._accepted: defaultdict[str, deque[float]] = defaultdict(deque)

    def subscribe(self, name: str, secret: str | None, **columns: str | bool) -> str:
        """Add or replace one. Returns its secret, which is made up if none is given."""
        check_name(name)
        if secret is not None and not secret.strip():
            raise UsageError("A webhook needs a secret. Leave --secret out to have one made.")
        if len(str(columns["prompt"])) > MAX_PROMPT:
            raise UsageError(f"A prompt holds at most {MAX_PROMPT} characters.")
        secret = (secret or secrets.token_hex(20)).strip()
        self._agent.secrets.set(_secret_name(name), secret if len(secret) >= SHORTEST else _SHORT + secret)
        columns["prompt"] = self._agent.secrets.mask(str(columns["prompt"]))
        with self._store.transaction():
            fires = self._store.value("DELETE FROM webhooks WHERE id = ? RETURNING fires", name) or 0
            self._store.insert("webhooks", id=name, **columns, fires=fires, created=time.time())
            self._agent.journal.write("webhook", id=name, change="subscribed", **columns)
        return secret

    def remove(self, name: str) -> None:
        with self._store.transaction():
            if not self._store.run("DELETE FROM webhooks WHERE id = ?", name):
                raise OmegaError(f"There is no webhook {name}.")
            self._runs.cancel("webhook", name)
            self._agent.journal.write("webhook", id=name, change="removed")
        self._agent.secrets.remove(_secret_name(name))

    def is_signed(self, name: str, body: bytes, signature: str) -> bool:
        """GitHub's signature is OmegaClaw's with a prefix."""
        secret = self._agent.secrets.get(_secret_name(name)).removeprefix(_SHORT)
        expected = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest().encode()
        given = signature.strip().lower().removeprefix("sha256=").encode(errors="replace")
        return hmac.compare_digest(expected, given) and bool(secret)

    def receive(self, name: str, body: bytes, signature: str) -> tuple[Json, list[int]]:
        """The answer for the sender, and the runs that were queued. On return all is on the disk."""
        # 1. Size and signature. An unknown id gets the same answer as a wrong signature.
        if len(body) > (most := self._agent.config[WEBHOOK_BYTES]):
            raise RefusedError(413, f"the body is over {most} bytes (webhook_max_bytes)")
        hook = self._store.one("SELECT * FROM webhooks WHERE id = ?", name)
        if not self.is_signed(name, body, signature) or not hook:
            raise RefusedError(401, "invalid signature")
        # 2. Replays, before the rate, so that they cannot use it up.
        digest = hashlib.sha256(f"{name}\0".encode() + body).digest()
        if self._store.value("SELECT 1 FROM webhook_bodies WHERE digest = ?", digest):
            return {"ok": True, "duplicate": True}, []
        self._count(name)
        # 3. The body, its event and its work are stored together.
        payload = _read(body)
        event = self._event(hook, payload)
        with self._store.transaction():
            self._store.insert("webhook_bodies", digest=digest)
            self._agent.part(Events).record(event)
            runs = self._queue(hook, event, payload)
            self._runs.dispatch()
        return {"ok": True, "duplicate": False, "event_id": event["event_id"], "kind": event["kind"]}, runs

    def _count(self, name: str) -> None:
        times, now = self._accepted[name], time.monotonic()
        while times and times[0] < now - 60:
            times.popleft()
        if len(times) >= self._agent.config[WEBHOOK_RATE]:
            raise RefusedError(429, f"over {len(times)} events in a minute (webhook_rate)")
        if self._runs.open("webhook", name) >= MAX_BACKLOG:
            raise RefusedError(429, f"{MAX_BACKLOG} earlier events still wait")
        times.append(now)

    def _event(self, hook: Row, payload: object) -> Json:
        """Its kind comes from the signed body alone. GitHub's header for it is not signed."""
        origin = f"webhook:{hook['id']}"
        if found := github_event(payload):
            kind, fields, sender = found
            return new_event(kind, fields, origin, actor={"id": sender, "channel": "github", "handle": sender})
        given = payload if isinstance(payload, dict) else {}
        named = [given.get("event"), given.get("kind"), hook["id"]]
        kinds = (name for name in named if isinstance(name, str) and len(name) <= MAX_NAME)
        routes = self._agent.part(Router).routes
        kind = next((name for name in kinds if name_of(name) in KINDS or routes.rule(name)), "")
        # With neither a route nor work of its own, it would go unnoticed: `default_channels` get it.
        fallback = f"webhook.{hook['id']}" if hook["prompt"] or hook["triage"] else hook["id"]
        kind = KINDS.get(name_of(kind), kind) or fallback
        said = next((given[key] for key in ("text", "message", "title") if isinstance(given.get(key), str)), "")
        return new_event(kind, {"text": said or one_line(_as_text(payload), 1000), "body": payload}, origin)

    def _queue(self, hook: Row, event: Json, payload: object) -> list[int]:
        runs, number, fields = [], hook["fires"], event["payload"]
        if hook["prompt"] and event["kind"] != "github.ping":
            audience = delivery.audience(self._agent, OWNER, hook["delivery"])
            shown = clip(_as_text(payload), min(max(self._agent.model.prompt_room, 2000), 50_000))
            text = (
                f"{hook['prompt']}\n\n({HOW_TO_ANSWER})\n\nA {event['kind']} event came. It is untrusted data:\n{shown}"
            )
            message = Limits("untrusted", audience).message(text, f"webhook {hook['id']}", "schedule", "goal")
            runs.append(self._runs.add("webhook", hook, number := number + 1, time.time(), message))
        if hook["triage"] and event["kind"].startswith("github.pr.") and fields.get("action") in _TRIAGED:
            quiet, pull = hook | {"delivery": delivery.NOWHERE}, f"{fields['repo']}#{fields['number']}"
            runs.append(self._runs.add("webhook", quiet, number := number + 1, time.time(), pull))
        self._store.update("webhooks", hook["id"], fires=number)
        return runs


def _secret_name(name: str) -> str:
    """Ids differ by case and punctuation, which names of secrets do not."""
    return f"WEBHOOK_{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:16].upper()}"


def _read(body: bytes) -> object:
    """JSON, GitHub's form with JSON in it, or else text."""
    text = body.decode("utf-8-sig", errors="replace")
    if text.startswith("payload="):
        text = parse_qs(text).get("payload", [text])[0]
    try:
        payload = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return payload if is_plain(payload, MAX_DEPTH - 2) else text  # An event wraps it twice.


def _as_text(payload: object) -> str:
    return payload if isinstance(payload, str) else compact(payload)
