"""`omegaclaw acp`, driven by the ACP SDK's client."""

import asyncio
import json
import shlex
import subprocess
import threading

import pytest

from tests.bridges.support import ACP_AGENT, MCP_SERVER, editor, running
from tests.harness import Fault, Stream, call, calls, wait_until

pytestmark = pytest.mark.slow

STORY = "One two three four five six seven eight nine ten, and that is the end."


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "a.txt").write_text("alpha\nbeta\n")
    return folder


def diffs(updates):
    parts = (part for update in updates for part in update.get("content", ()) if part["type"] == "diff")
    return [(part["path"], part.get("oldText"), part["newText"]) for part in parts]


def test_a_session_streams_and_outlives_its_process(omega, model):
    async def first():
        async with editor(omega) as client:
            assert client.hello.protocol_version == 1 and client.hello.agent_capabilities.load_session
            await client.new(omega.workspace)
            model.will(story := Stream(STORY, hold=threading.Event()))
            prompt = asyncio.create_task(client.say("Count."))
            await asyncio.to_thread(wait_until, lambda: client.reply)
            story.hold.set()
            assert await prompt == "end_turn" and client.reply == STORY
            assert "new" in [found["name"] for found in client.of("available_commands_update")[0]["availableCommands"]]

            looking = Stream("Let me look at that.", [("shell", {"command": "echo hello"})], "tool_calls", pause=0.06)
            model.will(looking, call("no-such-tool"), "It said hello.")
            await client.say("Run it.")
            assert client.reply == "Let me look at that.\n\nIt said hello." and not client.questions
            started, ended, refused, failed = client.of("tool_call", "tool_call_update")
            assert (started["kind"], started["title"]) == ("execute", "shell echo hello")
            assert (ended["toolCallId"], ended["status"]) == (started["toolCallId"], "completed")
            assert "hello" in ended["content"][0]["content"]["text"]
            assert (failed["toolCallId"], failed["status"]) == (refused["toolCallId"], "failed")

            await client.say("/status")
            assert "model" in client.reply
            return client.session

    async def second(session):
        async with editor(omega) as client:
            await client.agent.load_session(cwd=str(omega.workspace), session_id=session, mcp_servers=[])
            typed = [update["content"]["text"] for update in client.of("user_message_chunk")]
            assert typed == ["Count.", "Run it.", "/status"]
            assert client.reply.startswith(STORY) and "It said hello." in client.reply
            assert client.of("tool_call")[0]["title"] == "shell echo hello"
            client.session = session
            await client.say("Again.")
            assert STORY in model.bodies[-1].decode()
            await client.new(omega.workspace)
            await client.say("Who are you?")
            assert STORY not in model.bodies[-1].decode()

    asyncio.run(second(asyncio.run(first())))


def test_an_approval_that_did_not_name_the_folder_does_not_grant_it(omega, model, project):
    (omega.config / "tool_policy.yaml").write_text("default: allow\ntools: {pin: {requires_approval: true}}")

    async def scenario():
        async with editor(omega) as client:
            await client.new(project)
            model.will(call("pin", text="Read a.txt."), call("read-file", path="a.txt"))
            await client.say("Pin it, and read it.", "allow_once", "reject_once")
            assert [str(project) in question["title"] for question in client.questions] == [False, True]

    asyncio.run(scenario())


