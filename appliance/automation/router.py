"""Sends events to channels by urgency: at once, outside quiet hours, or gathered into a digest."""

import itertools
import re
import time
from datetime import datetime
from typing import TYPE_CHECKING

from appliance.automation import delivery, zones
from appliance.automation.clock import Clock
from appliance.automation.routes import Route, Routes, name_of
from appliance.automation.schedule import next_time_of_day, time_of_day
from appliance.core.message import OWNER
from appliance.errors import ConfigError
from appliance.logic.footer import unmarked
from appliance.settings.automation import DIGEST_TIME, QUIET_HOURS, TIMEZONE
from appliance.text import clip, one_line
from appliance.wire import Json

if TYPE_CHECKING:
    from appliance.core.agent import Agent

MAX_TEXT = 4000  # characters of one event in a channel
MAX_LINES = 200  # of a digest


class Router:
    def __init__(self, agent: "Agent"):
        self._agent, self._store, config = agent, agent.store, agent.config
        self.routes = Routes.configured(config)
        quiet = re.split(r"\s*[-–]\s*", config[QUIET_HOURS]) if config[QUIET_HOURS] else []
        self._quiet = [clock for clock in map(time_of_day, quiet) if clock]
        if quiet and not (len(quiet) == len(set(self._quiet)) == 2):
            raise ConfigError(f"quiet_hours must be two times, such as 22:00-07:00, not {config[QUIET_HOURS]!r}.")
        if not (digest := time_of_day(config[DIGEST_TIME])):
            raise ConfigError(f"digest_time must be a time such as 09:00, not {config[DIGEST_TIME]!r}.")
        self._digest = digest
        if config[TIMEZONE] or quiet:
            zones.chosen(config[TIMEZONE])  # A wrong name stops the start, and not the first event.
        agent.part(Clock).timers.append(self)

    def explain(self, kind: str) -> Json:
        route = self.routes.decide(kind)
        due = self.due(route.urgency, now := time.time())
        return vars(route) | {
            "targets": self._targets(route),
            "not_set_up": [name for name in route.channels if not delivery.is_set_up(self._agent, name)],
            "held_until": zones.iso(due, zones.chosen(self._agent.config[TIMEZONE])) if due > now else None,
        }

    def send(self, kind: str, text: str) -> None:
        route, text = self.routes.decide(kind), unmarked(f"[{name_of(kind)}] {text}".strip())
        with self._store.transaction():
            for target in self._targets(route):
                self.post(target, clip(text, MAX_TEXT), route.urgency)

    def post(self, target: str, text: str, urgency: str) -> None:
        now = time.time()
        if (due := self.due(urgency, now)) > now:
            self._store.insert("held", target=target, urgency=urgency, text=self._agent.secrets.mask(text), due=due)
            self._agent.part(Clock).reset()
        else:
            delivery.send(self._agent, target, text)

    def due(self, urgency: str, now: float) -> float:
        if urgency == "urgent" or (urgency == "normal" and not self._quiet):
            return now
        zone = zones.chosen(self._agent.config[TIMEZONE])
        if urgency == "digest":
            return next_time_of_day(self._digest, zone, now)
        (start, end), local = self._quiet, datetime.fromtimestamp(now, zone)
        clock = (local.hour, local.minute)
        quiet = start <= clock < end if start < end else not end <= clock < start
        until = next_time_of_day(end, zone, now)
        # In the hour that autumn repeats, today's end may be behind us although the clock shows less.
        return until if quiet and not (local.fold and until - now > 23 * 3600) else now

    def next_due(self) -> float | None:
        due: float | None = self._store.value("SELECT min(due) FROM held")
        return due

    def tick(self, now: float) -> None:
        with self._store.transaction():
            rows = self._store.all("DELETE FROM held WHERE due <= ? RETURNING *", now)
            rows.sort(key=lambda row: (row["target"], row["urgency"], row["id"]))
            for (target, urgency), group in itertools.groupby(rows, lambda row: (row["target"], row["urgency"])):
                delivery.send(self._agent, target, _gathered([row["text"] for row in group], urgency))

    def _targets(self, route: Route) -> list[str]:
        """With none of its channels set up, the owner hears of it."""
        fallback = [OWNER] if route.channels else []
        return [name for name in dict.fromkeys(route.channels) if delivery.is_set_up(self._agent, name)] or fallback


def _gathered(texts: list[str], urgency: str) -> str:
    shown = texts[:MAX_LINES]
    rest = [f"And {len(texts) - len(shown)} more: see `omegaclaw-ctl bus show`."] * (len(texts) > len(shown))
    if urgency == "normal":
        return "\n\n".join([*shown, *rest])
    return "\n".join([f"Digest ({len(texts)}):", *(f"- {one_line(text, 500)}" for text in shown), *rest])
