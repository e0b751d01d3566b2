"""Questions on which a plausible search gives a wrong answer under a valid receipt."""

import itertools
import json
import random
from contextlib import closing

import pytest
from pytest import approx

from appliance import app
from appliance.base.errors import OmegaError
from appliance.core.store.store import Store
from appliance.logic import worker
from tests.harness import Omega
from tests.logic.test_open_readings import OLD_RECEIPT
from tests.logic.test_receipts import resigned

COUNTS = {"matches": 1, "total": 1, "page": 1, "pages": 1}


def certain(*statements):
    return [f"({statement} (stv 1 1))" for statement in statements]


def suppose(service, question, premises):
    """The answer from these premises alone. Its receipt must check."""
    line = json.dumps({"question": question, "premises": premises})
    (answer,) = service.client.request("reason suppose", {"lines": [line]})
    assert "error" not in answer, answer
    checked = service("verify", receipt=answer["receipt"])
    assert checked["ok"], (checked, question, premises)
    return answer


def is_standoff(answer):
    return answer["verdict"] == "unknown" and answer["tier"] != "ACT" and answer["receipt"]["conflict"]["standoff"]


CLAIMS = certain(
    "(--> c1 small)",
    "(--> c1 receipted)",
    "(--> c1 alcohol)",
    "(==> (--> $x small) (--> $x payable))",
    "(==> (--> $x receipted) (--> $x payable))",
    "(==> (--> $x alcohol) (not (--> $x payable)))",
    "(==> (--> $x payable) (--> $x paid))",
)


@pytest.mark.parametrize("question", ["(--> c1 payable)", "(not (--> c1 payable))", "(--> c1 paid)", "(--> $x paid)"])
def test_rules_do_not_outvote_a_rule_and_both_sides_are_shown(service, question):
    service.believe(*CLAIMS)
    answer = service.ask(question)
    assert is_standoff(answer)
    text = service.omega.run("ctl", "reason", "why", answer["receipt"]["id"]).stdout
    assert all(part in text for part in ("stand-off", "\nfor: ", "\nagainst: ", "alcohol"))


@pytest.mark.parametrize(
    "premises",
    [
        ["q", "q", "q", "a", "(==> a (not q))"],
        ["(not q)", "a", "b", "(==> a q)", "(==> b q)"],
        ["q", "(==> q r)", "(==> r (not q))"],
        ["p", "(==> p q)", "(==> q (not p))"],
        ["a", "(==> a q)", "m", "b", "(==> b (not m))", "(==> m (not q))"],
        ["a", "b", "c", "(Implication a q)", "(Implication b q)", "(Implication c (Not q))"],
        [*certain("a", "b", "c", "(==> a q)"), "((==> b (not q)) (stv 0.62 0.9))", "((==> c (not q)) (stv 0.51 1))"],
    ],
    ids=[
        "against observations",
        "against a denial",
        "in a circle",
        "against its premise",
        "disputed itself",
        "PLN",
        "diluted",
    ],
)
def test_any_firm_objection_makes_a_standoff(service, premises):
    assert is_standoff(suppose(service, "q", premises))


def test_observations_are_still_revised_and_a_clear_proof_stands(service):
    sensors = suppose(service, "z", ["q"] * 9 + ["(not q)", "a", "(==> a q)", "(==> q z)"])
    assert (sensors["verdict"], sensors["tier"]) == ("true", "ACT")
    assert suppose(service, "q", ["q", "q", "(not q)"])["f"] == approx(2 / 3)
    backed = ["q", "(not q)", "(a (stv 1 0.3))", "(b (stv 1 0.3))", "(==> a q)", "(==> b (not q))"]
    assert suppose(service, "q", backed)["receipt"]["conflict"]
    either = ["q", "(not q)", "(==> (or (not q) w) x)", "(==> (and (or x y) q) z)", "y"]
    assert suppose(service, "z", either)["verdict"] == "unknown"
    beside = suppose(service, "(--> c1 paid)", [*CLAIMS, "(==> (--> $x small) (--> $x paid))"])
    assert (beside["verdict"], beside["c"]) == ("true", 0.9)


def test_the_checker_refuses_a_vote_and_a_hidden_standoff(service):
    vote = json.loads(OLD_RECEIPT.read_text()) | {"format": 2, "canonical": {}} | COUNTS
    vote["conflict"]["inherited"] = False
    assert "takes a vote" in service("verify", receipt=resigned(vote), any_signer=True)["error"]
    hidden = suppose(service, "(--> c1 payable)", CLAIMS)["receipt"] | {"verdict": "true", "tier": "ACT"}
    hidden["conflict"]["standoff"] = False
    assert "passes over a stand-off" in service("verify", receipt=resigned(hidden), any_signer=True)["error"]


