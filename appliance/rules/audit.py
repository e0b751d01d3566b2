"""One audit, as a client or the supervisor sees it. `worker.py` is the other side."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import cast

from appliance.base import zones
from appliance.base.errors import ConfigError, OmegaError, UsageError, did_you_mean
from appliance.base.wire import Json
from appliance.core.service.settings import TIMEZONE
from appliance.host.api import query_of
from appliance.rules.opened import Opened
from appliance.rules.origins import draft_reasons
from appliance.rules.pack import MANIFEST
from appliance.rules.records import (
    Answered,
    CheckedAudit,
    Explained,
    Finding,
    Loaded,
    Quoted,
    ReadBack,
    Report,
    Summary,
    Supply,
    TableOrigin,
    Task,
    Tested,
    Unknown,
)
from appliance.rules.settings import AUDIT_TIMEOUT
from appliance.rules.sources import Sources, describe
from appliance.sandbox.box import Sandbox
from appliance.sandbox.job import GIB, Job
from appliance.sandbox.prolog import with_prolog
from appliance.sandbox.worker import Link, WorkerLostError

MAX_AT_ONCE = 2  # Each may take gigabytes. Further ones wait.

_JOB = Job("audit", module="appliance.rules.worker", memory=8 * GIB, needs_landlock=False)


class Audit:
    """A pack in its worker. The sources are got once, when the first question needs them."""

    def __init__(self, link: Link, opened: Opened, sources: Sources, files: Mapping[str, str], at: str):
        self._link = link
        self._opened = opened
        self._pack = opened.pack
        self._sources = sources
        self._files = files
        self._at = at
        self._origins: dict[str, TableOrigin] = {}  # of the tables that the worker has
        self.host_tables: dict[str, Supply] = {}  # what it was given from views of the host

    async def report(self, *, with_rows: bool = False, limit: int | None = None) -> Report:
        """Return the findings, up to `limit` of each kind. If the worker fails, all of them are unknown."""
        if not self._pack.findings:  # It would pass for clean.
            raise ConfigError(f"{self._pack.folder / MANIFEST} lists no `findings`. Name a head and its words.")
        findings: list[Finding] = []
        try:
            await self._supply()
            summary: Summary = await self._link.call("summary")
            half_written: str = await self._link.call("half_written")
            async for batch in self.findings(with_rows=with_rows, limit=limit):
                findings += batch
        except OmegaError as error:
            return self._all_unknown(str(error))
        return cast(Report, {"findings": findings, **summary, "half_written": half_written})

    async def findings(
        self, *, with_rows: bool, with_keys: bool = False, limit: int | None
    ) -> AsyncIterator[list[Finding]]:
        """Yield the findings of a report in batches, for a caller that need not hold all their rows at once."""
        async for batch in self._link.stream("findings", with_rows=with_rows, with_keys=with_keys, limit=limit):
            yield json.loads(batch)

    async def finding_with_rows(self, rule: str, position: int) -> Finding:
        """Return one finding of a report, given its place among those of its kind."""
        finding: Finding = await self._link.call("finding_with_rows", rule=rule, position=position)
        return finding

    async def why(self, goal: str) -> Explained:
        """Return why a fact holds, or why not."""
        await self._supply()
        with _as_mistake():
            explained: Explained = await self._link.call("why", goal=goal)
        return explained

    async def query(self, goal: str, limit: int | None = None) -> Answered:
        """Return the ways to meet a goal, up to `limit`."""
        await self._supply()
        with _as_mistake():
            batches: list[Answered] = [batch async for batch in self._link.stream("query", goal=goal, limit=limit)]
        answered, *further = batches
        for batch in further:
            answered["answers"] += batch["answers"]
        return answered

    async def test(self) -> Tested:
        """Run the pack's examples. They need no source."""
        with _as_mistake():
            tested: Tested = await self._link.call("test")
        return tested

    async def read_back(self) -> ReadBack:
        """Return the pack in English, with the policy's own words."""
        pack = self._pack
        policy = None
        policy_origin = None
        if pack.policy:
            policy = self._sources.file(self._opened, pack.policy)
            policy_origin = policy["origin"]
        quoted: Quoted = await self._link.call("read_back", policy=policy)
        return ReadBack(
            pack=pack.view(self._opened.origin),
            sources={name: describe(table) for name, table in pack.tables.items()},
            findings={name: kind.text for name, kind in pack.findings.items()},
            beliefs={name: kind.believe for name, kind in pack.findings.items() if kind.believe},
            policy=pack.policy,
            policy_origin=policy_origin,
            rules=quoted["rules"],
            unquoted=quoted["unquoted"],
        )

    async def receipt(self, max_chars: int | None = None) -> tuple[str, str]:
        """Return the hash of what a seal is to cover, and that text; or "" for a text that is longer than wanted."""
        await self._supply()
        sha256, *pieces = [piece async for piece in self._link.stream("receipt", max_chars=max_chars)]
        return sha256, "".join(pieces)

    async def _supply(self) -> None:
        for name, table in self._pack.tables.items():
            if name in self._origins:
                continue
            if name in self._files:
                supply = self._sources.given(self._files[name])
            elif self._files and self._opened.origin == "shipped" and not table.host:
                why = f"Its sample does not go with your rows. Give it too, as in --table {name}=FILE."
                supply = Supply(source="nowhere", origin="operator", unknown=why)
            else:
                supply = await self._sources.table(self._opened, table)
            self._origins[name] = supply["origin"]
            if table.host:
                self.host_tables[name] = supply
            await self._link.call("supply", table=name, supply=supply)

    def _all_unknown(self, why: str) -> Report:
        return Report(
            findings=[],
            unknown=[Unknown(rule=name, why=why) for name in self._pack.findings],
            counts=dict.fromkeys(self._pack.findings, 0),
            draft=draft_reasons(self._opened.origin, self._origins),
            at=self._at,
            pack=self._pack.view(self._opened.origin),
            tables=[],
            half_written="",
        )


