"""20,000 mixed turns (`SOAK_TURNS`) with faults. It needs root and libfaketime, and takes minutes."""

import os
import statistics

from benchmarks import Figure
from tests.endurance.soak import FAKETIME, Soak


def measure(folder):
    if not FAKETIME or os.geteuid():
        print("  Skipped: this needs root and libfaketime.")
        return
    (folder / "soak").mkdir()
    soak = Soak(folder / "soak", int(os.environ.get("SOAK_TURNS", 20_000)), comparisons=11).run()
    midway, last = soak.costs[soak.batches // 2 + 1], soak.costs[-1]
    early_ms, late_ms = map(statistics.median, zip(*soak.early_and_late, strict=True))
    yield Figure("turns", soak.turns, "")
    yield Figure("shell commands that ran", len(soak.commands_run), "")
    yield Figure("messages with no answer", soak.lost, "", at_most=0)
    yield Figure("replies repeated or out of order", soak.out_of_order, "", at_most=0)
    yield Figure("shell commands and runbooks run twice", soak.rerun, "", at_most=0)
    yield Figure("findings of the second half whose runbook did not run", soak.unserved, "", at_most=0)
    is_current = soak.reports_found == [soak.plant.rounds]
    yield Figure("a search finds the changing file only as it is now", is_current, "", at_least=1)
    yield Figure(
        "the journal verifies and the store is sound", soak.journal_verifies and soak.store_is_sound, "", at_least=1
    )
    yield Figure("a turn of a new service, among its 101st to 200th", early_ms, "ms")
    yield Figure("a turn after all those, side by side", late_ms, "ms", at_most=round(early_ms * 1.1, 1))
    yield Figure("supervisor's memory, growth over the second half", last.rss_mb - midway.rss_mb, "MB", at_most=5)
    yield Figure("its descriptors, growth over the second half", last.descriptors - midway.descriptors, "", at_most=0)
    yield Figure("store size for each turn", soak.store_bytes / len(soak.peer.log), "bytes")
