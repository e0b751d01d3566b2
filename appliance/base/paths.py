"""Where things are: the agent's home, and what was installed with the program."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the profiles inside the package; a checkout keeps them beside it.
PROFILES = PACKAGE / "profile"
if not PROFILES.is_dir():
    PROFILES = PACKAGE.parent / "profile"
SHARE = Path(sys.prefix, "share", "omegaclaw")
# Nuitka marks the start of the executable. Then `sys.prefix` is one folder that holds the whole program.
BUNDLED = hasattr(sys.modules["__main__"], "__compiled__")
SERVICE = "omegaclaw"  # The system service, and its user and group. A further agent is `omegaclaw-NAME`.

_OWN_LOADER = "omegaclaw-ld"  # of the C library that the single file carries for hosts with no glibc


def expanded(text: str) -> Path:
    """Return a path with `~` expanded. `~name` of no user stays as typed, where `Path.expanduser` would raise."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def program() -> list[str]:
    """Return the command that starts this program again."""
    if not BUNDLED:
        return [sys.executable, "-P", "-m", "appliance"]
    executable = f"{sys.prefix}/omegaclaw"
    running = Path("/proc/self/exe").readlink()
    if running.name == _OWN_LOADER:
        return [str(running), "--library-path", f"{sys.prefix}/glibc", executable]
    return [executable]


def runtime_paths() -> list[str]:
    """Return what a worker must read to import this program's code and libraries."""
    if BUNDLED:
        return [sys.prefix]
    libraries = [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    return [str(PACKAGE), str(SHARE), f"{sys.base_prefix}/{sys.platlibdir}", *libraries]


def starting_paths() -> list[Path]:
    """Return what else decides which code `program` runs. The spawner is started again and again, unconfined."""
    if BUNDLED:
        return []
    python = Path(sys.executable)
    return [python.parent, python.resolve(), Path(sys.prefix, "pyvenv.cfg")]


def private_paths() -> list[Path]:
    """Return where the single file unpacks itself. A tool that could write there would replace the program."""
    return [_xdg("XDG_CACHE_HOME", ".cache")]


@contextmanager
def short_socket_path(path: Path) -> Iterator[str]:
    """Yield a name for the socket that fits the kernel's 108 bytes, however deep its folder is."""
    folder = os.open(path.parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


@dataclass(frozen=True)
class Home:
    config: Path
    state: Path
    workspace: Path
    service: str = ""  # the user and group of the system service whose home this is
    inside: "Home | None" = None  # for a scratch home, the real one

    @classmethod
    def find(cls) -> "Home":
        """Return this user's home. Where the package is installed that is the service's, so nobody gets a second."""
        folder = os.environ.get("OMEGACLAW_HOME")
        service = cls.service_at(folder or f"/var/lib/{SERVICE}")
        if service and service.config.is_dir():
            return service
        if folder:
            root = expanded(folder).resolve()
            return cls(root / "config", root / "state", root / "workspace")
        return cls(
            _xdg("XDG_CONFIG_HOME", ".config"),
            _xdg("XDG_STATE_HOME", ".local/state"),
            _xdg("XDG_DATA_HOME", ".local/share") / "workspace",
        )

    @classmethod
    def service_at(cls, folder: str) -> "Home | None":
        root = Path(os.path.normpath(folder))
        if root.parent == Path("/var/lib") and root.name.partition("-")[0] == SERVICE:
            return cls(Path("/etc", root.name), root / "state", root / "workspace", root.name)
        return None

    @property
    def unit(self) -> str:
        return f"{self.service.replace('-', '@', 1)}.service"

    @property
    def socket(self) -> Path:
        if self.service:
            return Path("/run", self.service, "admin.sock")
        return self.state / "admin.sock"

    def profile(self, name: str) -> Path:
        """Return the operator's file of that name, or else the hardened default."""
        own = self.config / name
        if os.path.lexists(own):
            return own
        return PROFILES / name

    def create(self) -> None:
        for folder in (self.state, self.workspace):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def _xdg(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default, "omegaclaw").resolve()
