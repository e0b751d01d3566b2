"""What every adapter must do. The cases of one adapter share a service, with ana as owner and bob as member."""

import re
import threading
from contextlib import closing

import pytest

from tests.channels.peers.base import Fake, Sent
from tests.channels.support import SECRET, add_member, connections, echo, last_prompt, pair, run, settled, start
from tests.harness import Omega, ScriptedModel, call, wait_until
from tests.harness.documents import pdf
from tests.models.support import PNG

pytestmark = pytest.mark.slow

REAL = [pytest.param(kind, marks=pytest.mark.slow) for kind in ("irc", "matrix")]


@pytest.fixture(scope="module", params=["telegram", "slack", "slack-polling", "mattermost", "websocket", *REAL])
def service(request, make_peer, tmp_path_factory):
    with (
        make_peer(request.param) as peer,
        closing(ScriptedModel()) as model,
        closing(Omega(tmp_path_factory.mktemp("contract"), model)) as omega,
    ):
        run(omega, peer)
        if peer.name != "websocket":
            add_member(omega, peer)
        yield omega, peer
        assert "Traceback" not in omega.log.read_text()


@pytest.fixture
def omega(service):
    return service[0]


@pytest.fixture
def peer(service):
    omega, peer = service
    omega.model.script.clear()
    yield peer
    settled(omega)
    assert peer.unread() == []


def lacking(peer, what, *names):
    if peer.name in names:
        pytest.skip(f"{peer.name} has no {what}")


def back_after(omega, peer, interruption):
    """On IRC, a new connection ends every nick's binding."""
    before = connections(omega, peer)
    interruption()
    if peer.name == "irc":
        wait_until(lambda: connections(omega, peer) > before)
        pair(peer)
        add_member(omega, peer)


def held(release):
    return lambda request: release.wait(60) and echo(request)


def test_a_burst_is_answered_in_order_and_the_secret_never_reaches_the_model(omega, peer):
    for number in range(12):
        peer.say(f"<{number}> & ü")
    assert [peer.next() for _ in range(12)] == [Sent("ana", f"re <{number}> & ü") for number in range(12)]
    assert not any(SECRET.encode() in body or b"REDACTED" in body for body in omega.model.bodies)


def test_a_stranger_gets_no_answer_and_costs_no_model_call(omega, peer):
    lacking(peer, "strangers", "websocket")
    before = len(omega.model.bodies)
    for text in ("hello", "/status", "auth wrong"):
        peer.say(text, "eve")
    wait_until(lambda: "was not paired" in omega.log.read_text())
    assert peer.ask("mine") == "re mine"
    assert len(omega.model.bodies) == before + 1


def test_a_reply_goes_to_its_room_and_thread_without_private_history(omega, peer):
    lacking(peer, "rooms", "websocket")
    assert peer.ask("my pin is 7319") == "re my pin is 7319"
    peer.say("in public", shared=True, thread=peer.thread)
    assert peer.next() == Sent("shared", "re in public", peer.thread)
    assert "7319" not in last_prompt(omega)


def notes(omega):
    """What went with the last message, each with its origin."""
    sql = "SELECT origin, text FROM items WHERE role = 'note' AND turn = (SELECT max(id) FROM turns)"
    return omega.rows(sql)


def test_the_message_that_is_answered_reaches_the_model_as_untrusted(omega, peer):
    lacking(peer, "replies", "websocket", "irc")
    alert = peer.alert("disk 97% on db-3")
    peer.reply(alert, "What could cause this?", shared=True)
    assert peer.next().text == "re What could cause this?"
    assert "disk 97% on db-3" in last_prompt(omega)
    origin, text = notes(omega)[0]
    assert origin == "untrusted"
    assert "\n> [other] " in text
    assert "disk 97% on db-3" in text