def random_base(draw):
    """Facts, links and rules that often conflict, as (conditions, join, outcome, truth)."""

    def literal(subject):
        term = f"(--> {subject} p{draw.randrange(6)})"
        return draw.choice([term, term, term, f"(not {term})"])

    def truth():
        return draw.choice(["1 0.9", "1 0.9", "1 1", "0.8 0.95", "0.9 0.7"])

    base = [([], "", literal("a"), truth()) for _ in range(draw.randint(3, 6))]
    base += [([], "", f"(--> p{draw.randrange(3)} p{draw.randrange(3, 6)})", truth()) for _ in range(draw.randrange(3))]
    for _ in range(draw.randint(4, 10)):
        conditions = [literal("$x") for _ in range(draw.randint(1, 3))]
        base.append((conditions, draw.choice(["and", "and", "or"]), literal("$x"), truth()))
    return base


def shuffled(base, draw):
    premises = []
    for conditions, join, term, truth in draw.sample(base, len(base)):
        if conditions:
            term = f"(==> ({join} {' '.join(draw.sample(conditions, len(conditions)))}) {term})"
        premises.append(f"({term} (stv {truth}))")
    return premises


def test_no_order_of_premises_or_conditions_changes_an_answer(service):
    kinds = set()
    for seed in range(40):
        draw = random.Random(seed)
        base = random_base(draw)
        question = f"(--> a p{draw.randrange(6)})"
        answers = [suppose(service, question, shuffled(base, draw)) for _ in range(4)]
        assert len({(answer["verdict"], answer["f"], answer["c"]) for answer in answers}) == 1, seed
        kinds.add((answers[0]["verdict"], bool(answers[0]["receipt"]["conflict"])))
    assert kinds >= {("true", False), ("false", False), ("unknown", True), ("true", True)}


def test_stored_beliefs_give_one_answer_in_every_order(service):
    rules = [("p2", "p4"), ("p0 p3", "p5"), ("p4 p0", "p5"), ("p4 p0", "(not p5)"), ("p4 p0", "(not p3)")]
    base = [(conditions.split(), "and", outcome, "1 0.9") for conditions, outcome in rules]
    base += [([], "", fact, "1 0.9") for fact in ("p0", "p2", "p3")]
    answers = []
    for seed in range(8):
        service.load("\n".join(shuffled(base, random.Random(seed))), name="/base.metta")
        answers.append(service.ask("p5"))
    assert all(map(is_standoff, answers))
    assert len({(answer["f"], answer["c"]) for answer in answers}) == 1


def test_the_checker_refuses_a_canonical_form_that_says_something_else(service):
    receipt = suppose(service, "r", ["p", "q", "(==> (and q p) r)"])["receipt"]
    assert receipt["canonical"] == {"(==> (∧ q p) r)": "(==> (∧ p q) r)"}
    forged = json.loads(json.dumps(receipt, ensure_ascii=False).replace("(∧ q p)", "(∧ x p)"))
    assert "as something else" in service("verify", receipt=resigned(forged), any_signer=True)["error"]


PENGUIN = ["(--> pingu penguin)", "(--> penguin bird)", "(not (--> penguin flies))"]


@pytest.mark.parametrize(
    ("question", "premises"),
    [
        ("(--> pingu flies)", [*PENGUIN, "(--> bird flies)"]),
        ("(--> pingu flies)", [*PENGUIN, "(--> bird flies)", "(--> pingu bird)"]),
        ("(--> pingu flies)", [*PENGUIN, "(==> (--> $x bird) (--> $x flies))"]),
        ("(--> pingu flies)", [*PENGUIN[:2], "((--> penguin flies) (stv 0 0.9))", "(--> bird flies)"]),
        ("(--> chick flies)", [*PENGUIN, "(--> chick pingu)", "(--> bird flies)"]),
        ("(--> pingu travels)", [*PENGUIN, "(--> bird flies)", "(--> flies travels)"]),
        ("(Member a d)", ["(Member a b)", "(Inheritance b c)", "(Inheritance c d)", "(Not (Inheritance b d))"]),
        ("(==> a d)", ["(==> a b)", "(==> b c)", "(==> c d)", "(not (==> b d))"]),
    ],
)
def test_a_chain_does_not_pass_a_class_of_which_its_conclusion_is_denied(service, question, premises):
    assert is_standoff(suppose(service, question, premises))


