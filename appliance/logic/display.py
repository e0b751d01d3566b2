"""The results of reasoning as text, for a person or the model."""

from collections.abc import Iterator

from appliance.logic import english, grounds, remarks, statements, wording
from appliance.logic.proof_tree import ProofTree
from appliance.logic.records import (
    Answer,
    BeliefView,
    Cause,
    Checked,
    Conclusions,
    Diagnosis,
    Lack,
    NextCheck,
    Printed,
    Probed,
    Receipt,
    Retracted,
    TestCounts,
    Tested,
    Values,
)

MAX_PREMISES = 12  # under an answer that is shown without its proof
MAX_WEAKEST = 3
MAX_CONFLICTS = 5
MAX_RETRACTED = 10


def format_answer(answer: Answer, tree: bool = True) -> str:
    """Return an answer with its whole proof, or without `tree` with only what it rests on."""
    receipt = answer["receipt"]
    first, *others = grounds.findings(receipt)
    lines = [wording.headline(first)]
    lines += [f"also {wording.headline(other)}" for other in others]
    lines += remarks.on_answer(answer)
    if receipt["proof"] and tree:
        lines.append("")
        lines += ProofTree(receipt).lines()
    else:
        lines += _premise_lines(receipt)
    lines += _weakest_premises(receipt)
    lines += _missing_premises(answer.get("missing", []))
    lines.append(f"Receipt {receipt['id']}")
    return "\n".join(lines)


def format_belief(belief: BeliefView) -> str:
    """Return a belief read back beside its quote, so that a swapped relation shows."""
    lines = [
        f"{belief['id']} {statements.written(belief['term'], belief['f'], belief['c'])}",
        f"  reads: {belief['english']}",
    ]
    if quote := wording.quotation(belief):
        lines.append(f"  quote: {quote}")
    lines.append(f"  from:  {wording.attribution(belief)}")
    if belief.get("restated"):
        lines.append("  It replaces what this source said before.")
    for rival in belief.get("conflicts", [])[:MAX_CONFLICTS]:
        lines.append(f"  conflicts with {wording.premise_line(rival)}")
    return "\n".join(lines)


def format_explanation(explained: Answer | BeliefView) -> str:
    """Return what `why` has found."""
    if "receipt" in explained:
        return format_answer(explained)
    return format_belief(explained)


def format_output(output: Values | Printed | Tested | TestCounts) -> str:
    """Return what a MeTTa program has just given."""
    if "results" in output:
        return "\n".join(output["results"])
    if "line" in output:
        return output["line"]
    if "tests" in output:
        if not output["tests"]:
            return ""
        return f"Tests: {output['tests'] - output['failed']} passed, {output['failed']} failed."
    if output["passed"]:
        return f"passed: {output['actual']}"
    return f"FAILED: it is {output['actual']}, and should be {output['expected']}"


def format_evaluation(outcome: Conclusions | Values) -> str:
    """Return the outcome of a MeTTa expression."""
    if "results" in outcome:
        return "\n".join(outcome.get("printed", []) + outcome["results"]) or "No result."
    lines = []
    for conclusion in outcome["conclusions"]:
        truth = f"(stv {round(conclusion['f'], 6)} {round(conclusion['c'], 6)})"
        lines.append(f"({conclusion['term']} {truth}) ; {conclusion['rule']}, {conclusion['tier']}")
    lines += outcome.get("reasons", [])
    if outcome["conclusions"]:
        lines.append("Hypothetical: this rests on the premises as given.")
    else:
        lines.append("No conclusion follows.")
    return "\n".join(lines)


def format_retracted(result: Retracted) -> str:
    """Return how many beliefs were retracted, and the first few."""
    noun = "beliefs"
    if result["count"] == 1:
        noun = "belief"
    lines = [f"Retracted {result['count']} {noun}."]
    lines += [f"  {wording.premise_line(belief)}" for belief in result["retracted"][:MAX_RETRACTED]]
    return "\n".join(lines)


def format_probed(result: Probed) -> str:
    """Return a probe's error, or else its results."""
    if "error" in result:
        return result["error"]
    if not result["beliefs"]:
        return f"The probe {result['probe']} found no reading."
    return "\n".join(format_belief(belief) for belief in result["beliefs"])


