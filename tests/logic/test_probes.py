"""A probe gives the right result or none, and none that is stale."""

import hashlib
import os
import time
from datetime import UTC, datetime, timedelta, timezone

import pytest

from appliance.base.errors import OmegaError
from tests.harness import call, wait_until
from tests.harness.release import FIRST_RELEASE, install_release
from tests.logic.test_diagnosis import probe

PATTERN = r"(?P<pump>pump-\d) TEMP=(?P<value>\S+)"
HOT = "(--> pump-7 hot)"


def measure(service, content, age=0, **keys):
    log = service.plant / "thermal.log"
    log.write_bytes(content)
    os.utime(log, (time.time() - age,) * 2)
    return probe(service, **{"file": log, "pattern": PATTERN, "above": 85, "believe": "(--> $pump hot)"} | keys)


def verdicts(service):
    return [service.ask(f"(--> pump-{number} hot)")["verdict"] for number in (7, 8)]


@pytest.mark.parametrize(
    ("content", "expected", "problem"),
    [
        (b"pump-8 TEMP=60\rpump-7 TEMP=64\rpump-7 TEMP=96\r", ["true", "false"], ""),
        (b"\0\0\0pump-8 TEMP=60 \xb0C\r\npump-7 TEMP=96 C", ["true", "false"], ""),
        (b"pump-8 TEMP=60\npump-7 TEMP=96\npump-7 TEMP=9", ["unknown", "false"], "half written"),
        (b"pump-8 TEMP=99\npump-7 TEMP=96\npump-8 TEMP=N/A\n", ["true", "unknown"], "'N/A' is not a number"),
        (
            b"pump-7 TEMP=64\n" + "pump-7 TEMP=96\r\n".encode("utf-16-le"),
            ["unknown", "unknown"],
            "line 2: it is UTF-16",
        ),
        ("pump-7 TEMP=96\n".encode("utf-16-be"), ["unknown", "unknown"], "line 1: it is UTF-16"),
    ],
)
def test_a_log_gives_the_right_result_or_an_error(service, content, expected, problem):
    error = measure(service, content).get("error", "")
    assert verdicts(service) == expected
    assert problem in error and bool(error) == bool(problem)


def test_a_pattern_that_spans_the_line_is_tried_on_each_line_that_cr_ends(service):
    measure(service, b"pump-7 TEMP=64\rpump-8 TEMP=96\r", pattern=r"^(?P<pump>pump-\d) .*=(?P<value>\d+)$")
    assert verdicts(service) == ["false", "true"]


@pytest.mark.parametrize(
    ("line", "age", "keys", "problem"),
    [
        ("pump-7 TEMP=96", 7200, {}, "stale"),
        ("2019-03-04T06:10 pump-7 TEMP=96", 0, {}, "stale"),
        ('{"at": "2019/03/04 06:10:00", "m": "pump-7 TEMP=96 C"}', 0, {}, "stale"),
        ("pump-7 TEMP=96 at 1551679800", 0, {"pattern": PATTERN + r" at (?P<time>.+)"}, "stale"),
        ("pump-7 TEMP=96 at 4 Mar 2019 06:10", 0, {"pattern": PATTERN + r" at (?P<time>.+)"}, "stale"),
        ("pump-7 TEMP=96 at teatime", 0, {"pattern": PATTERN + r" at (?P<time>.+)"}, "is not a time"),
        ("2999-03-04T06:10 pump-7 TEMP=96", 0, {}, "lies ahead"),
        ("pump-7 TEMP=96", 1200, {"max_age": "15m"}, "stale"),
    ],
)
def test_an_old_line_proves_nothing(service, line, age, keys, problem):
    assert problem in measure(service, f"{line}\n".encode(), age, **keys)["error"]
    answer = service.ask(HOT)
    assert (answer["verdict"], answer["tier"]) == ("unknown", "IGNORE")


