"""How long another client waits during a large proof, a watch with thousands of findings, and a wide MeTTa match."""

import time
from contextlib import closing
from functools import partial

from benchmarks import Figure, _plant
from benchmarks._waiting import longest_wait_ms
from tests.harness import Omega, ScriptedModel, write

KINDS = 10  # of finding, each with the 1,000 that a watch follows at most


def measure(folder):
    for work in (proof, watch, match):
        with closing(ScriptedModel()) as model, closing(Omega(folder / work.__name__, model)) as omega:
            for name, words in work(omega):
                started = time.perf_counter()
                longest = longest_wait_ms(omega, partial(omega.run, *words))
                yield Figure(f"{name}: its time", time.perf_counter() - started, "s")
                yield Figure(f"{name}: another client's longest wait", longest, "ms", at_most=100)


def proof(omega):
    plant = _plant.Plant(omega, 100_000)
    install_pack(plant)
    yield "a runbook on the proof of 100,000 rows", ("ctl", "runbook", "run", "cool")
    yield "its receipt", ("ctl", "runbook", "receipt", "1")
    plant.call("memory add", text="The zeppelin is in the hangar.")
    yield "forgetting, which reads that receipt", ("ctl", "memory", "forget", "zeppelin", "--yes")


def watch(omega):
    plant = _plant.Plant(omega, 20_000)
    install_pack(plant, more_kinds=KINDS - 1)
    plant.call("watch add", pack="pumps", every="1h")
    yield f"a watch with {KINDS * 1000:,} new findings of 20 rows", ("ctl", "watch", "check", "pumps")
    plant.new_readings_table()
    yield "the same, each with other figures", ("ctl", "watch", "check", "pumps")
    yield "listing them", ("ctl", "watch", "findings")


def match(omega):
    plant = _plant.Plant(omega, 100_000)
    omega.start()
    plant.add_beliefs()
    program = "!(size-atom (collapse (match &self (--> $x $y) ($x $y))))"
    yield "a MeTTa pattern that matches 100,000 beliefs", ("ask", f"/metta {program}")


def install_pack(plant, more_kinds=0):
    plant.folder.mkdir()
    plant.new_readings_table()
    manifest = _plant.MANIFEST.format(table=plant.folder / "readings.csv")
    rules = _plant.RULES
    for number in range(more_kinds):
        manifest += f'  hot{number}: "{{1}} is at {{2}} degrees"\n'
        rules += f"hot{number}(Pump, Heat) :- hot(Pump, Heat).\n"
    write(plant.folder / "pumps", {"pack.yaml": manifest, "rules.dl": rules})
    write(plant.omega.config, {"runbooks.yaml": _plant.RUNBOOKS})
    plant.omega.ctl("grant", "read", plant.folder)
    plant.omega.start()
    plant.omega.ctl("packs", "install", plant.folder / "pumps")
