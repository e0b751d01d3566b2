"""Automation: jobs, goals and webhooks, the runs that they start, and the events that are routed to channels."""

import time
from typing import TYPE_CHECKING

from appliance.automation import settings as automation_settings
from appliance.automation.clock import Clock, Timers
from appliance.automation.commands.bus import EventCommands, ServeCommand
from appliance.automation.commands.cron import JobCommands
from appliance.automation.commands.cron_runs import RunCommands
from appliance.automation.commands.cron_webhook import WebhookCommands
from appliance.automation.commands.goals import GoalCommands
from appliance.automation.commands.owners_revoke import RevokeCommand
from appliance.automation.commands.route import RouteCommand
from appliance.automation.delivery import Delivery
from appliance.automation.erasure import AutomationPlace
from appliance.automation.event import new_event
from appliance.automation.event_log import EventLog
from appliance.automation.goals import Goals
from appliance.automation.job_scope import JobScope
from appliance.automation.job_table import JobTable
from appliance.automation.jobs import Jobs
from appliance.automation.open_work import OpenRuns
from appliance.automation.reports import Reports
from appliance.automation.revocation import Revocation
from appliance.automation.router import Router
from appliance.automation.run_table import RunTable
from appliance.automation.runs import RunEnded, Runs
from appliance.automation.scheduler import Scheduler
from appliance.automation.settings import (
    BUS_HOST,
    BUS_ORIGINS,
    BUS_PORT,
    BUS_TOKEN,
    EVENT_DAYS,
    MAX_RUNS,
    MIN_INTERVAL,
    OWN_GOALS,
    WEBHOOK_BYTES,
    WEBHOOK_HOST,
    WEBHOOK_PORT,
    WEBHOOK_RATE,
    WORKDIR_ROOTS,
)
from appliance.automation.tools import GoalTool, ScheduleTool
from appliance.automation.wakeups import Wakeups
from appliance.automation.webhook_receiver import WebhookReceiver
from appliance.automation.webhook_repeats import Repeats
from appliance.automation.webhooks import Webhooks
from appliance.base import zones
from appliance.base.config import SettingGroup
from appliance.base.errors import ConfigError
from appliance.channels.feature import ChannelsFeature
from appliance.core.command import commands_of
from appliance.core.events import ApprovalAsked, ApprovalDecided, Event
from appliance.core.feature import Feature, Service, Status, migrations_beside
from appliance.core.health import PartHealth
from appliance.core.parts import Core
from appliance.core.service.settings import TIMEZONE
from appliance.core.tool import tools_of
from appliance.core.turn.turn import Turn
from appliance.memory.api import HISTORY_DAYS
from appliance.pulls.api import ResultReady, RouteAsked, Routing
from appliance.pulls.feature import PullsFeature

if TYPE_CHECKING:
    from appliance.automation.bus import Bus
    from appliance.automation.listener import Listener

REVIEW_EVENT = "github.pr.review_requested"  # whose route the results of a triage take


