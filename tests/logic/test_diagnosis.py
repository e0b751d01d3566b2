"""Probes and diagnosis, through the real agent and the real sandbox."""

import hashlib
import shutil

import pytest

from appliance.base.errors import OmegaError
from tests.harness import call
from tests.logic.service import EXAMPLES


def declare(service, probes):
    (service.omega.config / "reasoning.yaml").write_text(
        probes.replace("believe:", f"space: {service.space}\n    believe:")
    )


def probe(service, **keys):
    lines = "".join(f"    {key}: '{value}'\n" for key, value in keys.items() if key != "above")
    declare(service, f"probes:\n  one:\n{lines}" + (f"    above: {keys['above']}\n" if "above" in keys else ""))
    return service("probe")


def test_from_a_manual_and_a_raw_log_to_a_diagnosis(service):
    shutil.copytree(EXAMPLES / "pump", service.plant, dirs_exist_ok=True)
    declare(service, (EXAMPLES / "pump/reasoning.yaml").read_text().replace("/srv/plant", str(service.plant)))
    manual = service.plant / "manual.txt"
    worn = "(==> (and (--> $p vibrating) (--> $p hot)) (--> $p worn-bearing))"
    results, reply = service.talk(
        "What is wrong with pump 7?",
        call("read-file", path=str(manual)),
        service.quoting(worn, "A pump that vibrates and runs hot has a worn bearing.", 1),
        service.quoting("(==> (--> $p cavitating) (--> $p vibrating))", "Cavitation makes a pump vibrate.", 1),
        service.tool("diagnose", about="pump-7"),
    )
    assert (
        "1. TRUE, if this reading is right (f 1, c 0.729, HYPOTHESIZE): pump-7 counts as ‘worn-bearing’" in results[-1]
    )
    assert (
        "2. HYPOTHESIS, if this reading is right (f 1, c 0.447, HYPOTHESIZE): pump-7 counts as ‘cavitating’"
        in results[-1]
    )
    receipt = service("receipt", id=reply.partition("⊢ Receipt ")[2][:13])["receipt"]
    assert service("verify", receipt=receipt)["verdict"] == "true"
    rule = next(premise for premise in receipt["premises"] if not premise["formal"])
    assert (rule["source"], rule["sha256"]) == (str(manual), hashlib.sha256(manual.read_bytes()).hexdigest())
    assert rule["place"].startswith("line 3")
    assert service.ask("(--> pump-8 vibrating)")["verdict"] == "false"


def test_the_best_check_splits_the_causes_and_its_result_reorders_them(service):
    effects = {"leak": "low wet", "clog": "low loud", "air": "low loud", "frost": "cold"}
    service.believe(*(f"(==> {cause} {sign})" for cause, signs in effects.items() for sign in signs.split()))
    service.believe("(==> air foam)", "(==> low slow)", "low")
    first = service("diagnose")
    assert {cause["statement"] for cause in first["causes"]} == {"leak", "clog", "air"}
    assert [effect["statement"] for effect in first["follows"]] == ["slow"]
    assert first["check"]["statement"] in ("wet", "loud", "foam")
    service.believe("loud", "(not foam)")
    second = service("diagnose")
    assert [cause["statement"] for cause in second["causes"]] == ["clog", "leak", "air"]
    assert second["check"]["statement"] == "wet"


def test_a_symptom_that_is_only_named_makes_the_diagnosis_hypothetical(service):
    service.believe("(==> (--> $x worn) (--> $x loud))")
    (cause,) = service("diagnose", about="(--> fan loud)")["causes"]
    assert (cause["statement"], cause["receipt"]["hypothetical"]) == ("(--> fan worn)", True)


def test_a_new_reading_replaces_the_last_and_a_bad_one_withdraws_it(service):
    log = service.plant / "level.log"
    for text, verdict in (("\ufeffL=12\r\n", "true"), ("L=12\nL=3\n", "false"), ("L=12\nL=3;5\n", "unknown")):
        log.write_text(text)
        result = probe(service, file=log, pattern=r"L=(\S+)$", above=10, believe="full")
        assert service.ask("full")["verdict"] == verdict
    assert "line 2, “L=3;5”: '3;5' is not a number" in result["error"]


def test_a_command_is_judged_by_its_output_or_its_exit_code(service):
    assert (
        probe(service, command="echo load 9", pattern=r"load (\d+)", above='"4"', believe="busy")["beliefs"][0]["f"]
        == 1
    )
    assert probe(service, command="false", believe="busy")["beliefs"][0]["f"] == 0
    assert "exit code 127" in probe(service, command="no-such-program", believe="busy")["error"]


def test_a_probe_cannot_read_what_the_model_can_write(service):
    (own := service.omega.workspace / "fake.log").write_text("L=99")
    (link := service.plant / "link.log").symlink_to(own)
    for source in ({"file": own}, {"file": link}, {"command": f"cat {own}"}):
        assert probe(service, **source, pattern=r"L=(\d+)", above=1, believe="full").keys() >= {"error"}
    assert not service("list")["beliefs"]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"believe": "p"}, "either a file or a command"),
        ({"believe": "p", "command": "true", "pattern": "("}, "not a regular expression"),
        ({"believe": "p", "command": "true", "max_age": "15"}, "max_age must be a length of time"),
        ({"believe": "(p $x)", "command": "true"}, "no named group"),
        ({"believe": "p", "command": "true", "pattern": "a", "above": 1}, "one group"),
        ({"believe": "p", "command": "true", "pattern": "(a)", "above": ""}, "above must be a number"),
    ],
)
def test_a_mistake_in_a_probe_names_its_line(service, keys, cause):
    with pytest.raises(OmegaError, match=rf"reasoning.yaml, line \d: .*{cause}"):
        probe(service, **keys)


def test_a_guess_of_the_model_s_does_not_hide_the_fault(service):
    service.believe("(==> (and (--> $x loud) (--> $x hot)) (--> $x worn))", "(--> fan loud)", "(--> fan hot)")
    service.talk("Go.", service.tool("believe", statement="(--> fan worn)"))
    shown = service.omega.ask(f"/diagnose &{service.space} fan")
    assert "1. TRUE (f 1, c 0.729, ACT): fan counts as ‘worn’" in shown


def test_a_diagnosis_names_each_limit_that_it_meets(service):
    service.believe("(==> (--> $x worn) (--> $x loud))")
    service.believe("(--> fan loud)")
    assert service("diagnose")["left_out"] == []
    service.load("".join(f"((--> pump{number} loud) (stv 1 0.9))\n" for number in range(500)), name="/pumps.metta")
    facts, causes, shown = service("diagnose")["left_out"]
    assert "500 newest facts" in facts
    assert "more causes" in causes
    assert "not shown: 30" in shown
    assert service("diagnose", about="fan")["left_out"] == []
