"""What is particular to one service, and setting channels up."""

from contextlib import closing

import pytest
from aiohttp import web

from tests.channels.peers.base import Fake, Sent
from tests.channels.peers.relay import Relay
from tests.channels.peers.slack import Slack
from tests.channels.support import configure, connections, last_prompt, run, settled, start
from tests.harness import wait_until

pytestmark = pytest.mark.slow


class Hook(Fake):
    """Stands for any service that Apprise posts to."""

    async def handle(self, request):
        sent = Sent(request.path, (await request.json())["message"])
        return await self.take(request, sent, {}, refused=web.Response(status=500))


def test_telegram_formats_paces_and_falls_back(omega, telegram):
    run(omega, telegram, channel_pace=0.5)
    omega.model.will("**Done**: `a<b` and a_b *c")
    telegram.say("styled")
    assert telegram.next().raw["text"] == "<b>Done</b>: <code>a&lt;b</code> and a_b *c"
    telegram.faults += ["markup"]
    assert telegram.ask("**plain**") == "re **plain**"
    assert telegram.tries[2] - telegram.tries[0] > 0.5
    telegram.replay("edited_message")  # as when someone reacts to it
    telegram.last["text"] = "corrected"
    telegram.replay("edited_message")
    assert telegram.next().text.startswith("re corrected\n[This is an edit")


@pytest.mark.parametrize("is_told", [True, False])
def test_a_telegram_group_that_becomes_a_supergroup_stays_the_same_room(omega, telegram, is_told):
    run(omega, telegram, TG_CHAT_ID="-100500")
    assert telegram.ask("the pump is P-7", shared=True) == "re the pump is P-7"
    supergroup = {"id": -100600, "type": "supergroup"}
    telegram.moved["-100500"] = supergroup["id"]
    if is_told:
        telegram.say("", chat=supergroup, migrate_from_chat_id=-100500)
    else:
        omega.ctl("outbox", "send", "telegram", "a report")
        assert telegram.next() == Sent("-100600", "a report")
    telegram.say("which?", shared=True, chat=supergroup)
    assert telegram.next() == Sent("-100600", "re which?")
    assert "P-7" in last_prompt(omega)
    settled(omega)
    omega.stop()
    start(omega, telegram)
    omega.ctl("outbox", "send", "telegram", "after a restart")
    assert telegram.next() == Sent("-100600", "after a restart")


def test_it_can_be_set_to_answer_all_and_says_that_it_cannot_listen(omega, telegram):
    run(omega, telegram, room_replies="all")
    assert telegram.ask("anyone?", shared=True, addressed=False) == "re anyone?"
    assert "sets transcription_url" in telegram.ask("", voice={"file_id": "said"})


def test_slack_is_acknowledged_while_it_catches_up(omega, slack):
    run(omega, slack)
    slack.history_faults += ["ratelimited"] * 100
    slack.drop()
    wait_until(lambda: len(slack.history_faults) < 100)
    slack.say("meanwhile")
    wait_until(lambda: not slack.unacknowledged)
    assert slack.history_faults
    omega.kill()
    slack.history_faults.clear()
    start(omega, slack)
    assert slack.next().text == "re meanwhile"


def test_slack_acknowledges_refreshes_and_catches_up_on_threads(omega, slack):
    run(omega, slack)
    assert slack.ask("see") == "re see"
    slack.do(slack.announce("DANA", {"user": "UANA", "text": "<@UBOT> <https://a.example|a.example> &amp; b"}, ""))
    assert slack.next().text == "re a.example & b"
    foreign = {"name": "x.txt", "mimetype": "text/plain", "url_private": slack.url.replace("127.0.0.1", "localhost")}
    assert "not stored in Slack" in slack.ask("file", files=[foreign])
    wait_until(lambda: not slack.unacknowledged)
    slack.history_faults += ["ratelimited"]
    slack.do(slack.push({"type": "disconnect", "reason": "refresh_requested"}))
    wait_until(lambda: not slack.sockets)
    slack.say("in a thread", shared=True, thread=slack.thread)
    assert slack.next() == Sent("shared", "re in a thread", slack.thread)
    assert connections(omega, slack) == 2


@pytest.mark.parametrize("kind", ["slack", "slack-polling"])
def test_slack_finds_replies_in_old_threads_after_an_absence(omega, make_peer, kind):
    def chatter(count):
        return [slack.post("CROOM", {"user": "UEVE", "text": "chatter"})["ts"] for _ in range(count)]

    with make_peer(kind) as slack:
        run(omega, slack)
        assert slack.ask("followed", shared=True, thread=slack.thread) == "re followed"
        settled(omega)
        omega.stop()
        earlier = chatter(1100)
        forgotten, recent = earlier[0], earlier[200]
        start(omega, slack)
        assert slack.ask("up to date", shared=True) == "re up to date"
        settled(omega)
        omega.stop()
        slack.say("in an ancient one", shared=True, thread=slack.thread)
        slack.say("in an old one", shared=True, thread=recent)
        slack.say("in one that it never heard of", shared=True, thread=forgotten)
        slack.say("the newest", shared=True)
        start(omega, slack)
        assert slack.next() == Sent("shared", "re in an ancient one", slack.thread)
        assert slack.next() == Sent("shared", "re in an old one", recent)
        assert slack.next().text == "re the newest"
        assert slack.next() == Sent("shared", "re in one that it never heard of", forgotten)
        settled(omega)
        assert slack.unread() == []