def format_diagnosis(diagnosis: Diagnosis) -> str:
    """Return what is observed, its ranked causes, and what to check next."""
    lines = [result["error"] for result in diagnosis.get("probes", []) if "error" in result]
    lines.append(f"Observed: {_sentences(diagnosis['observed']) or 'nothing'}.")
    for rank, cause in enumerate(diagnosis["causes"], 1):
        lines += _cause_lines(rank, cause)
    for effect in diagnosis["follows"]:
        lines.append(f"It also follows: {_brief(effect['receipt'])}")
    lines += diagnosis["left_out"]
    if diagnosis["observed"] and not diagnosis["causes"] and not diagnosis["left_out"]:
        lines.append("No rule links this to a cause. Add rules such as (==> CAUSE SYMPTOM) or (==> SYMPTOMS FAULT).")
    if diagnosis["check"]:
        lines += _check_lines(diagnosis["check"])
    return "\n".join(lines)


def format_checked(result: Checked) -> str:
    """Return that a receipt holds, and how far its signer is to be trusted."""
    lines = [
        f"The receipt {result['id']} holds: each step recomputes ({result['steps']} in all).",
        wording.headline(result, result["hypothetical"]),
    ]
    if result["readings"]:
        lines.append(remarks.unconfirmed(result["readings"], result["format"]))
    lines.append(format_signer(result["signer"], pinned=result["pinned"], own=result["own"]))
    return "\n".join(lines)


def format_signer(signer: str, *, pinned: bool, own: bool) -> str:
    """Return who signed a receipt, and how far that key is to be trusted."""
    if pinned:
        trust = "as you required"
    elif own:
        trust = "which is this appliance's key"
    else:
        trust = "and anyone can make a key: pin the one you trust with --signer"
    return f"It was signed by {signer},\n{trust}."


def _premise_lines(receipt: Receipt) -> Iterator[str]:
    premises = receipt["premises"]
    if premises:
        yield "It rests on:"
    for premise in premises[:MAX_PREMISES]:
        yield f"  {wording.premise_line(premise)}"
    if len(premises) > MAX_PREMISES:
        yield f"  and {len(premises) - MAX_PREMISES} more"


def _weakest_premises(receipt: Receipt) -> Iterator[str]:
    """Yield where a proof that falls short of a verdict could be strengthened."""
    is_standoff = receipt["conflict"] and receipt["conflict"]["standoff"]
    if not receipt["proof"] or receipt["verdict"] != "unknown" or len(receipt["premises"]) < 2 or is_standoff:
        return
    by_strength = sorted(receipt["premises"], key=lambda premise: premise["c"] * abs(premise["f"] - 0.5))
    weakest = [f"{premise['id']} ({wording.values(premise)})" for premise in by_strength[:MAX_WEAKEST]]
    yield f"Its weakest premises: {', '.join(weakest)}"


def _missing_premises(lacks: list[Lack]) -> Iterator[str]:
    settling = [lack for lack in lacks if lack["would_be"] != "unknown"]
    supporting = [lack for lack in lacks if lack["would_be"] == "unknown"]
    if settling:
        yield "It would be settled by:"
    for lack in settling:
        yield f"  {' and '.join(lack['premises'])} -> {lack['would_be']}"
    if supporting:
        yield "It would gain support from:"
    for lack in supporting:
        yield f"  {' and '.join(lack['premises'])}"


def _brief(receipt: Receipt) -> str:
    return f"{wording.headline(receipt, receipt['hypothetical'])}. Receipt {receipt['id']}"


def _cause_lines(rank: int, cause: Cause) -> Iterator[str]:
    yield f"{rank}. {_brief(cause['receipt'])}"
    if cause["explains"]:
        yield f"   fits: {_sentences(cause['explains'])}"
    if cause["contradicted_by"]:
        yield f"   but: {_sentences(cause['contradicted_by'])}"
    if cause["unchecked"]:
        yield f"   not checked: {_sentences(cause['unchecked'])}"


def _check_lines(check: NextCheck) -> Iterator[str]:
    yield f"Check next whether {check['english']}: {check['statement']}"
    if check["probe"]:
        yield f"   with the probe {check['probe']}"
    if check["if_true"]:
        yield f"   yes points to: {_sentences(check['if_true'])}"
    if check["if_false"]:
        yield f"   no points to: {_sentences(check['if_false'])}"


def _sentences(terms: list[str]) -> str:
    return "; ".join(english.sentence(term) for term in terms)
