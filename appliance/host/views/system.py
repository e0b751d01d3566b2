"""What several views need: files of the kernel, the host's programs, and what kind of host this is."""

import os
import pwd
import shutil
import stat
import subprocess
from datetime import UTC, datetime
from pathlib import Path

from appliance.base.errors import OmegaError, cause
from appliance.base.text import one_line
from appliance.host.search_path import PATH

PROGRAM_DEADLINE = 20.0  # seconds
# What to do about something that cannot be seen.
REMEDY = "Ask as root, or ask the package's service, whose helper may look."
if os.geteuid() == 0 or "LISTEN_FDS" in os.environ:
    REMEDY = "The kernel refuses it even with root's right to look."

_ENVIRONMENT = {"PATH": PATH, "LC_ALL": "C.UTF-8", "TZ": "UTC"}
_CONTAINER_MARKS = ("/run/systemd/container", "/run/.containerenv", "/.dockerenv")


def text_of(path: Path | str) -> str:
    """Return the text of a file that not every host has, or ""."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123  (A `Path` costs more than a read from /proc.)
            return file.read().decode(errors="replace").strip()
    except OSError:
        return ""


def start_of(path: Path | str, limit: int) -> bytes:
    """Return the first bytes of a file that anyone may have put there. A pipe or a device has none."""
    if not stat.S_ISREG(Path(path).stat().st_mode):
        return b""
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:  # It may be a pipe by now.
        return file.read(limit) or b""


def fields_of(text: str, separator: str) -> dict[str, str]:
    """Return the values of lines such as `name=value`, by name."""
    fields = {}
    for line in text.split("\n"):
        name, found, value = line.partition(separator)
        if found:
            fields[name.strip()] = value.strip()
    return fields


def is_installed(program: str) -> bool:
    return shutil.which(program, path=PATH) is not None


def run(program: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    """Run one of the host's programs, whatever its exit code."""
    command = [shutil.which(program, path=PATH) or program, *arguments]
    try:
        return subprocess.run(
            command,
            env=_ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=PROGRAM_DEADLINE,
        )
    except subprocess.TimeoutExpired as error:
        raise OmegaError(f"{program} gave no answer in {PROGRAM_DEADLINE:g} s.") from error
    except OSError as error:
        raise OmegaError(f"Cannot run {cause(error)}.") from error


def output_of(program: str, *arguments: str) -> str:
    """Return what one of the host's programs prints, or raise an `OmegaError` with its complaint."""
    done = run(program, *arguments)
    if done.returncode:
        raise OmegaError(f"{program} failed: {complaint_of(done)}")
    return done.stdout


def complaint_of(done: subprocess.CompletedProcess[str]) -> str:
    return one_line(done.stderr, 300) or f"exit code {done.returncode}"


def iso(seconds: float) -> str:
    """Return a time as a cell holds it."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def percent(part: float, whole: float) -> float | None:
    if not whole:
        return None
    return round(100 * part / whole, 1)


def user_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def runs_systemd() -> bool:
    """Return what sd_booted(3) would."""
    return Path("/run/systemd/system").is_dir()


def is_container() -> bool:
    return any(os.path.lexists(mark) for mark in _CONTAINER_MARKS)


def udev_properties(device: str) -> dict[str, str]:
    """Return what udev has learnt of a device, such as `b8:0`. With no udev that is nothing."""
    fields = fields_of(text_of(f"/run/udev/data/{device}"), "=")
    return {name.removeprefix("E:"): value for name, value in fields.items()}
