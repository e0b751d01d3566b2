"""Watch rule packs, and hear of findings as they come and go."""

import time
from typing import TYPE_CHECKING, Annotated, TypedDict

from appliance.base.errors import UsageError
from appliance.base.parameters import Arg
from appliance.base.text import local_time
from appliance.core.command import Ok, command
from appliance.core.message import Message
from appliance.watches.records import FindingState, WatchState

if TYPE_CHECKING:
    from appliance.automation.api import Clock
    from appliance.watches.watches import Watches

CHECKS_TO_CLEAR = 3  # by default, a finding clears once it has stayed away for so many intervals
LONGEST_TO_CLEAR = 3600.0
FOR_EVER = 253_402_214_400.0  # the last day of the year 9999
SHOWN_FINDINGS = 50  # of each watch, as text

Name = Annotated[str, Arg("The watch's name")]
Subject = Annotated[str, Arg("A finding's number, or a watch's name")]


class Added(Ok):
    """The result of `watch add`."""

    watch: WatchState
    notices: list[str]


class Listing(Ok):
    """The result of `watch list`."""

    watches: list[WatchState]
    notice: str


class Findings(Listing):
    """The result of `watch findings`."""

    findings: list[FindingState]


class Silence(TypedDict):
    """The result of `watch silence` and `watch unsilence`."""

    what: str
    until: float | None


class Removed(Ok):
    """The result of `watch remove`."""

    name: str


def _format_watch(watch: WatchState) -> str:
    remarks = [f"{sum(watch['open'].values()):,} open"]
    if watch["blind"]:
        remarks.append("it cannot see all")
    if watch["checked"]:
        remarks.append(f"checked {local_time(watch['checked'])}")
    else:
        remarks.append("not checked since the service started")
    if watch["silenced_until"]:
        remarks.append(_format_silence(watch["silenced_until"]))
    return f"{watch['name']}: {', '.join(remarks)}"


def _format_setup(watch: WatchState) -> str:
    parts = [f"The pack {watch['pack']}, every {watch['every']:g} s and on a change"]
    parts += [f"{table} is from {file}" for table, file in watch["tables"].items()]
    parts += [f"it may start {runbook}" for runbook in watch["runbooks"]]
    if watch["prompt"]:
        parts.append("it wakes the model")
    return "; ".join(parts) + "."


def _format_silence(until: float) -> str:
    if until >= FOR_EVER:
        return "silenced"
    return f"silenced until {local_time(until)}"


def _finding_lines(finding: FindingState) -> list[str]:
    from appliance.rules.api import display  # Late, as it loads the sandbox, which the other commands do without.

    remarks = [f"since {local_time(finding['since'])}"]
    if finding["gone"]:
        remarks.append(f"not seen since {local_time(finding['gone'])}")
    if finding["silenced_until"]:
        remarks.append(_format_silence(finding["silenced_until"]))
    lines = [f"{finding['id']}. {display.flat(finding['text'])} ({', '.join(remarks)})"]
    lines += [f"    {display.flat(display.format_row(row))}" for row in finding["rows"]]
    if finding["more_rows"]:
        lines.append(f"    {display.MORE_ROWS}")
    return lines + [f"    {line}" for line in finding["outcome"].splitlines()]


def _join(lines: list[str], result: Listing) -> str:
    if not result["watches"]:
        return "Nothing is watched. Begin with `omegaclaw-ctl watch add host`."
    return "\n".join([*lines, result["notice"]]).strip()


def _show_added(result: Added) -> str:
    return "\n".join(
        [f"Added the watch {result['watch']['name']}. {_format_setup(result['watch'])}", *result["notices"]]
    )


def _show_list(result: Listing) -> str:
    return _join([f"{_format_watch(watch)}\n    {_format_setup(watch)}" for watch in result["watches"]], result)


def _show_findings(result: Findings) -> str:
    lines = []
    for watch in result["watches"]:
        lines.append(_format_watch(watch))
        findings = [finding for finding in result["findings"] if finding["watch"] == watch["name"]]
        for finding in findings[:SHOWN_FINDINGS]:
            lines += _finding_lines(finding)
        if len(findings) > SHOWN_FINDINGS:
            lines.append(f"and {len(findings) - SHOWN_FINDINGS:,} more, which `watch findings --json` lists")
    return _join(lines, result)


def _show_silence(result: Silence) -> str:
    subject = f"The watch {result['what']}"
    if result["what"].isdecimal():
        subject = f"Finding {result['what']}"
    if not result["until"]:
        return f"{subject} is not silenced."
    return f"{subject} is {_format_silence(result['until'])}."


