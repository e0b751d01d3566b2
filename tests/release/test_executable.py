"""The single file."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.harness import ROUND_TRIP, Stream, call

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

GLIBC = (
    "ld-linux-x86-64.so.2",
    "libc.so.6",
    "libdl.so.2",
    "libm.so.6",
    "libpthread.so.0",
    "librt.so.1",
    "libutil.so.1",
)
DEDUCTION = "(|- ((--> a b) (stv 1 0.9)) ((--> b c) (stv 1 0.9)))"


def test_it_works_on_glibc_2_28_alone_and_calls_only_the_model(built, model, tmp_path):
    executable, root = built("dist/omegaclaw", "bwrap", "busybox", "strace"), tmp_path / "root"
    for folder in ("bin", "lib64", "home"):
        (root / folder).mkdir(parents=True)
    for name in GLIBC:
        shutil.copy(built("build/release/toolchain/*/sysroot/lib64") / name, root / "lib64")
    shutil.copy(shutil.which("busybox"), root / "bin/sh")
    shutil.copy(executable, root / "bin")
    (root / "bin/omegaclaw-ctl").symlink_to("omegaclaw")

    def run(*command, input=""):
        trace = ["strace", "-fA", "--seccomp-bpf", "-e", "connect,sendto,sendmsg,sendmmsg", "-o", tmp_path / "trace"]
        bare = ["bwrap", "--bind", root, "/", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--chdir", "/"]
        environment = ["--clearenv", "--setenv", "HOME", "/home", "--setenv", "PATH", "/bin"]
        environment += ["--setenv", "LANG", "en_US.UTF-8"]  # which this root lacks
        done = subprocess.run([*trace, *bare, *environment, *command], input=input, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("omegaclaw-ctl", "init", "--url", model.url, "--model", "scripted")
    model.will(call("shell", command="echo $((6 * 7))"), call("metta", expr=DEDUCTION))
    model.will(call("remember", text="The boiler's code is 4711."), "Noted, café.")
    assert "Noted, café." in run("omegaclaw", "chat", input="Go on.\n")
    assert model.results[0].startswith("42\n")
    assert "0.81" in model.results[1]
    model.will(call("query", text="heating PIN"), "Found.")
    assert run("omegaclaw", "ask", "And now?").startswith("Found.")
    assert "4711" in model.results[-1]
    model.will(*ROUND_TRIP)
    assert "files match the manifest" in run("omegaclaw-ctl", "doctor")
    preview = ("preview", "--spec", "0 9 * * *", "--tz", "Asia/Kolkata", "--count", "1", "--json")
    assert json.loads(run("omegaclaw-ctl", "cron", *preview))["times"][0].endswith("09:00:00+05:30")
    model.will(Stream("Through litellm."))
    through_litellm = ("provider=hosted_vllm/scripted", f"provider_url={model.url}")
    assert run("omegaclaw", "ask", "hi", *through_litellm).startswith("Through litellm.")
    (root / "bin/sh").unlink()  # Only the shell tool needs one.
    assert "4711" in run("omegaclaw", "ask", "/recall heating PIN")

    tried = set(re.findall(r"sa_family=AF_INET6?, ([^}]*)", (tmp_path / "trace").read_text()))
    assert tried == {f'sin_port=htons({model.server_port}), sin_addr=inet_addr("127.0.0.1")'}


def test_the_unpack_folder_is_private_checked_and_out_of_reach(built, omega, tmp_path):
    omega.program = str(built("dist/omegaclaw"))
    starts = [omega.spawn("--version", stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [start.wait() for start in starts] == [0, 0, 0]
    (unpacked,) = (tmp_path / ".cache/omegaclaw").iterdir()
    assert not any(path.stat().st_mode & 0o077 for path in (unpacked, unpacked.parent, *unpacked.iterdir()))

    assert (unpacked / "manifest.json").exists()
    assert "manifest.json" not in omega.use(call("shell", command=f"ls {unpacked}"))[0]
    omega.ctl("grant", "write", tmp_path)
    omega.use(call("shell", command=f"touch {unpacked}/planted {unpacked.parent}/planted"))
    assert not list(unpacked.parent.rglob("planted"))

    for folder in (unpacked, unpacked.parent, unpacked.parent.parent):
        folder.chmod(0o707)
        assert "can write" in omega.run("--version", code=1).stderr
        folder.chmod(0o700)
        os.chown(folder, 65534, -1)
        assert "own" in omega.run("--version", code=1).stderr
        os.chown(folder, 0, -1)

    with (unpacked / "appliance/logic.pl").open("a") as rules:
        rules.write("\n")
    assert "logic.pl" in omega.ctl_lines("doctor", code=1)[0]["found"]


def test_checksums_and_the_bill_of_materials_cover_what_ships(built):
    dist = built("dist/SHA256SUMS").parent
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=dist, check=True)
    names = {part["name"] for part in json.loads((dist / "sbom.cdx.json").read_text())["components"]}
    assert {"swi-prolog", "python", "openssl", "litellm", "onnxruntime", "pdfium", "Xenova/all-MiniLM-L6-v2"} <= names
    assert not names & {"pytest", "readline"}
    licences = (dist / "THIRD-PARTY-LICENSES.txt").read_text()
    assert all(f"\n{name} " in licences for name in names)


def test_features_that_load_code_by_name_work_bundled(built):
    """What a bundle may lack: workers, plugins, and the libraries that they import."""
    program = built("build/release/omegaclaw/omegaclaw")
    suites = ["skills/test_plugins", "channels/test_services", "bridges/test_mcp_client", "models/test_litellm"]
    suites += ["rules/test_audit", "charts/test_charts", "reader/test_program"]
    command = [sys.executable, "-m", "pytest", "-q", "-n2", *(f"tests/{s}.py" for s in suites)]
    subprocess.run(command, cwd=program.parents[3], env=os.environ | {"TEST_PROGRAM": str(program)}, check=True)
