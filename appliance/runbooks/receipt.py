"""The receipt of a run: what ran, on whose word and how it ended, around the receipt of the audit that it rested on."""

from typing import TYPE_CHECKING, Literal, TypedDict, cast, get_args

from appliance.base.config import Config
from appliance.base.errors import OmegaError
from appliance.base.wire import Json, compact
from appliance.host.api import Condition
from appliance.rules import api as rules
from appliance.runbooks.records import Record, RunOutcome, summary

if TYPE_CHECKING:
    from appliance.core.store.identity import Identity

KIND = "runbook"
FORMAT = 1
PURPOSE = "runbook receipt"  # of its signature

_KEYS = {"id", "signer", "signature", "kind", "format", "run", "rests_on", "audit"}


class CheckedRun(TypedDict):
    """A receipt that holds. That the command ran is its signer's word; that the condition held is checked."""

    ok: Literal[True]
    id: str
    signer: str
    run: Record
    audit: rules.CheckedAudit | None


def draw_up(record: Record, rests_on: str, audit_signature: str | None, identity: "Identity") -> Json:
    """Return a signed receipt, in which the audit's signature stands for the audit, since it covers all of that.

    `rests_on` is the condition as the runbook has it, with its parameters.
    """
    content = {"kind": KIND, "format": FORMAT, "run": record, "rests_on": rests_on, "audit": audit_signature}
    sha256 = _hash_of(content)
    signature = identity.sign(PURPOSE, sha256.encode())
    return {"id": _id_of(sha256), "signer": identity.public_key, "signature": signature, **content}


def with_audit(receipt: Json, audit: str) -> str:
    """Return a receipt in JSON, with the audit's JSON in place of its signature."""
    rest = {key: value for key, value in receipt.items() if key != "audit"}
    return f'{compact(rest).removesuffix("}")},"audit":{audit}}}'


def check(config: Config, receipt: Json) -> CheckedRun:
    """Check a receipt from anywhere, bar who signed it. Raise an `OmegaError` with its first fault."""
    if receipt.get("format") != FORMAT:
        raise OmegaError(f"Its format is {receipt.get('format')!r:.40}, and this release reads {FORMAT}.")
    try:
        # 1. It has the form of a receipt, and nothing has changed since it was signed.
        _check_form(receipt)
        _check_seal(receipt)
        record = cast(Record, receipt["run"])
        # 2. It ran with an approval, or on a proof.
        if not record["approval"] and not record["when"]:
            raise OmegaError("It names neither an approval nor a condition.")
        # 3. The audit holds, and has the finding that the condition names.
        audit = None
        if record["when"] and not isinstance(receipt["audit"], dict):
            raise OmegaError("It names a condition, and lacks the audit that would show it.")
        if receipt["audit"] is not None:
            audit = rules.check(config, receipt["audit"])
            _check_condition(receipt, record, audit)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise OmegaError(f"It lacks the form of a receipt ({type(error).__name__}: {error}).") from error
    return CheckedRun(ok=True, id=receipt["id"], signer=receipt["signer"], run=record, audit=audit)


def checked_lines(checked: CheckedRun) -> list[str]:
    """Return what a receipt that holds says, bar who signed it."""
    record = checked["run"]
    leave = "It ran unasked, on proof."
    if record["approval"]:
        leave = f"The owner approved it as {record['approval']}."
    lines = [
        f"The receipt {checked['id']} holds. Its signer says:",
        f"  {summary(record)}",
        f"  It was started at {record['started']} for {record['asked_by']}, as {record['account']}. {leave}",
    ]
    if checked["audit"]:
        lines += [f"Its condition held: {record['when']}.", *rules.checked_lines(checked["audit"])]
    return [" ".join(line.splitlines()) for line in lines]


def _check_form(receipt: Json) -> None:
    if receipt.keys() != _KEYS or receipt["run"].keys() != Record.__required_keys__:
        raise OmegaError("Its fields are not those of a run's receipt.")
    if receipt["run"]["outcome"] not in get_args(RunOutcome):
        raise OmegaError("It has no known outcome.")
    summary(receipt["run"])  # It raises unless the commands are lists of words.


def _check_seal(receipt: Json) -> None:
    from appliance.core.store.identity import is_signed  # with SQLite, which most commands do without

    sha256 = _hash_of(receipt)
    signer = receipt["signer"]
    signature = receipt["signature"]
    if not is_signed(signer, signature, PURPOSE, sha256.encode()) or receipt["id"] != _id_of(sha256):
        raise OmegaError("It was changed after it was signed.")
    if any(text != bytes.fromhex(text).hex() for text in (signer, signature)):
        raise OmegaError("Its seal was respelt.")


def _check_condition(receipt: Json, record: Record, audit: rules.CheckedAudit) -> None:
    condition = Condition.parse(receipt["rests_on"])
    values = record["arguments"]
    if audit["signer"] != receipt["signer"]:
        raise OmegaError("Its audit was signed by another key.")
    if condition.filled(values) != record["when"] or condition.pack != audit["pack"]["name"]:
        raise OmegaError("Its audit is not of its condition.")
    if audit["draft"] or any(unknown["rule"] == condition.rule for unknown in audit["unknown"]):
        raise OmegaError("It rests on a draft, or on what was unknown.")
    of_rule = [finding for finding in receipt["audit"]["findings"] if finding["rule"] == condition.rule]
    if not any(condition.is_met_by(finding["args"], values) for finding in of_rule):
        raise OmegaError(f"Its audit has no finding {record['when']}.")


def _hash_of(receipt: Json) -> str:
    if isinstance(receipt["audit"], dict):
        receipt = {**receipt, "audit": receipt["audit"]["signature"]}
    return rules.hash_of(rules.covered_text(receipt))


def _id_of(sha256: str) -> str:
    return f"b{sha256[:12]}"
