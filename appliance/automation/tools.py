"""Tools for work that goes on after the turn: jobs and goals."""

import secrets
import time
from typing import Annotated

from appliance.automation.clock import Clock
from appliance.automation.delivery import Delivery
from appliance.automation.goals import Author, Goal, Goals
from appliance.automation.job import Job
from appliance.automation.job_table import JobTable
from appliance.automation.jobs import Jobs
from appliance.automation.limits import Limits
from appliance.automation.schedule import Schedule
from appliance.base import zones
from appliance.base.errors import OmegaError
from appliance.base.parameters import Arg
from appliance.base.text import one_line
from appliance.base.wire import Json
from appliance.core.gate.call import Call
from appliance.core.gate.effects import Ask, Changes, Effect
from appliance.core.message import OWNER, Message, Situation, can_see
from appliance.core.tool import Result, tool
from appliance.core.turn.turn import Turn

SHORTEST_INTERVAL = 60  # seconds; an operator may set up shorter ones

CHANGES_SCHEDULE = Changes("a change of schedule", rule="schedule", ask=Ask.WHILE_TAINTED)
CHANGES_GOALS = Changes("a change of goals", rule="goal", ask=Ask.WHILE_TAINTED)
# A wake-up may record its own progress, or research could never go on. The goal inherits the taint.
RECORDS_PROGRESS = Changes("a wake-up's note on its goal", rule="goal")


class ScheduleTool:
    """The tool that adds, removes and lists jobs."""

    def __init__(
        self, *, jobs: Jobs, table: JobTable, delivery: Delivery, clock: Clock, timezone: str, has_retention: bool
    ):
        """`has_retention` says that the operator wants old conversations deleted, and so old reminders too."""
        self._jobs = jobs
        self._table = table
        self._delivery = delivery
        self._clock = clock
        self._timezone = timezone
        self._has_retention = has_retention

    def _effects(self, situation: Situation, arguments: Json) -> list[Effect]:
        if any(arguments.values()):
            return [CHANGES_SCHEDULE]
        return []

    @tool("schedule", effects=_effects, risk="medium")
    async def schedule(
        self,
        call: Call,
        when: Annotated[str, Arg(aliases=("spec", "time", "at"))] = "",
        task: Annotated[str, Arg(aliases=("prompt", "text"))] = "",
        cancel: str = "",
        only_changes: bool = False,
    ) -> str | Result:
        """Do a task later and report; when: ISO time, in 5m, every 2h, or cron; cancel: a job's id; bare, list jobs."""
        reader = call.turn.message.audience
        if cancel and (when or task):
            raise OmegaError("Cancel in one call, and schedule in another.")
        if cancel:
            return self._cancel(cancel, reader)
        if not when and not task:
            return await self._list(reader)
        if not when or not task.strip():
            raise OmegaError('Give both, as in schedule(when="09:00", task="Remind the user to call Ines").')
        return self._add(call.turn, when, task, only_changes)

    def _cancel(self, name: str, reader: str) -> str:
        if not can_see(reader, self._table.get(name).limits.audience):
            raise OmegaError(f"There is no job {name}.")
        self._jobs.remove(name)
        return f"Removed the job {name}."

    async def _list(self, reader: str) -> Result:
        jobs = [job async for job in self._table.visible_to(reader) if job.next_run]
        text = "\n".join(_format_job(job) for job in jobs) or "There are no jobs."
        return Result.recalled(text, "automation", tainted=any(job.limits.tainted for job in jobs))

    def _add(self, turn: Turn, when: str, task: str, only_changes: bool) -> str:
        now = time.time()
        schedule = Schedule.read(None, when, zones.chosen(self._timezone), now)
        if schedule.kind == "interval" and float(schedule.spec) < SHORTEST_INTERVAL:
            raise OmegaError(f"An interval is at least {SHORTEST_INTERVAL} s.")
        if schedule.kind == "once" and float(schedule.spec) < now:
            raise OmegaError(f"{when} has passed: it is {zones.iso(now, schedule.zone)}.")
        if self._has_retention:
            self._jobs.remove_old_reminders()
        job = self._jobs.create(
            Job(
                id=f"job-{secrets.token_hex(3)}",
                schedule=schedule,
                prompt=task,
                delivery=self._delivery.reply_target(turn.message),
                on_change=only_changes,
                limits=Limits.inherited_from(turn.message, turn.tainted),
                created=now,
                next_run=schedule.first(now),
            )
        )
        self._clock.warn_if_stopped(turn.id)
        return f"Scheduled {_format_job(job)}"


