"""One watch at work: when it is checked, and the steps of a check."""

import asyncio
import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass

from appliance.base.errors import OmegaError
from appliance.core.erasure.scan import write_in_slices
from appliance.core.store.store import Store
from appliance.rules.api import Finding, HostTables, Inputs, Watching
from appliance.watches.announcing import Announcer
from appliance.watches.changes import Changes
from appliance.watches.finding_table import FindingTable, SeenFinding
from appliance.watches.remedies import Remedies, Remedy
from appliance.watches.sighting import MAX_FINDINGS, Comparison, Sighting, compare
from appliance.watches.watch import OpenFinding, Watch
from appliance.watches.watch_table import WatchTable

POLL_SECONDS = 1.0
RETRY_SECONDS = 30.0  # after a check that could not be stored
# Inputs that never stop changing get this many checks at once, and then one in each period.
BURST = 20
BURST_PERIOD = 10.0

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Parts:
    """What all lookouts share."""

    store: Store
    watches: WatchTable
    findings: FindingTable
    packs: Watching
    remedies: Remedies
    announcer: Announcer


class Lookout:
    """What it knows itself is lost at a restart, and the first check brings it back."""

    def __init__(self, name: str, parts: Parts):
        self.checked: float | None = None
        self.rules: tuple[str, ...] = ()
        self._name = name
        self._parts = parts
        self._checking = asyncio.Lock()
        self._host_tables: HostTables | None = None
        self._changes = Changes(Inputs([], {}))
        self._is_hastened = False
        # These two are on the monotonic clock, which nobody can set.
        self._due = 0.0
        self._rested = 0.0  # when it may have a whole burst again

    async def keep_watch(self) -> None:
        """Check whenever that is due or an input has changed, until cancelled."""
        while True:
            try:
                if await self._needs_check():
                    await self.check()
            except Exception as error:
                log.error("the watch %s failed: %s", self._name, error, exc_info=not isinstance(error, OmegaError))
                self._changes = Changes(Inputs([], {}))
                self._due = time.monotonic() + RETRY_SECONDS
            await asyncio.sleep(POLL_SECONDS)

    def hasten(self) -> None:
        """Have the next check come at once."""
        self._is_hastened = True

    async def check(self) -> None:
        """Audit the pack, start the runbooks for new findings, and tell what is due."""
        async with self._checking:
            await self._audit_and_tell({})
            watch = self._parts.watches.get(self._name)
            applied: dict[int, Remedy] = {}
            has_acted = False
            for held in self._parts.findings.awaiting_runbook(self._name):
                if not self._is_silenced(held):
                    has_acted = True
                    if remedy := await self._parts.remedies.run(watch, held):
                        applied[held.id] = remedy
            if has_acted:  # A finding and its remedy make one message, which says whether the remedy worked.
                await self._audit_and_tell(applied)

    def _is_silenced(self, held: OpenFinding) -> bool:
        """Ask the store, since the owner may have ordered silence while another finding's runbook ran."""
        watch = self._parts.watches.get(self._name)
        finding = self._parts.findings.get(held.id)
        return max(watch.silenced_until, finding.silenced_until) > time.time()

    async def _needs_check(self) -> bool:
        if self._checking.locked():
            return False
        return self._is_hastened or time.monotonic() >= self._due or await self._has_news()

    async def _has_news(self) -> bool:
        """Return whether a file has changed, or a view now has other rows. With no sign of either, this reads none."""
        now = time.monotonic()
        if self._rested - now > BURST * BURST_PERIOD:
            return False
        in_files = self._changes.in_files()
        tables = self._changes.take_tables_to_reread(now)
        if in_files or tables:
            self._rested = max(self._rested, now) + BURST_PERIOD
        if in_files:
            return True
        for table in tables:
            if not self._host_tables or await self._parts.packs.has_changed(self._host_tables, table):
                return True
        return False

    async def _audit_and_tell(self, applied: dict[int, Remedy]) -> None:
        parts = self._parts
        self._is_hastened = False
        self._due = 0.0  # A check that is cut short is made again.
        sighting, found = await self._audit(parts.watches.get(self._name))
        found += [parts.findings.prepare(finding) for finding in sighting.blindness]
        now = time.time()
        comparison = compare([held async for held in parts.findings.of_watch(self._name)], found)
        await write_in_slices(parts.store, self._store_sighting(sighting, comparison, now))
        await parts.announcer.announce(self._name, sighting, now, applied)
        self.checked = now
        self.rules = sighting.rules or self.rules
        await self._plan_next_check(now)

    async def _audit(self, watch: Watch) -> tuple[Sighting, list[SeenFinding]]:
        packs = self._parts.packs
        self._host_tables = None
        try:
            opened = await packs.open(watch.pack)
            changes = Changes(packs.inputs(opened, watch.files))  # first, so that a change during the audit is seen
            changes.take_over(self._changes)
            self._changes = changes
            async with packs.look(opened, watch.files, MAX_FINDINGS) as look:
                found = [self._parts.findings.prepare(finding) async for finding in look.findings]
        except OmegaError as error:
            self._changes = Changes(Inputs([], {}))
            return Sighting.of_failure(str(error)), []
        self._host_tables = look.host_tables
        return Sighting.of_look(look), found

    def _store_sighting(self, sighting: Sighting, comparison: Comparison, now: float) -> Iterator[None]:
        """Yield after each finding."""
        findings = self._parts.findings
        for seen in comparison.new:
            findings.add(self._name, seen, now, self._runbook_for(seen.finding, sighting))
            yield
        for held, seen in comparison.same:
            runbook = held.runbook
            if held.gone is not None:  # It is back before it had cleared: no news, but it needs its remedy again.
                runbook = self._runbook_for(seen.finding, sighting)
            findings.see_again(held, seen, runbook)
            yield
        for held in comparison.missing:
            if held.gone is None and sighting.can_rule_out(held):
                findings.mark_gone(held, now)
                yield

    def _runbook_for(self, finding: Finding, sighting: Sighting) -> str:
        watch = self._parts.watches.get(self._name)  # It raises if the watch was removed meanwhile.
        if sighting.draft:
            return ""
        return self._parts.remedies.runbook_for(watch, finding)

    async def _plan_next_check(self, now: float) -> None:
        """Wait for the interval, or less if a reminder, a clearing or the end of a silence comes first."""
        watch = self._parts.watches.get(self._name)
        times = [now + watch.every, watch.silenced_until]
        async for held in self._parts.findings.of_watch(watch.id):
            times.append(held.due(watch) or 0.0)
        seconds = min(moment for moment in times if moment > now) - now
        self._due = time.monotonic() + seconds
