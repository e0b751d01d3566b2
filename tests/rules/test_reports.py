"""Packs, their reports and their receipts, with the worker's code in this process."""

import base64
import copy
import csv
import io
import json
import re
from contextlib import closing
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from appliance import app
from appliance.base.errors import OmegaError
from appliance.core.store.identity import Identity
from appliance.core.store.store import IN_MEMORY, Store
from appliance.install_trust.bundle import Bundle
from appliance.rules import display, exports, html_report, opened, receipt, seal
from appliance.rules.worker import Session
from tests.rules import packs

DOCS = Path(__file__).parents[2] / "docs"


def supply(name, data):
    return {"source": name, "origin": "operator", "written": 0, "data": base64.b64encode(data).decode()}


def load(session, manifest, rules, at=""):
    task = {"folder": "travel", "manifest": manifest, "rules": rules, "origin": "operator", "zone": "UTC", "at": at}
    return session.load(task)["fault"]


def travel(manifest=None, rules=packs.RULES, claims=packs.ROWS["claims.csv"], receipts=packs.ROWS["receipts.csv"]):
    session = Session()
    assert load(session, manifest or packs.manifest(), rules) == ""
    session.supply("claim", supply("claims.csv", claims.encode()))
    session.supply("receipt", supply("receipts.csv", receipts.encode()))
    return session


def shipped(name, at=""):
    found = opened.shipped(name)
    session = Session()
    assert load(session, found.pack.manifest, found.pack.rules, at) == ""
    for table in found.pack.tables.values():
        session.supply(table.name, supply(table.file, found.bundle.files[table.file]))
    return session


def report(session, with_rows=True):
    batches = session.findings(with_rows, with_keys=False, limit=None)
    findings = [finding for batch in batches for finding in json.loads(batch)]
    return {"findings": findings, **session.summary()}


@pytest.fixture(scope="module")
def identity():
    with closing(Store(IN_MEMORY, app.migrations())) as store:
        yield Identity(store)


def signed(content, identity):
    covered = seal.covered_text(content)
    return json.loads(seal.sealed(covered, seal.sign(seal.hash_of(covered), identity)))


def receipt_of(session, identity):
    _, *pieces = session.receipt(None)
    return signed(json.loads("".join(pieces)), identity)


SHIPPED = {
    "expenses": [
        "Claim c1 breaks the rule on receipts",
        "Claim c3 breaks the rule on lateness",
        "Claim c7 breaks the rule on approval",
        "The meals of bob on 2026-03-10 come to 65.5, which is over the limit",
        "Claims c10 and c9 are for the same expense",
    ],
    "plant-alarms": [
        "pump-7 has vibrated above its limit for ten minutes, and is at 9.2 mm/s",
        "pump-7 is at 96 °C",
        "pump-8 has sent no reading for 15 minutes",
    ],
    "exposed-packages": [
        "libchart 2.0~rc1-1 has EXAMPLE-2, which 2.0-1 fixes",
        "libunpack 1:1.9-3 has EXAMPLE-1, which 1:1.10-1 fixes",
        "http-core is exposed to EXAMPLE-1 through libunpack",
        "portal is exposed to EXAMPLE-1 through libunpack",
        "reporter is exposed to EXAMPLE-2 through libchart",
        "web-kit is exposed to EXAMPLE-1 through libunpack",
    ],
}


@pytest.mark.parametrize("name", opened.shipped_names())
def test_a_shipped_pack_passes_its_examples(name):
    pack = opened.shipped(name).pack
    session = Session()
    assert load(session, pack.manifest, pack.rules, "") == ""
    tested = session.test()
    assert tested["examples"] >= 2 and tested["failures"] == []


@pytest.mark.parametrize("name", SHIPPED)
def test_an_example_pack_finds_just_what_its_samples_hold(name, identity):
    session = shipped(name, at="2026-03-02T06:30Z")
    found = report(session)
    assert [finding["text"] for finding in found["findings"]] == SHIPPED[name]
    assert all(finding["rows"] for finding in found["findings"])
    assert found["unknown"] == []
    assert receipt.check(receipt_of(session, identity))["counts"] == found["counts"]


def test_each_rule_of_the_shipped_policy_quotes_it():
    policy = opened.shipped("expenses").bundle.files["policy.md"]
    rules, unquoted = shipped("expenses").read_back(supply("policy.md", policy)).values()
    assert unquoted == ["The same expense is not claimed twice."]
    assert [(rule["fault"], rule["unquoted_numbers"]) for rule in rules] == [("", [])] * 8


