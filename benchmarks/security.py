"""What confinement and the gate cost for each call."""

import asyncio
import math
import shutil
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from appliance import app
from appliance.base.paths import PACKAGE, Home
from appliance.core.gate.gate import Action
from appliance.core.message import TERMINAL, Message
from appliance.core.store.audit import Audit
from appliance.core.turn.turn import Recorder, Turn
from appliance.sandbox.process import Spawner
from benchmarks import Figure, async_median_ms, median_ms
from tests.harness import write

RUNS = 201
PAUSE = 0.01  # A model thinks between calls, so they do not come back to back.
ENTRIES = 20_000


async def with_agent(folder, work, idle=math.inf):
    home = Home(folder / "config", folder / "state", folder / "workspace")
    home.create()
    with closing(Spawner(idle)) as spawner, closing(app.open_store(home)) as store:
        agent = app.build(app.load_config(home, (), {}), store, spawner)
        try:
            return await work(agent.core)
        finally:
            await agent.close()


async def confined_true(core, pause=PAUSE, runs=RUNS, project=""):
    async def run():
        job = core.sandbox.tool_job("shell", argv=("/bin/sh", "-c", "true"), folder=project)
        assert (await core.sandbox.spawner.run(job, 10)).code == 0

    return await async_median_ms(run, runs, pause)


async def gate(core):
    """A whole pass of a call that does next to nothing, with its two journal entries and their signatures."""
    recorder = Recorder(
        store=core.store,
        turns=core.turns,
        conversations=core.conversations,
        events=core.events,
        secrets=core.secrets,
        hooks=core.features,
    )
    message = Message.from_owner(TERMINAL, "hi")
    with core.store.transaction():  # Inside one transaction nothing is synced.
        turn = Turn(core.turns.add(message), message, core.conversations.join(message), recorder)
        return await async_median_ms(lambda: core.gate.run(turn, "", [Action("pin", {"text": "x"})], 1000), RUNS)


async def verify(core):
    with core.store.transaction():
        for number in range(ENTRIES):
            core.journal.write("action", item=number, tool="shell", arguments={"command": "git status"})
    start = time.perf_counter()
    audit = Audit()
    for page in core.journal.pages():
        for record in page:
            audit.add(record)
    return audit.finish()["entries"] / (time.perf_counter() - start)


def make_project(folder, count):
    """Ten files a folder is usual for a package manager's tree."""
    write(folder, {f"{number // 1000}/{number // 10}/{number}.js": "" for number in range(count)})
    return str(folder)


def measure(folder):
    def figure(work, idle=math.inf):
        return asyncio.run(with_agent(folder, work, idle))

    yield Figure("a confined `true`", figure(confined_true), "ms", at_most=5)
    yield Figure("the same, back to back", figure(lambda core: confined_true(core, 0)), "ms", at_most=5)
    yield Figure("the same, 5 s apart", figure(lambda core: confined_true(core, 5, runs=5)), "ms", at_most=5)
    cold = figure(lambda core: confined_true(core, 0.5, runs=5), idle=0.1)
    yield Figure("the first after `worker_idle`, which starts the spawner", cold, "ms", at_most=5)
    words = [sys.executable, "-m", "tests.sandbox.launch", "no_namespaces", sys.executable, "-m", __name__, folder]
    fallback = subprocess.run(words, cwd=PACKAGE.parent, capture_output=True, check=True).stdout
    yield Figure("the same on a host with no namespaces, as under the unit", float(fallback), "ms", at_most=5)
    for count in (10_000, 100_000):
        in_project = partial(confined_true, runs=11, project=make_project(folder / f"project-{count}", count))
        yield Figure(f"a confined `true` in a project of {count:,} files", figure(in_project), "ms")
    if bwrap := shutil.which("bwrap"):
        words = [bwrap, "--unshare-all", "--ro-bind", "/", "/", "/bin/sh", "-c", "true"]
        yield Figure("bubblewrap's `true`", median_ms(lambda: subprocess.run(words, check=True), RUNS), "ms")
    yield Figure("the gate with its journal entries, the disk sync aside", figure(gate), "ms", at_most=1)
    yield Figure("`journal verify`", figure(verify), "/s")


if __name__ == "__main__":
    print(asyncio.run(with_agent(Path(sys.argv[1]), confined_true)))
