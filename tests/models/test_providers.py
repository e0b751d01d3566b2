"""Choosing a model, and what happens when it fails."""

import json
import time
from email.utils import formatdate

import pytest

from appliance.models.failure import ModelError
from tests.harness import Fault, Stream, wait_until


def test_with_no_model_the_chat_opens_and_slash_commands_work(bare):
    typed = "/help\n/remember The key is under the mat.\n/recall where is the key\n/status\n/new\n/stop\nhi\n"
    done = bare.run("chat", input=typed + "/reason (|- ((--> a b) (stv 1 0.9)) ((--> b c) (stv 1 0.9)))\n")
    assert done.stderr.splitlines()[1].startswith("No model is set up.")
    for expected in ("/recall QUERY", "under the mat", "provider: none", "No model is set up", "(stv 1.0 0.81)"):
        assert expected in done.stdout
    assert len(bare.fails("hi").splitlines()) == 1


def test_a_key_in_the_environment_chooses_its_preset_and_says_so(bare, model):
    bare.env["ASIONE_API_KEY"] = "made-up-key"
    done = bare.run("chat", f"provider_url={model.url}", input="hi\n")
    assert "asi1-ultra from ASIOne (ASIONE_API_KEY is set)" in done.stderr
    assert model.headers[0]["Authorization"] == "Bearer made-up-key"
    assert model.requests[0]["enable_thinking"] is True


def test_a_local_address_wins_over_a_cloud_key_and_never_gets_it(bare, model):
    bare.env["OPENAI_API_KEY"] = "made-up-key"
    assert bare.ask("hi", f"openaiapi_url={model.url}/") == "Done."
    assert "Authorization" not in model.headers[0]


def test_an_unknown_provider_fails_loudly(omega, model):
    omega.env["OPENAI_API_KEY"] = "made-up-key"
    assert "Did you mean Anthropic?" in omega.run("ask", "hi", "provider=Antropic", code=2).stderr
    assert not model.bodies


def test_a_preset_without_its_key_names_the_variable(bare):
    assert "Set SNET_API_KEY" in bare.fails("hi", "provider=snet")


def test_the_test_preset_replays_then_echoes(bare, tmp_path):
    (tmp_path / "script").write_bytes(b"\xef\xbb\xbfScripted.\r\n\r\n")
    done = bare.run("chat", "provider=Test", f"test_script={tmp_path}/script", input="one\ntwo\n")
    assert done.stdout.split() == ["Scripted.", "Test", "model", "heard:", "two"]


def test_retries_obey_retry_after(omega, model):
    model.will(Fault(429, headers={"Retry-After": "1"}), Fault(503, headers={"Retry-After": "0"}), "Here.")
    assert omega.ask("hi") == "Here."
    assert model.times[1] - model.times[0] >= 1


def test_retry_after_may_be_a_date():
    assert 3000 < ModelError(429, "", formatdate(time.time() + 3600, usegmt=True)).retry_after <= 3600


@pytest.mark.parametrize(
    ("fault", "tries", "words"),
    [
        (Fault(401), 1, "refused the key"),
        (Fault(400, "bad field"), 1, "bad field"),
        (Fault(500, headers={"Retry-After": "0"}), 4, "failed (500)"),
        (Fault(429, headers={"Retry-After": "3600"}), 1, "Try again later"),
        (Fault(307, headers={"Location": "/elsewhere"}), 1, "(307)"),
    ],
)
def test_a_provider_error_is_told_in_plain_words(omega, model, fault, tries, words):
    model.default = fault
    assert words in omega.fails("hi")
    assert len(model.bodies) == tries


def test_a_model_that_stalls_is_not_asked_again(omega, model):
    model.default = Stream("slow", pause=100)
    assert "timed out" in omega.fails("hi", "model_timeout=1.5")
    assert len(wait_until(lambda: model.bodies)) == 1


def test_an_answer_that_breaks_off_is_asked_for_again(omega, model):
    model.will(Stream("Half an", finish=None), "A whole answer.")
    assert omega.ask("hi") == "A whole answer."


def test_the_daily_budget_survives_restarts(omega, model):
    omega.set(daily_token_budget=200)
    omega.ask("one")
    omega.ask("two")
    assert "budget of 200 tokens is spent" in omega.fails("three")
    assert (len(model.bodies), omega.ctl("status")["tokens_today"]) == (2, 220)


def test_logs_hold_no_text_unless_asked(omega, model):
    omega.env |= {"OPENAIAPI_API_KEY": "made-up-key", "OMEGACLAW_LLM_LOG_PATH": str(omega.state / "llm.jsonl")}
    model.default = "Private words and made-up-key."
    omega.ask("Private question")
    assert "[LLM_RAW]" in (log := (omega.state / "service.log").read_text())
    assert "Private" not in log + (omega.state / "llm.jsonl").read_text()
    omega.env["OMEGACLAW_DEBUG_LLM_RAW"] = "1"
    assert "Private words" in omega.run("ask", "again").stderr
    raw = json.loads((omega.state / "llm.jsonl").read_text().splitlines()[1])["raw"]
    assert raw == "Private words and [REDACTED:OPENAIAPI_API_KEY]."
