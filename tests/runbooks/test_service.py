"""Runbooks through the real program, with a real pack. They act only on files of the test's own."""

import getpass
import json
import os
import pty
import re
import subprocess
from contextlib import closing

import pytest

from appliance import app
from appliance.base.errors import OmegaError
from appliance.base.paths import Home
from appliance.core.store.identity import Identity
from appliance.runbooks.receipt import draw_up
from tests.harness import Omega, ScriptedModel, call, calls, wait_until, write

PACK = """\
about: Pumps
tables:
  pump: {{file: {table}, columns: {{name: text, state: text}}}}
findings:
  stopped: "Pump {{1}} has stopped"
"""
RULES = "stopped(P) :- pump{name: P, state: down}.\n"
RUNBOOKS = """\
note:
  about: Add a line to the log
  parameters: {{word: {{pattern: '[a-z]+'}}}}
  run: [sh, -c, 'echo "$1" | tee -a {log}', sh, "{{word}}"]
  verify: [grep, -qv, bad, {log}]
start:
  about: Start a pump
  parameters: {{pump: {{one_of: [a, b]}}}}
  run: [sh, -c, 'echo started "$1" >> {log}', sh, "{{pump}}"]
  when: plant.stopped({{pump}})
  approval: {approval}
  at_most: 2/h
slow:
  run: [sh, -c, 'echo slow >> {log}; while [ ! -e {log}.go ]; do sleep 0.1; done; echo ended >> {log}']
  timeout: 30
"""


class Plant:
    def __init__(self, folder, model):
        self.omega = Omega(folder, model)
        self.folder = folder
        self.table = folder / "plant/pumps.csv"
        self.table.parent.mkdir()
        self.file = self.omega.config / "runbooks.yaml"
        self.reset()

    def reset(self, approval="always"):
        (self.folder / "log").write_text("")
        self.table.write_text("name,state\na,down\nb,up\n")
        self.file.write_text(RUNBOOKS.format(log=self.folder / "log", approval=approval))

    def install_pack(self, table):
        write(self.folder / "source/plant", {"pack.yaml": PACK.format(table=table), "rules.dl": RULES})
        self.omega.ctl("packs", "install", self.folder / "source/plant")

    @property
    def log(self):
        return (self.folder / "log").read_text().splitlines()

    def call(self, command, /, **arguments):
        with self.omega.client() as client:
            return client.call(command, **arguments)

    def start(self, name, **args):
        return self.call("runbook start", name=name, args=args)

    def approve(self, waiting):
        return self.call("runbook approve", id=waiting["approval"])

    def say(self, *answers):
        """Have the model give these answers in a new conversation, and return the turn's events."""
        self.omega.model.will(*answers)
        with self.omega.client() as client:
            return list(client.request("chat send", {"text": "Go on."}, f"terminal:{os.urandom(4).hex()}"))

    def go_on(self, events, *answers, scope="once"):
        self.omega.model.will(*answers)
        (asked,) = [event for event in events if event["event"] == "approval"]
        with self.omega.client() as client:
            return list(client.request("approvals approve", {"id": asked["id"], "scope": scope}))


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with closing(ScriptedModel()) as model:
        plant = Plant(tmp_path_factory.mktemp("plant"), model)
        with closing(plant.omega):
            plant.omega.start()
            yield plant


@pytest.fixture
def plant(running):
    running.reset()
    return running


@pytest.fixture
def own(tmp_path, model):
    """A plant whose service is the test's alone, and whose table tools may read and not write."""
    plant = Plant(tmp_path, model)
    with closing(plant.omega):
        plant.omega.ctl("grant", "read", plant.table.parent)
        plant.omega.start()
        yield plant


