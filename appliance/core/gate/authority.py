"""What an action gets: allowed, denied, or left to the owner. The gate and `policy explain` both ask here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from appliance.base.errors import OmegaError
from appliance.base.wire import Json
from appliance.core.gate.approvals import Approvals
from appliance.core.gate.effects import (
    ActsOnHost,
    Ask,
    Changes,
    Effect,
    OpensNetwork,
    ReachesHost,
    ReadsFiles,
    ReadsLogs,
    RunsCommand,
    SendsOut,
    WidensAccess,
    WritesFiles,
)
from appliance.core.gate.policy import Rule, ToolPolicy
from appliance.core.gate.taint_source import TaintSources
from appliance.core.message import Message, Situation
from appliance.core.rejection import ActionError
from appliance.core.tool import Tool
from appliance.secrets.secrets import Secrets

_UNTRUSTED = "untrusted text"
_TAINTED = f"this conversation holds {_UNTRUSTED}"
LOGS = "host:logs"  # their name among the hosts that are approved for good. No host's name has a colon
_READS_LOGS = "it shows the model the host's logs, which may hold private matter and strangers' words"
_NETWORK = "it asks for the network, which covers every host and all code that the command runs, hooks and scripts too"


@dataclass(frozen=True)
class Evidence:
    """A statement that the reasoner has proved firmly enough to act on."""

    receipt_id: str
    receipt: Mapping[str, Any]  # whole, for the journal


@dataclass(frozen=True)
class ProvenCondition:
    """The condition of an act on the host, which an audit has just shown to hold."""

    receipt: str  # the audit's, in JSON. It may have megabytes, which would take too long to parse
    grounds: str  # for the owner who is asked. It may quote untrusted text


class AuthorityHooks(Protocol):
    """What features tell the authority."""

    def further_effects(self, situation: Situation, effects: Sequence[Effect]) -> list[Effect]: ...
    async def prove(self, statement: str) -> Evidence: ...
    async def confirm(self, situation: Situation, act: ActsOnHost) -> ProvenCondition | None: ...


@dataclass(frozen=True, kw_only=True)
class Decision:
    """The decision on an action that is not denied."""

    effects: tuple[Effect, ...]
    reasons_to_ask: tuple[str, ...]  # none: it is allowed
    host: str  # that the owner may approve for good, if this would settle all the reasons
    evidence: tuple[Evidence, ...]
    allowed_roots: tuple[tuple[str, ...], ...]
    condition: ProvenCondition | None  # that an act on the host rests on

    @property
    def reason(self) -> str:
        return ", and ".join(self.reasons_to_ask)

    @property
    def lasting(self) -> str:
        """What the owner may grant for good, other than a host."""
        return ", ".join(
            effect.lasting for effect in self.effects if isinstance(effect, WidensAccess) and effect.lasting
        )

    @property
    def terms(self) -> str:
        """What an approval is bound to, beyond the tool and its arguments."""
        return " ".join(effect.terms for effect in self.effects if isinstance(effect, ActsOnHost))


class Authority:
    def __init__(
        self,
        *,
        policy: ToolPolicy,
        tools: Mapping[str, Tool],
        approvals: Approvals,
        taint_sources: TaintSources,
        secrets: Secrets,
        workspace: Path,
        hooks: AuthorityHooks,
    ):
        self._policy = policy
        self._tools = tools
        self._approvals = approvals
        self._taint_sources = taint_sources
        self._secrets = secrets
        self._workspace = workspace
        self._hooks = hooks

    async def judge(self, situation: Situation, tool: Tool, arguments: Json) -> Decision:
        """Decide on one action, or raise an `ActionError` that says why it is denied. Nothing is run.

        The arguments are validated, so rules see them under one name and type, however they were spelt.
        """
        self._policy.refresh()
        message = situation.message
        # 1. The tool is on, for this sender.
        if refusal := self._why_off(tool, message):
            raise ActionError("tool_disabled", refusal)
        # 2. So is each tool whose rule binds one of its effects.
        effects = list(tool.effects(situation, arguments))
        effects += self._hooks.further_effects(situation, effects)
        governing = self._governing_tools(tool, effects)
        for other in governing[1:]:
            if refusal := self._why_forbidden(other, message):
                raise ActionError("policy_denied", f"this would do what {other.name} does, and {refusal}")
        # 3. Its paths and commands are within the tool's rules, and it writes no mask over a secret.
        own_rules = self.rules(tool.name, message)
        for effect in effects:
            self._check_effect(effect, tool, own_rules, message)
        # 4. The evidence that any of the rules demands holds now.
        evidence = await self._gather_evidence(governing, message)
        act = next((effect for effect in effects if isinstance(effect, ActsOnHost)), None)
        condition = None
        if act:
            condition = await self._hooks.confirm(situation, act)
        # 5. Each reason to ask is given, so that approving for one never passes another unseen.
        reasons = []
        for each in governing:
            if any(rule.requires_approval for rule in self.rules(each.name, message)):
                reasons.append(f"the tool policy requires approval for {each.name}")
        for effect in effects:
            reasons += self._reasons_to_ask(effect, situation)
        if act and _only_taint_holds_back(act, condition, situation):
            reasons.append(_TAINTED)
        if act and (reasons or not _may_run_unasked(act, condition, situation)):
            reasons.append(_in_full(act, condition))
        return Decision(
            effects=tuple(effects),
            reasons_to_ask=self._with_taint_source(list(dict.fromkeys(reasons)), situation),
            host=self._host_that_settles(reasons, effects, situation),
            evidence=evidence,
            allowed_roots=tuple(rule.allowed_roots for rule in own_rules),
            condition=condition,
        )

    def offered(self, message: Message) -> list[Tool]:
        """Return the tools of which the model is told in answer to a message."""
        self._policy.refresh()
        return [tool for tool in self._tools.values() if tool.listed and not self._why_off(tool, message)]

    def permits(self, name: str, message: Message) -> bool:
        """Return whether a tool is on for a message's sender. A call of it may still be denied, or wait."""
        return name in self._tools and not self._why_off(self._tools[name], message)

    def rules(self, name: str, message: Message) -> list[Rule]:
        """Return a tool's rule for each asker behind a message. All of them apply."""
        return [self._policy.rule(name, asker) for asker in message.askers]

    def _why_off(self, tool: Tool, message: Message) -> str:
        """Return why a sender cannot use a tool at all, or "" if they can."""
        if refusal := self._why_forbidden(tool, message):
            return refusal
        if not tool.is_set_up():
            return f"{tool.name} is turned off until the operator sets it up, as `omegaclaw-ctl doctor` shows"
        return ""

    def _why_forbidden(self, tool: Tool, message: Message) -> str:
        rules = {asker: self._policy.rule(tool.name, asker) for asker in message.askers}
        if not all(rule.enabled for rule in rules.values()):
            return f"{tool.name} is turned off here"
        for asker, rule in rules.items():
            if asker.role == "member" and not rule.is_for_members(default=tool.members):
                return f"{tool.name} is turned off for all but the owner"
        if tool.name in message.barred:
            return f"{tool.name} is turned off for this task"
        return ""

    def _governing_tools(self, tool: Tool, effects: Sequence[Effect]) -> list[Tool]:
        """Return the tool itself, then each other tool whose rule binds one of these effects."""
        names = [tool.name]
        names += [effect.rule for effect in effects if isinstance(effect, Changes)]
        return [self._tools[name] for name in dict.fromkeys(names)]

    def _check_effect(self, effect: Effect, tool: Tool, rules: Sequence[Rule], message: Message) -> None:
        for rule in rules:
            objection = ""
            if isinstance(effect, ReadsFiles | WritesFiles) and effect.path:
                objection = rule.objection_to_path(self._workspace / message.folder / effect.path.replace("\0", ""))
            elif isinstance(effect, RunsCommand):
                objection = rule.objection_to_command(effect.command)
            if objection:
                raise ActionError("policy_denied", f"the tool policy denies {tool.name}: {objection}")
        if isinstance(effect, WritesFiles):
            mask = self._secrets.find_mask(f"{effect.path}\n{effect.text}")
            if mask:
                cause = f"{mask} only stands for a secret, and would damage a file. Edit around it"
                raise ActionError("policy_denied", cause)

    async def _gather_evidence(self, governing: Sequence[Tool], message: Message) -> tuple[Evidence, ...]:
        demanded_by: dict[str, str] = {}  # each statement, with the first tool whose rule demands it
        for tool in governing:
            for rule in self.rules(tool.name, message):
                for statement in rule.requires_evidence:
                    demanded_by.setdefault(statement, tool.name)
        evidence = []
        for statement, name in demanded_by.items():
            try:
                evidence.append(await self._hooks.prove(statement))
            except OmegaError as error:
                cause = f"the tool policy allows {name} only while {statement} holds: {error}"
                raise ActionError("policy_denied", cause) from error
        return tuple(evidence)

    def _reasons_to_ask(self, effect: Effect, situation: Situation) -> list[str]:
        """Return why an effect waits for the owner, whatever the tool policy says."""
        match effect:
            case OpensNetwork():
                return [_NETWORK]
            case ReadsLogs() if not self._approvals.trusts(LOGS):
                return [_READS_LOGS]
            case WidensAccess(how):
                return [how]
            case SendsOut(how) if situation.tainted:
                return [f"{_TAINTED}, and {how}"]
            case Changes(what, ask=Ask.WHILE_TAINTED_OR_FOR_OTHERS) if situation.message.role != "owner":
                return [f"only the owner decides on {what}"]
            case Changes(what, ask=ask) if situation.tainted and ask is not Ask.NEVER:
                return [f"{_TAINTED}, and {what} then waits for the owner"]
            case ReachesHost():
                reasons = self._doubts_about_host(effect, situation)
                if situation.tainted and effect.with_secret:
                    reasons.append(f"it uses a secret after reading {_UNTRUSTED}")
                return reasons
        return []

    def _with_taint_source(self, reasons: list[str], situation: Situation) -> tuple[str, ...]:
        """Add to the first reason that speaks of untrusted text where that came from, and how to clear it."""
        for place, reason in enumerate(reasons):
            if situation.tainted and _UNTRUSTED in reason:
                if explanation := self._taint_sources.explain(situation):
                    reasons[place] = f"{reason} ({explanation})"
                break
        return tuple(reasons)

    def _doubts_about_host(self, effect: ReachesHost, situation: Situation) -> list[str]:
        """Return those reasons to ask that a lasting approval of the host takes away."""
        if self._approvals.trusts(effect.host):
            return []
        reasons = []
        if not effect.listed:
            reasons.append(f"{effect.host} is not in web_hosts")
        # A URL that the model composes is how it could carry something out.
        if situation.tainted and not effect.url_was_given:
            reasons.append(f"the model composed this URL after reading {_UNTRUSTED}")
        return reasons

    def _host_that_settles(self, reasons: Sequence[str], effects: Sequence[Effect], situation: Situation) -> str:
        """Return the host whose lasting approval would leave no reason to ask, or ""."""
        if list(reasons) == [_READS_LOGS]:
            return LOGS
        for effect in effects:
            if reasons and isinstance(effect, ReachesHost) and self._doubts_about_host(effect, situation) == reasons:
                return effect.host
        return ""


def _may_run_unasked(act: ActsOnHost, condition: ProvenCondition | None, situation: Situation) -> bool:
    if not act.on_proof or not condition:
        return False
    # What the evidence does not settle could have been chosen by a stranger.
    is_steered = situation.tainted or situation.message.is_from_outsider
    return not (act.has_free_choice and is_steered)


def _only_taint_holds_back(act: ActsOnHost, condition: ProvenCondition | None, situation: Situation) -> bool:
    if _may_run_unasked(act, condition, situation):
        return False
    return _may_run_unasked(act, condition, replace(situation, tainted=False))


def _in_full(act: ActsOnHost, condition: ProvenCondition | None) -> str:
    """Return what the owner is shown of an act on the host: the exact command, and its evidence."""
    if not condition:
        return act.shown
    return f"{act.shown}\n{condition.grounds}"
