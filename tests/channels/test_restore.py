"""After a restore a channel brings back what was answered since the backup. None of it runs again."""

import pytest

from appliance.channels.reception import ALL_BEFORE_RESTORE
from tests.channels.support import pair, run, settled, start
from tests.harness import wait_until

OVER = "the replay after the restore is over"


def restore_after_an_answer(omega, websocket, backup):
    run(omega, websocket)
    assert websocket.ask("before") == "re before"
    settled(omega)
    omega.ctl("backup", backup)
    assert websocket.ask("pay the bill") == "re pay the bill"
    settled(omega)
    omega.stop()
    omega.run("ctl", "restore", backup, "--replace")


@pytest.mark.slow
def test_the_replay_is_named_and_not_run_and_later_messages_are(omega, model, websocket, tmp_path):
    restore_after_an_answer(omega, websocket, tmp_path / "backup")
    websocket.say("/new")
    websocket.say("während der Pause")
    start(omega, websocket)
    assert "restored from a backup" in websocket.next().text
    for text in ("pay the bill", "/new", "während der Pause"):
        assert websocket.next().text.endswith(f"Send it again if you still want it: “{text}”")
    assert len(model.bodies) == 2

    wait_until(lambda: OVER in omega.log.read_text())
    assert websocket.ask("after") == "re after"
    settled(omega)
    omega.stop()
    websocket.say("while down")
    start(omega, websocket)
    assert websocket.next().text == "re while down"


@pytest.mark.slow
def test_a_replay_that_a_kill_cuts_short_is_still_not_run(omega, model, websocket, tmp_path):
    restore_after_an_answer(omega, websocket, tmp_path / "backup")
    websocket.acks = False
    start(omega, websocket)
    wait_until(lambda: "“pay the bill”" in websocket.sent[-1].text)
    omega.kill()
    websocket.say("the rest of the replay")
    start(omega, websocket)
    wait_until(lambda: "“the rest of the replay”" in websocket.sent[-1].text)
    assert len(model.bodies) == 2


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["slack", "slack-polling", "mattermost", "matrix"])
def test_each_chat_is_told_once_that_its_messages_since_the_backup_were_not_run(
    omega, model, make_peer, kind, tmp_path
):
    with make_peer(kind) as peer:
        run(omega, peer)
        code = omega.ctl("owners", "pair", "--member")["code"]
        settled(omega)
        omega.ctl("backup", tmp_path / "backup")
        pair(peer, code, who="bob")
        assert peer.ask("pay the bill") == "re pay the bill"
        settled(omega)
        omega.stop()
        omega.run("ctl", "restore", tmp_path / "backup", "--replace")
        peer.say("while down")

        start(omega, peer)
        notice = peer.next()
        assert (notice.room, notice.text) == ("ana", ALL_BEFORE_RESTORE)
        assert peer.ask("while down") == "re while down"
        settled(omega)
        assert peer.unread() == []
        assert len(model.bodies) == 2
        assert [person["role"] for person in omega.ctl("owners", "list")["people"]] == ["owner"]


@pytest.mark.slow
@pytest.mark.parametrize("what", ["an edit", "a reply in an old thread"])
def test_what_slack_finds_further_back_is_not_run_again_either(omega, model, make_peer, what, tmp_path):
    with make_peer("slack") as slack:
        for _ in range(1100):
            slack.post("CROOM", {"user": "UEVE", "text": "chatter"})
        run(omega, slack)
        earlier = slack.say("pay the blil")
        slack.next()
        settled(omega)
        omega.ctl("backup", tmp_path / "backup")
        if what == "an edit":
            slack.edit(earlier, "pay the bill")
        else:
            slack.say("pay the bill", shared=True, thread=slack.thread)
        assert slack.next().text.startswith("re pay the bill")
        settled(omega)
        omega.stop()
        omega.run("ctl", "restore", tmp_path / "backup", "--replace")

        start(omega, slack)
        assert slack.next().text == ALL_BEFORE_RESTORE
        settled(omega)
        assert len(model.bodies) == 2
