"""Each feature through each interface, at the usual size and ten times that.

It prints a table in Markdown, of milliseconds at the two sizes, in which bold misses its target. The column `tool` is
a whole turn in which the model makes the call. The last is another client's longest wait during one more run in
each interface. `_plant.py` says what a size holds, and `_jobs.py` what is asked.
"""

import re
import statistics
from contextlib import closing
from functools import partial

from benchmarks import Figure, median_ms, times_ms
from benchmarks._clients import Clients
from benchmarks._jobs import CONVERSATION, FURTHER_JOBS
from benchmarks._plant import Plant
from benchmarks._processes import pss_mb
from benchmarks._waiting import longest_wait_ms
from tests.harness import Omega, ScriptedModel, free_port

SIZES = (1000, 10_000)
FEWEST_RUNS = 3
MOST_RUNS = 11
ENOUGH_MS = 500  # for all the runs of one job in one interface

WAIT = "others wait"
COLUMNS = ("command line", "chat", "console", "ACP", "MCP", "tool", WAIT)

LISTS = "agents approvals cron goals grant mcp memory outbox owners packs plugins reason runbook secrets sessions"
QUERIES = [
    *(f"{group} list" for group in LISTS.split()),
    *("bus show", "config show", "cron history", "cron webhook list", "model embedder list", "policy sandbox"),
    *("pr history", "reason receipts", "reason spaces", "reason why", "sessions search valve", "sessions show 1"),
    *("skills list", "trace", "usage", "watch list"),
]


def measure(folder):
    times = {}
    for size in SIZES:
        with closing(ScriptedModel()) as model, closing(Omega(folder / str(size), model)) as omega:
            plant = Plant(omega, size)
            plant.fill()
            omega.set(console_port=free_port())
            service = omega.start()
            with closing(Clients(plant)) as clients:
                times[size] = {job.name: time_job(plant, clients, job) for job in CONVERSATION}
                memory = pss_mb(service.pid)
                yield Figure(f"{size:,}: memory with the reasoner and embedder warm (PSS)", memory, "MB", at_most=220)
                plant.warm_up()
                times[size] |= {job.name: time_job(plant, clients, job) for job in FURTHER_JOBS}
            slowest, query = max((median_ms(partial(omega.run, "ctl", *each.split()), 3), each) for each in QUERIES)
            yield Figure(f"{size:,}: the slowest of {len(QUERIES)} more queries, `{query}`", slowest, "ms", at_most=150)
            omega.stop()
    usual, large = times.values()
    cells = [(name, column) for name in usual for column in usual[name] if column != WAIT]
    growth, name, column = max((large[name][column] / usual[name][column], name, column) for name, column in cells)
    yield Figure(f"the most that ten times the size costs: {name}, {column}", growth, "x", at_most=10)
    print_table(usual, large)


def time_job(plant, clients, job):
    """Return the job's median time in each interface, and the longest that it kept another client waiting."""
    times = {}
    waits = []
    for interface, use in clients.offering(job).items():
        runs = []
        while len(runs) < FEWEST_RUNS or (len(runs) < MOST_RUNS and sum(runs) < ENOUGH_MS):
            runs += times_ms(partial(do, job, use, job.prepare(plant)), 1)
        times[interface] = statistics.median(runs)
        waits.append(longest_wait_ms(plant.omega, partial(do, job, use, job.prepare(plant))))
    return times | {WAIT: max(waits)}


def do(job, use, it):
    answer = use(job, it)
    assert re.search(job.says, answer), f"{job.name}, by {use.__name__}: {answer[:1000]}"


def print_table(usual, large):
    print(f"\n| | {' | '.join(COLUMNS)} |")
    print("|---" * (len(COLUMNS) + 1) + "|")
    for job in (*CONVERSATION, *FURTHER_JOBS):
        cells = []
        for column in COLUMNS:
            pair = [times[job.name][column] for times in (usual, large) if column in times[job.name]]
            cells.append(" / ".join(format_ms(ms, target_ms(job, column)) for ms in pair))
        print(f"| {job.name} | {' | '.join(cells)} |")


def target_ms(job, column):
    if column == WAIT:
        return 100
    if column == "command line":
        return 150 if job.is_query else None
    return 25 if job.name == "message" else None


def format_ms(ms, target):
    text = f"{ms:.1f}" if ms < 10 else f"{ms:,.0f}"
    if target and ms > target:
        return f"**{text}**"
    return text
