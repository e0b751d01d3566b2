"""A webhook's signed body becomes an event, once, and may start a turn or a triage."""

import json
import time
from collections import defaultdict, deque
from dataclasses import dataclass
from urllib.parse import parse_qs

from appliance.automation.delivery import NOWHERE, Delivery
from appliance.automation.event import MAX_DEPTH, MAX_NAME, BusEvent, is_plain_json, new_event
from appliance.automation.event_log import EventLog
from appliance.automation.github_events import github_event
from appliance.automation.limits import Limits
from appliance.automation.routes import KINDS, Routes, name_of
from appliance.automation.run import HOW_TO_ANSWER, Firing
from appliance.automation.run_table import RunTable
from appliance.automation.runs import Runs
from appliance.automation.webhook import Answer, RefusedError, Webhook
from appliance.automation.webhook_repeats import Repeats
from appliance.automation.webhooks import Webhooks
from appliance.base.text import clip, one_line
from appliance.base.wire import compact
from appliance.core.message import OWNER, Message
from appliance.core.store.store import Store
from appliance.models.model import Model

MAX_BACKLOG = 1000  # runs of one webhook that wait
_TRIAGED_ACTIONS = ("opened", "reopened", "synchronize", "ready_for_review")


@dataclass(frozen=True)
class Accepted:
    """What came of a body that was not refused."""

    answer: Answer
    run_ids: list[int]