class AutomationFeature(Feature):
    """Does the work for which nobody is waiting."""

    needs = (ChannelsFeature, PullsFeature)
    settings = (SettingGroup.of(automation_settings),)
    migrations = migrations_beside(__file__)
    open_work = OpenRuns

    def __init__(self, core: Core, channels: ChannelsFeature, pulls: PullsFeature):
        self._config = core.config
        self._secrets = core.secrets
        self._listener: Listener | None = None
        self.clock = Clock()
        self._delivery = Delivery(channels.outbox, core.conversations)
        self._build_events(core)
        self._build_runs(core, pulls)
        self._build_jobs(core)
        self._build_goals(core)
        self._build_webhooks(core)
        self.timers = Timers(core.approvals, self._scheduler, self._wakeups, self._router)

        schedule_tool = ScheduleTool(
            jobs=self._jobs,
            table=self._job_table,
            delivery=self._delivery,
            clock=self.clock,
            timezone=core.config[TIMEZONE],
            has_retention=bool(core.config[HISTORY_DAYS]),
        )
        self.tools = tools_of(schedule_tool, GoalTool(self._goals, self._delivery, self.clock))
        self.commands = commands_of(*self._build_commands(core, channels))
        self.erasers = [AutomationPlace(core.store, self._job_table, self._run_table)]
        self.services = self._choose_services()

    async def close(self) -> None:
        await self.runs.close()

    def on_event(self, event: Event) -> None:
        self.runs.on_event(event)
        self.event_log.on_event(event)
        if isinstance(event, RunEnded | ApprovalAsked | ApprovalDecided):
            self.clock.reset()
        match event:
            case RunEnded(run) if run.source == "cron":
                self._scheduler.on_run_ended(run)
            case RunEnded(run) if run.source == "goal":
                self._wakeups.on_run_ended(run)
            case RunEnded(run):
                self._reports.report(run)
            case ResultReady():
                payload = {"text": event.text, "repo": event.repo, "number": event.number, "receipt": event.receipt}
                self.event_log.record(new_event(REVIEW_EVENT, payload, "triage"))
            case RouteAsked(answer):
                answer(Routing(self._router.explain(REVIEW_EVENT)["targets"], self.clock.notice))

    def health(self) -> list[PartHealth]:
        parts = []
        if failing := self._job_table.count_failing():
            cause = f"Jobs whose last run failed: {failing:,}. `omegaclaw-ctl cron history` says why."
            parts.append(PartHealth("Jobs", "warning", cause))
        elif self._job_table.count_scheduled():
            parts.append(PartHealth("Jobs", "ok", "No job's last run has failed."))
        if self._listener:
            parts.append(self._listener.health())
        return parts

    def status(self) -> Status:
        status: dict[str, str | int] = {
            "jobs": self._job_table.count_scheduled(),
            "jobs_failing": self._job_table.count_failing(),
            "goals": self._goals.count_open(),
        }
        if self._listener:
            status.update(self._listener.status())
            status["webhooks_repeated"] = self._repeats.dropped
        return status

    async def context(self, turn: Turn) -> str:
        if not self._config[TIMEZONE]:
            return ""
        return f"The owner's time: {zones.iso(time.time(), zones.zone(self._config[TIMEZONE]))}"

    def footer(self, turn_id: int) -> str:
        return self.clock.footer(turn_id)

    def _build_events(self, core: Core) -> None:
        self._router = Router(core.config, core.store, core.secrets, self._delivery, self.clock)
        self.event_log = EventLog(
            store=core.store,
            turns=core.turns,
            secrets=core.secrets,
            ages=core.ages,
            router=self._router,
            days_kept=core.config[EVENT_DAYS],
        )

    def _build_runs(self, core: Core, pulls: PullsFeature) -> None:
        self._run_table = RunTable(core.store)
        self._reports = Reports(self._run_table, self._delivery)
        self.runs = Runs(
            store=core.store,
            table=self._run_table,
            inbox=core.inbox,
            turns=core.turns,
            conversations=core.conversations,
            approvals=core.approvals,
            events=core.events,
            secrets=core.secrets,
            ages=core.ages,
            triage=pulls.triage,
            max_running=core.config[MAX_RUNS],
            days_kept=core.config[EVENT_DAYS],
        )

    def _build_jobs(self, core: Core) -> None:
        self._job_table = JobTable(core.store)
        scope = JobScope(self._job_table, self._delivery, core.home, core.sandbox, core.config[WORKDIR_ROOTS])
        self._jobs = Jobs(
            store=core.store,
            table=self._job_table,
            scope=scope,
            runs=self.runs,
            clock=self.clock,
            journal=core.journal,
            secrets=core.secrets,
            ages=core.ages,
            min_interval=core.config[MIN_INTERVAL],
        )
        self._scheduler = Scheduler(
            store=core.store,
            jobs=self._job_table,
            scope=scope,
            run_table=self._run_table,
            runs=self.runs,
            reports=self._reports,
            event_log=self.event_log,
            conversations=core.conversations,
            model=core.models.job_model,
        )

    def _build_goals(self, core: Core) -> None:
        self._goals = Goals(
            store=core.store,
            journal=core.journal,
            secrets=core.secrets,
            delivery=self._delivery,
            runs=self.runs,
            clock=self.clock,
            max_own=core.config[OWN_GOALS],
        )
        self._wakeups = Wakeups(
            config=core.config,
            store=core.store,
            goals=self._goals,
            run_table=self._run_table,
            runs=self.runs,
            delivery=self._delivery,
            router=self._router,
            conversations=core.conversations,
            budget=core.budget,
        )

    def _build_webhooks(self, core: Core) -> None:
        self._webhooks = Webhooks(core.store, core.secrets, core.journal, self.runs)
        self._repeats = Repeats(core.store, core.secrets, self._delivery)
        self._receiver = WebhookReceiver(
            store=core.store,
            webhooks=self._webhooks,
            repeats=self._repeats,
            event_log=self.event_log,
            routes=self._router.routes,
            run_table=self._run_table,
            runs=self.runs,
            delivery=self._delivery,
            model=core.models.job_model,
            max_bytes=core.config[WEBHOOK_BYTES],
            max_per_minute=core.config[WEBHOOK_RATE],
        )

    def _build_commands(self, core: Core, channels: ChannelsFeature) -> list[object]:
        revocation = Revocation(
            store=core.store,
            people=channels.people,
            outbox=channels.outbox,
            inbox=core.inbox,
            turns=core.turns,
            approvals=core.approvals,
            job_table=self._job_table,
            jobs=self._jobs,
            goals=self._goals,
            runs=self.runs,
            router=self._router,
        )
        return [
            ServeCommand(self._make_bus, core.config[BUS_HOST]),
            EventCommands(self.event_log),
            JobCommands(
                jobs=self._jobs,
                table=self._job_table,
                delivery=self._delivery,
                clock=self.clock,
                timezone=core.config[TIMEZONE],
            ),
            RunCommands(
                scheduler=self._scheduler,
                runs=self.runs,
                run_table=self._run_table,
                job_table=self._job_table,
                webhooks=self._webhooks,
                approvals=core.approvals,
            ),
            WebhookCommands(
                webhooks=self._webhooks,
                receiver=self._receiver,
                runs=self.runs,
                delivery=self._delivery,
                clock=self.clock,
                host=core.config[WEBHOOK_HOST],
                port=core.config[WEBHOOK_PORT],
            ),
            GoalCommands(
                goals=self._goals,
                wakeups=self._wakeups,
                run_table=self._run_table,
                delivery=self._delivery,
                clock=self.clock,
                commands=core.commands,
            ),
            RevokeCommand(revocation),
            RouteCommand(self._router, self.event_log, self.clock),
        ]

    def _choose_services(self) -> list[Service]:
        services: list[Service] = [self._keep_time]
        if self._config[WEBHOOK_PORT]:
            services.append(self._listen_for_webhooks)
        if self._config[BUS_PORT]:
            if not self._secrets.get(BUS_TOKEN.name):
                raise ConfigError("bus_port needs a bus_token. Set OMEGACLAW_BUS_TOKEN, or store that secret first.")
            services.append(self._serve_bus)
        return services

    async def _keep_time(self) -> None:
        self.runs.resume()
        await self.clock.run(self.timers)

    async def _listen_for_webhooks(self) -> None:
        from appliance.automation.listener import Listener  # Late, as it loads aiohttp.

        config = self._config
        self._listener = Listener(self._receiver, config[WEBHOOK_HOST], config[WEBHOOK_PORT], config[WEBHOOK_BYTES])
        await self._listener.run()

    async def _serve_bus(self) -> None:
        await self._make_bus(persist=True).run(self._config[BUS_HOST], self._config[BUS_PORT])

    def _make_bus(self, persist: bool) -> "Bus":
        from appliance.automation.bus import Bus  # Late, as it loads aiohttp.

        return Bus(self.event_log, self._secrets.get(BUS_TOKEN.name), self._config[BUS_ORIGINS], persist=persist)