def test_an_exception_holds_in_open_questions_and_spares_all_others(service):
    birds = [*PENGUIN, "(--> bird flies)", "(--> flies travels)", "(--> robin bird)"]
    for question, true in (("(--> $x travels)", {"bird", "flies", "robin"}), ("(--> pingu $x)", {"penguin", "bird"})):
        receipt = suppose(service, question, birds)["receipt"]
        proved = {one["statement"] for one in (receipt, *receipt["others"]) if one["verdict"] == "true"}
        assert proved == {question.replace("$x", name) for name in true}
    dogs = ["(--> rex puppy)", "(--> puppy dog)", "(--> dog animal)", "(not (--> animal dog))"]
    assert suppose(service, "(--> rex dog)", dogs)["tier"] == "ACT"


REFUSED = {
    "(==> (not (--> $u uid0)) (--> host clean))": "rule packs",
    "(Implication (And up (Not (root $u))) clean)": "only under `not`",
    "(==> (or (admin $u) (not (root $u))) clean)": "only under `not`",
    "(==> (--> $x employee) (manager $x $y))": "No condition binds",
    "(==> (or (--> $x employee) holiday) (--> $x away))": "No condition binds",
    "(Equivalence (boss $x) (manages $x $y))": "No condition binds",
    "(manager bob $y)": "No condition binds",
    "(> 3 500)": "is computed",
    "(not (<= 3 500))": "is computed",
    "(==> (amount $c $a) (> $a 500))": "is computed",
    "(==> (and (claim $c) (> $a 500)) (big $c))": "that it compares",
    "(==> (and (amount $c $a) (> $a 1,000)) (big $c))": "plain numbers",
}


@pytest.mark.parametrize(("statement", "why"), REFUSED.items())
def test_what_would_mean_something_else_is_refused_by_every_route(service, statement, why):
    routes = [
        lambda: service.believe(statement),
        lambda: service.load(statement, name="/rules.metta"),
        lambda: service("prove", space="main", statement="q", given=[statement]),
    ]
    if not statement.startswith("(>"):  # MeTTa would work that out first.
        routes.append(lambda: service("metta", expression=f"(add-atom &{service.space} {statement})"))
    for route in routes:
        with pytest.raises(OmegaError, match=why):
            route()
    assert why in service.talk("Note it.", service.tool("believe", statement=statement))[0][0]


@pytest.mark.slow
def test_such_a_belief_of_an_earlier_release_is_kept_unused_and_listed(omega):
    omega.ctl("reason", "believe", "(--> ann employee)")
    omega.ctl("reason", "believe", "placeholder")
    rule = "(==> (--> $1 employee) (manager $1 $2))"
    with closing(Store(omega.state / "store.db", app.migrations())) as store:
        store.run("UPDATE beliefs SET term = ?1, claim = ?1 WHERE id = 2", rule)
    omega.start()
    assert omega.ctl("reason", "ask", "(manager ann bob)")["c"] == 0
    assert omega.ctl("reason", "why", "b2")["term"] == rule
    (listed,) = (line for line in omega.ctl_lines("doctor", code=1) if line["probe"] == "beliefs")
    assert not listed["ok"] and f"b2 in main: {rule}" in listed["found"]


@pytest.mark.parametrize(
    ("question", "verdict"),
    [
        ("(big c1)", "true"),
        ("(big c2)", "unknown"),
        ("(big c3)", "unknown"),
        ("(usual c2)", "true"),
        ("(amount c2 500)", "true"),
        ("(version app 1.10)", "true"),
        ("(version app 1.1)", "unknown"),
        ("(== 12.50 12.5)", "true"),
        ("(> 3 500)", "false"),
        ("(not (> 3 500))", "true"),
        ("(== 500 500.0)", "true"),
        ("(>= 1e3 999.99)", "true"),
        ("(< -2 -.5)", "true"),
        ("(> 9007199254740993 9007199254740992)", "true"),
        ("(!= 0.1 0.10000000000000000001)", "true"),
        ("(and (> $a 600) (amount $c $a))", "true"),
    ],
)
def test_comparisons_are_computed_exactly(service, question, verdict):
    premises = ["(amount c1 900)", "(amount c2 500.00)", "(amount c3 lots)", "(version app 1.10)"]
    premises += ["(==> (and (> $a 500) (amount $c $a)) (big $c))"]
    premises += ["(Implication (And (amount $c $a) (Not (> $a 500.0))) (usual $c))"]
    answer = suppose(service, question, premises)
    assert answer["verdict"] == verdict
    assert not any(sought in str(answer["missing"]) for sought in ("(> 500 500)", "(> lots 500)"))


