"""The providers that go through the real litellm worker, beyond what `test_conformance.py` covers."""

import socket

import pytest

from tests.harness import Fault, call

pytestmark = pytest.mark.slow


def test_any_litellm_provider_shares_the_retries(omega, model):
    omega.set(provider="hosted_vllm/tiny", provider_url=model.url)
    model.will(Fault(429, headers={"Retry-After": "1"}))
    assert omega.use(call("shell", command="echo hi")) == ["hi\n[exit code 0]"]
    assert model.times[1] - model.times[0] >= 1
    assert model.requests[0]["model"] == "tiny"


def test_an_unknown_litellm_provider_is_not_guessed(omega, model):
    omega.set(provider="opnai/gpt-4o", provider_url=model.url)
    assert "Unknown provider opnai" in omega.fails("hi")
    assert not model.bodies


def test_bedrock_gets_the_stored_keys_and_claude_its_cache_marks(omega, site):
    omega.run("ctl", "secrets", "set", "AWS_ACCESS_KEY_ID", input="MADEUPKEYID")
    omega.run("ctl", "secrets", "set", "AWS_SECRET_ACCESS_KEY", input="made-up-secret-key")
    omega.env |= {"AWS_REGION": "eu-west-1", "AWS_EC2_METADATA_DISABLED": "true"}
    omega.set(provider="bedrock/eu.anthropic.claude-opus-4-8", provider_url=site.base)
    site.default = (403, {}, {"message": "You have no access to this model."})
    assert "no access to this model" in omega.fails("hi")
    (request,) = site.seen
    assert "Credential=MADEUPKEYID/" in request.headers["Authorization"]
    assert request.body.count(b"cachePoint") == 2


def test_vertex_is_refused_with_a_way_round(omega):
    assert "Use gemini/MODEL" in omega.fails("hi", "provider=vertex_ai/gemini-3.6-flash")


def test_a_proxy_never_gets_the_prompts_of_a_model_on_this_host(omega):
    omega.set(provider="hosted_vllm/tiny", provider_url=omega.model.url, model_retries=0)
    omega.model.will("Four.")
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))  # It refuses each connection.
        omega.env["HTTP_PROXY"] = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        assert omega.ask("Two and two?") == "Four."
