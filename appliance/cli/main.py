"""The entry point under every name. It imports next to nothing, so that each command pays only for itself."""

import gc
import importlib
import io
import os
import signal
import sys

from appliance import __version__
from appliance.base.errors import OmegaError, UsageError, did_you_mean

HELP = """\
usage: omegaclaw chat     [key=value ...]   chat in the terminal
       omegaclaw ask TEXT [key=value ...]   one message; the reply goes to stdout (`-` reads stdin)
                     [--project DIR]      for either: work in that folder, and show each edit
       omegaclaw run      [key=value ...]   the service
       omegaclaw acp      [key=value ...]   be an ACP agent on stdio, for editors and other agents
       omegaclaw mcp      [key=value ...]   offer memory and reasoning as an MCP server on stdio
                     [--name NAME]        the source of what it stores
                     [--separate]         hide the owner's notes and beliefs from it
       omegaclaw ctl ...                    manage it; the same as omegaclaw-ctl
       omegaclaw --version"""

MODES = ("chat", "ask", "run", "acp", "mcp", "ctl")  # each a module here, with `main(arguments) -> exit code`
OTHER_NAMES = {
    "omegaclaw-ctl": ["ctl"],
    "omegaclaw-cron": ["ctl", "cron"],
    "omegaclaw-sessions": ["ctl", "sessions"],
    "omegaclaw-skills": ["ctl", "skills"],
    "omegaclaw-trace-summary": ["ctl", "trace", "summary"],
}


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # What is piped is UTF-8 in any locale, or an export would lose letters.
        if not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8")
        sys.stdout.reconfigure(errors="replace")
    try:
        code = _dispatch(sys.argv[0].rpartition("/")[2], sys.argv[1:])
        sys.stdout.flush()
    except OmegaError as error:
        print(error, file=sys.stderr)
        code = error.exit_code
    except KeyboardInterrupt:
        code = 128 + signal.SIGINT
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        code = 128 + signal.SIGPIPE
    gc.freeze()  # Or Python would search all that was imported for garbage, just before the process ends.
    sys.exit(code)


def _dispatch(program: str, arguments: list[str]) -> int:
    if arguments == ["--version"]:
        print(f"omegaclaw {__version__}")
        return 0
    if arguments[:1] == ["--spawner"]:
        importlib.import_module("appliance.sandbox.spawner").main(arguments[1:])
        return 0
    if arguments[:1] == ["--host-helper"] and len(arguments) == 4:  # its role, config folder and state folder
        importlib.import_module("appliance.host.helper").main(*arguments[1:])
        return 0
    arguments = [*OTHER_NAMES.get(program, ()), *arguments]
    if not arguments:
        raise UsageError(HELP)
    mode, *rest = arguments
    if mode in ("-h", "--help", "help") or (mode != "ctl" and rest in (["-h"], ["--help"])):
        print(HELP)
        return 0
    if mode not in MODES:
        raise UsageError(f"There is no command {mode}.{did_you_mean(mode, MODES)}\n{HELP}")
    code: int = importlib.import_module(f"appliance.cli.{mode}").main(rest)
    return code
