"""Checks a receipt from anywhere. It trusts nothing in it, and needs no store."""

from collections.abc import Mapping
from dataclasses import dataclass

from appliance.base.errors import OmegaError
from appliance.base.text import one_line
from appliance.core.message import TRUSTED
from appliance.core.store.identity import is_signed
from appliance.core.store.journal import digest
from appliance.logic import admission, canonical, grounds, receipt_file, receipts, statements
from appliance.logic.belief import max_confidence
from appliance.logic.protocol import Claim, Proofs, Recomputed
from appliance.logic.reasoner import Reasoner
from appliance.logic.receipt_file import FaultError, Unchecked, are_texts, require, require_shape
from appliance.logic.records import Checked, Finding, Premise, Receipt, Rejected

_ORIGINS = (*TRUSTED, "untrusted", "model", grounds.GIVEN)


@dataclass(frozen=True)
class Signers:
    """Whose signature will do. Anyone can make a key, and sign a valid proof from premises of their own."""

    own: str  # this appliance's key, if it has one
    named: str = ""  # this key alone, in its place
    anyone: bool = False


async def check(unchecked: Unchecked, reasoner: Reasoner, signers: Signers) -> Checked | Rejected:
    """Return who signed a receipt that holds, or else its first fault."""
    try:
        # 1. It has the right form, and nothing that its answers do not rest on.
        receipt = receipt_file.as_receipt(unchecked)
        findings = _findings_with_proof(receipt)
        _check_entries_are_used(receipt, findings)
        # 2. No premise is surer than its origin allows, and each quote is the one that was sealed.
        for premise in receipt["premises"]:
            _check_premise(premise, receipt["hypothetical"])
        # 3. Each step follows by the rule table, and each answer is what its proof gives.
        _check_statements(receipt)
        if findings:
            await _check_proofs(receipt, findings, reasoner)
        # 4. Nothing has changed since it was signed, and the signer is the one expected.
        _check_seal(receipt)
        check_signer(receipt["signer"], signers)
    except FaultError as fault:
        return Rejected(ok=False, error=f"The receipt does not hold. {fault}")
    return Checked(
        ok=True,
        id=receipt["id"],
        format=receipt["format"],
        statement=receipt["statement"],
        verdict=receipt["verdict"],
        f=receipt["f"],
        c=receipt["c"],
        tier=receipt["tier"],
        hypothesis=receipt["hypothesis"],
        hypothetical=receipt["hypothetical"],
        signer=receipt["signer"],
        readings=grounds.readings(receipt, receipt),
        steps=len(receipt["steps"]),
        pinned=bool(signers.named),
        own=receipt["signer"] == signers.own,
    )


def in_canonical_form(receipt: Receipt, findings: list[Finding]) -> Proofs:
    """Return what the reasoner needs to check the proofs of these answers."""
    forms = _canonical_forms(receipt)
    question = forms.get(receipt["question"], receipt["question"])
    premises = []
    for premise in receipt["premises"]:
        copy = premise.copy()
        copy["term"] = forms.get(premise["term"], premise["term"])
        premises.append(copy)
    claims = []
    for finding in findings:
        statement = finding["statement"]
        if statement == receipt["question"]:
            statement = question
        claims.append(Claim(statement=statement, proof=finding["proof"], conflict=finding["conflict"]))
    return Proofs(
        format=int(receipt["format"]), premises=premises, steps=receipt["steps"], question=question, answers=claims
    )


def _findings_with_proof(receipt: Receipt) -> list[Finding]:
    """Check the form of the receipt's answers, and return them unless it claims to have none."""
    if receipt.get("proof") is None:
        _check_claims_nothing(receipt)
        return []
    findings: list[Finding] = [receipt, *receipt["others"]]
    for finding in findings:
        require_shape(finding, "An answer", receipt_file.JUDGEMENT, {"proof": str})
        require("conflict" in finding, "An answer does not say whether its evidence conflicts.")
        _check_conflict(receipt, finding)
    return findings


def _check_claims_nothing(receipt: Receipt) -> None:
    nothing = receipts.no_finding(receipt["question"])
    nothing["verdict"] = receipts.final_verdict("unknown", receipt["search"])
    if receipt["format"] != 1:
        nothing["readings"] = []
    claims_nothing = all(field in receipt.items() for field in nothing.items())
    require(claims_nothing and not receipt["others"], "It gives an answer with no proof.")


def _check_conflict(receipt: Receipt, finding: Finding) -> None:
    conflict = finding["conflict"]
    if conflict is None:
        return
    require_shape(conflict, "A conflict", {"for": str, "against": str, "standoff": bool})
    if receipt["format"] != 1:
        require_shape(conflict, "A conflict", {"inherited": bool})
    if conflict.get("inherited"):
        used = grounds.reached(receipt, [str(finding["proof"])])
        rests_on_it = conflict["for"] in used or conflict["against"] in used
        require(conflict["standoff"] and rests_on_it, "An answer inherits a stand-off that it does not rest on.")


