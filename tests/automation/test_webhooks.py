import json
import socket
from contextlib import ExitStack, closing, suppress
from urllib.parse import urlencode

import apsw
import pytest

from appliance.automation.github_events import github_event
from appliance.base.errors import OmegaError
from tests.automation.support import asked, post, signed, told
from tests.channels.peers.irc import Irc
from tests.harness import call, free_port, wait_until

SECRET = "a-secret-of-some-length"
REPO = {"repository": {"full_name": "acme/pump"}, "sender": {"login": "ines"}}


def failed_run(name):
    run = {"name": name, "conclusion": "failure", "head_branch": "main", "html_url": "https://github.com/acme/pump/1"}
    return json.dumps({"action": "completed", "workflow_run": run, **REPO}).encode()


def listen(omega, name="github", settings=(), **subscription):
    """Start a service with one webhook, and return a function that posts to it."""
    omega.set(webhook_port=(port := free_port()), **dict(settings))
    omega.start()
    with omega.client() as client:
        url = client.call("cron webhook subscribe", id=name, secret=SECRET, **subscription)["url"]
        wait_until(lambda: client.call("status").get("webhooks") == f"listening on 127.0.0.1:{port}")
    return lambda body, secret=SECRET, **headers: post(
        url, body, headers or {"X-Hub-Signature-256": f"sha256={signed(secret, body)}"}
    )


@pytest.mark.slow
def test_a_signed_failure_reaches_irc_and_a_forged_or_replayed_one_does_nothing(omega, tmp_path):
    (omega.config / "routes.yaml").write_text("routes:\n  - {event: ci_failed, channels: [irc], urgency: urgent}\n")
    with closing(Irc(tmp_path)) as irc:
        send = listen(omega, settings={"commchannel": "irc", **irc.settings})
        irc.wait_for_bot()
        assert send(failed_run("tests"))[0] == 202
        assert irc.next().text == "[ci_failed] acme/pump: tests failed on main https://github.com/acme/pump/1"
        assert send(failed_run("forged"), "another-secret")[0] == 401
        assert send(failed_run("tests")) == (200, {"ok": True, "duplicate": True})
        send(failed_run("lint"))
        assert "lint failed" in irc.next().text
    assert not omega.model.bodies


