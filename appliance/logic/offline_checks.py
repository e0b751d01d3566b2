"""Checks receipts in a client, with a confined worker of its own and no service."""

from collections.abc import Callable, Mapping
from typing import Any

from appliance.base.config import Config
from appliance.base.errors import OmegaError
from appliance.base.wire import Json
from appliance.logic import checking
from appliance.logic.offline import own_sandbox
from appliance.logic.reasoner import Reasoner
from appliance.logic.receipt_file import Unchecked
from appliance.logic.records import Checked, Rejected
from appliance.logic.settings import DEADLINE
from appliance.sandbox.worker import WorkerLostError


def check(config: Config, receipt: Unchecked, *, own: str, named: str, anyone: bool) -> Checked | Rejected:
    """Check a receipt. The other arguments are those of `checking.Signers`."""
    with own_sandbox(config) as (sandbox, runner):
        reasoner = Reasoner(sandbox, config[DEADLINE])
        return runner.run(checking.check(receipt, reasoner, checking.Signers(own, named, anyone)))


def check_audit(config: Config, receipt: Unchecked, *, own: str, named: str, anyone: bool) -> Json | Rejected:
    """Check the receipt of a rule pack. The result is a `CheckedAudit`, with how far its signer is to be trusted."""
    from appliance.rules import api as rules  # a whole feature

    return _check_with(rules.check, config, receipt, checking.Signers(own, named, anyone))


def check_run(config: Config, receipt: Unchecked, *, own: str, named: str, anyone: bool) -> Json | Rejected:
    """Check the receipt of a runbook's run. The result is a `CheckedRun`, likewise."""
    from appliance.runbooks import api as runbooks  # a whole feature

    return _check_with(runbooks.check, config, receipt, checking.Signers(own, named, anyone))


def _check_with(
    checker: Callable[[Config, Json], Mapping[str, Any]], config: Config, receipt: Unchecked, signers: checking.Signers
) -> Json | Rejected:
    try:
        checked = checker(config, receipt)
        checking.check_signer(checked["signer"], signers)
    except WorkerLostError:
        raise  # That says nothing of the receipt.
    except OmegaError as fault:
        return Rejected(ok=False, error=f"The receipt does not hold. {fault}")
    return {**checked, "pinned": bool(signers.named), "own": checked["signer"] == signers.own}