def _check_entries_are_used(receipt: Receipt, findings: list[Finding]) -> None:
    entries = grounds.by_id(receipt)
    require(len(entries) == len(receipt["premises"]) + len(receipt["steps"]), "Two of its entries have one id.")
    tops = []
    for finding in findings:
        tops += grounds.tops(finding)
    unused = sorted(entries.keys() - grounds.reached(receipt, tops))
    require(not unused, f"Its answer does not rest on {one_line(', '.join(unused), 80)}.")


def _check_premise(premise: Premise, hypothetical: bool) -> None:
    name = f"Premise {premise['id'][:40]}"
    origin = premise["origin"]
    require(origin in _ORIGINS, f"{name} has no known origin.")
    if origin == grounds.GIVEN:
        require(hypothetical, f"{name} came with the question, but the answer is not marked hypothetical.")
    else:
        require_shape(premise, name, receipt_file.SOURCE)
        most = max_confidence(origin, premise["formal"])
        require(premise["c"] <= most, f"{name} is surer than the {most} that its origin allows.")
    if "quote" in premise or "salt" in premise:
        require_shape(premise, name, receipt_file.QUOTE)
        require(digest(premise["salt"], premise["quote"]) == premise["digest"], f"{name} has an altered quote.")


def _check_statements(receipt: Receipt) -> None:
    """Check that the question and the premises are statements, and that the steps use them as they were written."""
    try:
        statements.statement(receipt["question"])
        for premise in receipt["premises"]:
            term = statements.statement(premise["term"])
            if receipt["format"] != 1:
                admission.admit(term)
        for written, form in _canonical_forms(receipt).items():
            require(canonical.says_the_same(written, form), f"It uses {one_line(written, 80)} as something else.")
    except OmegaError as error:
        raise FaultError(str(error)) from error


def _canonical_forms(receipt: Receipt) -> dict[str, str]:
    if receipt["format"] == 1:
        return {}
    require_shape(receipt, "It", {"canonical": dict})
    forms = receipt["canonical"]
    require(are_texts(forms) and are_texts(forms.values()), "Its canonical forms are no statements.")
    used = {premise["term"] for premise in receipt["premises"]}
    used.add(receipt["question"])
    require(forms.keys() <= used, "It gives the canonical form of a statement that it does not use.")
    return forms


async def _check_proofs(receipt: Receipt, findings: list[Finding], reasoner: Reasoner) -> None:
    result = await reasoner.check(in_canonical_form(receipt, findings))
    if "error" in result:
        raise FaultError(result["error"])
    if "fault" in result:
        if result["where"] == "answer":
            raise FaultError(f"The answer {result['fault']}.")
        raise FaultError(f"Step {result['where']} {result['fault']}.")
    first = result["judged"][0]
    first["verdict"] = receipts.final_verdict(first["verdict"], receipt["search"])
    for finding, recomputed in zip(findings, result["judged"], strict=True):
        if receipt["format"] != 1:
            recomputed["readings"] = grounds.readings(receipt, finding)
            recomputed["tier"] = grounds.earned_tier(recomputed["tier"], recomputed["readings"], receipt["search"])
        _check_agreement(finding, recomputed)


def _check_agreement(claimed: Mapping[str, object], recomputed: Recomputed) -> None:
    for key, value in recomputed.items():
        claim = claimed.get(key)
        require(claim == value, f"The answer's {key} is {claim!r:.40}, but its proof gives {value!r}.")


def _check_seal(receipt: Receipt) -> None:
    covered = receipts.sealed_bytes(receipt)
    signer = receipt["signer"]
    signature = receipt["signature"]
    require(is_signed(signer, signature, receipts.PURPOSE, covered), "It was changed after it was signed.")
    require(all(text == bytes.fromhex(text).hex() for text in (signer, signature)), "Its seal was respelt.")
    require(receipt["id"] == receipts.id_of(covered), "Its id is not that of its content.")


def check_signer(signer: str, signers: Signers) -> None:
    """Raise a `FaultError` unless this signer will do."""
    if signers.named:
        expected = signers.named.strip().lower()
        require(signer == expected, f"It was signed by {signer}, not by {expected}.")
    elif not signers.anyone:
        remedy = "Name the key that you trust with --signer, or check the reasoning alone with --any-signer."
        require(bool(signers.own), f"It was signed by {signer}, and no key is at hand to compare that with. {remedy}")
        require(signer == signers.own, f"It was signed by {signer}, which is not this appliance's key. {remedy}")
