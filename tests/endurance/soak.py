"""Many mixed turns through the service, with a faulty model, killed processes, a full disk and a clock that jumps.

A watch, a runbook and a changing folder are at work meanwhile. The faults fall in the first half. The second half
runs in one process, which shows whether anything grows.
"""

import contextlib
import itertools
import random
import re
import sqlite3
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.channels import support
from tests.channels.peers.websocket import WebSocket
from tests.endurance.plant import Plant
from tests.harness import Fault, Omega, ScriptedModel, Stream, call, calls, wait_until

FAKETIME = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
BATCH = 100
MODEL_TIMEOUT = 1.0
WORK = {
    "shell": lambda n: call("shell", command=f"echo {n} >> marks"),
    "background": lambda n: calls(
        call("shell", command=f"echo {n} >> marks", background=True), call("process", action="wait")
    ),
    "file": lambda n: call("write-file", path="last.txt", content=str(n)),
    "remember": lambda n: call("remember", text=f"Pump {n} was greased at station {n % 97}."),
    "query": lambda n: call("query", text=f"station {n % 97}"),
    "metta": lambda n: call("metta", expr=f"(|- ((--> p{n} pump) (stv 1 0.9)) ((--> pump asset) (stv 1 0.9)))"),
    "garbage": lambda n: '{"actions": [{"tool": ' + "[" * (n % BATCH * 50),
    "nonsense": lambda n: Stream(calls=[("no-such-tool", '{"cut')]),
    "empty": lambda n: "",
    "refuse": lambda n: Fault(401),
    "hiccup": lambda n: Fault(503, headers={"Retry-After": "0"}),
}
# Every batch has the same mix, so that batches can be compared.
MIX = random.Random(1).sample([*WORK] * 5 + ["talk"] * 45, BATCH)


@dataclass(frozen=True)
class Cost:
    ms_a_turn: float
    rss_mb: float
    descriptors: int


def fake_clock(omega):
    """A file that sets the service's clock, within a second, to what is written there, such as `+400d`."""
    (clock := omega.config / "clock").write_text("+0")
    omega.env |= {"LD_PRELOAD": str(FAKETIME), "FAKETIME_TIMESTAMP_FILE": str(clock)}
    omega.env |= {"FAKETIME_CACHE_DURATION": "1", "DONT_FAKE_MONOTONIC": "1"}
    omega.env["FAKETIME_FORCE_MONOTONIC_FIX"] = "0"  # With it, a thread that waits for the GIL spins.
    return clock


class FaultyModel:
    """Answers `task N KIND` with that kind of work, and then with `re N`."""

    def __init__(self):
        self.is_down = False
        self.will_stall = False
        self.failed = set()

    def __call__(self, request):
        if self.is_down:
            return Fault(503, headers={"Retry-After": "0"})
        if self.will_stall:
            self.will_stall = False
            return Stream("late", pause=2 * MODEL_TIMEOUT)
        last = request["messages"][-1]
        said = "\n".join(message["content"] for message in request["messages"] if message["role"] == "user")
        number, kind = re.findall(r"task (\d+) (\w+)\n\n\[e", said)[-1]
        was_corrected = "PROTOCOL_ERROR" in last["content"].rpartition("\n\n[e")[2]
        if kind == "talk" or last["role"] == "tool" or was_corrected or number in self.failed:
            return f"re {number}"
        if kind == "hiccup":  # A message that always met an outage would hold up all the rest.
            self.failed.add(number)
        return WORK[kind](int(number))