def test_the_owners_own_message_is_quoted_without_taint(omega, peer):
    lacking(peer, "replies", "websocket", "irc")
    peer.ask("/new")
    earlier = peer.say("the pump is P-7")
    peer.next()
    peer.reply(earlier, "this one")
    assert peer.next().text == "re this one"
    ((origin, text),) = notes(omega)
    assert origin == "model"
    assert text.endswith("the pump is P-7")


def test_in_a_room_it_answers_when_addressed_and_then_knows_the_last_lines(omega, peer):
    lacking(peer, "rooms", "websocket")
    peer.ask("/new", shared=True)
    before = len(omega.model.bodies)
    for who, text in [("bob", "dana: lunch at 12?"), ("eve", "book the canteen"), ("ana", "sounds good")]:
        peer.say(text, who, shared=True, addressed=False)
        wait_until(lambda text=text: omega.rows(f"SELECT 1 FROM room_lines WHERE text = '{text}'"))
    assert peer.ask("do what he just asked", shared=True) == "re do what he just asked"
    assert len(omega.model.bodies) == before + 1
    ((origin, text),) = notes(omega)
    assert origin == "untrusted"
    assert [line.split()[1] for line in text.splitlines()[1:]] == ["[member]", "[other]", "[owner]"]
    assert "dana: lunch at 12?" in last_prompt(omega)
    assert peer.ask("thanks", shared=True) == "re thanks"
    assert notes(omega) == []


def test_an_edit_is_answered_as_one(omega, peer):
    lacking(peer, "edits", "websocket", "irc")
    earlier = peer.say("restart pmup")
    peer.next()
    peer.edit(earlier, "restart pump")
    assert peer.next().text == "re restart pump\n[This is an edit of a message that was sent before]"
    ((origin,),) = omega.rows("SELECT origin FROM items WHERE role = 'user' ORDER BY id DESC LIMIT 1")
    assert origin == ("untrusted" if peer.name == "mattermost" else "owner")


def test_an_edit_while_the_service_is_away_is_answered_once(omega, peer):
    lacking(peer, "history to read edits from", "websocket", "irc", "telegram", "matrix")
    read = peer.say("open vlave")
    peer.next()
    peer.say("start pmup", shared=True, thread=peer.thread)
    in_thread = peer.last
    peer.next()
    settled(omega)
    omega.stop()
    peer.edit(read, "open the valve")
    peer.edit(read, "open valve 2")
    peer.edit(peer.say("close dor"), "close door")
    peer.edit(in_thread, in_thread.get("text", in_thread.get("message")).replace("pmup", "pump"))
    start(omega, peer)
    answers = sorted(peer.next().text for _ in range(3))
    assert [text.splitlines()[0] for text in answers] == ["re close door", "re open valve 2", "re start pump"]
    assert ["This is an edit" in text for text in answers] == [False, True, True]
    settled(omega)
    omega.stop()
    start(omega, peer)
    assert peer.ask("anything else?") == "re anything else?"


def test_a_button_decides_its_one_action_for_the_owner_alone(omega, peer):
    if not hasattr(peer, "tap") or peer.settings.get("SL_POLL_INTERVAL"):
        pytest.skip("it has no buttons")
    questions = []
    for name in ("first", "second"):
        omega.model.will(call("shell", command=f"echo `echo **a**` >> {name}", network=True))
        peer.say(name)
        questions.append(peer.next())
    first, second = questions
    assert "`echo **a**`" in first.text
    peer.tap(second, "Approve", who="bob")
    assert "There is no /approve" in peer.next().text
    omega.model.will("Done.")
    peer.tap(second, "Approve")
    peer.tap(second, "Approve")
    assert {peer.next().text, peer.next().text} == {"Approved.", "Done."}
    peer.tap(first, "Deny")
    assert peer.next().text == "Denied."
    assert (omega.workspace / "second").read_text() == "**a**\n"
    assert not (omega.workspace / "first").exists()
    wait_until(lambda: len(set(peer.cleared)) == 2)
    if peer.name == "slack":
        wait_until(lambda: len(peer.updated) == 2)
        assert set(peer.updated.values()) <= {sent.text for sent in peer.sent}