@pytest.mark.parametrize(
    ("value", "keys", "verdict"),
    [
        ("85,5", {}, "true"),
        ("84.999", {}, "false"),
        ("84,999", {}, "unknown"),
        ("84,999", {"decimal": "comma"}, "false"),
    ],
)
def test_a_number_is_read_as_in_a_table(service, value, keys, verdict):
    result = measure(service, f"pump-7 TEMP={value}\n".encode(), **keys)
    assert service.ask(HOT)["verdict"] == verdict
    assert ("`decimal: comma`" in result.get("error", "")) == (verdict == "unknown")


@pytest.mark.parametrize("spelling", ["%H:%M:%S", "%b %e %H:%M:%S", "%d/%m/%Y %H:%M:%S"])
def test_a_time_takes_what_it_leaves_out_from_its_file(service, spelling):
    log = service.plant / "thermal.log"
    taken = datetime(2026, 3, 4, 6, 10, tzinfo=UTC)
    log.write_text(f"{taken:{spelling}} pump-7 TEMP=96\n")
    os.utime(log, (taken.timestamp() + 60,) * 2)
    keys = {"max_age": "never", "timezone": "UTC", "dates": "day-first"}
    (belief,) = probe(service, file=log, pattern=f"(?P<time>.+) {PATTERN}", believe=HOT, **keys)["beliefs"]
    assert belief["time"] == taken.timestamp()
    assert service.ask(HOT)["receipt"]["premises"][0]["sha256"] == hashlib.sha256(log.read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("clocks", "written", "keys", "expected"),
    [
        ("01:50 02:20 02:50 02:10 02:30", "01:31", {}, "01:30"),
        ("01:50 02:20 02:30", "00:31", {}, "00:30"),
        ("01:50 02:20 02:30", "01:31", {}, None),
        ("02:50 01:10 02:40 02:30", "01:55", {}, None),
        ("02:30", "01:31", {"repeated_hour": "later"}, "01:30"),
    ],
)
def test_the_hour_that_repeats_is_settled_as_in_a_table(service, clocks, written, keys, expected):
    def utc(clock):
        return datetime.fromisoformat(f"2025-10-26T{clock}Z").timestamp()

    content = "".join(f"2025-10-26 {clock} pump-7 TEMP=96\n" for clock in clocks.split()).encode()
    result = measure(service, content, time.time() - utc(written), max_age="never", timezone="Europe/Berlin", **keys)
    if expected:
        assert [belief["time"] for belief in result["beliefs"]] == [utc(expected)]
    else:
        assert not result["beliefs"] and "declare `repeated_hour" in result["error"]


def test_each_subject_has_the_time_of_its_own_line(service):
    recent = datetime.fromtimestamp(int(time.time()) - 60, UTC).isoformat(timespec="milliseconds")
    measure(service, f"2019-03-04 06:10 pump-8 TEMP=96\n{recent} pump-7 TEMP=96\n".encode())
    assert verdicts(service) == ["true", "unknown"]
    assert service.ask(HOT)["receipt"]["premises"][0]["time"] == recent


def test_a_stored_result_goes_stale_and_so_does_its_export(service):
    assert "error" not in probe(service, command="true", believe=HOT, max_age="1s")
    service.load(service("dump")["text"], name="/copy.metta", space=f"{service.space}-copy")
    for space in (service.space, f"{service.space}-copy"):
        wait_until(lambda space=space: service.ask(HOT, space=space)["verdict"] == "unknown")
        (belief,) = service("list", space=space)["beliefs"]
        assert belief["c"] == 0 and "stale since" in belief["place"]
    assert service.client.call("reason metta", expression=f"(match &{service.space} {HOT} seen)")["results"] == []
    probe(service, command="true", believe=HOT)
    assert service.ask(HOT)["tier"] == "ACT"


@pytest.mark.parametrize(
    ("believe", "problem"),
    [
        ("(> $value 5)", "comparison is computed"),
        ("(not (< $value 5))", "comparison is computed"),
        ("(--> $other hot)", r"\$other is no named group"),
    ],
)
def test_a_probe_whose_statement_cannot_be_believed_is_refused(service, believe, problem):
    with pytest.raises(OmegaError, match=problem):
        measure(service, b"pump-7 TEMP=96\n", believe=believe)


