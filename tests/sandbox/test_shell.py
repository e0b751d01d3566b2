"""The shell and the file tools under the real kernel."""

import os

import psutil

from tests.harness import call


def sh(omega, *commands):
    return omega.use(*(call("shell", command=command) for command in commands))


def test_the_environment_is_clean(omega):
    omega.env |= {"OPENAIAPI_API_KEY": "made-up-key", "ANYTHING": "inherited"}
    (result,) = sh(omega, "env")
    assert "PATH=" in result
    assert "API_KEY" not in result
    assert "inherited" not in result


def test_no_command_hangs_the_tool_or_outlives_it(omega):
    mark = f"600.{os.getpid()}"
    background, detached, reading, flood, binary = sh(
        omega,
        f"sleep {mark} & echo done",
        f"setsid sleep {mark} & echo done",
        "cat",
        "yes",
        r"printf 'a\377b'; exit 3",
    )
    assert background == detached == "done\n[exit code 0]"
    assert reading == "[exit code 0]"
    assert "stopped after" in flood
    assert binary == "a\ufffdb\n[exit code 3]"
    omega.set(shell_timeout=2)
    assert sh(omega, f"echo begun; sleep {mark}") == ["begun\n[timed out after 2 s]"]
    assert not [found for found in psutil.process_iter(["cmdline"]) if mark in (found.info["cmdline"] or ())]


def test_a_policy_grants_folders_but_never_the_store(omega, tmp_path):
    (tmp_path / "manual.txt").write_text("Open the valve.")
    policy = f"version: 1\nfilesystem_policy:\n  include_workdir: false\n  read_only: [/usr, /lib, {tmp_path}]\n"
    (omega.config / "policy.yaml").write_text(policy)
    manual, store = omega.use(
        call("read-file", path=f"{tmp_path}/manual.txt"), call("shell", command=f"head -c 6 {omega.state}/store.db")
    )
    assert manual == "Open the valve."
    assert "SQLite" not in store


def test_an_empty_policy_path_means_the_default_policy(omega, model, tmp_path):
    model.will(call("shell", command=f"touch in {tmp_path}/out"))
    omega.ask("Try.", "securityPolicyPath=")
    assert (omega.workspace / "in").exists()
    assert not (tmp_path / "out").exists()


def test_files_are_read_in_ranges_and_edited_exactly(omega):
    path = omega.workspace / "dos.txt"
    path.write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\ncaf\xe9\r\ntwo\r\n")
    path.chmod(0o750)
    ranged, twice, _, missing = omega.use(
        call("read-file", path="dos.txt", start="2", end=2),
        call("edit-file", path="dos.txt", old="two", new="2"),
        call("edit-file", path="dos.txt", old="one\ntwo", new="1\n2"),
        call("edit-file", path="dos.txt", old="three", new="3"),
    )
    assert ranged == "two\r\n"
    assert "occurs 2 times" in twice
    assert "is not in dos.txt" in missing
    assert path.read_bytes() == b"\xef\xbb\xbf1\r\n2\r\ncaf\xe9\r\ntwo\r\n"
    assert path.stat().st_mode & 0o777 == 0o750


def test_a_long_file_says_where_to_read_on_and_a_pipe_does_not_hang(omega):
    (omega.workspace / "long.txt").write_text("a line of text\n" * 100_000)
    os.mkfifo(omega.workspace / "pipe")
    long, pipe = omega.use(call("read-file", path="long.txt"), call("read-file", path="pipe"))
    assert long.endswith(f"read on with start={long.count('a line') + 1}.]")
    assert "not a regular file" in pipe