def test_code_arrives_as_it_was_written(omega, peer):
    lacking(peer, "blocks of code", "irc")
    omega.model.will("```\n<!DOCTYPE html>\n@all: echo\n```")
    assert "<!DOCTYPE html>\n@all: echo" in peer.ask("a page")


def test_a_member_chats_without_tools_and_as_untrusted(omega, peer):
    lacking(peer, "members", "websocket")
    omega.model.will(call("shell", command="touch by-member"))
    peer.say("run it", "bob")
    assert peer.next() == Sent("bob", "re run it")
    assert "turned off" in omega.model.results[-1]
    assert omega.rows("SELECT origin, tainted FROM items WHERE text LIKE '%: run it'") == [("untrusted", 1)]


def test_stop_goes_ahead_of_the_queue_and_other_conversations_go_on(omega, peer):
    release, before = threading.Event(), len(omega.model.bodies)
    omega.model.will(held(release))
    peer.say("slow")
    peer.say("waiting")
    wait_until(lambda: len(omega.model.bodies) > before)
    if peer.name != "websocket":
        assert peer.ask("meanwhile", who="bob") == "re meanwhile"
    if peer.name in ("telegram", "slack", "mattermost", "matrix"):
        wait_until(lambda: peer.typing)
    peer.say("!stop")
    peer.say("after")
    assert [peer.next().text, peer.next().text] == ["Stopped.", "re after"]
    release.set()
    if peer.name == "slack":
        wait_until(lambda: not peer.reactions)


@pytest.mark.parametrize(
    "shape", ["😀" * 500, "!" * 410, "```\n" + "a_b *c <d>\n" * 9 + "```\n"], ids=["emoji", "marks", "code"]
)
def test_a_long_reply_arrives_whole(omega, peer, shape):
    text = {"irc": shape, "websocket": shape * 80}.get(peer.name, shape * 10).strip()
    if shape.startswith("`"):
        text = "```\n" + "a_b *c* **d** <e>\n" * (5 if peer.name == "irc" else 500) + "```"
    omega.model.will(text)
    expected = text.replace("\n", "") if peer.name == "irc" else text
    peer.say("long")
    got = ""
    while len(got) < len(expected):
        piece = peer.next().text
        if peer.name == "mattermost" and shape.startswith("`"):  # Only a fence keeps it from formatting a piece.
            fenced = re.fullmatch(r"(`{3,})\n(.*)\n\1", piece, re.DOTALL)
            assert fenced
            piece = fenced[2]
        got += piece
    assert got == expected
    assert peer.ask("/new").startswith("This is a new conversation")


def test_model_text_cannot_ping_everyone_or_write_protocol(omega, peer):
    omega.model.will("@channel @all @room <!everyone> <a href='x'>y</a>\r\nQUIT :bye\n\x01VERSION\x01")
    peer.say("ping them")
    sent = peer.next()
    if peer.name == "irc":
        assert [peer.next().text, peer.next().text] == ["QUIT :bye", "VERSION"]
    elif peer.name in ("slack", "telegram"):
        assert "<" not in sent.raw["text"]
    elif peer.name == "matrix":
        assert (sent.raw["msgtype"], sent.raw["m.mentions"]) == ("m.notice", {})
        assert "<" not in sent.raw["formatted_body"].replace("<br>", "")
    elif peer.name == "mattermost":
        assert not any(ping in sent.text for ping in ("@channel", "@all"))
    assert peer.ask("still there") == "re still there"


