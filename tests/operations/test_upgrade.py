"""What release 0.1.0 stored opens, whole, in this one. That release's own program writes it, at each run."""

import copy
import hashlib
import hmac
import json
import os
import shutil
import subprocess
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import psutil
import pytest

from tests.channels import support as channels
from tests.channels.peers.telegram import Telegram
from tests.harness import Omega, ScriptedModel, call, need, pdf, wait_until, write
from tests.harness.release import FIRST_RELEASE, REPOSITORY, install_release
from tests.skills.kit import plugin, skill

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

PASSPHRASE = "korrektes Pferd, 正しい馬"
API_KEY = "key-from-the-first-release"
WEBHOOK_SECRET = "webhook-secret-of-the-first-release"
NOTES = ("The spare impeller is in cabinet 7.", "Насос стоит в подвале.", "予備のポンプは東京にある。")
PLUGIN = "def register():\n    return []\n"

# Whatever one of these showed in that release, it must show in this one. It may show more.
VIEWS = (
    "memory list",
    "memory export",
    "reason list",
    "reason spaces",
    "reason receipts",
    "reason key",
    "sessions list",
    "sessions export 1",
    "cron list",
    "cron history",
    "cron webhook list",
    "goals show 1",
    "skills list",
    "skills trust list",
    "plugins list",
    "secrets list",
    "owners list",
    "approvals list",
    "outbox list",
)
WORDING = ("english",)  # fields that are not stored, but put into words at each call


@dataclass
class Written:
    files: Path  # its home, backups and exports
    views: dict
    model: ScriptedModel
    telegram: Telegram


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    program = install_release(FIRST_RELEASE, tmp_path_factory.mktemp("release"))
    files = tmp_path_factory.mktemp("files")
    with (
        closing(ScriptedModel()) as model,
        closing(Telegram()) as telegram,
        closing(Omega(tmp_path_factory.mktemp("old"), model)) as old,
    ):
        old.program = str(program)
        write(old.config, {"tool_policy.yaml": "default: allow\ntools: {shell: {requires_approval: true}}"})
        old.run("ctl", "secrets", "set", "OPENAIAPI_API_KEY", input=API_KEY)
        channels.run(old, telegram, approval_ttl=86_400)
        channels.add_member(old, telegram)
        store_memories_and_beliefs(old, files)
        store_skills(old, files)
        store_work(old, telegram)
        assert_workers_are_of(old, program)
        export(old, files)
        views = {view: show(old, view) for view in VIEWS}
        old.stop()
        assert old.rows("PRAGMA user_version") == [(10,)]
        shutil.copytree(old.home, files / "home", symlinks=True)
        yield Written(files, views, model, telegram)


def store_memories_and_beliefs(old, files):
    for note in NOTES:
        old.ctl("memory", "add", note)
    documents = {"manual.md": "# Pump\n\nTighten the flange bolts to 85 Nm.", "sheet.pdf": pdf("Grease it monthly.")}
    old.run("ctl", "memory", "import", write(files / "documents", documents))
    old.run("ctl", "memory", "reindex")
    old.ctl("reason", "believe", "(--> pump-3 leaking)")
    write(files, {"rules.metta": "((==> (--> $x leaking) (--> $x unsafe)) (stv 1 0.9))\n"})
    old.ctl("reason", "import", files / "rules.metta")
    old.ctl("reason", "ask", "(--> pump-3 unsafe)")


def store_skills(old, files):
    source = skill(files, "greasing", "Grease the bearing first.")
    old.ctl("skills", "keygen", files / "vendor")
    old.ctl("skills", "sign", source, "--key", files / "vendor.key")
    old.ctl("skills", "trust", "add", files / "vendor.pub")
    old.ctl("skills", "install", source)
    old.ctl("skills", "pin", "greasing")
    old.ctl("plugins", "install", plugin(files, "gauges", PLUGIN))


def store_work(old, telegram):
    assert telegram.ask("The night shift starts at ten.") == "re The night shift starts at ten."
    old.use(call("write-file", path="reports/week.txt", content="All pumps ran."))
    old.ctl("cron", "create", "yearly", "--spec", "0 9 29 2 *", "--prompt", "Check the pumps.", "--delivery", "none")
    old.ctl("cron", "run", "yearly")
    old.ctl("cron", "create", "once", "--spec", "2099-01-01T09:00", "--prompt", "Renew the permit.")
    old.ctl("goals", "add", "Keep the pumps running.")
    old.ctl("goals", "note", "1", "Pump 3 leaks.")
    old.ctl("goals", "pause", "1")
    old.ctl("cron", "webhook", "subscribe", "alarms", "--secret", WEBHOOK_SECRET)
    assert not send_event(old, '{"alarm": 1}')["duplicate"]
    old.ctl("outbox", "send", "terminal", "For when the chat next opens.")
    old.model.will(call("shell", command="echo approved >> marks"))
    assert "approval" in old.fails("Mark it.")
    wait_until(lambda: len(old.ctl("outbox", "list")["messages"]) == 1)