def test_a_run_shows_its_command_waits_runs_once_and_is_journalled(plant):
    waiting = plant.start("note", word="one")
    assert (waiting["status"], plant.log) == ("waiting", [])
    assert f"""sh -c 'echo "$1" | tee -a {plant.folder}/log' sh one""" in waiting["text"]
    with pytest.raises(OmegaError, match="only be approved once"):
        plant.call("approvals approve", id=waiting["approval"], scope="always")
    done = plant.approve(waiting)
    assert (done["status"], done["run"]["output"], plant.log) == ("done", "one", ["one"])
    with pytest.raises(OmegaError, match="Nothing waits"):
        plant.approve(waiting)
    assert plant.start("note", word="one")["status"] == "waiting"

    assert plant.call("runbook history", limit=1)["runs"] == [done["run"]]
    (entry,) = plant.call("journal show", kind="runbook", limit=1)["entries"]
    assert entry["payload"]["receipt"] == plant.omega.ctl("runbook", "receipt", done["run"]["receipt"])
    assert entry["payload"]["receipt"]["run"]["approval"] == waiting["approval"]


def test_a_run_that_is_not_verified_says_so(plant):
    result = plant.approve(plant.start("note", word="bad"))
    assert (result["ok"], result["status"]) == (False, "unverified")
    assert "it is not verified: `grep -qv bad" in result["text"]


def test_an_approval_is_void_once_the_file_gives_another_command(plant):
    waiting = plant.start("note", word="one")
    plant.file.write_text(plant.file.read_text().replace("tee -a", "tee"))
    result = plant.approve(waiting)
    assert (result["status"], plant.log) == ("refused", [])
    assert "has changed since the owner was shown it" in result["text"]


def test_the_model_learns_the_runbooks_and_their_output_is_untrusted(plant):
    events = plant.say(call("runbook", name="note", args={"word": "hello"}))
    assert "- note(word: /[a-z]+/) Add a line to the log" in json.dumps(plant.omega.model.requests[-1])
    assert plant.log == []
    plant.go_on(events, "Done.")
    assert plant.log == ["hello"]
    assert plant.omega.model.results[-1].endswith("hello")
    assert plant.omega.rows("SELECT origin FROM items WHERE tool = 'runbook' ORDER BY id DESC LIMIT 1") == [
        ("untrusted",)
    ]


@pytest.mark.parametrize(
    ("action", "complaint"),
    [
        (call("runbook", name="nte"), "Did you mean note? There are: note, start, slow"),
        (call("runbook", name="rotate-log"), "runbook install rotate-log"),
        (call("runbook"), "runbook install NAME`: restart-unit, rotate-log, shrink-journal"),
        (call("runbook", name="note"), "note needs word"),
        (call("runbook", name="note", args={"word": "a; id"}), "must match [a-z]+ as a whole"),
        (call("runbook", name="start", args={"pump": "a"}), "runs only while plant.stopped"),
        (call("runbook", name="host-command", args={"command": "id"}), "is no runbook"),
        (call("host-command", command="id"), "is turned off"),
        (call("propose-runbook", name="x", about="X", run=["rm -r a"]), "never a shell line"),
        (call("propose-runbook", name="host-command", about="X", run=["id"]), "Only the operator"),
    ],
)
def test_a_wrong_call_is_refused_before_the_owner_is_asked(plant, action, complaint):
    events = plant.say(action, "Done.")
    assert complaint in plant.omega.model.results[-1]
    assert "approval" not in [event["event"] for event in events]


def test_host_command_is_approved_each_time_in_full(plant):
    plant.file.write_text(f"host-command: {{account: {getpass.getuser()}}}")
    line = f"echo {'x' * 2000} \u202e| wc -l >> {plant.folder}/log"
    for runs in (1, 2):
        events = plant.say(call("host-command", command=line))
        assert json.dumps(line) in events[-2]["text"]
        plant.go_on(events, "Done.")
        assert plant.log == ["1"] * runs


def test_no_runbook_runs_a_program_that_tools_can_write_or_while_the_file_is_wrong(plant):
    plant.file.write_text(f"mine: {{run: [{plant.omega.workspace}/fix.sh]}}")
    assert "which tools can write" in plant.start("mine")["text"]
    plant.file.write_text("mine: {run: true, x: y}")
    plant.say(call("runbook", name="mine"), "Done.")
    assert "runbooks.yaml, line 1: unknown key x" in plant.omega.model.results[-1]


