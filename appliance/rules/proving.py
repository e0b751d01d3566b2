"""Works out one finding afresh, as the proof on which an action may rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from appliance.base.errors import OmegaError, did_you_mean
from appliance.rules import display, seal
from appliance.rules.opened import Opened
from appliance.rules.records import Argument, Finding

if TYPE_CHECKING:  # Clients import this module too, through `api`.
    from appliance.core.store.identity import Identity
    from appliance.rules.library import Library
    from appliance.rules.service_audits import ServiceAudits

MAX_RECEIPT_CHARS = 8 << 20

IsMeant: TypeAlias = Callable[[Sequence[Argument]], bool]  # given the arguments of a finding


class NotFoundError(OmegaError):
    """All was looked at, and there is no such finding."""


@dataclass(frozen=True)
class Proof:
    lines: list[str]  # the finding's words, and then its rows
    receipt: str  # of the whole audit, in JSON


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

    async def prove(self, pack: str, rule: str, is_meant: IsMeant) -> Proof:
        """Return the proof of a finding whose arguments are the ones meant. An unknown one or a draft is none."""
        opened = await self.open(pack, rule)
        async with self._audits.auditor.open(opened, self._audits.sources) as audit:
            report = await audit.report()
            for unknown in report["unknown"]:
                if unknown["rule"] == rule:
                    raise OmegaError(f"That is unknown. {unknown['why']}")
            if report["half_written"]:
                raise OmegaError(f"That is unknown. {report['half_written']}")
            if report["draft"]:
                raise OmegaError(f"The result is a draft, since {'; '.join(report['draft'])}.")
            finding = await audit.finding_with_rows(rule, await _position_of(report["findings"], rule, is_meant))
            sha256, covered = await audit.receipt(MAX_RECEIPT_CHARS)
        if not covered:
            raise OmegaError(f"Its receipt is over {MAX_RECEIPT_CHARS >> 20} MiB. Give the pack fewer rows.")
        return Proof(display.finding_lines(finding), seal.sealed(covered, seal.sign(sha256, self._identity)))


async def _position_of(findings: Sequence[Finding], rule: str, is_meant: IsMeant) -> int:
    """Return the place of the first one that is meant, among the findings of its kind."""
    from appliance.core.erasure.scan import paced  # with SQLite, which clients do without

    of_rule = (finding for finding in findings if finding["rule"] == rule)
    async for position, finding in paced(enumerate(of_rule)):
        if is_meant(finding["args"]):
            return position
    raise NotFoundError("It does not hold now.")