def test_a_mattermost_bot_that_is_in_no_room_yet_hears_its_first_message(omega, mattermost):
    mattermost.rooms = ()
    run(omega, mattermost)
    assert mattermost.ask("hello") == "re hello"


def test_a_tap_in_a_topic_on_telegram_is_answered_there(omega, telegram):
    run(omega, telegram)
    message = {"message_id": 9, "chat": telegram.last["chat"], "message_thread_id": 77, "is_topic_message": True}
    telegram.last = {"id": "1", "from": telegram.last["from"], "message": message, "data": "/deny 1"}
    telegram.replay("callback_query")
    assert telegram.next().thread == "77"


def test_mattermost_pages_through_a_long_absence(omega, mattermost):
    run(omega, mattermost)
    omega.stop()
    mattermost.say("early", shared=True)
    for number in range(1100):
        mattermost.say(f"chatter {number}", "eve", shared=True)
    mattermost.say("late", shared=True)
    start(omega, mattermost)
    assert [mattermost.next().text, mattermost.next().text] == ["re early", "re late"]


def test_a_private_ca_and_a_proxy_serve_chat_and_apprise(omega, tls, private_ca):
    (omega.config / "ca.pem").write_text((private_ca / "cert.pem").read_text(), "utf-8-sig", newline="\r\n")
    with closing(Slack(tls)) as slack, closing(Hook(tls)) as hook, closing(Relay()) as proxy:
        configure(omega, slack, channel_proxy=f"http://127.0.0.1:{proxy.port}")
        assert "set channel_ca_file" in omega.run("ctl", "doctor", code=1).stdout
        run(omega, slack, channel_ca_file="ca.pem", apprise_urls=f"pager=jsons://127.0.0.1:{hook.port}/page")
        assert slack.ask("hello") == "re hello"
        hook.faults += ["refused"]
        omega.ctl("outbox", "send", "Pager", "@everyone the disk is full")
        assert hook.next() == Sent("/page", "@\u200beveryone the disk is full")
        assert {request.split()[1] for request in proxy.requests} == {f"127.0.0.1:{p.port}" for p in (slack, hook)}


def test_a_telegram_photo_reaches_the_model_in_its_largest_size(omega, telegram):
    run(omega, telegram)
    telegram.files |= {"small": b"\xff\xd8\xffsmall", "large": b"\xff\xd8\xfflarge"}
    omega.model.will("A pump.")
    telegram.say("", photo=[{"file_id": "small", "width": 90}, {"file_id": "large", "width": 1280}])
    assert telegram.next().text == "A pump."
    assert b"data:image/jpeg;base64,/9j/bGFyZ2U=" in omega.model.bodies[-1]


def test_a_channel_that_is_set_up_wrongly_stays_off_and_says_why(omega, telegram, websocket):
    configure(omega, telegram, websocket, WS_TOKEN="", apprise_urls="mail=nonsense://x")
    omega.set(commchannel="Telegram, websocket,irc", TG_BOT_TOKEN="4242:revoked-token")
    omega.start()
    wait_until(lambda: "refused" in omega.log.read_text())
    omega.ctl("outbox", "send", "mail", "hello")
    status = wait_until(lambda: (found := omega.ctl("status"))["outbox_dead"] and found)
    assert status["channel_websocket"].startswith("off: WS_TOKEN is not set")
    assert status["channel_irc"].startswith("off: IRC_server is not set")
    assert status["channel_telegram"].startswith("down: the token was refused")
    assert "does not understand" in status["outbox_last_error"]
    assert "CHANNEL-DISABLED:websocket" in omega.log.read_text()
    assert websocket.frames == []
    assert "is not set up" in omega.run("ctl", "outbox", "send", "slack", "hi", code=1).stderr
    omega.stop()
    omega.set(channel_proxy="127.0.0.1:port")
    assert "proxy.example.org:3128" in omega.run("ctl", "doctor", code=1).stdout
    assert "Did you mean telegram?" in omega.run("run", "commchannel=telegrm", code=2).stderr


def test_with_no_channel_the_owner_is_told_when_the_chat_opens(omega):
    assert omega.ctl("outbox", "send", "owner", "the backup failed") == {"address": "terminal"}
    assert "the backup failed" in omega.run("chat").stdout
    assert "the backup failed" not in omega.run("chat").stdout
