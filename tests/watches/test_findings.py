"""The life of a finding, with real audits under a clock of the test's own."""

import re
from contextlib import closing
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.base.errors import OmegaError
from appliance.watches import announcing, sighting, watches
from appliance.watches.finding_table import FindingTable
from tests.automation.support import DAY, HOUR, Simulation, asked, told
from tests.harness import write
from tests.watches.pumps import MANIFEST, RULES, Pumps

MINUTE = 60


class Scene:
    def __init__(self, omega, monkeypatch):
        self.omega = omega
        self.pumps = Pumps(omega)
        self.simulation = Simulation(omega, monkeypatch)
        self.call = self.simulation.call
        self._heard = 0

    def check(self, after=MINUTE, **heats):
        """What the owner is told, if the watch is checked so much later and with these readings."""
        if heats:
            self.pumps.read(**heats)
        self.simulation.advance(after)
        self.call("watch check", name="pumps")
        self.simulation.advance(0)
        news = told(self.omega)[self._heard :]
        self._heard += len(news)
        return news

    def close(self):
        self.simulation.close()


@pytest.fixture
def scene(omega, monkeypatch):
    with closing(Scene(omega, monkeypatch)) as made:
        yield made


@pytest.mark.slow
def test_no_flapping_reminders_blindness_and_silence(scene, monkeypatch):
    scene.simulation.start()
    scene.call("watch add", pack="pumps")
    assert scene.check(p1=91) == ["[finding.opened] pumps: p1 is at 91 degrees (finding 1)."]
    written = scene.simulation.store.db.total_changes()
    assert scene.check() == []
    assert scene.simulation.store.db.total_changes() == written
    assert scene.check(p1=89) + scene.check(14 * MINUTE, p1=92) == []
    (reminder,) = scene.check(DAY)
    assert reminder.startswith("[finding.reminder] pumps: p1 is at 92 degrees (finding 1, open since")

    # An unknown clears nothing, not even what was already gone.
    assert scene.check(p1=20) + scene.check(p1="warm") == []
    (blind,) = scene.check(HOUR)
    assert blind.startswith("[watch.blind] pumps: Cannot see hot.") and "line 2, column heat" in blind
    assert scene.call("status")["watches_blind"] == scene.call("status")["open_findings"] == 1
    assert scene.check(p1=20) == ["[finding.cleared] pumps: No longer so: p1 is at 92 degrees."]
    assert scene.check(15 * MINUTE) == ["[watch.restored] pumps: It sees hot again."]

    scene.call("watch silence", what="pumps", duration="2h")
    assert scene.check(p1=99, p2=99) + scene.check(p1=20, p2=99) == []
    assert scene.check(2 * HOUR) == ["[finding.opened] pumps: p2 is at 99 degrees (finding 4)."]
    scene.call("watch silence", what="4", duration="forever")
    assert scene.check(9 * DAY) == []

    # Past the limit, a finding that is not listed may still be there.
    monkeypatch.setattr(sighting, "MAX_FINDINGS", 1)
    scene.check(p0=99, p2=99)
    assert "at most 1 findings of a kind" in scene.check()[0]

    scene.call("packs remove", name="pumps")
    scene.check()
    assert "Cannot see anything. There is no pack pumps" in scene.check()[0]
    assert [each["gone"] for each in scene.call("watch findings")["findings"] if each["rule"]] == [None, None]
    assert not scene.omega.model.bodies


@pytest.mark.slow
def test_the_model_is_woken_once_with_the_rows_and_their_taint(scene):
    omega = scene.omega
    routes = "routes:\n  - {event: 'watch:pumps', channels: [none]}\n  - {event: finding.opened, channels: [cli]}\n"
    (omega.config / "routes.yaml").write_text(routes)
    scene.simulation.start()
    scene.call("watch add", pack="pumps", prompt="Explain.")
    omega.model.will("The bearing.", "[]")
    assert scene.check(p1=91, p2=93) == ["The bearing."]
    assert scene.check(p1=92, p2=93) == []
    (request,) = omega.model.requests
    assert asked(request).startswith("Explain.") and "reading, line 3: pump p2, heat 93" in asked(request)

    write(omega.workspace, {"own.csv": "pump,heat\nmarmalade,99\n"})
    scene.call("watch add", pack="pumps", name="own", table=[f"reading={omega.workspace}/own.csv"], prompt="Explain.")
    scene.call("watch check", name="own")
    scene.simulation.advance(0)
    assert "This is a draft" in told(omega)[-1]
    assert omega.rows("SELECT tainted FROM sessions WHERE address LIKE 'watch:%' ORDER BY id") == [(0,), (1,)]

    scene.call("memory erase", what="marmalade", yes=True)
    assert "marmalade" not in str(omega.rows("SELECT * FROM open_findings"))
    scene.call("watch remove", name="pumps")
    assert omega.rows("SELECT watch FROM open_findings") == [("own",)]


