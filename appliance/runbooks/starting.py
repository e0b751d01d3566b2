"""Starts a runbook with no model, for the operator or a watch. It is a turn of one call, so it passes the gate."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace

from appliance.base.errors import UsageError
from appliance.core.events import ApprovalAsked, Done, Event, Events, Notice
from appliance.core.message import OWNER, DirectCall, Message
from appliance.core.turn.inbox import Inbox
from appliance.core.turn.turns import Turns
from appliance.host.api import HOST_COMMAND, Runbook
from appliance.runbooks.acting import HeldBack
from appliance.runbooks.declared import Declared
from appliance.runbooks.records import Run, Status, report, summary
from appliance.runbooks.runs import Runs

CHANNEL = "runbook"  # of the turns that no person started


@dataclass(frozen=True)
class RunbookCall:
    name: str
    args: dict[str, str]


@dataclass(frozen=True)
class Outcome:
    """What became of a start."""

    status: Status
    text: str  # our own words, with none of a command's output
    approval: str = ""  # the id that it waits as
    run: Run | None = None
    receipt: str = ""  # in JSON

    @property
    def receipt_id(self) -> str:
        if not self.run:
            return ""
        return self.run["receipt"]


@dataclass
class _Heard:
    """What the events of a turn have said so far."""

    is_over: asyncio.Event
    status: Status = "refused"
    approval: str = ""


class Starter:
    def __init__(self, declared: Declared, runs: Runs, inbox: Inbox, turns: Turns, events: Events):
        self._declared = declared
        self._runs = runs
        self._inbox = inbox
        self._turns = turns
        self._events = events
        self._watched: dict[str, _Heard] = {}  # by address, the turns whose end a caller will report

    def runbook(self, name: str) -> Runbook:
        """Return a runbook, or raise a `UsageError` that says which there are."""
        return self._declared.get(name)

    def calls_for(self, pack: str, rule: str, args: Sequence[object]) -> list[RunbookCall]:
        """Return the runbooks whose `when` is this finding, each with the arguments that the finding gives it."""
        calls = []
        for name, runbook in self._declared.all().items():
            when = runbook.when
            if not when or (when.pack, when.rule) != (pack, rule):
                continue
            for values in when.values_from(args):
                with suppress(UsageError):
                    calls.append(RunbookCall(name, runbook.plan(values).arguments))
                    break
        return calls

    async def start(self, name: str, args: Mapping[str, str], by: str) -> Outcome:
        """Start a runbook for a part of the program, which reports the outcome.

        The owner is told here only of what that part cannot see: the end of a run that waited for approval, or that
        outlived the call.
        """
        message = Message(
            text=f"Run the runbook {name}.",
            address=f"{CHANNEL}:{os.urandom(8).hex()}",
            sender=by,
            role="system",
            origin="operator",
            audience=OWNER,
            action=_direct_call(name, args),
        )
        is_over = asyncio.Event()
        self._watched[message.address] = _Heard(is_over)
        try:
            turn_id = self._inbox.submit(message)
            await is_over.wait()
            return self._outcome(turn_id)
        finally:
            del self._watched[message.address]

    async def start_for(self, caller: Message, name: str, args: Mapping[str, str]) -> Outcome:
        """Start a runbook for someone who waits at a client. Their own conversation stays as it is."""
        address = f"{caller.channel}:{CHANNEL}-{os.urandom(8).hex()}"
        message = replace(caller, text=f"Run the runbook {name}.", address=address, action=_direct_call(name, args))
        return await self.follow(self._inbox.submit(message))

    async def follow(self, turn_id: int) -> Outcome:
        """Return what becomes of a client's turn that was just submitted. It is stopped if the client leaves."""
        address = self._turns.get(turn_id).address
        self._watched[address] = _Heard(asyncio.Event())
        try:
            async with aclosing(self._inbox.follow(turn_id)) as events:
                async for _ in events:
                    pass
            return self._outcome(turn_id)
        finally:
            del self._watched[address]

    def on_event(self, event: Event) -> None:
        if isinstance(event, HeldBack) and event.address in self._watched:
            self._watched[event.address].status = event.why
        elif isinstance(event, ApprovalAsked) and event.message.address in self._watched:
            self._watched[event.message.address].status = "waiting"
            self._watched[event.message.address].approval = event.id
        elif isinstance(event, Done) and event.message.address in self._watched:
            self._watched[event.message.address].is_over.set()
        elif isinstance(event, Done) and event.message.channel == CHANNEL and event.outcome != "waiting":
            self._tell_owner(event)

    def _tell_owner(self, done: Done) -> None:
        outcome = self._outcome(done.turn)
        text = outcome.text
        if outcome.run:
            text = report(outcome.run)
        self._events.publish(Notice(f"For {done.message.sender}: {text}", key=f"runbook:{done.turn}"))

    def _outcome(self, turn_id: int) -> Outcome:
        """Return what became of a turn that is over."""
        turn = self._turns.get(turn_id)
        if run := self._runs.of_turn(turn_id):
            return Outcome(run["outcome"], summary(run), run=run, receipt=self._runs.receipt(run["id"]))
        text = turn.reply or "It was stopped before it ran."
        if heard := self._watched.get(turn.address):
            return Outcome(heard.status, text, heard.approval)
        return Outcome("refused", text)


def _direct_call(name: str, args: Mapping[str, str]) -> DirectCall:
    if name == HOST_COMMAND:
        return DirectCall(HOST_COMMAND, dict(args))
    return DirectCall("runbook", {"name": name, "args": dict(args)})
