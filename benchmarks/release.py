"""The single file that `make dist` built, or that `TEST_PROGRAM` names."""

import os
import statistics
from contextlib import closing
from pathlib import Path

from benchmarks import Figure, median_ms, times_ms
from benchmarks._processes import cpu_seconds, pss_mb
from tests.harness import Omega

EXECUTABLE = Path(os.environ.get("TEST_PROGRAM") or Path(__file__).parents[1] / "dist/omegaclaw")


def measure(folder):
    if not EXECUTABLE.exists():
        print("  skipped: run `make dist` first")
        return
    yield Figure("size", EXECUTABLE.stat().st_size / 1e6, "MB", at_most=175)
    with closing(Omega(folder)) as omega:
        omega.program = str(EXECUTABLE)
        yield Figure("first start, which unpacks it", times_ms(lambda: omega.run("--version"), 1)[0] / 1000, "s")
        yield Figure("`--version`", median_ms(lambda: omega.run("--version")), "ms", at_most=100)
        ready = []
        for _ in range(5):
            omega.start()
            ready.append(cpu_seconds(omega.service.pid))
            omega.stop()
        yield Figure("ready, CPU", statistics.median(ready), "s", at_most=0.5)
        omega.start()
        yield Figure("`omegaclaw-ctl status`", median_ms(lambda: omega.ctl("status")), "ms", at_most=150)
        yield Figure("idle memory (PSS)", pss_mb(omega.service.pid), "MB", at_most=60)
