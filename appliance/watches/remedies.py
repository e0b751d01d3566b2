"""Starts runbooks for findings. A runbook's own `when` says which finding it is for."""

from dataclasses import dataclass

from appliance.base.errors import ConfigError, OmegaError, UsageError
from appliance.core.turn.sent_files import File
from appliance.rules.api import Finding
from appliance.runbooks.api import RunbookCall, Starter
from appliance.watches.finding_table import FindingTable
from appliance.watches.watch import OpenFinding, Watch

_DID_NOTHING = ("over_rate", "refused")


@dataclass(frozen=True)
class Remedy:
    """A run of a runbook for a finding."""

    receipt: File
    has_succeeded: bool


class Remedies:
    """What may run, and how often, is for the gate and the helper to say."""

    def __init__(self, starter: Starter, findings: FindingTable):
        self._starter = starter
        self._findings = findings

    def check(self, watch: Watch) -> None:
        """Refuse a watch with a runbook that none of its findings could start."""
        for name in watch.runbooks:
            when = self._starter.runbook(name).when
            if not when or when.pack != watch.pack:
                example = f"when: {watch.pack}.FINDING({{parameter}})"
                raise UsageError(f"The runbook {name} is for no finding of {watch.pack}. It needs `{example}`.")
            if watch.files:
                raise UsageError(f"The runbook {name} goes by the pack's own sources, so it cannot go with --table.")

    def runbook_for(self, watch: Watch, finding: Finding) -> str:
        """Return the name of the runbook to start for a finding, or ""."""
        try:
            call = self._call_for(watch, finding)
        except ConfigError:  # The finding must still be told. `run` adds why nothing was started.
            return watch.runbooks[0]
        if not call:
            return ""
        return call.name

    async def run(self, watch: Watch, held: OpenFinding) -> Remedy | None:
        """Start a finding's runbook, and store the outcome with the finding. Return its run, if it did run."""
        try:
            call = self._call_for(watch, held.finding)
        except ConfigError as error:
            self._findings.set_outcome(held, f"No runbook runs while their file is wrong. {error}")
            return None
        if not call:
            self._findings.set_outcome(held, f"The runbook {held.runbook} is no longer for this finding.")
            return None
        # Stored first, so that whenever the service dies, it is never started twice.
        self._findings.set_outcome(held, f"The runbook {call.name} was started. The journal has how it ended.")
        try:
            outcome = await self._starter.start(call.name, call.args, by=f"watch {watch.id}")
        except OmegaError as error:
            self._findings.set_outcome(held, f"The runbook {call.name} failed. {error}")
            return None

        if outcome.status in _DID_NOTHING and outcome.text == held.outcome:  # A finding that flaps says so once.
            self._findings.set_outcome(held, outcome.text, held.told)
            return None
        if not outcome.receipt:
            self._findings.set_outcome(held, outcome.text)
            return None
        how_to_get = f"Its receipt: `omegaclaw-ctl runbook receipt {outcome.receipt_id}`"
        self._findings.set_outcome(held, f"{outcome.text}\n{how_to_get}")
        receipt = File(f"{outcome.receipt_id}.json", outcome.receipt.encode())
        return Remedy(receipt, has_succeeded=outcome.status == "done")

    def _call_for(self, watch: Watch, finding: Finding) -> RunbookCall | None:
        """Return the call of the first of a watch's runbooks that is for this finding, if one is."""
        if not watch.runbooks:
            return None
        calls = {call.name: call for call in self._starter.calls_for(watch.pack, finding["rule"], finding["args"])}
        for name in watch.runbooks:
            if name in calls:
                return calls[name]
        return None
