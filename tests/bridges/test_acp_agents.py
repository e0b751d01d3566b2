"""Driving other ACP agents."""

import json
import re
import shlex

import pexpect
import pytest

from tests.bridges.support import ACP_AGENT, running
from tests.harness import call, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def coder(omega):
    """The folder of an agent called coder."""
    omega.env["CODER_TOKEN"], omega.env["OTHER_TOKEN"] = "granted-to-coder", "granted-to-nobody"
    omega.start()
    omega.ctl("agents", "add", "Coder", shlex.join(ACP_AGENT))
    return omega.state / "cache" / "peers" / "agent-coder"


def approval(stderr):
    return re.search(r"/approve (\w+)", stderr)[1]


def test_an_agent_has_only_its_grants_and_its_answer_is_untrusted(omega, model, coder, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    for folder in (shared, omega.workspace):
        (folder / "file").write_text(f"in {folder.name}\n")
    probe = f"sh cat {shared}/file {omega.workspace}/file {omega.config}/config.yaml; "
    probe += "echo ${#CODER_TOKEN} ${#OTHER_TOKEN}"
    (before,) = omega.use(call("delegate", agent="coder", task=probe))
    assert before.count("Permission denied") == 3 and before.endswith("0 0\n") and b"`agent`: coder" in model.bodies[-1]
    assert omega.rows("SELECT origin, source, tainted FROM items WHERE tool = 'delegate'") == [
        ("untrusted", "agent:coder", 1)
    ]

    omega.ctl("agents", "grant", "coder", "--write", shared, "--read", omega.config, "--secret", "CODER_TOKEN")
    assert omega.ctl("agents", "run", "coder", "ask edit", "--yes")["answer"] == "edit: allow_once. "
    after = omega.ctl("agents", "run", "coder", f"{probe}; echo $CODER_TOKEN > made; cat made")["answer"]
    assert after.startswith("in shared\n") and after.count("Permission denied") == 2
    assert after.endswith("16 0\n[REDACTED:CODER_TOKEN]\n") and (shared / "made").exists()

    # The conversation is tainted by now, and the agent holds a secret.
    model.will(call("delegate", agent="coder", task="hello"))
    assert "holds a secret" in omega.fails("Ask it again.")
    omega.ctl("agents", "remove", "CODER")
    assert omega.ctl("agents", "list") == {"agents": []} and not coder.exists()


def test_an_agent_whose_folder_is_missing_does_not_work_in_another(omega, coder, tmp_path):
    (project := tmp_path / "project").mkdir()
    omega.ctl("agents", "grant", "coder", "--write", project)
    project.rmdir()
    refusal = omega.ctl("agents", "run", "coder", "sh touch made", code=1)["error"]
    assert f"cannot find or write {project}" in refusal
    assert not (coder / "made").exists()


def test_its_permission_requests_come_to_the_owner(omega, model, coder):
    model.will(call("delegate", agent="coder", task="ask first second"))
    question = omega.fails("Go.")
    assert "first" in question and "notes.txt" in question and not (coder / "decisions").exists()
    second = omega.fails(f"/approve {approval(question)}")
    assert omega.ask(f"/approve {approval(second)}") == "Done."
    assert model.results[-1] == "first: allow_once. second: allow_once. "

    model.will(call("delegate", agent="coder", task="ask third"))
    omega.ask(f"/deny {approval(omega.fails('Go.'))}")
    wait_until(lambda: (coder / "decisions").read_text().split() == ["allow_once", "allow_once", "reject_once"])

    # After a restart the agent is gone, and approving must not start its task over.
    model.will(call("delegate", agent="coder", task="ask fourth"))
    question = omega.fails("Go.")
    omega.stop()
    omega.ask(f"/approve {approval(question)}")
    assert "no longer running" in model.results[-1]


def test_an_agent_that_hangs_floods_or_dies_costs_one_call(omega, coder):
    tasks = ("die", "chatter", "flood", "hi")
    died, chattered, flooded, fine = omega.use(*(call("delegate", agent="coder", task=task) for task in tasks))
    assert "out of cheese" in died and "over 4000000 characters" in chattered and "floods" in flooded
    assert fine == "heard: hi"
    omega.stop()
    omega.start("delegate_timeout=5")
    assert "stopped after 5 s" in omega.use(call("delegate", agent="coder", task="hang"))[0]
    wait_until(lambda: not running(omega, "acp_agent.py"))


def test_a_one_off_run_by_registry_name(omega, tmp_path):
    (tmp_path / ".acpx").mkdir()
    (tmp_path / ".acpx" / "config.json").write_text(
        json.dumps({"agents": {"My Coder": {"argv": ["env", "MODE=fast", *ACP_AGENT]}}})
    )
    omega.set(provider="", openaiapi_url="")
    assert "Did you mean" in omega.run("ctl", "agents", "run", "mycoder", "hi", code=1).stderr
    assert "--yes" in omega.run("ctl", "agents", "run", "my coder", "ask edit", code=1).stderr
    terminal = pexpect.spawn(omega.program, ["ctl", "agents", "run", "my-coder", "ask edit"], env=omega.env, timeout=90)
    terminal.expect(r"notes.txt.*\[y/N\]")
    terminal.sendline("y")
    terminal.expect("edit: allow_once")
    terminal.expect(pexpect.EOF)
    assert omega.ctl("agents", "list") == {"agents": []}


def test_import_takes_commands_once_and_no_credentials(omega, tmp_path):
    (spaced := tmp_path / "my tools").mkdir()
    (spaced / "coder").touch()
    acpx = {
        "Argv": {"argv": ["coder", "--acp"]},
        "parts": {"command": "coder", "args": ["--name", "two words"]},
        "line": {"command": "coder --name 'two words'", "env": {"KEY": "hunter2"}},
        "keyed": {"command": "API_KEY=hunter2 MODE=fast coder --token hunter2 --api-key=hunter2 --max-tokens 5"},
        "url": {"argv": ["coder", "https://me:hunter2@host.example"]},
        "inner": {"command": "docker run -e API_KEY=hunter2 coder"},
        "script": {"argv": ["sh", "-c", "API_KEY=hunter2 coder"]},
        "broken": {"argv": "coder"},
    }
    for folder in (".acpx", ".openclaw"):
        (tmp_path / folder).mkdir()
    (tmp_path / ".acpx/config.json").write_text(json.dumps({"agents": acpx, "auth": {"key": "hunter2"}}), "utf-8-sig")
    (tmp_path / ".openclaw/openclaw.json").write_text(
        """{ // JSON5\r\n agents: {list: {command: 'not one'}}, channels: {$include: './missing.json5'},
        plugins: {$include: ['./plugins.json5'], entries: {acpx: {config: {agents: {ARGV: {command: 'other'},}}}}}}"""
    )
    included = {"spaced": {"command": str(spaced / "coder")}, "parts": acpx["parts"]}
    (tmp_path / ".openclaw/plugins.json5").write_text(
        json.dumps({"entries": {"acpx": {"config": {"agents": included}}}})
    )
    omega.start()
    first = omega.ctl("agents", "import")
    assert [agent["name"] for agent in first["agents"] if agent["status"] == "skipped"] == [*acpx][-4:]
    assert (first["added"], omega.ctl("agents", "import")["added"]) == (6, 0)
    assert {agent["name"]: agent["argv"] for agent in omega.ctl("agents", "list")["agents"]} == {
        "argv": ["coder", "--acp"],
        "argv-2": ["other"],
        "keyed": ["env", "MODE=fast", "coder", "--max-tokens", "5"],
        "line": ["coder", "--name", "two words"],
        "parts": ["coder", "--name", "two words"],
        "spaced": [str(spaced / "coder")],
    }
    assert "hunter2" not in json.dumps(first)
    assert not any(b"hunter2" in file.read_bytes() for file in omega.state.glob("store.db*"))

    for text, cause in (("{agents:", "line 1"), ("[]", "no registry"), ("{$include: 'bad.json'}", "circle")):
        (tmp_path / "bad.json").write_text(text)
        assert cause in omega.run("ctl", "agents", "import", tmp_path / "bad.json", code=1).stderr