class WebhookReceiver:
    """Checks each body, and stores its event together with its runs."""

    def __init__(
        self,
        *,
        store: Store,
        webhooks: Webhooks,
        repeats: Repeats,
        event_log: EventLog,
        routes: Routes,
        run_table: RunTable,
        runs: Runs,
        delivery: Delivery,
        model: Model,
        max_bytes: int,
        max_per_minute: int,
    ):
        self._store = store
        self._webhooks = webhooks
        self._repeats = repeats
        self._event_log = event_log
        self._routes = routes
        self._run_table = run_table
        self._runs = runs
        self._delivery = delivery
        self._model = model
        self._max_bytes = max_bytes
        self._max_per_minute = max_per_minute
        self._accepted_times: defaultdict[str, deque[float]] = defaultdict(deque)

    def receive(self, name: str, body: bytes, signature: str) -> Accepted:
        """Accept a body, or raise `RefusedError`. When this returns, all is on the disk."""
        # 1. Size and signature. An unknown id gets the same answer as a wrong signature.
        if len(body) > self._max_bytes:
            raise RefusedError(413, f"the body is over {self._max_bytes} bytes (webhook_max_bytes)")
        hook = self._webhooks.find(name)
        if not self._webhooks.is_signed(name, body, signature) or not hook:
            raise RefusedError(401, "invalid signature")

        # 2. Replays, before the rate, so that they cannot use it up.
        if self._repeats.drop_if_repeated(name, body, lambda: self._text_of(hook, body)):
            return Accepted(Answer(ok=True, duplicate=True), run_ids=[])
        self._enforce_rate(name)

        # 3. The body, its event and its work are stored together.
        payload = _parse_body(body)
        event = self._make_event(hook, payload)
        with self._store.transaction():
            self._repeats.mark_accepted(name, body)
            self._event_log.record(event)
            run_ids = self._queue_runs(hook, event, payload)
            self._runs.dispatch()
        return Accepted(Answer(ok=True, duplicate=False, event_id=event["event_id"], kind=event["kind"]), run_ids)

    def _enforce_rate(self, name: str) -> None:
        now = time.monotonic()
        times = self._accepted_times[name]
        while times and times[0] < now - 60:
            times.popleft()
        if len(times) >= self._max_per_minute:
            raise RefusedError(429, f"over {len(times)} events in a minute (webhook_rate)")
        if self._run_table.count_unfinished("webhook", name) >= MAX_BACKLOG:
            raise RefusedError(429, f"{MAX_BACKLOG} earlier events still wait")
        times.append(now)

    def _text_of(self, hook: Webhook, body: bytes) -> str:
        text: str = self._make_event(hook, _parse_body(body))["payload"]["text"]
        return text

    def _make_event(self, hook: Webhook, payload: object) -> BusEvent:
        """Return the payload's event. Its kind comes from the signed body alone, as GitHub's header is not signed."""
        origin = f"webhook:{hook.id}"
        if github := github_event(payload):
            actor = {"id": github.sender, "channel": "github", "handle": github.sender}
            return new_event(github.kind, github.payload, origin, actor=actor)
        text = _own_text(payload) or one_line(_as_text(payload), 1000)
        return new_event(self._kind_of(hook, payload), {"text": text, "body": payload}, origin)

    def _kind_of(self, hook: Webhook, payload: object) -> str:
        """Return the first of the payload's `event`, its `kind` and the webhook's id that the routes know."""
        candidates: list[object] = [hook.id]
        if isinstance(payload, dict):
            candidates = [payload.get("event"), payload.get("kind"), hook.id]
        for kind in candidates:
            if not isinstance(kind, str) or len(kind) > MAX_NAME:
                continue
            if name_of(kind) in KINDS:
                return KINDS[name_of(kind)]
            if self._routes.rule(kind):
                return kind
        if hook.prompt or hook.triage:
            return f"webhook.{hook.id}"
        # With neither a route nor work of its own, it would go unnoticed: `default_channels` get it.
        return hook.id

    def _queue_runs(self, hook: Webhook, event: BusEvent, payload: object) -> list[int]:
        run_ids = []
        if hook.prompt and event["kind"] != "github.ping":
            message = self._make_message(hook, event, payload)
            run_ids.append(self._run_table.add_turn(self._fire(hook, hook.delivery), message))
        if hook.triage and _needs_triage(event):
            pull = f"{event['payload']['repo']}#{event['payload']['number']}"
            run_ids.append(self._run_table.add_triage(self._fire(hook, NOWHERE), pull))  # It reports by its route.
        return run_ids

    def _fire(self, hook: Webhook, delivery: str) -> Firing:
        number = self._webhooks.count_firing(hook)
        return Firing(
            source="webhook", name=hook.id, number=number, due=time.time(), delivery=delivery, on_empty=hook.on_empty
        )

    def _make_message(self, hook: Webhook, event: BusEvent, payload: object) -> Message:
        room = min(max(self._model.prompt_room, 2000), 50_000)
        data = clip(_as_text(payload), room)
        text = f"{hook.prompt}\n\n({HOW_TO_ANSWER})\n\nA {event['kind']} event came. It is untrusted data:\n{data}"
        limits = Limits(origin="untrusted", audience=self._delivery.audience(OWNER, hook.delivery))
        return limits.message(text, f"webhook {hook.id}", also_barred=("schedule", "goal"))


def _needs_triage(event: BusEvent) -> bool:
    return event["kind"].startswith("github.pr.") and event["payload"].get("action") in _TRIAGED_ACTIONS


def _parse_body(body: bytes) -> object:
    """Return the JSON in a body, which may be in GitHub's form encoding; or else its text."""
    text = body.decode("utf-8-sig", errors="replace")
    if text.startswith("payload="):
        text = parse_qs(text).get("payload", [text])[0]
    try:
        payload = json.loads(text)
    except (ValueError, RecursionError):
        return text
    if not is_plain_json(payload, MAX_DEPTH - 2):  # An event wraps it twice.
        return text
    return payload


def _own_text(payload: object) -> str:
    """Return the text that a payload offers for people to read, if any."""
    if isinstance(payload, dict):
        for key in ("text", "message", "title"):
            text = payload.get(key)
            if isinstance(text, str):
                return text
    return ""


def _as_text(payload: object) -> str:
    if isinstance(payload, str):
        return payload
    return compact(payload)
