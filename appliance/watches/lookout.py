"""One watch at work: when it is checked, and the steps of a check."""

import asyncio
import logging
import time
from dataclasses import dataclass

from appliance.base.errors import OmegaError
from appliance.core.erasure.scan import paced
from appliance.core.store.store import Store
from appliance.rules.api import Finding, Inputs, Look, Watching
from appliance.watches.announcing import Announcer
from appliance.watches.changes import Changes
from appliance.watches.finding_table import FindingTable, SeenFinding
from appliance.watches.remedies import Remedies, Remedy
from appliance.watches.sighting import MAX_FINDINGS, Sighting, compare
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
        self._look: Look | None = None
        self._changes = Changes(Inputs([], {}))
        # These two are on the monotonic clock, which nobody can set.
        self._due = 0.0
        self._rested = 0.0  # when it may have a whole burst again

    async def keep_watch(self) -> None:
        """Check whenever that is due or an input has changed, until cancelled."""
        while True:
            try:
                if time.monotonic() >= self._due or await self._has_news():
                    await self.check()
            except Exception as error:
                log.error("the watch %s failed: %s", self._name, error, exc_info=not isinstance(error, OmegaError))
                self._changes = Changes(Inputs([], {}))
                self._due = time.monotonic() + RETRY_SECONDS
            await asyncio.sleep(POLL_SECONDS)

    def hasten(self) -> None:
        """Have the next check come at once."""
        self._due = 0.0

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

    async def _has_news(self) -> bool:
        """Return whether a file has changed, or a view now has other rows. With no sign of either, this reads none."""
        now = time.monotonic()
        if self._rested - now > BURST * BURST_PERIOD or self._checking.locked():
            return False
        in_files = self._changes.in_files()
        tables = self._changes.take_tables_to_reread(now)
        if in_files or tables:
            self._rested = max(self._rested, now) + BURST_PERIOD
        if in_files:
            return True
        for table in tables:
            if not self._look or await self._parts.packs.has_changed(self._look, table):
                return True
        return False

    async def _audit_and_tell(self, applied: dict[int, Remedy]) -> None:
        parts = self._parts
        sighting = await self._audit(parts.watches.get(self._name))
        found = [parts.findings.prepare(finding) async for finding in paced(sighting.findings)]
        watch = parts.watches.get(self._name)  # It may have been silenced meanwhile.
        now = time.time()
        with parts.store.transaction():
            self._store_sighting(watch, sighting, found, now)
            parts.announcer.announce(watch, sighting, now, applied)
        self.checked = now
        self.rules = sighting.rules or self.rules
        self._due = time.monotonic() + self._seconds_to_next_check(watch, now)

    async def _audit(self, watch: Watch) -> Sighting:
        packs = self._parts.packs
        self._look = None
        try:
            opened = await packs.open(watch.pack)
            changes = Changes(packs.inputs(opened, watch.files))  # first, so that a change during the audit is seen
            changes.take_over(self._changes)
            self._changes = changes
            self._look = await packs.look(opened, watch.files, MAX_FINDINGS)
        except OmegaError as error:
            self._changes = Changes(Inputs([], {}))
            return Sighting.of_failure(str(error))
        return Sighting.of_look(self._look)

    def _store_sighting(self, watch: Watch, sighting: Sighting, found: list[SeenFinding], now: float) -> None:
        findings = self._parts.findings
        comparison = compare(findings.of_watch(watch.id), found)
        for seen in comparison.new:
            findings.add(watch.id, seen, now, self._runbook_for(watch, seen.finding, sighting))
        for held, seen in comparison.same:
            runbook = held.runbook
            if held.gone is not None:  # It is back before it had cleared: no news, but it needs its remedy again.
                runbook = self._runbook_for(watch, seen.finding, sighting)
            findings.see_again(held, seen, runbook)
        for held in comparison.missing:
            if held.gone is None and sighting.can_rule_out(held):
                findings.mark_gone(held, now)

    def _runbook_for(self, watch: Watch, finding: Finding, sighting: Sighting) -> str:
        if sighting.draft:
            return ""
        return self._parts.remedies.runbook_for(watch, finding)

    def _seconds_to_next_check(self, watch: Watch, now: float) -> float:
        """Return the interval, or less if a reminder, a clearing or the end of a silence comes first."""
        times = [now + watch.every, watch.silenced_until]
        for held in self._parts.findings.of_watch(watch.id):
            times.append(held.due(watch) or 0.0)
        return min(moment for moment in times if moment > now) - now
