"""Runbooks."""

from appliance.core.command import commands_of
from appliance.core.events import Event
from appliance.core.feature import Check, Feature, migrations_beside
from appliance.core.gate.authority import ProvenCondition
from appliance.core.gate.effects import ActsOnHost
from appliance.core.message import Situation
from appliance.core.parts import Core
from appliance.core.tool import tools_of
from appliance.core.turn.turn import Turn
from appliance.host.api import Helper, runbook_file
from appliance.rules.feature import RulesFeature
from appliance.runbooks.acting import Actor
from appliance.runbooks.commands.runbook import ListCommands
from appliance.runbooks.commands.runbook_install import ProposalCommands
from appliance.runbooks.commands.runbook_run import StartCommands
from appliance.runbooks.declared import Declared
from appliance.runbooks.proposals import Proposals
from appliance.runbooks.runs import Runs
from appliance.runbooks.starting import Starter
from appliance.runbooks.tools import RunbookTools


class RunbooksFeature(Feature):
    """Acts on the host through the helper, only as the operator has declared."""

    needs = (RulesFeature,)
    migrations = migrations_beside(__file__)

    def __init__(self, core: Core, rules: RulesFeature):
        declared = Declared(core.home.config / runbook_file.FILE)
        proposals = Proposals(core.store, core.journal)
        self._authority = core.authority
        self._runs = Runs(core.store, core.journal, core.identity, core.secrets.mask)
        self._actor = Actor(
            declared=declared,
            helper=Helper("runbooks", core.home.service, core.sandbox.spawner),
            prover=rules.prover,
            runs=self._runs,
            events=core.events,
            writable=core.sandbox.writable,
            is_system_service=bool(core.home.service),
        )
        self._tools = RunbookTools(declared, self._actor, proposals)
        self.starter = Starter(declared, self._runs, core.inbox, core.turns, core.events)

        self.tools = tools_of(self._tools)
        self.commands = commands_of(
            ListCommands(declared, proposals, self._runs),
            StartCommands(self.starter, core.store, core.approvals, core.inbox),
            ProposalCommands(proposals),
        )
        self.checks = [Check("runbooks", self._actor.inspect)]
        self.erasers = [self._runs, proposals]

    def start(self) -> None:
        self._runs.end_interrupted()

    def on_event(self, event: Event) -> None:
        self.starter.on_event(event)

    def instructions(self, turn: Turn) -> str:
        if not self._authority.permits("runbook", turn.message):
            return ""
        return self._tools.instructions()

    async def confirm(self, situation: Situation, act: ActsOnHost) -> ProvenCondition | None:
        return await self._actor.confirm(situation, act)
