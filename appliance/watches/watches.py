"""All the watches: adds, silences and removes them, and keeps a lookout at work for each."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath

from appliance.automation.api import Runs, check_id, check_prompt
from appliance.base.errors import UsageError
from appliance.core.health import PartHealth
from appliance.core.store.journal import Journal
from appliance.rules.api import Report
from appliance.watches.lookout import POLL_SECONDS, Lookout, Parts
from appliance.watches.records import FindingState, WatchState
from appliance.watches.watch import OpenFinding, Watch

MAX_WATCHES = 100
MAX_WITH_ROWS = 1000  # findings of a watch, in a listing


class Watches:
    """Checks and journals each change to the watches."""

    def __init__(self, parts: Parts, runs: Runs, journal: Journal, mask: Callable[[str], str]):
        self._parts = parts
        self._table = parts.watches
        self._runs = runs
        self._journal = journal
        self._mask = mask
        self._lookouts: dict[str, Lookout] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._added = asyncio.Event()

    async def keep_watch(self) -> None:
        """Keep each watch at work until cancelled. With none, this never wakes."""
        async with asyncio.TaskGroup() as tasks:
            self._tasks = {}
            while True:
                self._added.clear()
                for name in self._table.names():
                    if name not in self._tasks:
                        self._tasks[name] = tasks.create_task(self._lookout(name).keep_watch())
                await self._added.wait()

    async def add(self, watch: Watch) -> Report:
        """Add a watch, once its pack has been audited on trial, and return what that found."""
        _check_form(watch)
        opened = await self._parts.packs.open(watch.pack)
        self._parts.remedies.check(watch)
        async with self._parts.packs.look(opened, watch.files, limit=0) as look:
            report = look.report
        names = self._table.names()
        if watch.id in names:
            raise UsageError(f"The watch {watch.id} exists already. Remove it first, or give this one a --name.")
        if len(names) >= MAX_WATCHES:
            raise UsageError(f"There are {MAX_WATCHES} watches already. Remove some.")
        watch = replace(watch, prompt=self._mask(watch.prompt))
        with self._parts.store.transaction():
            self._table.add(watch)
            self._journal.write("watch", id=watch.id, change="added", pack=watch.pack, runbooks=list(watch.runbooks))
        self._added.set()
        return report

    def remove(self, name: str) -> None:
        """Remove a watch with its open findings, and stop any turn that it has started."""
        self._table.get(name)
        with self._parts.store.transaction():
            self._table.delete(name)
            self._runs.cancel("watch", name)
            self._journal.write("watch", id=name, change="removed")
        self._lookouts.pop(name, None)
        if task := self._tasks.pop(name, None):
            task.cancel()

    def silence(self, what: str, until: float) -> None:
        """Silence the watch with this name, or the finding with this number. A time that has passed ends a silence."""
        with self._parts.store.transaction():
            if what.isdecimal():
                held = self._parts.findings.get(int(what[:18]))
                name = held.watch
                self._parts.findings.silence(held, until)
            else:
                name = self._table.get(what).id
                self._table.silence(name, until)
            self._journal.write("watch", id=name, change="silenced", what=what, until=until)
        self._lookout(name).hasten()

    async def check(self, name: str) -> None:
        """Check a watch now."""
        await self._lookout(self._table.get(name).id).check()

    def states(self) -> list[WatchState]:
        return [self.state(name) for name in self._table.names()]

    def state(self, name: str) -> WatchState:
        watch = self._table.get(name)
        lookout = self._lookout(name)
        findings = self._parts.findings
        return WatchState(
            name=name,
            pack=watch.pack,
            tables=watch.files,
            every=watch.every,
            remind=watch.remind,
            clear_after=watch.clear_after,
            runbooks=list(watch.runbooks),
            prompt=watch.prompt,
            silenced_until=_if_to_come(watch.silenced_until),
            checked=lookout.checked,
            open={**dict.fromkeys(lookout.rules, 0), **findings.counts(name)},
            blind=bool(findings.blind_spots(name)),
        )

    def health(self, name: str) -> PartHealth:
        """Return whether a watch can see. What it finds is no fault of its own."""
        title = f"Watch {name}"
        if spots := self._parts.findings.blind_spots(name):
            return PartHealth(title, "warning", spots[0].finding["text"], since=spots[0].since)
        if checked := self._lookout(name).checked:
            return PartHealth(title, "ok", "Its last check saw everything.", last_worked=checked)
        return PartHealth(title, "unknown", "It has not been checked since the last start or reload.")

    async def findings(self, name: str) -> list[FindingState]:
        """Return a watch's open findings, the oldest first."""
        states: list[FindingState] = []
        async for held in self._parts.findings.of_watch(name):
            state = _finding_state(held)
            if len(states) >= MAX_WITH_ROWS and state["rows"]:
                state["rows"] = []
                state["more_rows"] = True
            states.append(state)
        return states

    def _lookout(self, name: str) -> Lookout:
        if name not in self._lookouts:
            self._lookouts[name] = Lookout(name, self._parts)
        return self._lookouts[name]


def _check_form(watch: Watch) -> None:
    if "/" not in watch.pack:  # For a folder there is better advice.
        check_id(watch.id)
    if watch.id.isdecimal():
        raise UsageError(f"{watch.id} would be taken for the number of a finding. Give the watch another --name.")
    check_prompt(watch.prompt)
    if watch.every < POLL_SECONDS:
        raise UsageError(f"--every is at least {POLL_SECONDS:g} s.")
    for file in watch.files.values():
        if not PurePath(file).is_absolute():
            raise UsageError(f"The service reads {file}, so give its whole path.")


def _if_to_come(moment: float) -> float | None:
    if moment > time.time():
        return moment
    return None


def _finding_state(held: OpenFinding) -> FindingState:
    return FindingState(
        id=held.id,
        watch=held.watch,
        rule=held.rule,
        args=held.finding["args"],
        text=held.finding["text"],
        rows=held.finding.get("rows", []),
        more_rows=held.finding.get("more_rows", False),
        since=held.since,
        gone=held.gone,
        silenced_until=_if_to_come(held.silenced_until),
        outcome=held.outcome,
    )