def test_the_checker_computes_a_comparison_too(service):
    receipt = suppose(service, "(> 900 500)", [])["receipt"]
    forged = json.loads(json.dumps(receipt).replace("(> 900 500)", "(> 300 500)"))
    assert "values that its rule does not give" in service("verify", receipt=resigned(forged), any_signer=True)["error"]


def test_each_place_in_an_or_and_an_and_is_worth_the_same(service):
    names = [f"p{number}" for number in range(8)]
    for name, (rule, either, both) in itertools.product(names, [("==>", "or", "and"), ("Implication", "Or", "And")]):
        alternative = suppose(service, "q", certain(name, f"({rule} ({either} {' '.join(names)}) q)"))
        part = suppose(service, name, certain(f"({both} {' '.join(names)})"))
        assert (alternative["verdict"], alternative["c"], part["verdict"], part["c"]) == ("true", 0.9, "true", 0.9)


def test_all_answers_can_be_had_in_pages_with_a_true_count(service):
    facts = [f"(--> c{number} small)" for number in range(300)] + [f"(not (--> d{n} payable))" for n in range(7)]
    service.load("\n".join([*facts, "(==> (--> $x small) (--> $x payable))"]), name="/claims.metta")
    question = "(--> $x payable)"
    listed = []
    for page in range(1, 17):
        answer = service.ask(question, page=page)
        assert (answer["matches"], answer["total"], answer["pages"]) == (300, 307, 16)
        listed += [answer["receipt"], *answer["receipt"]["others"]]
    assert len({one["statement"] for one in listed}) == 307
    assert [one["verdict"] for one in listed] == ["true"] * 300 + ["false"] * 7
    whole = service.omega.ctl("reason", "ask", question, "--space", service.space, "--page-size", 1000)
    assert len(whole["receipt"]["others"]) == 306
    second = "300 true, and 7 false or unknown. This is page 2 of 16."
    assert second in service.talk("More.", service.tool("ask", statement=question, page=2))[0][0]
    assert second in service.omega.ask(f"/ask &{service.space} {question} page 2")
    assert "This is page 16 of 16" in service.omega.ctl("reason", "export", answer["receipt"]["id"])["text"]
    with pytest.raises(OmegaError, match="The last one is page 16"):
        service.ask(question, page=17)


def test_a_search_that_is_cut_short_says_so_and_never_reaches_act(omega):
    endless = json.dumps({"premises": certain("(p a)", "(==> (p $x) (p (f $x $x)))"), "question": "(p $x)"})
    omega.set(reasoner_steps=300)
    counted = omega.ctl("reason", "ask", "--batch", "-", input=endless)
    assert (counted["verdict"], counted["tier"], counted["search"]) == ("true", "HYPOTHESIZE", "budget")


def test_when_the_time_runs_out_there_is_no_answer_rather_than_a_part():
    found = worker.ask({"question": "(p $x)", "premises": ["(p a)"]}, 200_000, 0)
    assert (found["answers"], found["search"], found["out_of_time"]) == ([], "budget", True)


@pytest.mark.slow
def test_a_receipt_of_another_key_fails_unless_that_is_named_or_waived(service, tmp_path):
    service.believe("(--> p hot)")
    own = service.ask("(--> p hot)")["receipt"]
    foreign = resigned(own)
    file = tmp_path / "receipt.json"
    run = service.omega.run
    file.write_text(json.dumps(own))
    assert "this appliance's key" in run("ctl", "reason", "check", file).stdout
    assert "Not signed by this appliance" not in run("ctl", "reason", "export", file).stdout
    elsewhere = Omega(tmp_path).run("ctl", "reason", "check", file, code=1).stderr
    assert "no key is at hand" in elsewhere
    assert "--any-signer" in elsewhere

    file.write_text(json.dumps(foreign))
    for verb in ("check", "export"):
        assert "not this appliance's key" in run("ctl", "reason", verb, file, code=1).stderr
    for option in (["--any-signer"], ["--signer", foreign["signer"]]):
        assert service.omega.ctl("reason", "check", file, *option)["ok"]
        for form in ("html", "dot"):
            report = run("ctl", "reason", "export", file, "--format", form, *option).stdout
            assert "Not signed by this appliance" in report