def test_the_packs_in_the_manual_and_in_the_models_guide_pass_their_examples():
    page = (DOCS / "rule-packs.md").read_text()
    in_manual = [re.search(rf"```\w+\n([#%] travel/{name}.*?)```", page, re.DOTALL)[1] for name in ("pack", "rules")]
    guide = Path(opened.__file__).with_name("guide.txt").read_text()
    in_guide = [re.search(rf"\n({start}.*?)\n\n", guide, re.DOTALL)[1] for start in ("about:", "% quote:")]
    for manifest, rules in (in_manual, in_guide):
        session = Session()
        assert load(session, manifest, rules) == ""
        assert session.test() == {"examples": 1, "failures": []}


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("  large:", "  lareg:", "pack.yaml, line 11: no rule of rules.dl has the head lareg. Did you mean large?"),
        ("is for {2}", "is for {3}", "line 11: large has no argument {3}"),
        ("is for {2}", "is for {Amount}", "line 11: {Amount} stands for nothing"),
        ("examples:", "exampels:", "unknown key exampels. Did you mean examples?"),
        ("amount: number", "amount: money", "line 5: the type of amount"),
    ],
)
def test_a_mistake_in_the_manifest_is_named_with_its_line(old, new, fault):
    assert fault in load(Session(), packs.manifest().replace(old, new), packs.RULES)


def test_an_example_that_fails_says_what_is_missing_and_what_is_too_much():
    session = travel(packs.manifest().replace("[[c1, receipts]]", "[[c9, receipts]]"))
    assert session.test()["failures"] == [
        "travel/pack.yaml, line 13: violation(c9, receipts) is expected, and not found",
        "travel/pack.yaml, line 13: violation(c1, receipts) is found, and not expected",
    ]
    expects_none = travel(packs.manifest().replace("{violation: [[c1, receipts]]}", "{}"))
    assert len(expects_none.test()["failures"]) == 1


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_pack_with_other_line_ends_and_in_another_script_finds_the_same(line_end):
    texts = {"pack.yaml": packs.manifest().replace("receipts]", "квитанции]"), "rules.dl": packs.RULES}
    texts["rules.dl"] = texts["rules.dl"].replace("receipts)", "квитанции)")
    files = {name: text.replace("\n", line_end).encode("utf-8-sig") for name, text in texts.items()}
    pack = opened.read_bundle(Bundle("командировки", files))
    session = travel(pack.manifest, pack.rules)
    assert session.test()["failures"] == []
    assert report(session)["findings"][0]["text"] == "Claim c1 breaks the rule on квитанции"


def test_a_line_that_was_left_out_is_told_in_a_report_and_in_an_answer():
    manifest = packs.manifest().replace("{claim: text}", r"{claim: text}, pattern: 'for (?P<claim>\w+)'")
    session = travel(manifest, receipts="for c3\nsomething else\n")
    assert "2 findings in the rows that were read, but some lines were not" in display.format_report(report(session))
    (answered,) = session.query("receipt{claim: C}", None)
    assert "\nreceipt: " in display.format_answered(answered)


def test_an_empty_log_and_an_absent_optional_key_are_no_unread_lines():
    manifest = packs.manifest().replace("{claim: text}", r"{claim: text}, pattern: 'for (?P<claim>\w+)'")
    shown = display.format_report(report(travel(manifest, claims='[{"id": "c1", "amount": 5}]', receipts="")))
    assert "no findings, and all was looked at" in shown and "No row has the key note." in shown


def test_a_number_that_json_would_round_is_text():
    (finding,) = report(travel(claims="id,amount,note\nc3,12345678901234567.89,\n"))["findings"]
    assert finding["args"] == ["c3", "12345678901234567.89"]


def test_a_quote_is_widened_to_its_sentence_and_a_number_of_the_rules_own_is_pointed_out():
    rules = packs.RULES.replace("A > 75", "A > 750").replace("are reported", "are welcome")
    (first, second), unquoted = travel(rules=rules).read_back(supply("policy.md", packs.POLICY.encode())).values()
    assert unquoted == ["Claims of 1,000 or more are reported."]
    assert first["quote"] == "A claim over 75 needs a receipt, unless it is for parking."
    assert first["unquoted_numbers"] == ["750"]
    assert second["fault"] == "the policy does not say “Claims of 1,000 or more are welcome”"


HOSTILE = [
    "=1+1",
    "@SUM(A1)",
    "-2+3",
    "<script>alert(1)</script>",
    "[a](http://a.test) {0}",
    "报销\ntravel: no findings",
]


@pytest.fixture(scope="module")
def hostile():
    """A report whose ids are `HOSTILE`, in which `violation` is unknown."""
    claims = io.StringIO()
    csv.writer(claims).writerows([["id", "amount", "note"], *([text, 2000, ""] for text in HOSTILE)])
    session = travel(claims=claims.getvalue(), receipts="other\nx\n")
    read = {"policy": "", **session.read_back(None)}
    return report(session), read


