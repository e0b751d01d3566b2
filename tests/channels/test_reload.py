"""A reload keeps each channel whose own settings are the same, and loses or repeats nothing."""

import json
import signal
import socket
import time

import pytest

from tests.channels.support import add_member, configure, connections, echo, pair, run, settled
from tests.harness import Fault, wait_until, write

pytestmark = pytest.mark.slow

# It has each line as soon as that is sent, and takes a while to hand one over.
PLUGIN = """
import os, select, socket, time, pluginapi
class Line(pluginapi.CommChannel):
    def config(self, settings):
        self.link = socket.create_connection(("127.0.0.1", settings["port"]))
        self.lines = []
    def receive(self):
        if select.select([self.link], [], [], 0)[0]:
            self.lines += self.link.recv(1000).decode().split()
        if "crash" in self.lines:
            os._exit(1)
        time.sleep(0.2)
        return self.lines.pop(0) if self.lines else ""
    def send(self, text):
        self.link.sendall(text.encode() + b"\\n")
def loadOmegaClawPlugin():
    pluginapi.registerCommChannel("line", Line())
"""


def reload(omega, **settings):
    omega.set(**settings)
    omega.ctl("config", "reload")


def test_on_irc_nobody_is_unpaired_until_its_own_settings_change(omega, irc):
    run(omega, irc)
    add_member(omega, irc)
    reload(omega, shell_timeout=77)
    assert [irc.ask("one"), irc.ask("two", who="bob")] == ["re one", "re two"]
    assert connections(omega, irc) == 1

    reload(omega, IRC_user="omega2")
    wait_until(lambda: connections(omega, irc) == 2)
    assert omega.ctl("owners", "list") == {"people": []}


def talk_through_a_reload(omega, peer, said):
    """Send messages and commands from before the swap until after it."""
    reloads = omega.log.read_text().count("reloaded")
    omega.service.send_signal(signal.SIGHUP)
    while omega.log.read_text().count("reloaded") == reloads:
        said.append(f"m{len(said)}")
        peer.say(said[-1])
        peer.say("!jobs")
        time.sleep(0.01)


@pytest.mark.parametrize("kind", ["irc", "telegram", "websocket"])
def test_messages_and_commands_during_reloads_are_each_answered_once(omega, make_peer, kind):
    with make_peer(kind) as peer:
        run(omega, peer, maxHistory=2000, model_retries=0)
        omega.model.default = Fault(503, headers={"Retry-After": "3000"})  # so that a reload waits for no turn
        assert "waits" in peer.ask("first")
        said = []
        for _ in range(4):
            talk_through_a_reload(omega, peer, said)
        omega.model.default = echo
        reload(omega)
        wait_until(lambda: f"re {said[-1]}" in [sent.text for sent in peer.sent], 120)
        wait_until(lambda: sum("jobs" in sent.text for sent in peer.sent) >= len(said))
        settled(omega)
        texts = [sent.text for sent in peer.unread()]
        assert [text for text in texts if text.startswith("re ")] == [f"re {text}" for text in ["first", *said]]
        assert len(texts) == 1 + 2 * len(said)
        assert connections(omega, peer) == 1
    assert "Traceback" not in omega.log.read_text()


def test_a_send_that_is_on_its_way_is_not_repeated(omega, telegram):
    run(omega, telegram)
    telegram.faults += ["hang"]
    assert telegram.ask("one") == "re one"
    reload(omega, shell_timeout=77)
    add_member(omega, telegram)
    assert omega.rows("SELECT state, doubts FROM outbox WHERE text = 're one'") == [("attempting", 0)]
    assert telegram.unread() == []


def test_a_changed_secret_reconnects_that_channel_alone(omega, telegram, websocket):
    run(omega, telegram, websocket)
    telegram.token = "4242:a-new-token_abcdefghijklmnop"
    reload(omega, **telegram.settings)
    assert [telegram.ask("one"), websocket.ask("two")] == ["re one", "re two"]
    assert [connections(omega, telegram), connections(omega, websocket)] == [2, 1]


def test_an_added_channel_starts_and_a_removed_one_stops(omega, telegram, websocket):
    run(omega, websocket)
    wait_until(lambda: websocket.sockets)
    configure(omega, telegram)
    reload(omega)
    wait_until(lambda: not websocket.sockets)
    pair(telegram)
    assert telegram.ask("one") == "re one"
    assert "channel_websocket" not in omega.ctl("status")


def test_a_refused_reload_leaves_the_channel_as_it_was(omega, telegram):
    run(omega, telegram)
    omega.set(commchannel="telegrm")
    omega.ctl("config", "reload", code=None)
    assert telegram.ask("one") == "re one"
    assert connections(omega, telegram) == 1


def test_a_command_that_is_running_at_the_swap_gets_an_answer(omega, telegram):
    (omega.config / "reasoning.yaml").write_text("probes:\n  slow: {command: sleep 600, believe: fine}\n")
    run(omega, telegram)
    telegram.say("/probe slow")
    wait_until(lambda: omega.rows("SELECT 1 FROM chat_commands WHERE running IS NOT NULL"))
    reload(omega)
    assert telegram.next().text == "A reload cut /probe off. Check whether it took effect."


@pytest.fixture
def plugin_server(omega):
    """What the service's channel plugin connects to, each time that it starts."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        entry = {"name": "line", "private": True, "config": {"port": server.getsockname()[1]}}
        write(omega.config, {"plugins.yaml": json.dumps({"adapters": [entry]}), "adapters/line.py": PLUGIN})
        omega.model.default = echo
        omega.start("commchannel=line")
        omega.ctl("owners", "add", "line:peer", "--owner")
        server.settimeout(30)
        yield server


def accept(server):
    link, _ = server.accept()
    with link:
        link.settimeout(30)
        return link.makefile("rwb", buffering=0)


def test_an_unchanged_channel_plugin_runs_on_through_reloads_and_ends_with_its_channel(omega, plugin_server):
    with accept(plugin_server) as link:
        for number in range(3):
            link.write(b"m%d " % number)
            assert link.readline() == b"re m%d\n" % number
            reload(omega, maxHistory=5000 + number)
        omega.stop()
        assert link.read() == b""


def test_a_changed_channel_plugin_hands_over_what_it_holds_and_says_that_it_restarted(omega, plugin_server):
    with accept(plugin_server) as link:
        link.write(b"m0 m1 m2 m3 m4 m5 m6 m7")
        write(omega.config, {"adapters/helper.py": ""})
        omega.service.send_signal(signal.SIGHUP)
        wait_until(lambda: len(omega.rows("SELECT 1 FROM turns WHERE outcome IS NOT NULL")) == 8)
        with accept(plugin_server) as new_link:
            assert any(b"send it again" in line for line in new_link)
        link.read()  # The old process has gone.


def test_a_channel_plugin_that_crashed_asks_for_what_it_may_have_missed(plugin_server):
    with accept(plugin_server) as link:
        link.write(b"one ")
        assert link.readline() == b"re one\n"
        link.write(b"crash ")
        with accept(plugin_server) as new_link:
            assert b"send it again" in new_link.readline()
