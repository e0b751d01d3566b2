"""A client of each interface. Each takes a job in its own form, and returns the answer as text."""

import json
import shlex
import subprocess
from contextlib import ExitStack

from anyio.from_thread import start_blocking_portal

from tests.bridges.support import editor, mcp_client
from tests.console.support import command, sign_in
from tests.harness import call, wait_until


class Clients:
    """The service must be running, with its console on."""

    def __init__(self, plant):
        omega = plant.omega
        self._plant = plant
        self._stack = ExitStack()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._chat = self._stack.enter_context(omega.spawn("chat", text=True, **pipes))
        self._stack.callback(self._chat.communicate)
        self._headers = sign_in(wait_until(lambda: omega.ctl("console", code=None).get("url")))
        self._portal = self._stack.enter_context(start_blocking_portal())  # The two SDKs are asynchronous.
        self._editor = self._stack.enter_context(self._portal.wrap_async_context_manager(editor(omega)))
        self._mcp = self._stack.enter_context(self._portal.wrap_async_context_manager(mcp_client(omega)))
        self._portal.call(self._editor.new, omega.workspace)

    def close(self):
        self._stack.close()

    def offering(self, job):
        """Return a function for each interface that offers the job, by that interface's name."""
        interfaces = {
            "command line": (self._command_line, job.words),
            "chat": (self._terminal_chat, job.typed),
            "console": (self._console, job.page or job.typed),
            "ACP": (self._acp, job.typed),
            "MCP": (self._mcp_tool, job.mcp),
            "tool": (self._turn_with_tool, job.tool),
        }
        return {name: use for name, (use, form) in interfaces.items() if form}

    def _command_line(self, job, it):
        return self._plant.omega.run(*shlex.split(self._fill_in(job.words, it)), code=job.exit_code).stdout

    def _terminal_chat(self, job, it):
        """A command that does not exist marks the end of each answer, and its small cost is included."""
        print(self._fill_in(job.typed, it), "/over", sep="\n", file=self._chat.stdin, flush=True)
        lines = []
        while "/over" not in (line := next(self._chat.stdout)):
            lines.append(line)
        return "".join(lines)

    def _console(self, job, it):
        url = self._headers["Origin"]
        if job.page:
            return command(url, self._headers, job.page.name, **self._arguments(job.page, it)).text
        return command(url, self._headers, "chat send", text=self._fill_in(job.typed, it)).text

    def _acp(self, job, it):
        self._portal.call(self._editor.say, self._fill_in(job.typed, it))
        return self._editor.reply

    def _mcp_tool(self, job, it):
        return self._portal.call(self._mcp.call_tool, job.mcp.name, self._arguments(job.mcp, it)).content[0].text

    def _turn_with_tool(self, job, it):
        """A whole turn through the socket, in a new conversation: the message, the call, its result and the reply."""
        return self._plant.talk("Go on.", call(job.tool.name, **self._arguments(job.tool, it)))[-1]

    def _arguments(self, request, it):
        return json.loads(self._fill_in(json.dumps(request.arguments), it))

    def _fill_in(self, form, it):
        return form.replace("{it}", str(it)).replace("{plant}", str(self._plant.folder))