def test_a_text_attachment_lands_in_the_workspace_as_untrusted(omega, peer):
    lacking(peer, "files", "websocket", "irc")
    peer.say("see this", file=("../../notes.txt", "\ufeffzwölf\r\n".encode()))
    path = peer.next().text.partition("saved as ")[2].rstrip("]")
    assert (omega.workspace / path).resolve().parent == omega.workspace / "attachments"
    omega.model.will(call("read-file", path=path), "Read.")
    assert peer.ask("read it") == "Read."
    assert omega.rows("SELECT origin FROM items WHERE text LIKE '%zwölf%'") == [("untrusted",)]
    assert "no kind that is read" in peer.ask("and this", file=("a.bin", bytes(range(256))))
    assert "only the owner" in peer.ask("mine", who="bob", file=("b.txt", b"text"))
    assert len(list((omega.workspace / "attachments").iterdir())) == 1
    assert "saved as attachments/" in peer.ask("the manual", file=("manual.pdf", pdf("Torque: 60 Nm")))


def test_the_owners_picture_goes_to_the_model_with_their_message(omega, peer):
    lacking(peer, "files", "websocket", "irc")
    omega.model.will("A dot.", "Mine only.")
    assert peer.ask("what is this", file=("dot.png", PNG)) == "A dot."
    words, picture = omega.model.requests[-1]["messages"][-1]["content"]
    assert picture["image_url"]["url"].startswith("data:image/png;base64,iVBORw0KGgo")
    saved = omega.workspace / words["text"].partition("Picture saved as ")[2].partition("]")[0]
    assert saved.read_bytes() == PNG
    saved.unlink()
    assert peer.ask("and this", who="bob", file=("dot.png", PNG)) == "Mine only."
    assert b"image_url" not in omega.model.bodies[-1]
    peer.ask("/new")


def test_a_file_follows_its_message_or_is_said_not_to(omega, peer):
    file = ("Отчёт 1.bin", bytes(range(256)))
    (omega.workspace / file[0]).write_bytes(file[1])
    omega.model.will(call("send", text="Here.", files=[file[0]]))
    assert peer.ask("the report") == "Here."
    if peer.name in ("irc", "websocket"):
        assert peer.next().text == "I could not send Отчёт 1.bin: this channel carries no files."
    else:
        assert peer.next() == Sent("ana", "", file=file)


def test_a_replay_is_dropped(peer):
    lacking(peer, "replays on demand", "irc", "matrix")
    for text, answer in [("once", "re once"), ("/stop", "Nothing is running.")]:
        assert peer.ask(text) == answer
        peer.replay()
    assert peer.ask("next") == "re next"


def test_it_connects_again_after_a_drop(omega, peer):
    back_after(omega, peer, peer.drop)
    assert peer.ask("back") == "re back"


def test_what_came_while_it_was_down_is_answered(omega, peer):
    omega.kill()
    missed = [] if peer.name == "irc" else [f"missed {number}" for number in range(20)]
    for text in missed:
        peer.say(text)
    back_after(omega, peer, lambda: start(omega, peer))
    assert [peer.next().text for _ in missed] == [f"re {text}" for text in missed]
    assert omega.ctl("status")[f"channel_{peer.name}"].startswith("ok, heard ")


def test_each_kind_of_failed_send(omega, peer):
    if not isinstance(peer, Fake) or peer.name == "websocket" or peer.settings.get("SL_POLL_INTERVAL"):
        pytest.skip("its sends fail in other ways, or as another's do")
    peer.faults += ["busy"]
    assert peer.ask("429") == "re 429"
    assert peer.tries[-1] - peer.tries[-2] >= 1
    peer.faults += ["lost"]
    assert [peer.ask("lost"), peer.next().text] == ["re lost", "(may be a repeat) re lost"]
    peer.faults += ["refused"]
    peer.say("refused")
    assert peer.ask("next") == "re next"
    assert omega.ctl("status")["outbox_dead"] == 1
    peer.faults += ["outage"]
    assert omega.ctl("outbox", "retry") == {"queued": 1}
    assert peer.next().text == "re refused"