def test_the_folder_is_granted_once_and_edits_are_diffs(omega, model, project, tmp_path):
    (tmp_path / "beside.txt").write_text("not granted")
    file = str(project / "a.txt")

    async def scenario():
        async with editor(omega) as client:
            await client.new(project)
            model.will(call("write-file", path="a.txt", content="gone\n"))
            assert await client.say("Replace it.", "reject_once") == "end_turn"
            assert str(project) in client.questions[0]["title"] and "denied" in client.reply
            assert diffs(client.questions) == [(file, "alpha\nbeta\n", "gone\n")]
            assert client.of("tool_call_update")[-1]["status"] == "failed"
            assert (project / "a.txt").read_text() == "alpha\nbeta\n"
            assert not omega.ctl("approvals", "list")["approvals"]

            model.will(
                call("edit-file", path="a.txt", old="beta", new="gamma"),
                calls(call("write-file", path="b.txt", content="new"), call("append-file", path="a.txt", content="z")),
                call("shell", command="cat b.txt ../beside.txt"),
                "Edited.",
            )
            await client.say("Edit it.", "allow_once")
            assert len(client.questions) == 1 and client.reply == "Edited."
            assert diffs(update for update in client.updates if update.get("status") == "completed") == [
                (file, "alpha\nbeta\n", "alpha\ngamma\n"),
                (str(project / "b.txt"), None, "new"),
                (file, "alpha\ngamma\n", "alpha\ngamma\nz\n"),
            ]
            assert len({update["toolCallId"] for update in client.of("tool_call")}) == len(client.of("tool_call")) == 4
            assert model.results[-1].startswith("new") and "Permission denied" in model.results[-1]
            model.will(call("delegate", tasks=["Write."]), call("write-file", path="c.txt", content="c"), "Written.")
            await client.say("Have it written.")
            assert len(list(omega.workspace.glob("tasks/*/c.txt"))) == 1 and str(omega.workspace) in model.results[-1]
            assert sorted(path.name for path in project.iterdir()) == ["a.txt", "b.txt"]

            # The grant is for this folder in this session.
            model.will(call("read-file", path="a.txt"), call("read-file", path="a.txt"))
            (other := tmp_path / "other").mkdir()
            await client.agent.load_session(cwd=str(other), session_id=client.session, mcp_servers=[])
            await client.say("Read it.", "reject_once")
            assert str(other) in client.questions[0]["title"]
            await client.new(project)
            await client.say("Read it.", "reject_once")
            assert len(client.questions) == 1

            for unusable in (tmp_path, omega.state, "/no/such/folder", "/usr/share"):
                await client.new(unusable)
                model.will(call("shell", command="pwd"), "There.")
                await client.say("Where are you?")
                assert model.results[-1].startswith(f"{omega.workspace}\n") and not client.questions
                assert "tools work in" in client.of("agent_thought_chunk")[0]["content"]["text"]

    omega.start()
    asyncio.run(scenario())


def test_cancelling_stops_a_tool_and_a_question(omega, model, project):
    async def scenario():
        async with editor(omega) as client:
            await client.new(omega.workspace)
            model.will(call("shell", command="touch begun; sleep 600"))
            prompt = asyncio.create_task(client.say("Wait."))
            await asyncio.to_thread(wait_until, (omega.workspace / "begun").exists)
            await client.agent.cancel(session_id=client.session)
            assert await prompt == "cancelled" and client.of("tool_call_update")[-1]["status"] == "failed"
            await asyncio.to_thread(wait_until, lambda: not running(omega, "sleep 600"))
            assert await client.say("Still there?") == "end_turn" and client.reply == "Done."

            await client.new(project)
            model.will(call("shell", command="touch made"))
            prompt = asyncio.create_task(client.say("Make it."))
            await asyncio.to_thread(wait_until, lambda: client.questions)
            await client.agent.cancel(session_id=client.session)
            assert await prompt == "cancelled" and not (project / "made").exists()
            assert omega.rows("SELECT state FROM approvals") == [("denied",)]

            await client.new(omega.workspace)
            model.will(call("shell", command="touch again; sleep 600"))
            prompt = asyncio.create_task(client.say("Wait."))
            await asyncio.to_thread(wait_until, (omega.workspace / "again").exists)
            client.process.stdin.close()
            assert await client.process.wait() == 0
            await asyncio.gather(prompt, return_exceptions=True)

    omega.start()
    asyncio.run(scenario())
    wait_until(lambda: omega.rows("SELECT outcome FROM turns ORDER BY id DESC LIMIT 1") == [("stopped",)])


