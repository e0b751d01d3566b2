"""Retracting a large source: all or nothing, in steps."""

import subprocess
from contextlib import closing

import pytest

from appliance import app
from appliance.base.errors import OmegaError
from appliance.base.paths import Home
from appliance.logic import metta_file
from appliance.logic.beliefs import Beliefs
from tests.harness import wait_until


def many(count):
    return "".join(f"(--> thing{n} known)\n" for n in range(count))


@pytest.mark.parametrize("erase", [False, True])
def test_a_large_source_goes_whole_and_alone(service, erase):
    service.load(many(600), name="/many.metta")
    service.believe("(--> thing599 known)")
    service.ask("(--> thing300 known)")
    result = service("retract", what="/many.metta", erase=erase)
    assert (result["count"], len(result["retracted"])) == (600, 100)
    assert [belief["source"] for belief in service("list")["beliefs"]] == ["owner"]
    assert service.ask("(--> thing300 known)")["verdict"] == "unknown"
    entry = service.client.call("journal show", kind="retract")["entries"][-1]["payload"]
    assert (entry["count"], len(entry["beliefs"])) == (600, 100)


def test_a_question_leaves_out_all_of_a_large_source_and_only_that_once(service):
    service.load(many(600), name="/many.metta")
    service.believe("(--> thing7 known)")
    assert service.ask("(--> $x known)", without=["/many.metta"])["matches"] == 1
    assert service.ask("(--> $x known)")["matches"] == 600


def test_half_a_retraction_is_not_read_and_spares_what_is_said_again(tmp_path):
    home = Home(tmp_path / "config", tmp_path / "state", tmp_path / "workspace")
    home.create()
    said = metta_file.read(many(600), "many", "owner")
    with closing(app.open_store(home)) as store:
        beliefs = Beliefs(store, None, lambda probe: True)
        beliefs.add("main", said)
        beliefs.add("other", said)
        beliefs.accept_retraction("many", "main", "owner", "owner", [])
        next(beliefs.retraction_steps())
        assert 0 < beliefs.count("main", "owner") < 600
        with pytest.raises(OmegaError, match="retraction in main is not finished"):
            beliefs.open_space("main", "owner")
        beliefs.add(beliefs.open_space("other", "owner"), said[-1:])
        beliefs.add("main", said[-1:])
        list(beliefs.retraction_steps())
        left = beliefs.page(beliefs.open_space("main", "owner"), "owner", 0, 10)
        assert [belief.term for belief in left] == ["(--> thing599 known)"]
        assert beliefs.count("other", "owner") == 600


@pytest.mark.slow
def test_an_accepted_retraction_outlasts_a_reload_and_a_crash(omega, tmp_path):
    (file := tmp_path / "many.metta").write_text(many(1))
    omega.ctl("reason", "import", file)
    with closing(app.open_store(Home(omega.config, omega.state, omega.workspace))) as store:
        store.run("""WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 300000)
                     INSERT INTO beliefs (space, term, claim, f, c, origin, source, formal, audience, tainted, quote,
                                          place, sha256, probe, time)
                     SELECT space, 'a' || n, 'a' || n, f, c, origin, source, 1, audience, 0, '', '', '', '', time
                     FROM up, beliefs""")
    omega.start()
    omega.spawn("ctl", "reason", "retract", file, stderr=subprocess.DEVNULL)
    with omega.client() as client:
        wait_until(lambda: not omega.rows("SELECT 1 FROM beliefs WHERE id = 1"))
        list(client.request("reload", {}))
        first = omega.rows("SELECT min(id) FROM beliefs")
        wait_until(lambda: omega.rows("SELECT min(id) FROM beliefs") != first)
        omega.kill()
    assert omega.rows("SELECT 1 FROM beliefs LIMIT 1")
    assert omega.ctl("reason", "list")["total"] == 0