def test_an_answer_that_is_unknown_for_a_stale_result_says_so(service):
    service.believe("(==> (--> $x hot) (--> $x worn))", "(==> (--> $x dry) (--> $x loud))")
    measure(service, b"pump-7 TEMP=96\npump-8 TEMP=96\n", age=7200)
    for question in (HOT, "(--> pump-7 worn)"):
        assert [belief["term"] for belief in service.ask(question)["stale"]] == [HOT]
    assert "stale" not in service.ask("(--> pump-7 loud)")
    (text,), _ = service.talk("Worn?", service.tool("ask", statement="(--> pump-7 worn)"))
    assert "unknown because these results of probes no longer count" in text and "stale since" in text


def test_the_results_of_a_deleted_probe_are_not_used(service):
    probe(service, command="true", believe=HOT, max_age="never")
    file = service.omega.config / "reasoning.yaml"
    declared = file.read_text()
    file.write_text("probes: [")
    assert service.ask(HOT)["tier"] == "ACT"
    file.write_text(declared.replace("one:", "two:"))
    answer = service.ask(HOT)
    assert answer["verdict"] == "unknown" and "no longer declared" in answer["stale"][0]["place"]
    file.write_text(declared)
    service("probe")
    assert service.ask(HOT)["tier"] == "ACT"


def test_a_time_with_no_zone_is_in_that_of_the_setting(omega):
    now = datetime.now(timezone(timedelta(hours=14))).replace(microsecond=0)
    spellings = [f"{now:%Y-%m-%dT%H:%M:%S}", f"{now:%d %b %Y %H:%M:%S}"]
    spellings += [int(now.timestamp()), now.astimezone(UTC).isoformat()]
    command = "; ".join(f"echo p{number} {spelling}" for number, spelling in enumerate(spellings))
    (omega.config / "reasoning.yaml").write_text(
        f"probes:\n  one: {{command: '{command}', pattern: '(?P<name>p.) (?P<time>.+)', believe: (up $name)}}\n"
    )
    omega.set(timezone="Pacific/Kiritimati")
    assert [belief["time"] for belief in omega.ctl("reason", "probe")["beliefs"]] == [now.timestamp()] * 4


@pytest.mark.slow
def test_required_evidence_is_taken_afresh(omega, tmp_path):
    (plant := tmp_path / "plant").mkdir()
    omega.ctl("grant", "read", plant)
    log = plant / "backup.log"
    (omega.config / "reasoning.yaml").write_text(
        f"probes:\n  backup: {{file: {log}, pattern: 'errors=(\\d+)', below: 1, believe: backed-up}}\n"
    )
    (omega.config / "tool_policy.yaml").write_text("default: allow\ntools:\n  shell: {requires_evidence: backed-up}\n")
    omega.start()
    log.write_text("errors=0\n")
    omega.ctl("reason", "probe")
    for content, expected in (("errors=3\n", "only while"), ("errors=0\n", "[exit code 0]"), ("", "only while")):
        log.write_text(content)
        assert expected in omega.use(call("shell", command="true"))[0]


@pytest.mark.slow
def test_a_result_that_the_first_release_stored_is_kept_but_stale(omega, tmp_path):
    (omega.config / "reasoning.yaml").write_text("probes:\n  one: {command: 'true', believe: fine}\n")
    today = omega.program
    omega.program = str(install_release(FIRST_RELEASE, tmp_path))
    omega.ctl("reason", "probe")
    assert omega.ctl("reason", "ask", "fine")["tier"] == "ACT"
    omega.ctl("reason", "export", "--output", tmp_path / "old.metta")

    omega.program = today
    omega.ctl("reason", "import", tmp_path / "old.metta", "--space", "copy")
    for space in ("main", "copy"):
        assert omega.ctl("reason", "ask", "fine", "--space", space)["verdict"] == "unknown"
        assert [belief["term"] for belief in omega.ctl("reason", "list", "--space", space)["beliefs"]] == ["fine"]
    omega.ctl("reason", "probe")
    assert omega.ctl("reason", "ask", "fine")["tier"] == "ACT"
