"""Watches."""

from appliance.automation.feature import AutomationFeature
from appliance.base.errors import OmegaError
from appliance.core.command import commands_of
from appliance.core.feature import Check, Feature, Status, migrations_beside
from appliance.core.health import PartHealth
from appliance.core.message import OWNER
from appliance.core.parts import Core
from appliance.core.turn.turn import Turn
from appliance.rules.feature import RulesFeature
from appliance.runbooks.feature import RunbooksFeature
from appliance.watches.announcing import Announcer
from appliance.watches.commands.watch import WatchCommands
from appliance.watches.finding_table import FindingTable
from appliance.watches.lookout import Parts
from appliance.watches.remedies import Remedies
from appliance.watches.watch_table import WatchTable
from appliance.watches.watches import Watches

_HOST_PACKS = "For audit, the pack `host` is this machine's health and `hardening` its security."


class WatchesFeature(Feature):
    """Audits packs with no model, and tells of findings as they come and go."""

    needs = (AutomationFeature, RulesFeature, RunbooksFeature)
    migrations = migrations_beside(__file__)

    def __init__(self, core: Core, automation: AutomationFeature, rules: RulesFeature, runbooks: RunbooksFeature):
        self._authority = core.authority
        self._table = WatchTable(core.store)
        findings = FindingTable(core.store, core.secrets.mask)
        self._remedies = Remedies(runbooks.starter, findings)
        announcer = Announcer(
            store=core.store,
            watches=self._table,
            findings=findings,
            events=automation.event_log,
            runs=automation.runs,
            model=core.models.job_model,
        )
        parts = Parts(
            store=core.store,
            watches=self._table,
            findings=findings,
            packs=rules.watching,
            remedies=self._remedies,
            announcer=announcer,
        )
        self.watches = Watches(parts, automation.runs, core.journal, core.secrets.mask)
        self.commands = commands_of(WatchCommands(self.watches, automation.clock))
        self.checks = [Check("watches", self._check)]
        self.erasers = [findings]
        self.services = [self.watches.keep_watch]

    def instructions(self, turn: Turn) -> str:
        """Tell of the host's packs and of watches, or the model would poll with a job that costs tokens."""
        message = turn.message
        if message.audience != OWNER or not self._authority.permits("audit", message):
            return ""
        if names := self._table.names():
            return f"{_HOST_PACKS} Code watches these, and tells the owner of their findings: {', '.join(names)}."
        return f"{_HOST_PACKS} To hear of faults as they arise, the owner runs `omegaclaw-ctl watch add host`."

    def health(self) -> list[PartHealth]:
        return [self.watches.health(name) for name in self._table.names()]

    def status(self) -> Status:
        states = self.watches.states()
        if not states:
            return {}
        return {
            "watches": len(states),
            "watches_blind": sum(state["blind"] for state in states),
            "open_findings": sum(sum(state["open"].values()) for state in states),
        }

    async def _check(self) -> str:
        """For `doctor`: raise if a watch cannot see, or has lost a runbook."""
        for state in self.watches.states():
            self._remedies.check(self._table.get(state["name"]))
            if state["blind"]:
                raise OmegaError(f"The watch {state['name']} cannot see all. `omegaclaw-ctl watch findings` says why.")
        return ", ".join(self._table.names())
