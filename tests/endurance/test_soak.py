import os

import pytest

from tests.endurance.soak import FAKETIME, Soak
from tests.harness import need


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_a_short_soak(tmp_path):
    need(FAKETIME and os.geteuid() == 0, "the soak needs root and libfaketime")
    soak = Soak(tmp_path, turns=1400).run()
    assert (soak.lost, soak.rerun, soak.out_of_order, soak.unserved) == (0, 0, 0, 0)
    assert soak.turns > 1300, "few messages join another's turn"
    assert len(soak.commands_run) > 100
    assert soak.reports_found == [soak.plant.rounds]
    assert soak.journal_verifies
    assert soak.store_is_sound
    midway, last = soak.costs[8], soak.costs[-1]
    assert last.descriptors <= midway.descriptors + 2
    assert last.rss_mb <= midway.rss_mb + 5