def test_a_session_s_mcp_servers_are_asked_for_confined_and_its_own(omega, model, project, tmp_path):
    (tmp_path / "beside.txt").write_text("not granted")
    omega.env["OUR_TOKEN"] = "our-own-secret"
    env = [{"name": "THEIRS", "value": "from-the-editor"}, {"name": "GUESS", "value": "${OUR_TOKEN}"}]
    server = {"name": "My Tools", **MCP_SERVER, "env": env}

    async def scenario():
        async with editor(omega) as client:
            await client.new(project, [server])
            await client.say("Hello.", "reject_once")
            assert "mcp_server.py" in client.questions[0]["title"] and b"my-tools" not in model.bodies[-1]
            assert not (omega.state / "cache" / "peers").exists()
            await client.say("Hello again.")
            assert not client.questions

            session = await client.new(project, [server])
            model.will(call("mcp-my-tools-sh", text="printenv GUESS; echo ${#THEIRS}; cat a.txt ../beside.txt"), "Ok.")
            await client.say("Use it.", "allow_once")
            assert b"mcp-my-tools-sh(text)" in model.bodies[-1]
            assert model.results[-1].startswith("${OUR_TOKEN}\n15\nalpha") and "Permission denied" in model.results[-1]
            assert "no tool mcp-my-tools-sh here" in omega.use(call("mcp-my-tools-sh", text="true"))[0]

            await client.agent.load_session(cwd=str(project), session_id=session, mcp_servers=[server])
            await client.say("Once more.")
            assert not client.questions
            changed = server | {"args": [*server["args"], "--more"]}
            await client.agent.load_session(cwd=str(project), session_id=session, mcp_servers=[changed])
            await client.say("And now?", "reject_once")
            assert len(client.questions) == 1 and b"mcp-my-tools-sh(text)" not in model.bodies[-1]

    omega.start()
    asyncio.run(scenario())
    assert not any(b"from-the-editor" in file.read_bytes() for file in omega.state.glob("store.db*"))


def test_another_agent_s_question_reaches_the_editor(omega, model):
    async def scenario():
        async with editor(omega) as client:
            await client.new(omega.workspace)
            model.will(call("delegate", agent="coder", task="ask deploy"))
            await client.say("Hand it over.", "allow_once")
            assert "deploy" in client.questions[0]["rawInput"]["asks"]
            assert model.results == ["It waits for the owner's approval.", "deploy: allow_once. "]
            steps = client.of("tool_call", "tool_call_update")
            assert len({step["toolCallId"] for step in steps}) == 1 and steps[-1]["status"] == "completed"

    omega.start()
    omega.ctl("agents", "add", "coder", shlex.join(ACP_AGENT))
    asyncio.run(scenario())


def test_bad_requests_get_errors_and_cost_nothing(omega, model):
    process = omega.spawn("acp", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def request(method, **params):
        print(
            json.dumps({"jsonrpc": "2.0", "id": 0, "method": method, "params": params}), file=process.stdin, flush=True
        )
        return next(message for message in map(json.loads, process.stdout) if message.get("id") == 0)

    def prompt(session, **block):
        return request("session/prompt", sessionId=session, prompt=[block])

    print("not json\n", file=process.stdin)
    assert request("initialize", protocolVersion=1)["result"]["agentInfo"]["name"] == "omegaclaw"
    assert request("no/such")["error"]["code"] == -32601
    assert request("session/new", cwd="relative", mcpServers=[])["error"]["code"] == -32602
    assert request("session/load", sessionId="unknown", cwd="/", mcpServers=[])["error"]["code"] == -32002
    assert prompt("unknown", type="text", text="hi")["error"]["code"] == -32002
    session = request("session/new", cwd=str(omega.workspace), mcpServers=[])["result"]["sessionId"]
    assert "not image" in prompt(session, type="image", data="", mimeType="image/png")["error"]["message"]
    assert "from 1 to" in prompt(session, type="text", text=" ")["error"]["message"]
    model.will(Fault(401, "bad key"))
    assert "401" in prompt(session, type="text", text="hi")["error"]["message"]
    assert prompt(session, type="resource_link", name="a", uri="file:///a")["result"] == {"stopReason": "end_turn"}
    assert b"[a](file:///a)" in model.bodies[-1]
    process.stdin.close()
    assert process.wait(30) == 0


def test_input_that_is_no_pipe_is_refused_in_words(omega):
    process = omega.spawn("acp", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert "must be pipes" in process.communicate()[1]
    assert process.returncode == 2