def test_in_text_no_cell_makes_a_line_of_its_own(hostile):
    lines = display.format_report(hostile[0]).splitlines()
    (headline,) = [line for line in lines if line.startswith("travel:")]
    assert headline.startswith("travel: 6 findings so far, and the rest is unknown")


def test_in_csv_cells_stay_text_and_the_unknown_is_a_row(hostile):
    rows = list(csv.DictReader(io.StringIO(exports.as_csv(hostile[0]))))
    assert {row["arg1"] for row in rows[:-1]} == {"'=1+1", "'@SUM(A1)", "'-2+3", *HOSTILE[3:]}
    assert (rows[-1]["status"], rows[-1]["rule"]) == ("unknown", "violation")


def test_in_html_cells_stay_text_and_the_unknown_is_told(hostile):
    page = LexborHTMLParser(html_report.as_html(*hostile))
    assert not page.css("script") and not page.css("a")
    assert all(f"Claim {text} is for 2000" in page.body.text() for text in HOSTILE)
    assert "the rest is unknown" in page.css_first(".verdict.unknown").text()
    assert hostile[0]["tables"][0]["sha256"] in page.body.text()


def test_in_sarif_a_row_is_a_location_and_the_unknown_fails_the_run(hostile):
    (run,) = json.loads(exports.as_sarif(hostile[0], {"large": "Large"}))["runs"]
    assert run["invocations"][0]["executionSuccessful"] is False
    results = {result["properties"]["args"][0]: result for result in run["results"]}
    place = results["@SUM(A1)"]["locations"][0]["physicalLocation"]
    assert place == {"artifactLocation": {"uri": "claims.csv"}, "region": {"startLine": 3}}
    assert results[HOSTILE[4]]["message"]["text"] == r"Claim \[a\](http://a.test) {{0}} is for 2000"


def drop_finding(content):
    del content["findings"][0]
    content["counts"]["violation"] = 0


def drop_finding_and_its_fact(content):
    drop_finding(content)
    content["proof"]["facts"] = [fact for fact in content["proof"]["facts"] if "receipts" not in fact]


def add_finding(content):
    content["findings"].insert(1, {**content["findings"][0], "args": ["c2", "receipts"]})
    content["counts"]["violation"] = 2


FORGERIES = {
    "a finding dropped": drop_finding,
    "a finding dropped with its fact": drop_finding_and_its_fact,
    "a finding added": add_finding,
    "an argument changed": lambda content: content["findings"][1]["args"].__setitem__(1, 999),
    "the words changed": lambda content: content["findings"][0].update(text="Claim c1 is fine"),
    "a kind of finding left out": lambda content: content.update(
        manifest=content["manifest"].replace('  large: "Claim {1} is for {2}"\n', ""),
        findings=content["findings"][:1],
        counts={"violation": 1},
    ),
    "a rule loosened": lambda content: content["proof"].update(rules=packs.RULES.replace("A > 75", "A > 70")),
    "a draft's mark taken off": lambda content: content["tables"][0].update(origin="model"),
    "the count of rows changed": lambda content: content["tables"][0].update(rows=500),
    "the time changed": lambda content: content.update(at="2020-01-01"),
    "a remark added": lambda content: content.update(verdict="clean"),
    "a part missing": lambda content: content.pop("tables"),
}


@pytest.fixture(scope="module")
def true_receipt(identity):
    return receipt_of(travel(), identity)


@pytest.mark.parametrize("forge", FORGERIES.values(), ids=FORGERIES)
def test_a_forged_receipt_is_refused_though_it_is_signed_again(forge, true_receipt, identity):
    content = copy.deepcopy(true_receipt)
    assert receipt.check(signed(content, identity))["counts"] == {"violation": 1, "large": 1}
    forge(content)
    with pytest.raises(OmegaError) as refusal:
        receipt.check(signed(content, identity))
    assert "signed" not in str(refusal.value)


def test_what_only_the_signer_vouches_for_cannot_change_under_the_signature(true_receipt):
    content = copy.deepcopy(true_receipt)
    content["tables"][0]["source"] = "/srv/other.csv"
    with pytest.raises(OmegaError, match="changed after it was signed"):
        receipt.check(content)


def test_a_receipt_of_an_unknown_result_holds_only_while_it_says_so(identity):
    content = receipt_of(travel(receipts="other\nx\n"), identity)
    content["unknown"][0]["why"] = "as another release put it"
    assert receipt.check(signed(content, identity))["unknown"] == content["unknown"]
    content["unknown"] = []
    with pytest.raises(OmegaError, match="`unknown` is not what"):
        receipt.check(signed(content, identity))


def test_a_stored_receipt_of_format_1_still_holds():
    stored = json.loads((Path(__file__).parents[1] / "data/audit-receipt-format-1.json").read_text())
    assert receipt.check(stored)["counts"] == {"violation": 3, "meals_over_limit": 1, "duplicate": 1}