class WatchCommands:
    """The commands `watch ...`. Their late imports are of what only the service needs."""

    def __init__(self, watches: "Watches", clock: "Clock"):
        self._watches = watches
        self._clock = clock

    @command("watch add", show=_show_added)
    async def add(
        self,
        caller: Message,
        pack: Annotated[str, Arg("A pack that is shipped or installed")],
        *,
        name: Annotated[str, Arg("For the watch; by default the pack's")] = "",
        every: Annotated[str, Arg("The time between checks, if no change brings one sooner")] = "5m",
        table: Annotated[list[str] | None, Arg("NAME=FILE, in place of that table's source")] = None,
        run: Annotated[list[str] | None, Arg("A runbook to start for the finding that its `when` names")] = None,
        prompt: Annotated[str, Arg("Wake the model with this, and with new findings and their rows")] = "",
        remind: Annotated[str, Arg("The time between reminders of an open finding, or never")] = "1d",
        clear_after: Annotated[str, Arg("How long a finding must stay away; by default three intervals")] = "",
    ) -> Added:
        """Watch a pack."""
        from appliance.rules.api import display, table_files
        from appliance.watches.watch import Watch

        interval = _seconds(every.lower().removeprefix("every "))
        watch = Watch(
            id=name or pack,
            pack=pack,
            files=table_files(table or []),
            every=interval,
            remind=_seconds(remind, {"never": 0.0, "0": 0.0}),
            clear_after=_seconds(clear_after, {"": min(CHECKS_TO_CLEAR * interval, LONGEST_TO_CLEAR), "0": 0.0}),
            runbooks=tuple(run or ()),
            prompt=prompt,
        )
        report = await self._watches.add(watch)
        notices = [f"As it stands: {display.verdict(report)}."]
        notices += display.unknown_lines(report["unknown"]) + display.draft_lines(report["draft"])
        if self._clock.notice:
            notices.append(self._clock.notice)
        return Added(ok=True, watch=self._watches.state(watch.id), notices=notices)

    @command("watch list", slash="watches", show=_show_list)
    async def list_watches(self, caller: Message) -> Listing:
        """List the watches."""
        return Listing(ok=True, watches=self._watches.states(), notice=self._notice())

    @command("watch findings", slash="findings", show=_show_findings)
    async def findings(self, caller: Message, name: Annotated[str, Arg("A watch; by default, all")] = "") -> Findings:
        """List the open findings, with their rows."""
        return await self._findings(name)

    @command("watch check", show=_show_findings)
    async def check(self, caller: Message, name: Name) -> Findings:
        """Check a watch now, and list its open findings."""
        await self._watches.check(name)
        return await self._findings(name)

    @command("watch silence", slash="silence", show=_show_silence)
    async def silence(
        self, caller: Message, what: Subject, duration: Annotated[str, Arg("Such as 2h or 7d, or forever")] = "1d"
    ) -> Silence:
        """Have no message sent and no runbook started for a finding, or for a whole watch."""
        until = min(time.time() + _seconds(duration, {"forever": FOR_EVER}), FOR_EVER)
        self._watches.silence(what, until)
        return Silence(what=what, until=until)

    @command("watch unsilence", slash="unsilence", show=_show_silence)
    async def unsilence(self, caller: Message, what: Subject) -> Silence:
        """End a silence."""
        self._watches.silence(what, 0.0)
        return Silence(what=what, until=None)

    @command("watch remove", show=lambda result: f"Removed the watch {result['name']}.")
    async def remove(self, caller: Message, name: Name) -> Removed:
        """Remove a watch, and forget its open findings."""
        self._watches.remove(name)
        return Removed(ok=True, name=name)

    async def _findings(self, name: str) -> Findings:
        if name:
            watches = [self._watches.state(name)]
        else:
            watches = self._watches.states()
        findings = []
        for watch in watches:
            findings += await self._watches.findings(watch["name"])
        return Findings(ok=True, watches=watches, findings=findings, notice=self._notice())

    def _notice(self) -> str:
        if self._clock.running:
            return ""
        return "No service is running, so nothing is checked until `omegaclaw run` starts."


def _seconds(text: str, words: dict[str, float] | None = None) -> float:
    """Return the seconds in a length of time, or what one of the `words` stands for."""
    from appliance.automation.api import parse_duration

    words = words or {}
    if text.strip().lower() in words:
        return words[text.strip().lower()]
    try:
        return parse_duration(text)
    except UsageError as error:
        choices = ", ".join(["90s", "15m", "2h", "7d", *filter(None, words)])
        raise UsageError(
            f"{text!r} is no length of time that a watch can use. Write one such as: {choices}."
        ) from error
