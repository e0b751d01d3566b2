"""The table `jobs`."""

from collections.abc import AsyncIterator

from appliance.automation.delivery import NOWHERE
from appliance.automation.job import Job
from appliance.automation.limits import ASKED_BY_PERSON, Limits
from appliance.automation.run import Status
from appliance.automation.run_table import no_open_run_of_jobs
from appliance.automation.schedule import Schedule
from appliance.base import zones
from appliance.base.errors import OmegaError
from appliance.core.erasure.scan import select
from appliance.core.message import can_see
from appliance.core.store.store import Row, Store

_SCHEDULED = "enabled AND next_run IS NOT NULL"
# A job waits for its own last run, and for that of the job whose output it takes.
_FREE_TO_FIRE = f"{_SCHEDULED} AND {no_open_run_of_jobs('jobs.id, jobs.chain_from')}"


class JobTable:
    """The owner of the table `jobs`."""

    def __init__(self, store: Store):
        self._store = store

    def add(self, job: Job) -> None:
        """Store a new job."""
        columns = dict(vars(job))
        del columns["schedule"]
        columns["limits"] = job.limits.to_json()
        schedule = job.schedule
        self._store.insert("jobs", **columns, kind=schedule.kind, spec=schedule.spec, zone=str(schedule.zone))

    def delete(self, name: str) -> None:
        """Delete a job, but not its runs."""
        self._store.run("DELETE FROM jobs WHERE id = ?", name)

    def find(self, name: str) -> Job | None:
        """Return the job with this id, if there is one."""
        return self._first("id = ?", name)

    def get(self, name: str) -> Job:
        """Return the job with this id, or raise."""
        job = self.find(name)
        if not job:
            raise OmegaError(f"There is no job {name}.")
        return job

    async def visible_to(self, reader: str) -> AsyncIterator[Job]:
        """Yield the jobs that a reader may see, the next to fire first."""
        async for row in select(self._store, "jobs", "*", "ORDER BY next_run NULLS LAST, id"):
            job = _parse_job(row)
            if can_see(reader, job.limits.audience):
                yield job

    def asked_for_by(self, person: str) -> list[Job]:
        """Return the jobs that a person made, or led to."""
        return self._select(ASKED_BY_PERSON, person)

    def reminders_over_before(self, cutoff: float) -> list[Job]:
        """Return the one-shot jobs from a chat that fired before a time, and whose output no job takes."""
        condition = """next_run IS NULL
                       AND limits ->> 'origin' = 'model'
                       AND last_run < ?
                       AND id NOT IN (SELECT chain_from FROM jobs)"""
        return self._select(condition, cutoff)

    def taker_of_output(self, name: str) -> Job | None:
        """Return another job that takes this one's output, if there is one."""
        return self._first("chain_from = ?1 AND id != ?1", name)

    def targets_reached_by(self, job: Job) -> list[str]:
        """Return a job's delivery and, where that is nowhere, those of the jobs that it feeds, and so on."""
        sql = """WITH RECURSIVE fed (id, delivery) AS (
                     VALUES (?1, ?2)
                     UNION
                     SELECT jobs.id, jobs.delivery FROM jobs JOIN fed ON chain_from = fed.id AND fed.delivery = ?3
                 )
                 SELECT delivery FROM fed"""
        return [target for (target,) in self._store.tuples(sql, job.id, job.delivery, NOWHERE)]

    def next_due(self) -> float | None:
        """Return the earliest time of the jobs that are free to fire."""
        sql = f"SELECT next_run FROM jobs WHERE {_FREE_TO_FIRE} ORDER BY next_run LIMIT 1"
        due: float | None = self._store.value(sql)
        return due

    def first_due(self, now: float) -> Job | None:
        """Return the job that has been due for longest, of those that are free to fire."""
        return self._first(f"{_FREE_TO_FIRE} AND next_run <= ? ORDER BY next_run, rowid", now)

    def count(self) -> int:
        """Return the number of all jobs."""
        return int(self._store.value("SELECT count(*) FROM jobs"))

    def count_scheduled(self) -> int:
        """Return the number of jobs that will fire again."""
        return int(self._store.value(f"SELECT count(*) FROM jobs WHERE {_SCHEDULED}"))

    def count_failing(self) -> int:
        """Return the number of jobs, bar paused ones, whose last run failed."""
        return int(self._store.value("SELECT count(*) FROM jobs WHERE enabled AND last_status = 'error'"))

    def set_enabled(self, name: str, enabled: bool) -> None:
        """Pause a job, or let it fire again."""
        self._store.update("jobs", name, enabled=enabled)

    def set_next_run(self, name: str, next_run: float | None) -> None:
        """Store when a job fires next, if ever."""
        self._store.update("jobs", name, next_run=next_run)

    def set_last_firing(self, name: str, number: int, when: float) -> None:
        """Store how often a job has fired, and when it last did."""
        self._store.update("jobs", name, fires=number, last_run=when)

    def set_last_status(self, name: str, status: Status) -> None:
        """Store how a job's last run ended."""
        self._store.update("jobs", name, last_status=status)

    def set_last_output(self, name: str, output: str, audience: str, tainted: bool) -> None:
        """Store the output of a job's last good run, with the audience and taint of its turn."""
        self._store.update("jobs", name, last_output=output, output_audience=audience, output_tainted=tainted)

    def erase_last_output(self, name: str, output: str) -> None:
        """Erase a job's last output, if it is this one."""
        self._store.run("UPDATE jobs SET last_output = NULL WHERE id = ? AND last_output = ?", name, output)

    def _first(self, condition: str, *values: object) -> Job | None:
        jobs = self._select(f"{condition} LIMIT 1", *values)
        if not jobs:
            return None
        return jobs[0]

    def _select(self, condition: str, *values: object) -> list[Job]:
        return [_parse_job(row) for row in self._store.all(f"SELECT * FROM jobs WHERE {condition}", *values)]


def _parse_job(row: Row) -> Job:
    row["schedule"] = Schedule(row.pop("kind"), row.pop("spec"), zones.zone(row.pop("zone")))
    row["limits"] = Limits.from_json(row["limits"])
    row["enabled"] = bool(row["enabled"])
    row["on_change"] = bool(row["on_change"])
    row["output_tainted"] = bool(row["output_tainted"])
    return Job(**row)
