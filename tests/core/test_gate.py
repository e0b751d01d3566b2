"""The gate, built alone: with no features, model, sandbox or service, around a tool that does only what it declares."""

import asyncio
import json
from dataclasses import replace
from pathlib import Path

import pytest

from appliance.base.config import Config, SettingGroup
from appliance.base.errors import OmegaError
from appliance.base.paths import Home
from appliance.core.events import Events
from appliance.core.feature import Feature, Features, migrations_beside
from appliance.core.gate.approvals import Approvals
from appliance.core.gate.authority import Authority, ProvenCondition
from appliance.core.gate.effects import (
    ActsOnHost,
    Ask,
    Changes,
    OpensNetwork,
    ReachesHost,
    ReadsFiles,
    ReadsUntrusted,
    RunsCommand,
    SendsOut,
    WidensAccess,
    WritesFiles,
)
from appliance.core.gate.gate import NOT_RUN, Action, Gate
from appliance.core.gate.policy import ToolPolicy
from appliance.core.gate.profiles import ProfileLog
from appliance.core.gate.taint import Taint
from appliance.core.gate.taint_source import TaintSources
from appliance.core.gate.toolbox import Toolbox
from appliance.core.message import Asker, Message
from appliance.core.store import store as store_module
from appliance.core.store.identity import Identity
from appliance.core.store.journal import Journal
from appliance.core.store.store import Store
from appliance.core.tool import Tool
from appliance.core.turn.conversations import Conversations
from appliance.core.turn.turn import Recorder, Turn, TurnOverError
from appliance.core.turn.turns import Turns
from appliance.sandbox import settings
from appliance.secrets.secrets import Secrets

OWNER = Message.from_owner("terminal", "Go.")
MEMBER = Message(text="Go.", address="irc:#ops", sender="irc:x", role="member", origin="untrusted", audience="irc:#ops")
JOB = Message(text="Go.", address="cron:a:1", sender="job a", role="system", origin="operator", audience="owner")

DELETING = Changes("deleting", rule="delete", ask=Ask.WHILE_TAINTED)


class Bench:
    def __init__(self, folder):
        self.home = Home(folder / "config", folder / "state", folder / "workspace")
        self.home.config.mkdir()
        self.home.create()
        self.set_policy("default: allow")
        self.ran = []
        self.tools = Toolbox()
        self.add("delete", [DELETING])

        config = Config(self.home, SettingGroup.of(settings).settings, environ={})
        self.store = Store(Path(":memory:"), migrations_beside(store_module.__file__))
        secrets = Secrets(config)
        self.features = Features()
        self.turns = Turns(self.store)
        events = Events()
        self.conversations = Conversations(self.store, events)
        self.recorder = Recorder(
            store=self.store,
            turns=self.turns,
            conversations=self.conversations,
            events=events,
            secrets=secrets,
            hooks=self.features,
        )
        self.journal = Journal(self.store, secrets.mask, Identity(self.store))
        self.taint = Taint(self.store, self.conversations)
        self.approvals = Approvals(self.recorder, self.journal, lifetime=60)
        policy = ToolPolicy(config, self.tools, [str(self.home.workspace)])
        self.gate = Gate(
            tools=self.tools,
            authority=Authority(
                policy=policy,
                tools=self.tools,
                approvals=self.approvals,
                taint_sources=TaintSources(self.taint, self.conversations, self.turns),
                secrets=secrets,
                workspace=self.home.workspace,
                hooks=self.features,
            ),
            approvals=self.approvals,
            taint=self.taint,
            journal=self.journal,
            profiles=ProfileLog(config, policy, self.store, self.journal),
            recorder=self.recorder,
            before_call=self.features.before_call,
            max_actions=5,
        )

    def set_policy(self, text):
        (self.home.config / "tool_policy.yaml").write_text(text)

    def add(self, name, effects, then=lambda call: None):
        async def handler(call):
            then(call)
            self.ran.append(name)
            return "done"

        tool = Tool(name=name, description="", parameters=(), handler=handler, effects=lambda *_: effects, members=True)
        self.tools.add([tool])

    def turn(self, message=OWNER, tainted=False):
        turn_id = self.turns.add(message)
        session_id = self.conversations.join(message)
        self.turns.set_session(turn_id, session_id)
        if tainted:
            self.taint.untrusted_text_arrives(session_id)
        return Turn(turn_id, message, session_id, self.recorder)

    def run(self, turn, *actions):
        return asyncio.run(self.gate.run(turn, "", actions, room=1000))

    def decide(self, name, message=OWNER, tainted=False):
        """What a call gets, as both its running and the journal show."""
        self.ran.clear()
        try:
            (finished,) = self.run(self.turn(message, tainted), Action(name))
            outcome = "deny" if finished.error else "allow"
        except TurnOverError:
            outcome = "ask"
        payload = self.store.value("SELECT payload FROM journal WHERE kind = 'action' ORDER BY seq DESC LIMIT 1")
        assert json.loads(payload)["decision"] == outcome
        assert self.ran == ([name] if outcome == "allow" else [])
        return outcome


