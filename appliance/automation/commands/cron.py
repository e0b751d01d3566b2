"""Run prompts on a schedule, and on webhooks."""

import time
from typing import TYPE_CHECKING, Annotated, Literal, TypedDict, cast

from appliance.automation.job import Job, JobDetails
from appliance.automation.run import OnEmpty, Status
from appliance.automation.schedule import Schedule, moment
from appliance.base import zones
from appliance.base.errors import UsageError
from appliance.base.parameters import Arg
from appliance.base.text import local_time, one_line
from appliance.core.command import Ok, client_command, command, show_fields
from appliance.core.message import OWNER, Message
from appliance.core.service.settings import TIMEZONE

if TYPE_CHECKING:
    from appliance.automation.clock import Clock
    from appliance.automation.delivery import Delivery
    from appliance.automation.job_table import JobTable
    from appliance.automation.jobs import Jobs
    from appliance.core.service.client import Client

MAX_PREVIEW = 10_000

JobId = Annotated[str, Arg("The job's id, as `cron list` shows it")]
Kind = Annotated[Literal["once", "interval", "cron"] | None, Arg("If left out, the spelling of --spec tells it")]
Spec = Annotated[str, Arg("2027-03-01T09:00, `in 15m` or epoch seconds; `every 2h` or seconds; `30 2 * * *`")]
Zone = Annotated[str, Arg("A time zone, such as Europe/Berlin; by default the timezone setting, or the host's")]
Target = Annotated[str, Arg("Who gets the output: owner, none, a channel, or CHANNEL:ROOM")]
WhenEmpty = Annotated[OnEmpty, Arg("Whether the owner is told of a run with no output")]


class JobResult(Ok, JobDetails):
    """The result of a command on one job."""


class Created(JobResult):
    """The result of `cron create`."""

    notices: list[str]


class JobList(Ok):
    """The result of `cron list`."""

    jobs: list[JobDetails]


class Removed(Ok):
    """The result of removing a job or a webhook."""

    id: str


class Preview(TypedDict):
    """The result of `cron preview`."""

    times: list[str]


class AdoptedColumns(TypedDict):
    """What `migrate` has read of one of upstream OmegaClaw's jobs, besides its id and schedule."""

    prompt: str
    workdir: str
    delivery: str
    on_empty: OnEmpty
    chain_from: str
    enabled: bool
    created: float
    next_run: float | None
    fires: int
    last_run: float | None
    last_status: Status | None
    last_output: str | None


class Adopted(TypedDict):
    """The result of `cron adopt`."""

    added: bool


def _format_job(job: JobDetails) -> str:
    when = {"once": "once", "interval": f"every {job['spec']} s", "cron": f"{job['spec']} {job['zone']}"}
    if not job["enabled"]:
        state = "paused"
    elif job["next"]:
        state = f"next {job['next']}"
    else:
        state = "over"
    if job["on_change"]:
        state += ", tells of changes only"
    if job["last_status"]:
        state += f", last run {job['last_status']}"
    task = one_line(job["prompt"], 60)
    if job["triage"]:
        task = f"triage {job['triage']}"
    return f"{job['id']}  {when[job['kind']]}, {state}  {task}".rstrip()


def _show_created(result: Created) -> str:
    return "\n".join([_format_job(result), *result["notices"]])


def _show_list(result: JobList) -> str:
    return "\n".join(_format_job(job) for job in result["jobs"]) or "There are no jobs."


def _show_details(result: JobResult) -> str:
    fields = dict(result)
    del fields["next_run"]  # `next` says it better.
    fields["created"] = local_time(result["created"])
    if result["last_run"]:
        fields["last_run"] = local_time(result["last_run"])
    return show_fields({name: value for name, value in fields.items() if value not in (None, "")})


def _job_result(job: Job) -> JobResult:
    return {"ok": True, **job.details()}


