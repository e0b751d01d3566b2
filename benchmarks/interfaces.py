"""Each feature through each interface, at usual size and ten times that, from source and from `dist/omegaclaw`."""

import asyncio
import itertools
import json
import random
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks import Figure, async_median_ms, median_ms
from benchmarks._processes import pss_mb
from tests.bridges.support import editor, mcp_client
from tests.console.support import command, sign_in
from tests.harness import Omega, ScriptedModel, free_port, wait_until

SIZES = (1000, 10_000)  # memories, beliefs, and earlier turns
EXECUTABLE = Path(__file__).parents[1] / "dist" / "omegaclaw"
QUERY, QUESTION = "who checked the cooling valve?", "(--> a p3)"
RUNS = 11
LISTS = "agents approvals cron goals grant mcp memory outbox owners plugins reason secrets sessions skills"
QUERIES = [
    *(f"{group} list" for group in LISTS.split()),
    *("bus show", "config show", "cron history", "cron webhook list", "journal show", "model embedder list"),
    *("policy sandbox", "pr history", "reason receipts", "reason spaces", "reason why"),
    *("sessions search valve", "sessions show 1", "trace", "usage"),
]
_fresh = itertools.count()


def features():
    """For each: the words for `omegaclaw`, what is typed in a chat, and the MCP call."""
    note, belief = f"Meter {next(_fresh)} was read.", f"(--> m{next(_fresh)} meter)"
    return {
        "message": (["ask", QUERY], QUERY, None),
        "recall": (["ctl", "memory", "search", QUERY], f"/recall {QUERY}", ("recall", {"query": QUERY})),
        "remember": (["ctl", "memory", "add", note], f"/remember {note}", ("remember", {"text": note})),
        "ask": (["ctl", "reason", "ask", QUESTION], f"/ask {QUESTION}", ("ask", {"statement": QUESTION})),
        "believe": (["ctl", "reason", "believe", belief], f"/believe {belief}", ("believe", {"statement": belief})),
        "status": (["ctl", "status"], "/status", None),
    }


def fill(omega, folder, size):
    chance = random.Random(size)
    things = ["cooling valve", "feed pump", "boiler", "compressor", "door sensor", "backup drive", "label printer"]
    deeds = ["checked", "replaced", "cleaned", "reported a fault in", "ordered parts for", "restarted"]
    notes = [
        f"Shift {chance.randrange(40)} {chance.choice(deeds)} the {chance.choice(things)} {n}." for n in range(size)
    ]
    (folder / "notes.jsonl").write_text(
        "".join(json.dumps({"id": f"n{n}", "document": note}) + "\n" for n, note in enumerate(notes))
    )
    terms = ["(--> a p0)", *(f"(--> p{n} p{n + 1})" for n in range(3))]
    terms += [f"(--> x{n} x{chance.randrange(size)}k)" for n in range(size - len(terms))]
    (folder / "beliefs.metta").write_text("".join(f"({term} (stv 1 0.9))\n" for term in terms))
    omega.run("ctl", "memory", "import", folder / "notes.jsonl")
    omega.run("ctl", "reason", "import", folder / "beliefs.metta")
    stamps = {"ts": time.strftime("%Y-%m-%d %H:%M:%S"), "session_id": "long"}
    steps = ({"phase": "iteration_start", "trace_id": n, "input_body": note} for n, note in enumerate(notes))
    (folder / "trace.jsonl").write_text("".join(json.dumps(stamps | step) + "\n" for step in steps))
    omega.run("ctl", "sessions", "ingest", folder / "trace.jsonl")


def query_ms(omega, query):
    return median_ms(lambda: omega.run("ctl", *query.split()), 3)


@contextmanager
def command_line(omega):
    yield lambda words, typed, call: omega.run(*words)


@contextmanager
def chat(omega):
    """A command that does not exist marks the end of each answer, and its small cost is included."""
    process = omega.spawn("chat", stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)

    def use(words, typed, call):
        print(typed, "/over", sep="\n", file=process.stdin, flush=True)
        next(line for line in process.stdout if "/over" in line)

    yield use
    process.communicate()


@contextmanager
def console(omega):
    headers = sign_in(wait_until(lambda: omega.ctl("console", code=None).get("url")))

    def use(words, typed, call):
        assert '"outcome":"replied"' in command(headers["Origin"], headers, "chat send", text=typed).text

    yield use


async def through_sdks(omega):
    async with editor(omega) as acp, mcp_client(omega) as mcp:
        await acp.new(omega.workspace)

        async def by_acp(words, typed, call):
            assert await acp.say(typed) == "end_turn"

        async def by_mcp(words, typed, call):
            assert not (await mcp.call_tool(*call)).is_error

        uses = [("ACP", by_acp, name) for name in features()]
        uses += [("MCP", by_mcp, name) for name, forms in features().items() if forms[2]]
        return {
            (interface, name): await async_median_ms(lambda u=use, n=name: u(*features()[n]), RUNS, warm_up=1)
            for interface, use, name in uses
        }


def times(omega):
    found = {}
    for interface in (command_line, chat, console):
        with interface(omega) as use:
            for name in features():
                use(*features()[name])
                found[interface.__name__.replace("_", " "), name] = median_ms(lambda n=name: use(*features()[n]), RUNS)
    return found | asyncio.run(through_sdks(omega))


def measure(folder):
    for size in SIZES:
        with closing(ScriptedModel()) as model, closing(Omega(folder / str(size), model)) as omega:
            fill(omega, folder, size)
            omega.set(console_port=free_port())
            for form, program in {"source": omega.program, "executable": str(EXECUTABLE)}.items():
                if not Path(program).exists():
                    print("  There is no dist/omegaclaw; `make dist` builds it.")
                    continue
                omega.program = program
                pid = omega.start().pid
                for (interface, name), ms in times(omega).items():
                    target = 150 if interface == "command line" else 25 if name == "message" else None
                    yield Figure(f"{form}, {size}: {name} through {interface}", ms, "ms", at_most=target)
                yield Figure(f"{form}, {size}: memory with both workers warm (PSS)", pss_mb(pid), "MB", at_most=220)
                ms, slowest = max((query_ms(omega, query), query) for query in QUERIES)
                yield Figure(f"{form}, {size}: the slowest of {len(QUERIES)} more queries, `{slowest}`", ms, "ms", 150)
                whole = query_ms(omega, "trace summary")
                yield Figure(f"{form}, {size}: `trace summary`, which reads every turn", whole, "ms", at_most=150)
                omega.stop()