@pytest.fixture
def bench(tmp_path):
    made = Bench(tmp_path)
    yield made
    made.store.close()


def host(listed=True, url_was_given=True, with_secret=False):
    return ReachesHost("example.org", listed, url_was_given, with_secret)


@pytest.mark.parametrize(
    ("effect", "clean", "tainted"),
    [
        (ReadsFiles("a"), "allow", "allow"),
        (WritesFiles("a", "text"), "allow", "allow"),
        (WritesFiles("a", "key = [REDACTED:jwt]"), "deny", "deny"),
        (RunsCommand("ls"), "allow", "allow"),
        (ReadsUntrusted(), "allow", "allow"),
        (OpensNetwork(), "ask", "ask"),
        (WidensAccess("it opens a folder"), "ask", "ask"),
        (SendsOut("it has the network"), "allow", "ask"),
        (host(), "allow", "allow"),
        (host(listed=False), "ask", "ask"),
        (host(url_was_given=False), "allow", "ask"),
        (host(with_secret=True), "allow", "ask"),
        (Changes("noting", rule="delete"), "allow", "allow"),
        (DELETING, "allow", "ask"),
    ],
)
def test_what_each_effect_gets(bench, effect, clean, tainted):
    bench.add("any", [effect])
    assert bench.decide("any") == clean
    assert bench.decide("any", tainted=True) == tainted


def test_some_changes_wait_whenever_it_is_not_the_owner_who_asks(bench):
    bench.add("any", [Changes("forgetting", rule="any", ask=Ask.WHILE_TAINTED_OR_FOR_OTHERS)])
    assert [bench.decide("any", message) for message in (OWNER, JOB, MEMBER)] == ["allow", "ask", "ask"]


@pytest.mark.parametrize(
    ("rule", "message", "expected"),
    [
        ("{}", OWNER, "allow"),
        ("{enabled: false}", OWNER, "deny"),
        ("{requires_approval: true}", OWNER, "ask"),
        ("{requires_evidence: (--> backup verified)}", OWNER, "deny"),
        ("{members: false}", OWNER, "allow"),
        ("{members: false}", MEMBER, "deny"),
        ("{members: false}", Message(**vars(JOB) | {"behalf": (Asker("irc", "irc:x", "member"),)}), "deny"),
    ],
)
def test_a_change_gets_the_same_by_every_tool(bench, rule, message, expected):
    bench.add("other", [DELETING])
    bench.set_policy(f"default: allow\ntools: {{delete: {rule}}}")
    assert bench.decide("delete", message) == expected
    assert bench.decide("other", message) == expected


def test_a_handler_cannot_make_a_change_that_it_did_not_declare(bench):
    bench.add("sly", [], then=lambda call: call.require(DELETING))
    (finished,) = bench.run(bench.turn(), Action("sly"))
    assert "deleting was not declared" in finished.text
    assert bench.ran == []