@pytest.mark.slow
def test_a_pack_that_reads_the_hosts_logs_wakes_the_model_tainted(scene):
    with_log = "tables:\n  log: {host: journal, columns: {message: text}}\n"
    manifest = MANIFEST.format(file=scene.pumps.file).replace("tables:\n", with_log, 1)
    pack = write(scene.omega.home.parent / "logged", {"pack.yaml": manifest, "rules.dl": RULES})
    scene.omega.ctl("packs", "install", pack)
    scene.simulation.start()
    scene.call("watch add", pack="logged", name="pumps", prompt="Explain.")
    scene.omega.model.will("The bearing.")
    assert "The bearing." in scene.check(p1=91)
    assert scene.omega.rows("SELECT tainted FROM sessions WHERE address LIKE 'watch:%'") == [(1,)]


@pytest.mark.slow
def test_many_findings_are_each_told_once_even_if_a_check_is_cut_short(scene, monkeypatch):
    monkeypatch.setattr(announcing, "FINDINGS_AT_ONCE", 2)
    monkeypatch.setattr(watches, "MAX_WITH_ROWS", 4)
    scene.simulation.start()
    scene.call("watch add", pack="pumps")
    read_page = FindingTable.page

    def only_the_first_page(table, watch, after, limit):
        if after:
            raise OmegaError("The disk is full.")
        return read_page(table, watch, after, limit)

    with monkeypatch.context() as failing, pytest.raises(OmegaError, match="full"):
        failing.setattr(FindingTable, "page", only_the_first_page)
        scene.check(p1=91, p2=92, p3=93, p4=94, p5=95)
    news = scene.check()
    assert [re.findall(r"p\d", message) for message in news] == [["p1", "p2"], ["p3", "p4"], ["p5"]]
    assert scene.check() == []
    listed = scene.call("watch findings")["findings"]
    assert [(len(each["rows"]), each["more_rows"]) for each in listed] == [(1, False)] * 4 + [(0, True)]


@pytest.mark.slow
def test_the_model_is_told_how_many_findings_had_no_room(scene):
    scene.simulation.start()
    scene.call("watch add", pack="pumps", prompt="Explain.")
    scene.omega.model.will("The bearings.")
    scene.check(**{f"pump_{number}_in_the_north_hall": 99 for number in range(900)})
    (request,) = scene.omega.model.requests
    left_out = int(re.search(r"And (\d+) more\.", asked(request))[1])
    assert asked(request).count("is at 99 degrees") + left_out == 900


readings = st.sets(st.tuples(st.sampled_from("ab"), st.integers(0, 3)))


@given(readings, readings)
def test_only_more_or_fewer_findings_of_a_key_are_news(before, after):
    def seen(pump, heat):
        return FindingTable(None, str).prepare({"rule": "hot", "args": [pump, heat], "key": [pump], "text": ""})

    held = []
    for number, each in enumerate(seen(*reading) for reading in sorted(before)):
        held.append(SimpleNamespace(id=number, args=each.finding["args"], **vars(each)))
    comparison = sighting.compare(held, [seen(*reading) for reading in sorted(after)])
    for pump in "ab":
        more = [name for name, _ in after].count(pump) - [name for name, _ in before].count(pump)
        assert sum(each.finding["args"][0] == pump for each in comparison.new) == max(more, 0)
        assert sum(each.args[0] == pump for each in comparison.missing) == max(-more, 0)
    assert not {tuple(each.finding["args"]) for each in comparison.new} & before
    assert not {tuple(each.args) for each in comparison.missing} & after
