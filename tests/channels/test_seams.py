"""Policy, approvals and audiences hold when a chat hands work to a job or a sub-agent."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.automation.support import told
from tests.channels.peers.telegram import Telegram
from tests.channels.support import run, settled, start
from tests.harness import Omega, ScriptedModel, call, last_result, wait_until

ANA, BOB, EVE = "telegram:1001", "telegram:1002", "telegram:1003"
SHELL = call("shell", command="echo ran")


class Chat:
    """Ana is the owner, and Bob and Eve are members."""

    def __init__(self, omega, telegram, client):
        self.omega, self.telegram, self.client, self.will = omega, telegram, client, omega.model.will

    def policy(self, *overrides, **tools):
        rules = {"default": "allow", "tools": tools, "overrides": overrides}
        (self.omega.config / "tool_policy.yaml").write_text(json.dumps(rules))

    def say(self, text, **how):
        """All that the agent sends because of it."""
        self.telegram.say(text, **how)
        first = self.telegram.next()
        settled(self.omega)
        return [first, *self.telegram.unread()]

    def use(self, action, **how):
        self.will(action, last_result)
        (reply,) = self.say("go", **how)
        return reply.text

    def schedule(self, **how):
        self.will(call("schedule", when="@yearly", task="Work."), "Set.")
        *_, reply = self.say("plan it", **how)
        if reply.text != "Set.":
            self.say(f"/approve {self.waiting()[0]}")
        return self.omega.rows("SELECT id FROM jobs ORDER BY created DESC")[0][0]

    def fire(self, job, *answers):
        self.will(*answers)
        self.client.call("cron run", id=job)
        settled(self.omega)
        return self.telegram.unread()

    def waiting(self):
        return [found["id"] for found in self.client.call("approvals list")["approvals"]]


@pytest.fixture(scope="module")
def _chat(tmp_path_factory):
    with (
        closing(ScriptedModel()) as model,
        closing(Omega(tmp_path_factory.mktemp("seams"), model)) as omega,
        closing(Telegram()) as telegram,
    ):
        run(omega, telegram)
        for member in (BOB, EVE):
            omega.ctl("owners", "add", member)
        with omega.client() as client:
            yield Chat(omega, telegram, client)


@pytest.fixture
def chat(_chat):
    _chat.omega.model.script.clear()
    _chat.policy()
    _chat.say("/new")
    return _chat


def test_the_members_rule_gives_and_takes(chat):
    assert "all but the owner" in chat.use(SHELL, who="bob")
    chat.policy(shell={"members": True}, remember={"members": False})
    assert chat.use(SHELL, who="bob").startswith("ran")
    assert "all but the owner" in chat.use(call("remember", text="Tea at four."), who="bob")
    assert "SUCCESS" in chat.use(call("remember", text="Tea at four."))


def test_an_override_fits_one_sender(chat):
    chat.policy(
        {"channel": "telegram", "sender": BOB, "tools": {"shell": {"members": True}}},
        {"sender": ANA, "tools": {"shell": {"deny": ["echo"]}}},
        {"channel": "slack", "sender": EVE, "tools": {"shell": {"members": True}}},
    )
    assert chat.use(SHELL, who="bob").startswith("ran")
    assert "all but the owner" in chat.use(SHELL, who="eve")
    assert "policy denies" in chat.use(SHELL)


def test_a_job_has_its_makers_rules_as_they_are_when_it_fires(chat):
    job = chat.schedule()
    assert chat.fire(job, SHELL, last_result)[0].text.startswith("ran")
    chat.policy({"sender": ANA, "tools": {"shell": {"deny": ["echo"]}}})
    assert "policy denies" in chat.fire(job, SHELL, last_result)[0].text


def test_a_members_job_or_task_has_only_a_members_tools(chat):
    chat.policy(schedule={"members": True}, delegate={"members": True})
    assert "all but the owner" in chat.fire(chat.schedule(who="bob"), SHELL, last_result)[0].text
    chat.will(call("delegate", tasks=["Work."]), SHELL, last_result, last_result)
    assert "all but the owner" in chat.say("go", who="bob")[0].text


@pytest.mark.parametrize("channel", ["telegram", "cron"])
def test_a_task_has_the_rules_of_all_who_led_to_it(chat, channel):
    chat.policy({"channel": channel, "tools": {"shell": {"enabled": False}}})
    (sent,) = chat.fire(chat.schedule(), call("delegate", tasks=["Work."]), SHELL, last_result, last_result)
    assert "turned off here" in sent.text


def test_a_task_in_a_room_sends_the_owner_no_dead_question(chat):
    chat.policy(shell={"requires_approval": True})
    chat.will(call("delegate", tasks=["Work."]), SHELL, "It needs approval.")
    assert [sent.room for sent in chat.say("go", shared=True)] == ["shared"]
    assert not chat.waiting()


def test_a_rooms_job_asks_the_owner_once_and_goes_on_in_the_room(chat):
    chat.policy(shell={"requires_approval": True})
    job = chat.schedule(shared=True)
    (question,) = chat.fire(job, SHELL)
    assert question.room == "ana"
    chat.will("It ran.")
    said = chat.say(f"/approve {question.text.split()[-1]}")
    assert {sent.room: sent.text for sent in said} == {"ana": "Approved.", "shared": "It ran."}

    (question,) = chat.fire(job, SHELL)
    chat.client.call("cron remove", id=job)
    assert "Nothing waits" in chat.say(f"/approve {question.text.split()[-1]}")[0].text


@pytest.mark.parametrize(("how", "room"), [({"shared": True}, "shared"), ({"who": "bob"}, "bob")])
def test_whoever_asked_is_told_of_a_denial(chat, how, room):
    chat.policy(shell={"requires_approval": True, "members": True})
    chat.will(SHELL)
    chat.say("go", **how)
    said = {sent.room: sent.text for sent in chat.say(f"/deny {chat.waiting()[0]}")}
    assert said == {"ana": "Denied.", room: "The owner did not approve that, so I have not done it."}


def test_whoever_asked_is_told_once_that_the_approval_expired(omega, telegram):
    (omega.config / "tool_policy.yaml").write_text("tools:\n  shell: {requires_approval: true, members: true}\n")
    run(omega, telegram, approval_ttl=1)
    omega.ctl("owners", "add", BOB)
    omega.model.will(SHELL, SHELL)
    telegram.say("go", shared=True)
    telegram.say("go", who="bob")

    def told_of_expiry():
        return sorted(sent.room for sent in telegram.sent if "did not answer in time" in sent.text)

    wait_until(lambda: len(told_of_expiry()) == 2)
    settled(omega)
    omega.stop()
    start(omega, telegram)
    settled(omega)
    assert told_of_expiry() == ["bob", "shared"]
    assert omega.rows("SELECT payload ->> 'state' FROM journal WHERE kind = 'approval'") == [("expired",)] * 2


@pytest.mark.parametrize("was", ["member", "owner"])
def test_nothing_of_theirs_outlives_someone_s_access(chat, was):
    chat.policy(shell={"requires_approval": True, "members": True}, schedule={"members": True})
    chat.client.call("owners add", id=EVE, owner=was == "owner")
    others, waits, runs = chat.schedule(), chat.schedule(who="eve"), chat.schedule(who="eve")
    goals = [int(chat.say("/goals add Work.", who="eve")[0].text.partition(".")[0])] if was == "owner" else []
    chat.fire(waits, SHELL)
    chat.will(SHELL)
    chat.say("go", who="eve", shared=True)
    assert len(chat.waiting()) == 2
    asked, release = len(chat.omega.model.bodies), threading.Event()
    chat.will(call("send", text="So far.", progress=True), lambda _: release.wait(30) and "Too late.")
    with ThreadPoolExecutor() as pool:
        for _ in range(2):  # The second is queued behind the first.
            pool.submit(chat.client.call, "cron run", id=runs)
        wait_until(lambda: len(chat.omega.model.bodies) == asked + 2)
        wait_until(lambda: chat.omega.rows("SELECT 1 FROM runs WHERE status = 'queued'"))
        ended = chat.client.call("owners add" if was == "owner" else "owners revoke", id=EVE)
    release.set()
    assert ({*ended["paused_jobs"]}, ended["paused_goals"]) == ({waits, runs}, goals)
    enabled = {job["id"]: job["enabled"] for job in chat.client.call("cron list")["jobs"]}
    assert (enabled[others], enabled[waits], enabled[runs]) == (True, False, False)
    assert not chat.waiting() and not chat.omega.rows("SELECT 1 FROM runs WHERE status NOT IN ('ok', 'error')")
    settled(chat.omega)
    assert {sent.room for sent in chat.telegram.unread()} <= {"ana"} and len(chat.omega.model.bodies) == asked + 2
    chat.client.call("owners add", id=EVE)
    for job in (waits, runs):
        chat.client.call("cron remove", id=job)


def test_a_goal_asks_the_owner_once_and_goes_on(omega, model):
    (omega.config / "tool_policy.yaml").write_text("tools:\n  shell: {requires_approval: true}\n")
    omega.set(wakeupInterval=0.1)
    omega.start()
    model.will(SHELL, call("goal", done=True), "It ran.")
    omega.ctl("goals", "add", "Run it.")
    (question,) = wait_until(lambda: told(omega))
    omega.ctl("approvals", "approve", question.split()[-1])
    assert wait_until(lambda: told(omega)[1:]) == ["Goal 1 (Run it.): It ran."]


def test_a_member_cannot_quote_what_a_tool_gave_the_owner_in_their_room(chat):
    chat.use(SHELL, shared=True)
    ((item,),) = chat.omega.rows("SELECT max(id) FROM items WHERE tool = 'shell'")
    guess = call("believe", statement="ran", evidence=f"e{item}", quote="ran")
    assert "there is no evidence" in chat.use(guess, who="bob", shared=True)


def test_taint_goes_into_a_task_and_comes_back_from_one(chat):
    chat.will(call("remember", text="The ferry leaves at noon."), "Kept.")
    chat.say("the ferry", forward_origin={"type": "hidden_user"})
    chat.will(call("delegate", tasks=["Work."]), call("forget", text="ferry"), last_result)
    chat.say("go")
    assert chat.omega.rows("SELECT tainted FROM sessions WHERE address LIKE 'task:%' ORDER BY id DESC")[0] == (1,)
    chat.say("/new")
    chat.will(call("delegate", tasks=["Work."]), call("query", text="ferry"), "At noon.")
    chat.will(call("schedule", when="@yearly", task="Work."))
    (question,) = chat.say("go")
    assert "untrusted text" in question.text
    chat.say(f"/deny {question.text.split()[-1]}")