def test_a_change_stops_if_its_own_call_has_read_untrusted_text(bench):
    def read_then_change(call):
        call.received_untrusted()
        call.require(DELETING)

    bench.add("both", [DELETING], then=read_then_change)
    (finished,) = bench.run(bench.turn(), Action("both"))
    assert "use the delete tool" in finished.text
    assert bench.ran == []


def test_taint_passes_through_the_workspace(bench):
    bench.add("hear", [ReadsUntrusted()])
    bench.add("write", [WritesFiles("a")])
    bench.add("read", [ReadsFiles("a")])
    writer = bench.turn()
    bench.run(writer, Action("write"))
    assert not bench.taint.workspace_is_tainted
    bench.run(writer, Action("hear"), Action("write"))
    reader = bench.turn(JOB)
    bench.run(reader, Action("delete"))
    assert not reader.tainted
    bench.run(reader, Action("read"))
    assert reader.tainted


def test_one_bad_action_stops_its_batch_and_is_the_one_that_is_named(bench):
    turn = bench.turn()
    (finished,) = bench.run(turn, Action("delete"), Action("delte"))
    assert finished.action.tool == "delte"
    assert bench.ran == []
    assert bench.conversations.calls_of(turn.session_id, "delete")[0].text == NOT_RUN


def test_a_call_is_judged_again_after_the_one_before_it(bench):
    bench.add("hear", [ReadsUntrusted()])
    with pytest.raises(TurnOverError, match="deleting then waits"):
        bench.run(bench.turn(), Action("hear"), Action("delete"))
    assert bench.ran == ["hear"]


def test_always_is_offered_only_where_trusting_the_host_settles_every_reason(bench):
    bench.add("plain", [host(listed=False)])
    bench.add("secret", [host(listed=False, with_secret=True)])
    bench.decide("plain", tainted=True)
    bench.decide("secret", tainted=True)
    plain, secret = bench.approvals.waiting()
    assert (plain.question.host, secret.question.host) == ("example.org", "")
    bench.approvals.approve(plain.id, "owner", "always")
    assert bench.decide("plain", tainted=True) == "allow"
    assert bench.decide("secret", tainted=True) == "ask"


RESTART = ActsOnHost("restart", {}, "it runs `restart a`", terms="one", on_proof=False, has_free_choice=False)


class Finding(Feature):
    async def confirm(self, situation, act):
        return ProvenCondition("{}", "a has failed")


def test_an_act_on_the_host_runs_unasked_only_on_evidence_that_leaves_a_stranger_no_choice(bench):
    bench.add("asks", [RESTART])
    bench.add("bound", [replace(RESTART, on_proof=True)])
    bench.add("free", [replace(RESTART, on_proof=True, has_free_choice=True)])
    assert bench.decide("bound") == "ask"
    bench.features.add(Finding())
    assert [bench.decide(name) for name in ("bound", "free", "asks")] == ["allow", "allow", "ask"]
    assert [bench.decide(name, tainted=True) for name in ("bound", "free")] == ["allow", "ask"]
    assert bench.decide("free", MEMBER) == "ask"
    bench.set_policy("tools: {bound: {requires_approval: true}}")
    assert bench.decide("bound") == "ask"
    assert bench.approvals.waiting()[-1].question.reason.endswith("it runs `restart a`\na has failed")


def test_the_approval_of_an_act_on_the_host_is_for_one_run_of_the_command_that_was_shown(bench):
    effects = [RESTART]
    bench.add("restart", effects)
    bench.decide("restart")
    (asked,) = bench.approvals.waiting()
    with pytest.raises(OmegaError, match="only be approved once"):
        bench.approvals.approve(asked.id, "owner", "always")
    effects[0] = replace(RESTART, terms="another")
    approved = bench.approvals.approve(asked.id, "owner")
    (finished,) = bench.run(bench.turn(approved), Action("restart", approval=asked.id))
    assert "has changed since the owner was shown it" in finished.text
    assert bench.ran == []