def export(old, files):
    write(files, {"passphrase": PASSPHRASE})
    write(files, {"memory.jsonl": old.run("ctl", "memory", "export").stdout})
    write(files, {"checkpoint.json": old.run("ctl", "journal", "export", "--checkpoint").stdout})
    write(files, {"journal.jsonl": old.run("ctl", "journal", "export").stdout})
    old.ctl("reason", "export", "--output", files / "receipt.json")
    old.ctl("reason", "export", "--output", files / "beliefs.metta")
    old.ctl("backup", files / "plain.backup")
    old.ctl("backup", files / "encrypted.backup", "--passphrase-file", files / "passphrase")


def assert_workers_are_of(old, program):
    commands = [child.cmdline() for child in psutil.Process(old.service.pid).children(recursive=True)]
    interpreters = [command[0] for command in commands if command[1:4] == ["-P", "-m", "appliance"]]
    assert len(interpreters) > 2  # the spawner, the reasoner and the embedder at least
    assert set(interpreters) == {str(program.with_name("python"))}


def send_event(omega, body):
    signature = hmac.new(WEBHOOK_SECRET.encode(), body.encode(), hashlib.sha256).hexdigest()
    return omega.ctl("cron", "webhook", "event", "alarms", "--payload", body, "--signature", signature)


def show(omega, view):
    """The view's results, without the home's own path, which a restore may change."""
    output = omega.run("ctl", *view.split(), "--json").stdout
    return [json.loads(line) for line in output.replace(str(omega.home), "HOME").splitlines()]


def assert_kept(before, after, place):
    """All that was there still is, in its place. An object may have gained fields."""
    if isinstance(before, dict):
        for name, value in before.items():
            assert name in after, f"{place} has lost {name}"
            if name not in WORDING:
                assert_kept(value, after[name], f"{place}.{name}")
    elif isinstance(before, list):
        assert len(after) == len(before), place
        for index, value in enumerate(before):
            assert_kept(value, after[index], f"{place}[{index}]")
    else:
        assert after == before, place


def assert_whole(omega, written):
    """The home shows what it showed, and each kind of thing in it still does its job."""
    channels.start(omega, written.telegram)
    for view, before in written.views.items():
        assert_kept(before, show(omega, view), view)
    assert omega.ctl("journal", "verify", "--checkpoint", written.files / "checkpoint.json")["entries"] > 10
    assert_conversations_are_shown(omega, written)
    assert_memory_and_proofs_work(omega, written)
    assert_work_goes_on(omega, written)
    omega.ctl("journal", "verify")
    omega.stop()
    assert omega.rows("PRAGMA integrity_check") == [("ok",)]
    assert omega.rows("PRAGMA foreign_key_check") == []


def assert_conversations_are_shown(omega, written):
    sessions = written.views["sessions list"][0]["sessions"]
    shown = "".join(omega.run("ctl", "sessions", "show", session["id"]).stdout for session in sessions)
    for words in (
        ": The night shift starts at ten.",
        "assistant: re The night shift",
        "→ write-file",
        "(waiting): shell",
    ):
        assert words in shown


def assert_memory_and_proofs_work(omega, written):
    questions = {"Where is the spare impeller?": "cabinet 7", "Насос": "подвале", "bolt torque": "85 Nm"}
    for question, answer in questions.items():
        assert answer in omega.run("ctl", "memory", "search", question, "--limit", 1).stdout
    assert "night shift" in omega.run("ctl", "sessions", "search", "night shift").stdout

    key = written.views["reason key"][0]["key"]
    (receipt,) = written.views["reason receipts"][0]["receipts"]
    stored = omega.run("ctl", "reason", "export", receipt["id"], "--format", "json").stdout
    assert omega.ctl("reason", "check", "-", "--signer", key, input=stored)["ok"]
    assert "TRUE" in omega.run("ctl", "reason", "ask", "(--> pump-3 unsafe)").stdout