class Soak:
    """Needs root, for a small file system to fill, and libfaketime."""

    def __init__(self, folder, turns, comparisons=0):
        self.folder, self.batches, self.chance = folder, turns // BATCH, random.Random(2)
        self.comparisons, self.costs, self.early_and_late = comparisons, [], []

    def run(self):
        with contextlib.ExitStack() as stack:
            self.model = stack.enter_context(contextlib.closing(ScriptedModel()))
            self.peer = stack.enter_context(contextlib.closing(WebSocket()))
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=600m", "soak", self.folder], check=True)
            stack.callback(subprocess.run, ["umount", "--lazy", self.folder])
            self.omega = stack.enter_context(contextlib.closing(Omega(self.folder, self.model)))
            self._start()
            faults = [self._kill_workers, self._kill_service, self._fill_disk, self._jump_clock, self._outage]
            for batch in range(self.batches):
                calm = batch < 2 or batch >= self.batches // 2
                self._batch(None if calm else faults[(batch - 2) % len(faults)])
            self.early_and_late = [self._beside_a_new_service(number) for number in range(self.comparisons)]
            self._inspect()
        return self

    def _beside_a_new_service(self, number):
        """A turn among its 101st to 200th, and one of ours. Minutes apart, the machine's own drift would hide both."""
        (folder := self.folder.with_name(f"{self.folder.name}-new{number}")).mkdir()
        new = Soak(folder, 2 * BATCH).run()
        self._batch(None)
        self._batch(None)
        return new.costs[-1].ms_a_turn, self.costs[-1].ms_a_turn

    def _start(self):
        self.clock = fake_clock(self.omega)
        self.omega.env["XDG_CACHE_HOME"] = str(self.folder.with_name("cache"))  # The executable would fill our disk.
        self.omega.log = self.folder.with_suffix(".log")
        support.configure(self.omega, self.peer, model_timeout=MODEL_TIMEOUT, daily_token_budget=0)
        self.model.default = FaultyModel()
        self.plant = Plant(self.omega)
        support.start(self.omega, self.peer)
        self.plant.watch()

    def _batch(self, fault):
        self.plant.next_round()
        began = time.perf_counter()
        with ThreadPoolExecutor(1) as sender:
            sending = sender.submit(self._send_batch)
            if fault:
                time.sleep(self.chance.uniform(0, 0.3))
                fault()
            sending.result()
        support.settled(self.omega)
        service = psutil.Process(self.omega.service.pid)
        self.costs.append(
            Cost((time.perf_counter() - began) * 1000 / BATCH, service.memory_info().rss / 2**20, service.num_fds())
        )
        for kept in (self.model.bodies, self.model.headers, self.peer.frames):
            del kept[: -2 * BATCH]

    def _send_batch(self):
        with contextlib.closing(sqlite3.connect(self.omega.state / "store.db")) as store:
            for kind in MIX:
                self.peer.say(f"task {len(self.peer.log) + 1} {kind}")
                if kind != "talk":  # Its turn has a second step, and would take later messages in.
                    wait_until(lambda: self._last_is_answered(store), 120, pause=0.002)
            wait_until(lambda: self._last_is_answered(store), 120)

    def _last_is_answered(self, store):
        newest = store.execute("SELECT message ->> 'text', outcome FROM turns ORDER BY id DESC LIMIT 5").fetchall()
        return any(f"task {len(self.peer.log)} " in text and outcome for text, outcome in newest)

    def _outage(self):
        self.model.default.is_down = True
        time.sleep(1.5)
        self.model.default.will_stall = True
        self.model.default.is_down = False

    def _kill_workers(self):
        for child in psutil.Process(self.omega.service.pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                if child.name() in ("omega-reasoner", "omega-embedder", "omega-spawner"):
                    child.kill()

    def _kill_service(self):
        self.omega.kill()
        support.start(self.omega, self.peer)

    def _fill_disk(self):
        ballast = self.folder / "ballast"
        subprocess.run(["dd", "if=/dev/zero", f"of={ballast}", "bs=1M"], capture_output=True)
        time.sleep(1.5)
        ballast.unlink()

    def _jump_clock(self):
        self.clock.write_text(self.chance.choice(["+400d", "-30d"]))
        time.sleep(1.5)
        self.clock.write_text("+0")

    def _inspect(self):
        omega = self.omega
        replied = "SELECT id FROM turns WHERE answered OR reply != ''"
        answered = omega.rows(f"SELECT message ->> 'text' FROM turns WHERE coalesce(joined, id) IN ({replied})")
        self.turns = len(omega.rows(replied))
        stored = {int(number) for (text,) in answered for number in re.findall(r"task (\d+) ", text)}
        self.lost = len(set(range(1, len(self.peer.log) + 1)) - stored)
        replies = [int(sent.text.split()[1]) for sent in self.peer.sent if sent.text.startswith("re ")]
        self.out_of_order = sum(earlier >= later for earlier, later in itertools.pairwise(replies))
        self.commands_run = Counter((omega.workspace / "marks").read_text().split())
        self.rerun = sum(count > 1 for count in self.commands_run.values())
        runs = self.plant.runs()
        self.rerun += sum(count > 1 for count in runs.values())
        # A kill or a full disk may stop a runbook, which is then not run again.
        self.unserved = sum(number not in runs for number in range(self.batches // 2 + 1, self.plant.rounds + 1))
        self.reports_found = self.plant.reports_found()
        self.journal_verifies = omega.ctl("journal", "verify", code=None)["ok"]
        self.store_is_sound = omega.rows("PRAGMA integrity_check") == [("ok",)]
        self.store_bytes = (omega.state / "store.db").stat().st_size