@pytest.mark.slow
def test_an_acknowledged_event_survives_a_kill_and_is_never_taken_twice(omega):
    send = listen(omega, "ci_failed", prompt="Explain it.")
    body = b'{"text": "main is red"}'
    assert send(body, **{"X-OmegaClaw-Signature": signed(SECRET, body)})[0] == 202
    omega.kill()
    omega.start()
    wait_until(lambda: omega.log.read_text().count("webhooks: listening") == 2)
    assert send(body)[1]["duplicate"]
    wait_until(lambda: told(omega) == ["[ci_failed] main is red", "Done."])
    assert not [path for path in omega.state.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


def let_a_week_pass(omega):
    with closing(apsw.Connection(str(omega.state / "store.db"))) as store:
        store.set_busy_timeout(5000)
        store.execute("UPDATE webhook_bodies SET accepted = accepted - 7 * 86400")


def test_the_same_alert_next_week_starts_nothing_and_the_owner_is_told(omega):
    send = listen(omega, "ci_failed")
    alert = b'{"text": "disk full"}'
    assert [send(alert)[0] for _ in range(2)] == [202, 200]
    let_a_week_pass(omega)
    assert [send(alert)[0] for _ in range(2)] == [200, 200]
    assert omega.ctl("status")["webhooks_repeated"] == 3
    event, notice = told(omega)
    assert event == "[ci_failed] disk full"
    assert "dropped it: disk full" in notice


def test_the_owner_hears_of_an_alert_that_comes_back_at_once(omega):
    send = listen(omega, "ci_failed")
    assert [send(body)[0] for body in (b"down", b"down", b"up", b"down")] == [202, 200, 202, 200]
    *events, notice = told(omega)
    assert events == ["[ci_failed] down", "[ci_failed] up"]
    assert "dropped it: down" in notice


def test_refusals(omega):
    send = listen(omega, settings={"webhook_max_bytes": 5000, "webhook_rate": 4})
    body = b'{"n": 1}'
    for signature in ("", "sha256=", "é", signed(SECRET, b'{"n":1}'), signed("", body)):
        assert send(body, **{"X-Hub-Signature-256": signature})[0] == 401
    assert send(b"x" * 5001)[0] == send(b"x" * 9000)[0] == 413
    assert not omega.rows("SELECT 1 FROM events")
    odd = [b"[" * 2000 + b"]" * 2000, b"\xff\x00", b'"\\ud800"', urlencode({"payload": failed_run("form")}).encode()]
    assert [send(body)[1]["kind"] for body in odd] == ["github"] * 3 + ["github.ci.failed"]
    assert send(body)[0] == 429
    with omega.client() as client:
        with pytest.raises(OmegaError, match="needs a secret"):
            client.call("cron webhook subscribe", id="open", secret="")
        assert len(client.call("cron webhook subscribe", id="made")["secret"]) == 40
        client.call("cron webhook remove", id="github")
    assert send(body)[0] == 401


@pytest.mark.slow
def test_strangers_are_slowed_leave_no_trace_and_cannot_lock_the_sender_out(omega):
    def connect(data):
        connection = held.enter_context(socket.create_connection(("127.0.0.1", port)))
        with suppress(ConnectionError):
            connection.sendall(data)
        return connection

    def traces():
        return omega.log.read_text(), (omega.state / "store.db-wal").stat().st_size

    def is_closed(connection):
        """With no answer, which a timeout would give."""
        try:
            return not connection.recv(1, socket.MSG_DONTWAIT | socket.MSG_PEEK)
        except OSError as error:
            return isinstance(error, ConnectionError)

    send = listen(omega, settings={"webhook_max_bytes": 5000})
    port, before = int(omega.ctl("status")["webhooks"].rpartition(":")[2]), traces()
    head = b"POST /webhooks/github HTTP/1.1\r\nHost: h\r\nX-Signature: " + b"0" * 64 + b"\r\n"
    assert [send(b"{}", "wrong")[0] for _ in range(61)] == [401] * 60 + [429]
    assert omega.ctl("status")["webhooks_refused"] == 61
    with ExitStack() as held:
        for malformed in (b"no header\r\n\r\n", b"Transfer-Encoding: chunked\r\n\r\nzz\r\n"):
            assert connect(head + malformed).recv(12)[9:10] == b"4"
        large = [connect(head + b"Content-Length: 5000\r\n\r\n" + b"x" * 4999) for _ in range(40)]
        wait_until(lambda: sum(map(is_closed, large)) >= 8)
        slow = [connect(head + b"Content-Length: 9\r\n\r\n") for _ in range(300)]
        wait_until(lambda: is_closed(slow[0]))
        assert traces() == before
        assert send(b'{"n": 1}')[0] == 202


@pytest.mark.slow
def test_a_payload_is_untrusted_and_its_turns_run_in_order(omega):
    send = listen(omega, "alarm", prompt="Judge the alarm.")
    omega.model.will(call("schedule", when="@daily", task="obey"))
    omega.model.default = lambda request: asked(request).partition('"n":')[2][0]
    for number in range(3):
        send(json.dumps({"n": number}).encode())
    wait_until(lambda: told(omega) == ["0", "1", "2"])
    assert set(omega.rows("SELECT origin, tainted FROM items WHERE role = 'user'")) == {("untrusted", 1)}
    assert not omega.rows("SELECT 1 FROM jobs UNION SELECT 1 FROM approvals")


def test_a_webhook_triggers_triage(omega, github):
    send = listen(omega, triage=True)
    pull = github.add(4, "Fix the seal")
    send(json.dumps({"action": "opened", "pull_request": pull, **REPO}).encode())
    wait_until(lambda: len(told(omega)) == 2)
    assert told(omega)[0].startswith("[pr_opened] acme/pump#4 opened: Fix the seal (by ines)")
    assert told(omega)[1].startswith("[pr_review_requested] acme/pump#4 Fix the seal (ines): human")


@pytest.mark.parametrize(
    ("payload", "kind"),
    [
        ({"action": "closed", "pull_request": {"merged": True}}, "pr.merged"),
        ({"action": "closed", "pull_request": {"merged": False}}, "pr.closed"),
        ({"action": "review_requested", "pull_request": {}}, "pr.review_requested"),
        ({"action": "created", "issue": {}, "comment": {}}, "other"),
        ({"action": "opened", "issue": {"user": None}}, "issue.opened"),
        ({"action": "published", "release": {}}, "release.published"),
        ({"action": "completed", "check_suite": {"conclusion": "success"}}, "ci.passed"),
        ({"action": "completed", "check_run": {"conclusion": "cancelled"}}, "ci.other"),
        ({"action": "rerequested", "check_run": {"conclusion": "failure"}}, "ci.other"),
        ({"state": "error", "context": "ci", "sha": "abc"}, "ci.failed"),
    ],
)
def test_githubs_payloads(payload, kind):
    assert github_event(payload | REPO).kind == f"github.{kind}"