class JobCommands:
    """The commands that add, show, change and remove jobs."""

    def __init__(self, *, jobs: "Jobs", table: "JobTable", delivery: "Delivery", clock: "Clock", timezone: str):
        self._jobs = jobs
        self._table = table
        self._delivery = delivery
        self._clock = clock
        self._timezone = timezone

    @command("cron create", show=_show_created)
    async def create(
        self,
        caller: Message,
        id: Annotated[str, Arg("A name for it: letters, digits, `_`, `.` and `-`")],
        *,
        spec: Spec,
        kind: Kind = None,
        tz: Zone = "",
        prompt: Annotated[str, Arg("What the agent is told at each firing")] = "",
        triage: Annotated[str, Arg("OWNER/REPO: triage its new pull requests, in place of a prompt")] = "",
        workdir: Annotated[str, Arg("The one folder in which its tools work and write")] = "",
        delivery: Target = "",
        on_empty: WhenEmpty = "silent",
        on_change: Annotated[bool, Arg("Deliver its output only if that differs from the last")] = False,
        chain_from: Annotated[str, Arg("A job whose last output this one is given")] = "",
    ) -> Created:
        """Add a job."""
        if triage and (prompt or chain_from or workdir):
            raise UsageError("--triage runs no turn, so it takes no --prompt, --chain-from or --workdir.")
        default_delivery = OWNER
        if triage:
            default_delivery = "none"  # It reports by its route.
        now = time.time()
        schedule = Schedule.read(kind, spec, zones.chosen(tz or self._timezone), now)
        job = self._jobs.create(
            Job(
                id=id,
                schedule=schedule,
                prompt=prompt,
                triage=triage,
                workdir=workdir,
                delivery=delivery or default_delivery,
                on_empty=on_empty,
                on_change=on_change,
                chain_from=chain_from,
                created=now,
                next_run=schedule.first(now),
            )
        )
        return {**_job_result(job), "notices": self._notices(job)}

    @command("cron list", slash="jobs", show=_show_list)
    async def list_jobs(self, caller: Message) -> JobList:
        """List the jobs, the next one first."""
        return JobList(ok=True, jobs=[job.details() async for job in self._table.visible_to(caller.audience)])

    @command("cron show", show=_show_details)
    async def show(self, caller: Message, id: JobId) -> JobResult:
        """Show one job, with its last output."""
        return _job_result(self._table.get(id))

    @command("cron pause", show=_format_job)
    async def pause(self, caller: Message, id: JobId) -> JobResult:
        """Keep a job from firing."""
        return _job_result(self._jobs.pause(id))

    @command("cron resume", show=_format_job)
    async def resume(self, caller: Message, id: JobId) -> JobResult:
        """Let a paused job fire again, from its next time on."""
        return _job_result(self._jobs.resume(id))

    @command("cron remove", show=lambda result: f"Removed {result['id']}.")
    async def remove(self, caller: Message, id: JobId) -> Removed:
        """Remove a job and its history, and stop it if it is running."""
        self._jobs.remove(id)
        return Removed(ok=True, id=id)

    @command("cron adopt", listed=False)
    async def adopt(self, caller: Message, id: str, kind: Kind, spec: str, columns: dict[str, object]) -> Adopted:
        """Take over a job from `migrate`, with its next time, its count and its last output."""
        old = cast(AdoptedColumns, columns)
        existing = self._table.find(id)
        if existing and existing.created == old["created"]:
            return Adopted(added=False)
        self._jobs.create(
            Job(
                id=id,
                schedule=Schedule.read(kind, spec, zones.zone("UTC"), time.time()),
                prompt=old["prompt"],
                workdir=old["workdir"],
                delivery=old["delivery"],
                on_empty=old["on_empty"],
                chain_from=old["chain_from"],
                enabled=old["enabled"],
                created=old["created"],
                next_run=old["next_run"],
                fires=old["fires"],
                last_run=old["last_run"],
                last_status=old["last_status"],
                last_output=old["last_output"],
            )
        )
        return Adopted(added=True)

    def _notices(self, job: Job) -> list[str]:
        """Return what the operator should know of a job just added."""
        notices = []
        if job.next_run is not None and job.next_run < job.created:
            notices.append("That time has passed, so it is due at once.")
        if not (job.prompt or job.triage or job.chain_from):
            notices.append("It has no --prompt, so the agent is given nothing to do.")
        notices.append(self._delivery.notice(job.delivery))
        notices.append(self._clock.notice)
        return [notice for notice in notices if notice]


@client_command("cron preview", show=lambda result: "\n".join(result["times"]) or "That time has passed.")
def preview(
    client: "Client",
    *,
    spec: Spec,
    kind: Kind = None,
    tz: Zone = "",
    from_: Annotated[str, Arg("Times after this one; by default, now")] = "",
    count: Annotated[int, Arg("How many")] = 5,
) -> Preview:
    """Show when a schedule would fire."""
    if not 0 < count <= MAX_PREVIEW:
        raise UsageError(f"--count is from 1 to {MAX_PREVIEW}.")
    zone = zones.chosen(tz or client.config()[TIMEZONE])
    start = time.time()
    if from_:
        start = moment(from_, zone, start)
    schedule = Schedule.read(kind, spec, zone, start)
    return Preview(times=[zones.iso(due, zone) for due in schedule.upcoming(start, count)])