class Auditor:
    """Gives each audit a worker of its own, so that no rows stay in memory, or pass from one to the next."""

    def __init__(self, sandbox: Sandbox):
        self._sandbox = sandbox
        self._places = asyncio.Semaphore(MAX_AT_ONCE)

    @asynccontextmanager
    async def open(
        self, opened: Opened, sources: Sources, *, files: Mapping[str, str] | None = None, at: str = ""
    ) -> AsyncIterator[Audit]:
        """Give an audit of a pack, or raise a `UsageError` if the pack is wrong.

        `files` take the place of the sources of those tables, and `at` that of the present time.
        """
        pack = opened.pack
        files = files or {}
        for name in files:
            if name not in pack.tables:
                known = ", ".join(pack.tables) or "none"
                raise UsageError(f"{pack.name} has no table {name}.{did_you_mean(name, pack.tables)} It has: {known}.")
        for table in pack.tables.values():
            if table.host:
                query_of(table)
        zone = str(zones.chosen(self._sandbox.config[TIMEZONE]))
        task = Task(
            folder=str(pack.folder), manifest=pack.manifest, rules=pack.rules, origin=opened.origin, zone=zone, at=at
        )
        async with self._worker(sources.with_rights(_JOB)) as link:
            loaded: Loaded = await link.call("load", task=task)
            if loaded["fault"]:
                raise ConfigError(loaded["fault"])
            yield Audit(link, opened, sources, files, loaded["at"])

    async def check(self, receipt: Json) -> CheckedAudit:
        """Check a receipt from anywhere, bar who signed it. Raise an `OmegaError` with its first fault."""
        async with self._worker(_JOB) as link:
            checked: CheckedAudit = await link.call("check", unchecked=receipt)
        return checked

    @asynccontextmanager
    async def _worker(self, job: Job) -> AsyncIterator[Link]:
        worker = self._sandbox.worker(with_prolog(job), self._sandbox.config[AUDIT_TIMEOUT])
        try:
            async with self._places, worker.link() as link:
                yield link
        finally:
            worker.stop()


@contextmanager
def _as_mistake() -> Iterator[None]:
    """Raise what the worker refuses as the asker's mistake, which has an exit code of its own."""
    try:
        yield
    except WorkerLostError:
        raise
    except OmegaError as error:
        raise UsageError(str(error)) from error
