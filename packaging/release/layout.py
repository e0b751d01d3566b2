"""Where the steps of `make dist` find each other's work."""

import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build/release"
TOOLCHAIN = WORK / "toolchain"
LIBRARIES = WORK / "libraries"  # as installed from the lock
VENDOR = WORK / "vendor"  # the same, cut down and as bytecode
NUITKA = WORK / "nuitka"
TREE = WORK / "omegaclaw"  # the whole program, which both the single file and the .deb carry
PYTHON = TOOLCHAIN / "bin/python"
STRIP = TOOLCHAIN / "bin/x86_64-conda-linux-gnu-strip"
# Without the columns that tracebacks underline, loaded bytecode is a tenth smaller.
COMPILE_ALL = (PYTHON, "-Wignore", "-Xno_debug_ranges", "-mcompileall", "-qj0", "--invalidation-mode=unchecked-hash")


def run(*command: object, cwd: Path | None = None) -> str:
    return subprocess.run(list(map(str, command)), cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def put(target: Path, content: Path | str | bytes, mode: int = 0o644) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    data = content.read_bytes() if isinstance(content, Path) else content
    target.write_bytes(data.encode() if isinstance(data, str) else data)
    target.chmod(mode)
