"""Works out one finding afresh, as the proof on which an action may rest."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from appliance.base.errors import OmegaError, did_you_mean
from appliance.base.wire import Json
from appliance.rules import display, seal
from appliance.rules.opened import Opened
from appliance.rules.records import Argument

if TYPE_CHECKING:  # Clients import this module too, through `api`.
    from appliance.core.store.identity import Identity
    from appliance.rules.library import Library
    from appliance.rules.service_audits import ServiceAudits

MAX_RECEIPT_CHARS = 8 << 20


class NotFoundError(OmegaError):
    """All was looked at, and there is no such finding."""


@dataclass(frozen=True)
class Proof:
    lines: list[str]  # the finding's words, and then its rows
    receipt: Json  # of the whole audit


class Prover:
    def __init__(self, library: "Library", audits: "ServiceAudits", identity: "Identity"):
        self._library = library
        self._audits = audits
        self._identity = identity

    async def open(self, pack: str, rule: str) -> Opened:
        """Return the pack of this name, or raise an `OmegaError` if it has no such finding."""
        opened = await self._library.open(pack)
        findings = opened.pack.findings
        if rule not in findings:
            raise OmegaError(f"The pack {pack} has no finding {rule}.{did_you_mean(rule, findings)}")
        return opened

    async def prove(self, pack: str, rule: str, is_meant: Callable[[Sequence[Argument]], bool]) -> Proof:
        """Return the proof of a finding whose arguments are the ones meant. An unknown one or a draft is none."""
        opened = await self.open(pack, rule)
        async with self._audits.auditor.open(opened, self._audits.sources) as audit:
            report = await audit.report(with_rows=True)
            for unknown in report["unknown"]:
                if unknown["rule"] == rule:
                    raise OmegaError(f"That is unknown. {unknown['why']}")
            if report["half_written"]:
                raise OmegaError(f"That is unknown. {report['half_written']}")
            if report["draft"]:
                raise OmegaError(f"The result is a draft, since {'; '.join(report['draft'])}.")
            meant = [each for each in report["findings"] if each["rule"] == rule and is_meant(each["args"])]
            if not meant:
                raise NotFoundError("It does not hold now.")
            sha256, covered = await audit.receipt(MAX_RECEIPT_CHARS)
        if not covered:
            raise OmegaError(f"Its receipt is over {MAX_RECEIPT_CHARS >> 20} MiB. Give the pack fewer rows.")
        receipt = json.loads(seal.sealed(covered, seal.sign(sha256, self._identity)))
        return Proof(display.finding_lines(meant[0]), receipt)