def test_a_proposal_does_nothing_until_the_operator_installs_the_very_text(plant):
    def propose(word):
        plant.say(call("propose-runbook", name="greet", about="Greet", run=["echo", word]), "Done.")
        return re.search(r"proposal-\w+", plant.omega.model.results[-1])[0]

    replaced = propose("hi")
    latest = propose("héllo")
    assert [proposal["id"] for proposal in plant.call("runbook list")["proposals"]] == [latest]
    assert latest != replaced
    with pytest.raises(OmegaError, match="There is no runbook 'greet'"):
        plant.start("greet")
    plant.omega.ctl("runbook", "install", latest, "--yes")
    assert plant.approve(plant.start("greet"))["run"]["output"] == "héllo"
    assert plant.call("runbook list")["proposals"] == []


def test_in_a_batch_each_command_is_shown(plant):
    events = plant.say(calls(*(call("runbook", name="note", args={"word": word}) for word in ("one", "two"))))
    listed = plant.omega.run("ctl", "approvals", "list").stdout
    assert all(f"/log' sh {word}" in text for word in ("one", "two") for text in (events[-2]["text"], listed))
    plant.go_on(events, "Done.", scope="all")
    assert plant.log == ["one", "two"]


@pytest.mark.slow
def test_forget_takes_the_runs_that_hold_a_phrase(plant):
    run = plant.approve(plant.start("note", word="zanzibarite"))["run"]
    plant.omega.ctl("memory", "forget", "zanzibarite", "--all", "--yes")
    assert run not in plant.call("runbook history")["runs"]
    assert not any(b"zanzibarite" in path.read_bytes() for path in plant.omega.state.glob("store.db*"))


@pytest.mark.slow
def test_the_finding_that_is_meant_is_shown_and_forget_reaches_the_other_rows(own):
    own.install_pack(own.table)
    own.table.write_text("name,state\na,down\nb,down\nнасос Зарница,up\n")
    waiting = own.start("start", pump="b")
    assert "Pump b has stopped\n    pump, line 3: name b, state down" in waiting["text"]
    assert own.approve(waiting)["status"] == "done"
    own.omega.ctl("memory", "forget", "зарница", "--all", "--yes")
    assert own.call("runbook history")["runs"] == []
    assert "Зарница" not in str(own.call("journal show", limit=100))


@pytest.mark.slow
def test_a_condition_is_shown_and_is_worked_out_again_after_the_approval(own):
    own.install_pack(own.table)
    assert own.start("start", pump="b")["status"] == "not_needed"
    waiting = own.start("start", pump="a")
    assert "Pump a has stopped\n    pump, line 2: name a, state down" in waiting["text"]
    own.table.write_text("name,state\na,up\n")
    assert (own.approve(waiting)["status"], own.log) == ("not_needed", [])