class GoalTool:
    """The tool that adds, annotates, finishes and lists goals."""

    def __init__(self, goals: Goals, delivery: Delivery, clock: Clock):
        self._goals = goals
        self._delivery = delivery
        self._clock = clock

    def _effects(self, situation: Situation, arguments: Json) -> list[Effect]:
        if arguments.get("add"):
            return [CHANGES_GOALS]
        if not arguments.get("note") and not arguments.get("done"):
            return []
        if _goal_of_wakeup(situation.message) is None:
            return [CHANGES_GOALS]
        return [RECORDS_PROGRESS]

    @tool("goal", effects=_effects, risk="medium")
    async def goal(
        self,
        call: Call,
        add: Annotated[str, Arg(aliases=("text",))] = "",
        id: int = 0,
        note: str = "",
        done: bool = False,
    ) -> str | Result:
        """Lasting goals, pursued on wake-ups. Add one, or note progress on one by id. With no arguments, list them."""
        turn = call.turn
        if add:
            return self._add(turn, add)
        if not note and not done:
            return self._list(turn.message.audience)
        goal = self._get_to_change(id, turn.message)
        if note:
            self._goals.add_note(goal, note, "model", turn.tainted)
        if done:
            self._goals.set_state(goal, "done")
            return f"Goal {goal.id} is done."
        return "Noted."

    def _add(self, turn: Turn, text: str) -> str:
        author: Author = "agent"
        if turn.message.role == "owner":
            author = "owner"
        limits = Limits.inherited_from(turn.message, turn.tainted)
        goal_id = self._goals.add(text, limits, self._delivery.reply_target(turn.message), author)
        self._clock.warn_if_stopped(turn.id)
        return f"Added goal {goal_id}."

    def _list(self, reader: str) -> Result:
        goals = self._goals.visible_to(reader)
        lines = []
        for goal in goals:
            line = f"{goal.id}. {goal.text}"
            if notes := self._goals.notes(goal, limit=1):
                line += f" Last note: {notes[0]['text']}"
            lines.append(line)
        text = "\n".join(lines) or "There are no goals."
        return Result.recalled(text, "automation", tainted=any(goal.limits.tainted for goal in goals))

    def _get_to_change(self, goal_id: int, message: Message) -> Goal:
        """Return a goal that this message's turn may change, or raise. With no id, that is a wake-up's own."""
        own_id = _goal_of_wakeup(message)
        if own_id is not None and goal_id in (0, own_id):
            return self._goals.get(own_id, OWNER)
        goal = self._goals.get(goal_id, message.audience)
        # A note is read with the goal's rights, by the goal's readers.
        if message.role != "owner" or goal.limits.audience != message.audience:
            raise OmegaError(f"Goal {goal.id} cannot be changed from here. The owner can, with /goals.")
        return goal


def _goal_of_wakeup(message: Message) -> int | None:
    """Return the id of the goal for which this message is a wake-up, if it is one."""
    if message.channel != "goal":
        return None
    return int(message.address.split(":")[1])


def _format_job(job: Job) -> str:
    schedule = job.schedule
    state = "paused"
    if job.enabled:
        state = f"next at {job.details()['next']}"
    repeats = {"once": "", "interval": f", every {schedule.spec} s", "cron": f", cron {schedule.spec}"}
    return f"{job.id}: {state} ({schedule.zone}){repeats[schedule.kind]}: {one_line(job.prompt, 200)}"