def assert_work_goes_on(omega, written):
    model = written.model
    (waiting,) = written.views["approvals list"][0]["approvals"]
    omega.run("ctl", "approvals", "approve", waiting["id"])
    assert (omega.workspace / "marks").read_text() == "approved\n"
    assert model.headers[-1]["Authorization"] == f"Bearer {API_KEY}"

    assert omega.ctl("skills", "verify")["skills"] == [{"name": "greasing", "status": "ok"}]
    assert omega.ctl("plugins", "verify")["ok"]
    model.will(call("use-skill", name="greasing"), call("read-file", path="reports/week.txt"), "Read.")
    assert omega.ask("Read up.").startswith("Read.")
    assert "Grease the bearing first." in model.results[-2]
    assert "All pumps ran." in model.results[-1]

    assert send_event(omega, '{"alarm": 1}')["duplicate"]
    assert not send_event(omega, '{"alarm": 2}')["duplicate"]
    assert omega.ctl("cron", "run", "yearly")["fired"]["status"] == "ok"

    written.telegram.unread()
    assert written.telegram.ask("Am I still known?").endswith("Am I still known?")
    assert "The night shift starts at ten." in channels.last_prompt(omega)


@pytest.fixture
def today(written, tmp_path):
    """Today's program, with no home yet."""
    with closing(Omega(tmp_path)) as omega:
        omega.model = written.model
        omega.env["OMEGACLAW_AUTH_SECRET"] = channels.SECRET
        yield omega


def test_a_home_opens_whole(written, today):
    shutil.copytree(written.files / "home", today.home, symlinks=True, dirs_exist_ok=True)
    assert_whole(today, written)


@pytest.mark.parametrize("backup", ["plain.backup", "encrypted.backup"])
def test_a_backup_restores_whole(written, today, backup):
    today.ctl("restore", written.files / backup, "--passphrase-file", written.files / "passphrase")
    released = today.ctl("held", "release", "--all")["released"]
    assert [held["kind"] for held in released] == ["approval", "outgoing"]
    views = copy.deepcopy(written.views)
    del views["approvals list"][0]["approvals"][0]["expires"]  # Their time counts from the release.
    del views["outbox list"][0]["messages"][0]["created"]
    assert_whole(today, replace(written, views=views))


@pytest.mark.parametrize("damage", ["gone", "empty", "cut short"])
def test_a_store_that_was_lost_before_the_upgrade_is_refused(written, today, damage):
    shutil.copytree(written.files / "home", today.home, symlinks=True, dirs_exist_ok=True)
    for name in ("secrets.json", "store.db-wal", "store.db-shm"):  # as in a home that was used less
        (today.state / name).unlink(missing_ok=True)
    if damage == "gone":
        (today.state / "store.db").unlink()
    else:
        os.truncate(today.state / "store.db", {"empty": 0, "cut short": 100_000}[damage])
    assert f"is {damage}" in today.run("run", code=2).stderr
    assert f"is {damage}" in today.ctl_lines("doctor", code=1)[-1]["found"]


def test_exports_are_read_by_another_agent(written, bare):
    files = written.files
    assert bare.ctl("journal", "verify", files / "journal.jsonl", "--checkpoint", files / "checkpoint.json")["entries"]
    assert bare.ctl("reason", "check", files / "receipt.json", "--signer", written.views["reason key"][0]["key"])["ok"]

    bare.start()
    bare.run("ctl", "memory", "import", files / "memory.jsonl")
    texts = [note["document"] for note in bare.ctl_lines("memory", "export")]
    assert texts == [note["document"] for note in written.views["memory export"]]
    assert set(NOTES) < set(texts)

    bare.ctl("reason", "import", files / "beliefs.metta")
    assert "TRUE" in bare.run("ctl", "reason", "ask", "(--> pump-3 unsafe)").stdout

    bare.ctl("skills", "trust", "add", files / "vendor.pub")
    (installed,) = bare.ctl("skills", "install", files / "greasing")["installed"]
    assert installed["signer"] == (files / "vendor.pub").read_text().strip()


@pytest.mark.parametrize("name", ["packaging/debian/config.yaml", "profile/policy.yaml"])
def test_files_that_init_and_grant_edit_are_shipped_unchanged(name):
    """Otherwise dpkg asks nearly every operator which to keep, and with no terminal it leaves the upgrade half done."""
    released = subprocess.run(["git", "-C", REPOSITORY, "show", f"{FIRST_RELEASE}:{name}"], capture_output=True)
    need(released.returncode == 0, f"commit {FIRST_RELEASE} is not in this clone; run `git fetch --unshallow`")
    assert (REPOSITORY / name).read_bytes() == released.stdout
