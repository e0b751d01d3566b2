"""Secrets: stored sealed, and found nowhere else."""

import base64
import json
import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.secrets import masking
from tests.harness import call

STORED, GIVEN, CREDENTIAL = 'plum "tree" 8812/x', "pear-tree-77130", "quince-tree-6604"
HASH, TOKEN = "9fceb02d0ae598e95dc970b74767f19372d61af8", "ghp_" + "a1B2" * 9


def everything_kept(omega):
    files = [path.read_bytes() for path in (*omega.state.rglob("*"), omega.log) if path.is_file()]
    return b"".join([*files, *omega.model.bodies]).decode(errors="replace")


def test_no_secret_reaches_a_prompt_a_log_the_store_or_a_reply(omega, start, tmp_path):
    (tmp_path / "credentials").mkdir()
    (tmp_path / "credentials/deploy").write_text(CREDENTIAL + "\n")
    omega.env |= {"SOME_TOKEN": GIVEN, "CREDENTIALS_DIRECTORY": str(tmp_path / "credentials")}
    talk = start(log_level="debug")
    omega.ctl("secrets", "set", "fruit", input=f"\ufeff{STORED}\r\n")
    (omega.workspace / "left.env").write_text(f"A={STORED}\nB={GIVEN}\nC={CREDENTIAL}\nD={TOKEN}\n")
    events = talk.say(
        f"My key is {GIVEN}.",
        call("shell", command=f"env; cat left.env {tmp_path}/credentials/deploy {omega.state}/secrets.key"),
        call("read-file", path="left.env"),
        call("shell", command="head -1 left.env | base64"),
        call("write-file", path="copy", content=STORED),
        f"They are {STORED} and {TOKEN}.",
    )
    assert (
        "A=[REDACTED:FRUIT]\nB=[REDACTED:SOME_TOKEN]\nC=[REDACTED:DEPLOY]\nD=[REDACTED:github_token]"
        in (talk.model.results[1])
    )
    assert "[REDACTED:FRUIT]" in talk.model.results[2]
    listed = omega.ctl("secrets", "list")["secrets"]
    assert [(found["name"], found["source"]) for found in listed] == [
        ("DEPLOY", "systemd"),
        ("FRUIT", "stored"),
        ("SOME_TOKEN", "environment"),
    ]
    omega.stop()
    kept = everything_kept(omega) + json.dumps(events)
    assert not re.findall(f"8812/x|{GIVEN}|{CREDENTIAL}|{TOKEN}", kept)
    assert not (omega.workspace / "copy").exists()


def test_masking_damages_no_file(omega, start):
    talk, path = start(), omega.workspace / "settings.ini"
    path.write_text(f"commit={HASH}\ntoken={TOKEN}\nport=1\n")
    shown = talk.use(call("read-file", path=path.name))
    assert shown == f"commit={HASH}\ntoken=[REDACTED:github_token]\nport=1\n"
    for damaging in (
        call("write-file", path=path.name, content=shown),
        call("edit-file", path=path.name, old="port=1", new=shown),
        call("shell", command=f"echo '{shown}' > {path.name}"),
    ):
        assert "would damage a file" in talk.use(damaging)
    talk.use(call("edit-file", path=path.name, old="port=1", new="port=2"))
    assert path.read_text() == f"commit={HASH}\ntoken={TOKEN}\nport=2\n"
    talk.use(call("write-file", path="example", content=f"{TOKEN} {HASH} [REDACTED:by hand]"))
    assert (omega.workspace / "example").read_text() == f"{TOKEN} {HASH} [REDACTED:by hand]"
    assert TOKEN not in everything_kept(omega)


@pytest.mark.slow
def test_a_new_key_reaches_the_model_at_a_reload(omega, model):
    omega.start()
    assert "config reload" in omega.run("ctl", "secrets", "set", "OPENAIAPI_API_KEY", input=GIVEN).stdout
    omega.ctl("config", "reload")
    omega.ask("hi")
    assert model.headers[-1]["Authorization"] == f"Bearer {GIVEN}"


def test_a_stored_secret_lasts_until_removed_and_needs_its_key(omega, model, tmp_path):
    (tmp_path / "credentials").mkdir()
    (tmp_path / "credentials/secrets.key").write_bytes(os.urandom(32))
    omega.env["CREDENTIALS_DIRECTORY"] = str(tmp_path / "credentials")
    omega.ctl("secrets", "set", "OPENAIAPI_API_KEY", input=GIVEN)
    omega.ask("hi")
    assert model.headers[-1]["Authorization"] == f"Bearer {GIVEN}"
    assert not (omega.state / "secrets.key").exists()
    assert "from 6 to" in omega.ctl("secrets", "set", "SHORT", input="abc", code=2)["error"]
    omega.ctl("secrets", "remove", "openaiapi_api_key")
    assert omega.ctl("secrets", "list")["secrets"] == []
    (tmp_path / "credentials/secrets.key").write_bytes(os.urandom(32))
    assert "cannot be opened with the key" in omega.run("ask", "hi", code=2).stderr


@pytest.mark.parametrize(
    "token",
    [
        *(TOKEN, "sk-ant-api03-" + "x1" * 20, "sk-proj-" + "Ab3" * 16, "AKIA" + "Q7" * 8, "xoxb-1" + "2-ab" * 8),
        *(
            "Bearer " + "a1" * 16,
            f"eyJ{'a' * 12}.eyJ{'b' * 12}.{'c' * 12}",
            f"-----BEGIN EC PRIVATE KEY-----\n{'Q' * 64}",
        ),
    ],
)
def test_token_shapes_are_masked_in_text_and_in_json(token):
    assert token[-8:] not in masking.mask_shapes(f"key={token};")
    assert token[-8:] not in json.loads(masking.mask_shapes(json.dumps(f"key:\n{token}")))


@pytest.mark.parametrize(
    "text",
    [
        HASH,
        "risk-assessment-of-the-whole-plant-2024",
        "sk-learn-is-a-library-for-models",
        "Bearer responsibilities.apply",
    ],
)
def test_ordinary_text_is_not_masked(text):
    assert masking.mask_shapes(text) == text


@given(st.text(min_size=18, max_size=60), st.binary(max_size=5), st.binary(max_size=5))
def test_a_secret_is_found_at_any_offset_in_base64(secret, before, after):
    encoded = base64.b64encode(before + secret.encode() + after).decode()
    assert any(spelling.text in encoded for spelling in masking.spellings("KEY", secret))
