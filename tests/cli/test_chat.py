"""The chat in a real terminal."""

import threading

import pexpect
import pytest

from tests.harness import Stream, call, wait_until

TERMINAL = {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}


@pytest.fixture
def terminal(omega):
    with pexpect.spawn(omega.program, ["chat"], env=omega.env | TERMINAL, encoding="utf-8", timeout=30) as chat:
        chat.expect("›")
        yield chat


def test_replies_stream_and_render_and_calls_get_a_line(terminal, model):
    reply = Stream("Early words come **first**, and the <end> later: 2*3*4 __x__", hold=threading.Event())
    model.will(call("shell", command="echo hi"), reply)
    terminal.sendline("go")
    terminal.expect("→ shell echo hi")
    terminal.expect("Early")
    reply.hold.set()
    terminal.expect_exact("\x1b[1mfirst\x1b[0m, and the <end> later: 2*3*4 __x__")


def test_ctrl_c_stops_the_turn_and_history_brings_the_line_back(terminal, omega, model):
    model.will(call("shell", command="touch begun; sleep 60"))
    terminal.sendline("work hard")
    wait_until((omega.workspace / "begun").exists)
    terminal.sendintr()
    terminal.expect("Stopped.")
    terminal.expect("›")
    terminal.send("\x1b[A")
    terminal.expect("work hard")
    terminal.sendline("er")
    terminal.expect("Done.")
    assert omega.rows("SELECT message ->> 'text', outcome FROM turns LIMIT 1") == [("work hard", "stopped")]
    assert "work harder" in model.requests[-1]["messages"][-1]["content"]
    terminal.expect("›")
    terminal.sendeof()
    terminal.expect(pexpect.EOF)


def test_a_reply_cannot_steer_the_terminal(omega, model):
    model.default = "Hi\x1b]0;title\x07"
    assert "\x1b" not in omega.ask("hi") + omega.run("chat", input="hi\n").stdout


def test_a_reminder_appears_while_the_prompt_waits(omega):
    omega.start()
    omega.model.default = "Time for tea."
    with pexpect.spawn(omega.program, ["chat"], env=omega.env | TERMINAL, encoding="utf-8", timeout=30) as chat:
        chat.expect("›")
        omega.ctl("cron", "create", "tea", "--spec", "in 1s", "--prompt", "Say so.", "--delivery", "owner")
        chat.expect("Time for tea.")


def test_pipes_carry_utf8_in_any_locale(omega):
    omega.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    omega.run("chat", input="\ufeff/remember The café opens at 8.\r\n")
    assert "The café opens at 8." in omega.run("ctl", "memory", "export").stdout
