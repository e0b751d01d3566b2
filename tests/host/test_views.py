"""Each view against something that the test has put on this host, and how rows are chosen and shown."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.base.errors import ConfigError, OmegaError, UsageError
from appliance.host import display
from appliance.host.catalogue import VIEWS
from appliance.host.enabled import enabled_views
from appliance.host.listing import Choice, choose
from appliance.host.reading import Gap, Query, Reading
from appliance.host.views import accounts, logs, serving, sockets, sshd
from tests.harness import need, wait_until, write

SECRET = "swordfish-4711"


def look(view, of="", **window):
    return serving.look(Query(view, str(of), **window))


def row_with(reading, **cells):
    (row,) = [row for row in reading.rows if cells.items() <= row.items()]
    return row


def test_every_view_in_the_catalogue_has_a_reader():
    assert serving.READERS.keys() == VIEWS.keys()


@pytest.mark.parametrize(
    "view", ["summary", "processes", "network", "disks", "hardware", "packages", "accounts", "clock", "arguments"]
)
def test_rows_have_the_columns_and_types_that_the_catalogue_gives(view):
    types = {"text": str, "time": str, "version": str, "boolean": bool}
    rows = look(view).rows
    assert rows
    for row in rows:
        assert row.keys() == VIEWS[view].columns.keys()
        for column, kind in VIEWS[view].columns.items():
            assert row[column] is None or isinstance(row[column], types.get(kind, int | float)), column


def test_only_the_view_arguments_shows_a_command_line_and_none_an_environment():
    command = ["sh", "-c", "read line", f"argument-{SECRET}"]
    with subprocess.Popen(command, env={"TOKEN": f"variable-{SECRET}"}, stdin=subprocess.PIPE) as child:
        wait_until(lambda: look("process", child.pid).rows[0]["state"] == "sleeping")
        rows = [row_with(look("processes"), pid=child.pid), *look("process", child.pid).rows]
        line = row_with(look("arguments"), pid=child.pid)["command"]
    assert [(row["name"], row["parent"]) for row in rows] == [("sh", os.getpid())] * 2
    assert SECRET not in str(rows)
    assert line == f"sh -c 'read line' argument-{SECRET}"


def test_a_port_and_its_connections_have_their_owner():
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()):
        port = server.getsockname()[1]
        listener = row_with(look("ports"), port=port, protocol="tcp")
        connection = row_with(look("connections"), port=port, direction="out")
    assert (listener["pid"], listener["exposed"]) == (os.getpid(), False)
    assert (connection["pid"], connection["state"], connection["count"]) == (os.getpid(), "established", 1)


@pytest.mark.parametrize(("family", "address"), [(socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")])
def test_sockets_are_the_same_where_the_kernel_has_no_sock_diag(family, address, monkeypatch):
    def ours(view):
        return sorted((row for row in look(view).rows if row["port"] == port and row["pid"] == os.getpid()), key=str)

    with ExitStack() as stack:
        port = stack.enter_context(socket.create_server((address, 0), family=family)).getsockname()[1]
        for _ in range(100):  # more than the kernel's first datagram holds
            stack.enter_context(socket.create_connection((address, port)))
        stack.enter_context(socket.socket(family, socket.SOCK_DGRAM)).bind((address, port))
        stack.enter_context(socket.socket(family, socket.SOCK_DGRAM)).connect((address, port))
        ports, connections = ours("ports"), ours("connections")
        monkeypatch.setitem(sockets._PROTOCOLS, "udp", socket.IPPROTO_EGP)  # No module answers for that.
        assert (ports, connections) == (ours("ports"), ours("connections"))
    assert [(row["protocol"], row["address"]) for row in ports] == [("tcp", address), ("udp", address)]
    assert [(row["state"], row["count"]) for row in connections] == [("established", 100), ("connected", 1)]


@pytest.mark.parametrize("wrong", [{"limit": "1"}, {"limit": -1}, {"match": "x" * 5000}, {"sort": None}])
def test_the_helper_sends_only_the_chosen_rows_and_checks_the_choice(tmp_path, wrong):
    write(tmp_path, {"small": "x", "large": "x" * 50_000})
    choice = {"match": "", "sort": "size", "limit": 1, "fold_alike": False}
    request = {"view": "space", "of": str(tmp_path)}
    listing = serving.answer(tmp_path, {**request, "choice": choice})
    assert ([row["path"] for row in listing["rows"]], listing["total"]) == ([str(tmp_path / "large")], 2)
    with pytest.raises(UsageError):
        serving.answer(tmp_path, {**request, "choice": choice | wrong})


def test_the_root_disk_has_its_size():
    assert row_with(look("disks"), mount="/")["size"] == shutil.disk_usage("/").total


def test_space_agrees_with_du_and_finds_a_deleted_file_that_is_open(tmp_path):
    write(tmp_path, {"données/a": "x" * 50_000, "données/deep/b": "x" * 9000, "held": "x" * 200_000})
    (tmp_path / "données/twice").hardlink_to(tmp_path / "données/a")
    (tmp_path / "données/out").symlink_to("/usr")
    with (tmp_path / "held").open():
        (tmp_path / "held").unlink()
        held, folder = look("space", tmp_path).rows
        assert row_with(look("deleted"), path=str(tmp_path / "held"))["size"] == held["size"] >= 200_000
    assert (held["kind"], held["pid"]) == ("deleted", os.getpid())
    assert folder["size"] == int(subprocess.check_output(["du", "-sxB1", folder["path"]]).split()[0])


def test_a_log_file_is_folded_and_no_link_leads_out_of_the_logs(tmp_path, monkeypatch):
    write(tmp_path, {"log/app.log": "насос 1 стоит\r\nup\n\nup\nнасос 22 стоит\n", "private": SECRET})
    (tmp_path / "log/link.log").symlink_to(tmp_path / "private")
    monkeypatch.setattr(logs, "LOG_FOLDER", tmp_path / "log")
    reading = look("logfile", "app.log")
    assert [tuple(row.values()) for row in reading.rows] == [(1, "насос 22 стоит"), (2, "up"), (1, "насос 1 стоит")]
    alike = choose("logfile", reading, Choice(match="НАСОС", fold_alike=True))
    assert alike["rows"] == [{"count": 2, "message": "насос 22 стоит"}]
    for path in ("link.log", "../private", tmp_path / "private"):
        with pytest.raises(UsageError, match="is not a file in"):
            look("logfile", path)


JOURNAL_OF_OUR_OWN = """
mount -t tmpfs none /run; mount -t tmpfs none /var/log; mount -t tmpfs none /dev
mknod /dev/null c 1 3; mkdir -p /run/systemd/system
/lib/systemd/systemd-journald & until test -S /run/systemd/journal/stdout; do sleep 0.02; done
printf 'trace %05000d\\n' 0 | systemd-cat -t shop
until journalctl -q -t shop | grep -q shop; do sleep 0.02; done
"$@" host journal --match trace --json
"""


@pytest.mark.slow
def test_a_long_message_of_the_journal_is_cut_and_not_left_out(omega):
    need(os.geteuid() == 0 and shutil.which("journalctl"), "this needs root, and systemd's programs")
    isolated = ["unshare", "--mount", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
    command = [*isolated, "sh", "-ec", JOURNAL_OF_OUR_OWN, "sh", omega.program, "ctl"]
    (row,) = json.loads(subprocess.check_output(command, env=omega.env, timeout=60))["rows"]
    assert row["message"].startswith("trace 000") and row["message"].endswith(" [910 characters cut]")


def test_accounts_tell_whether_there_is_a_password_and_never_its_hash(tmp_path, monkeypatch):
    files = {
        "passwd": f"ops:x:1000:100::{tmp_path}:/bin/bash\nopen:x:1001:100::/none:\nd:x:2:2::/none:/bin/false\ncut:x\n",
        "shadow": f"ops:$6${SECRET}:1\nopen::1\nd:!:1\n",
        "group": "users:x:100:\nsudo:x:27:ops\n",
        ".ssh/authorized_keys": "# none\nssh-ed25519 AAAA\n",
    }
    write(tmp_path, files)
    monkeypatch.setattr(accounts, "ETC", tmp_path)
    reading = look("accounts")
    seen = [(row["name"], row["login"], row["admin"], row["password"], row["ssh_keys"]) for row in reading.rows]
    assert seen == [("ops", True, True, "set", 1), ("open", True, False, "none", 0), ("d", False, False, "locked", 0)]
    assert SECRET not in str(reading)
    assert "Line 4" in reading.why_unknown(["name"])


def test_a_setting_of_sshd_in_a_match_block_has_its_condition(tmp_path):
    write(tmp_path, {"config": "Port 22\nMatch User backup\n  PasswordAuthentication yes\n"})
    rows = list(sshd.conditional_rows(tmp_path / "config"))
    assert rows == [{"setting": "passwordauthentication", "value": "yes", "when": "User backup"}]


def test_a_certificate_is_listed_and_its_key_is_not(private_ca):
    (row,) = look("certificates", private_ca).rows
    assert (row["subject"], row["names"]) == ("test", "a.test,127.0.0.1")
    assert (datetime.fromisoformat(row["expires"]) - datetime.now(UTC)).days == 1


@pytest.mark.parametrize("since", ["2h", "120m", "2 hours ago", "-7200s"])
def test_a_length_of_time_may_be_spelt_in_several_ways(since):
    assert logs.start_time(since) == pytest.approx(time.time() - 7200, abs=60)


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        (Query("prots"), "Did you mean ports"),
        (Query("process"), "needs `of`"),
        (Query("disks", "/"), "takes no `of`"),
        (Query("disks", since="1h"), "takes no `since`"),
        (Query("unit", "a b"), "one unit's name"),
        (Query("space", "var"), "whole path"),
        (Query("space", "/no/such"), "Cannot list"),
        (Query("journal", since="soon"), "`since` must be"),
        (Query("journal", level="loud"), "`level` must be"),
    ],
)
def test_a_wrong_query_is_refused_with_its_cause(query, complaint):
    with pytest.raises(OmegaError, match=complaint):
        serving.look(query)


def test_host_views_turns_each_off_and_arguments_on_only_by_name():
    assert set(VIEWS) - set(enabled_views(["all"], "")) == {"arguments"}
    assert set(VIEWS) - set(enabled_views(["-Ports"], "")) == {"arguments", "ports"}
    assert enabled_views(["all", "arguments"], "") == list(VIEWS)
    assert enabled_views(["disks"], "") == ["disks"]
    assert enabled_views(["none"], "") == enabled_views([], "") == []
    with pytest.raises(ConfigError, match="Did you mean disks"):
        enabled_views(["-disk"], "")


def test_what_is_left_out_or_unseen_is_said():
    rows = [{"count": number, "message": f"line {number}"} for number in range(500)]
    listing = choose("logfile", Reading(rows, [Gap("Its start was not read.")]), Choice(sort="count"))
    text = display.for_model(listing, UTC, 300)
    _, *shown, more, gap = text.splitlines()
    assert len(text) <= 300
    assert shown[0] == "499 line 499"
    assert more.startswith(f"{500 - len(shown)} more")
    assert gap == "Incomplete: Its start was not read."


@given(st.lists(st.text(min_size=1), min_size=2, max_size=5))
def test_no_cell_can_pass_for_a_row_of_its_own(messages):
    rows = [{"count": number, "message": message} for number, message in enumerate(messages)]
    lines = display.for_model(choose("logfile", Reading(rows), Choice()), UTC, 1 << 20).splitlines()
    lines = [line for line in lines if not line.startswith("All ")]
    assert [line.partition(" ")[0] for line in lines] == ["count", *map(str, range(len(messages)))]
