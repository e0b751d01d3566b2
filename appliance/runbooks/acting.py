"""The way of one run. The gate calls `declare` and `confirm` each time it judges the call, and then `perform`."""

import asyncio
import os
import pwd
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, cast

from appliance.base.errors import ConfigError, OmegaError, UsageError
from appliance.base.text import one_line
from appliance.core.events import Event, Events
from appliance.core.gate.authority import ProvenCondition
from appliance.core.gate.call import Call
from appliance.core.gate.effects import ActsOnHost
from appliance.core.message import Situation
from appliance.core.rejection import ActionError
from appliance.host.api import Condition, Helper, Plan, Ran, Runbook, Ticket, shown
from appliance.rules.api import NotFoundError, Prover
from appliance.runbooks.declared import Declared
from appliance.runbooks.records import Record, Run
from appliance.runbooks.runs import NO_AUDIT, Runs
from appliance.sandbox import beneath

PATIENCE = 30.0  # seconds for the helper's own work
MAX_SHOWN_LINES = 6  # of a finding with its rows
MAX_LINE_CHARS = 300


@dataclass(frozen=True)
class HeldBack(Event):
    """A runbook was not run, for a reason that is nobody's mistake."""

    address: str
    why: Literal["over_rate", "not_needed"]


class Actor:
    def __init__(
        self,
        *,
        declared: Declared,
        helper: Helper,
        prover: Prover,
        runs: Runs,
        events: Events,
        writable: Sequence[str],
        is_system_service: bool,
    ):
        """`writable` has the folders that tools can write."""
        self._declared = declared
        self._helper = helper
        self._prover = prover
        self._runs = runs
        self._events = events
        self._writable = writable
        self._own_account = _helpers_account(is_system_service)

    def declare(self, name: str, arguments: Mapping[str, object]) -> ActsOnHost:
        """Return the effect of a run, or raise an `ActionError` if the file allows none with these arguments."""
        runbook, plan = self._plan(name, arguments)
        lines = [
            f"it runs a command on the host, as {plan.account or self._own_account}:",
            f"    {shown(plan.command)}",
        ]
        if plan.verify:
            lines += ["and then verifies it with:", f"    {shown(plan.verify)}"]
        return ActsOnHost(
            runbook=name,
            arguments=plan.arguments,
            shown="\n".join(lines),
            terms=plan.terms,
            on_proof=plan.approval == "proof",
            has_free_choice=runbook.has_free_choice,
        )

    async def confirm(self, situation: Situation, act: ActsOnHost) -> ProvenCondition | None:
        """Raise an `ActionError` unless the condition holds and the helper would run it. Return the proof, if any."""
        runbook, plan = self._plan(act.runbook, act.arguments)
        condition = None
        if runbook.when:
            condition = await self._prove(situation, runbook.when, plan)
        await self._ticket(situation, act)
        return condition

    async def perform(self, call: Call) -> Run:
        """Have the helper run what the gate has permitted, once."""
        (act,) = [effect for effect in call.permit.effects if isinstance(effect, ActsOnHost)]
        runbook, plan = self._plan(act.runbook, act.arguments)
        ticket = await self._ticket(call.turn.situation, act)
        run_id = self._begin(call, runbook, plan)
        try:
            answer = await self._helper.ask({"ask": "run", "ticket": ticket}, 2 * runbook.timeout + PATIENCE)
        except UsageError as refusal:
            return self._runs.end(run_id, "refused", str(refusal))
        except OmegaError:
            return self._runs.end(run_id, "unknown", "the helper gave no answer")
        except asyncio.CancelledError:
            self._runs.end(run_id, "unknown", "the wait for its end was interrupted")
            raise
        return self._end(run_id, cast(Ran, answer))

    async def inspect(self) -> str:
        """For `doctor`: raise if a runbook could not run, and return their names."""
        runbooks = self._declared.all()
        if not runbooks:
            return ""
        problems = (await self._helper.ask({"ask": "inspect"}, PATIENCE))["problems"]
        for name, runbook in runbooks.items():
            try:
                if runbook.when:
                    await self._prover.open(runbook.when.pack, runbook.when.rule)
            except OmegaError as error:
                problems.append(f"{name}: {error}")
        if problems:
            raise OmegaError(" ".join(problems))
        return ", ".join(runbooks)

    def _plan(self, name: str, arguments: Mapping[str, object]) -> tuple[Runbook, Plan]:
        try:
            runbook = self._declared.get(name)
            plan = runbook.plan(arguments)
        except ConfigError as error:
            raise ActionError("policy_denied", f"no runbook runs while their file is wrong. {error}") from error
        except UsageError as error:
            raise ActionError("bad_args", str(error)) from error
        for program in (*plan.command[:1], *plan.verify[:1]):
            places = (program, os.path.realpath(program))
            if "/" in program and any(beneath.within(place, self._writable) for place in places):
                cause = f"{name} runs {program}, which tools can write. The operator must move it"
                raise ActionError("policy_denied", cause)
        return runbook, plan

    async def _prove(self, situation: Situation, when: Condition, plan: Plan) -> ProvenCondition:
        try:
            proof = await self._prover.prove(when.pack, when.rule, lambda found: when.is_met_by(found, plan.arguments))
        except OmegaError as error:
            if isinstance(error, NotFoundError):
                self._events.publish(HeldBack(situation.message.address, "not_needed"))
            raise ActionError("policy_denied", f"{plan.runbook} runs only while {plan.when} holds. {error}") from error
        lines = [f"Its evidence is {plan.when}, which is worked out again before it runs:"]
        lines += [f"    {one_line(line, MAX_LINE_CHARS)}" for line in proof.lines[:MAX_SHOWN_LINES]]
        if len(proof.lines) > MAX_SHOWN_LINES:
            lines.append("    and more rows")
        return ProvenCondition(proof.receipt, "\n".join(lines))

    async def _ticket(self, situation: Situation, act: ActsOnHost) -> str:
        request = {"ask": "check", "runbook": act.runbook, "arguments": act.arguments, "terms": act.terms}
        try:
            ticket = cast(Ticket, await self._helper.ask(request, PATIENCE))
        except OmegaError as error:
            raise ActionError("policy_denied", f"{act.runbook} cannot run. {error}") from error
        if ticket["over_rate"]:
            self._events.publish(HeldBack(situation.message.address, "over_rate"))
            raise ActionError("policy_denied", ticket["over_rate"])
        return ticket["ticket"]

    def _begin(self, call: Call, runbook: Runbook, plan: Plan) -> int:
        message = call.turn.message
        approval = ""
        if call.permit.approved:
            approval = message.approval
        record = Record(
            runbook=plan.runbook,
            arguments=plan.arguments,
            command=plan.command,
            verify=plan.verify,
            account=plan.account or self._own_account,
            when=plan.when,
            asked_by=message.sender,
            approval=approval,
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            outcome="unknown",
            problem="it has not ended yet",
        )
        if not runbook.when or not call.permit.condition:
            return self._runs.begin(record, call.turn, "", NO_AUDIT)
        return self._runs.begin(record, call.turn, runbook.when.text, call.permit.condition.receipt)

    def _end(self, run_id: int, ran: Ran) -> Run:
        command = ran["command"]
        verify = ran["verify"]
        if command["problem"]:
            return self._runs.end(run_id, "failed", command["problem"], command["output"])
        if not verify:
            return self._runs.end(run_id, "done", "", command["output"])
        output = "\n".join(filter(None, [command["output"], verify["output"]]))
        if verify["problem"]:
            return self._runs.end(run_id, "unverified", verify["problem"], output)
        return self._runs.end(run_id, "done", "", output)


def _helpers_account(is_system_service: bool) -> str:
    if is_system_service:
        return "root"
    with suppress(KeyError):  # A container's user may have no name.
        return pwd.getpwuid(os.geteuid()).pw_name
    return f"user {os.geteuid()}"