@pytest.mark.slow
def test_on_proof_it_runs_unasked_within_its_rate_and_the_receipt_checks_elsewhere(own, tmp_path):
    own.install_pack(own.table)
    own.reset(approval="proof")
    own.table.write_text("name,state\na,down\nb\n")
    assert "That is unknown" in own.start("start", pump="a")["text"]
    own.reset(approval="proof")
    own.say(call("runbook", name="start", args={"pump": "a"}), "Done.")
    run = own.omega.ctl("runbook", "run", "start", "pump=a")["run"]
    own.omega.stop()
    stopped = own.omega.ctl("runbook", "run", "start", "pump=a", code=1)
    assert (stopped["status"], own.log) == ("over_rate", ["started a"] * 2)
    assert "has reached its limit of 2/h" in stopped["text"]

    receipt = own.omega.ctl("runbook", "receipt", run["id"])
    elsewhere = Omega(tmp_path / "elsewhere")

    def check(receipt, code):
        words = ("ctl", "reason", "check", "-", "--signer", receipt["signer"])
        done = elsewhere.run(*words, input=json.dumps(receipt), code=code)
        return done.stdout + done.stderr

    assert 'Its condition held: plant.stopped("a").' in check(receipt, 0)
    assert "changed after it was signed" in check({**receipt, "run": {**receipt["run"], "outcome": "failed"}}, 1)
    assert "changed after it was signed" in check({**receipt, "audit": {**receipt["audit"], "signature": "00"}}, 1)
    # Another audit holds by itself, and has the same finding, but a run's signature is for its own.
    own.omega.ctl("audit", "plant", "--at", "2026-03-01", "--receipt", tmp_path / "other.json", code=3)
    another = json.loads((tmp_path / "other.json").read_text())
    check(another, 0)
    assert "changed after it was signed" in check({**receipt, "audit": another}, 1)
    assert "does not hold" in check({**receipt, "audit": {**receipt["audit"], "findings": []}}, 1)

    # Not even the holder of the key can sign a run that its audit does not bear out.
    with closing(app.open_store(Home(own.omega.config, own.omega.state, own.omega.workspace))) as store:
        other = {**receipt["run"], "arguments": {"pump": "b"}, "when": 'plant.stopped("b")'}
        forged = draw_up(other, receipt["rests_on"], receipt["audit"]["signature"], Identity(store))
        bare = draw_up(receipt["run"], receipt["rests_on"], None, Identity(store))
    assert 'Its audit has no finding plant.stopped("b")' in check({**forged, "audit": receipt["audit"]}, 1)
    assert "lacks the audit" in check({**receipt, "audit": receipt["audit"]["signature"]}, 1)
    assert "lacks the audit" in check(bare, 1)


@pytest.mark.slow
def test_rows_that_the_model_could_have_written_are_no_proof(own):
    table = own.omega.workspace / "pumps.csv"
    table.write_text(own.table.read_text())
    own.install_pack(table)
    own.reset(approval="proof")
    result = own.start("start", pump="a")
    assert (result["status"], own.log) == ("refused", [])
    assert "The result is a draft" in result["text"]


@pytest.mark.slow
def test_a_crash_in_mid_run_gives_an_unknown_outcome_and_no_second_run(own):
    waiting = own.start("slow")
    own.omega.spawn("ctl", "approvals", "approve", waiting["approval"], stderr=subprocess.DEVNULL)
    wait_until(lambda: own.log)
    own.omega.kill()
    (own.folder / "log.go").touch()
    wait_until(lambda: "ended" in own.log)  # The helper sees the command through.
    own.omega.start()
    (run,) = own.call("runbook history")["runs"]
    assert (run["outcome"], run["problem"]) == ("unknown", "the service was stopped meanwhile")
    assert own.call("journal show", kind="runbook")["entries"][0]["payload"]["outcome"] == "unknown"
    assert own.call("approvals list")["approvals"] == []
    assert own.log == ["slow", "ended"]


@pytest.mark.slow
def test_a_new_operator_turns_one_on_checks_the_file_and_is_asked_at_the_terminal(tmp_path):
    plant = Plant(tmp_path, None)
    omega = plant.omega
    omega.ctl("init", "--runbook", "shrink-journal")
    listed = omega.run("ctl", "runbook", "list").stdout
    assert "journalctl --rotate '--vacuum-size={size}'" in listed
    assert "  rotate-log  Rotate" in listed

    terminal, stdin = pty.openpty()
    os.write(terminal, b"y\n")
    command = [omega.program, "ctl", "runbook", "run", "note", "word=one"]
    done = subprocess.run(command, env=omega.env, stdin=stdin, capture_output=True, text=True)
    os.close(terminal)
    os.close(stdin)
    assert (done.returncode, plant.log) == (0, ["one"]), done.stderr
    assert "tee -a" in done.stderr
    assert "omegaclaw-ctl runbook receipt 1" in done.stdout

    plant.file.write_text("note:\n  run: echo one\n")
    assert "line 2: run is a list of words" in omega.run("ctl", "config", "check", code=2).stderr
