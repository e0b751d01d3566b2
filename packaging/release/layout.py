"""Where the steps of `make dist` find each other's work."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build/release"
TOOLCHAIN = WORK / "toolchain"
LIBRARIES = WORK / "libraries"  # as installed from the lock
VENDOR = WORK / "vendor"  # the same, cut down and as bytecode
NUITKA = WORK / "nuitka"
INTERPRETER = NUITKA / "start.dist"  # the executable, with Python and its standard library
TREE = WORK / "omegaclaw"  # the whole program, which both the single file and the .deb carry
PYTHON = TOOLCHAIN / "bin/python"
STRIP = TOOLCHAIN / "bin/x86_64-conda-linux-gnu-strip"
# Without the columns that tracebacks underline, loaded bytecode is a tenth smaller.
COMPILE_ALL = (PYTHON, "-Wignore", "-Xno_debug_ranges", "-mcompileall", "-qj0", "--invalidation-mode=unchecked-hash")


def run(*command: object, cwd: Path | None = None) -> str:
    """Run a command that must succeed, and return its output."""
    words = [str(word) for word in command]
    return subprocess.run(words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def replace_with_bytecode(folder: Path, root: Path, docstrings: bool = True, kept: Sequence[Path] = ()) -> None:
    """Put bytecode in the place of each source file in a folder, or beside it in the folders that are `kept`.

    A traceback names the file from `root` on.
    """
    options = ["-b", "-s", root]
    if not docstrings:
        options += ["-o", "2"]
    if kept:
        run(*COMPILE_ALL, "-s", root, *kept)
        options += ["-x", "|".join(f"^{re.escape(str(each))}/" for each in kept)]
    run(*COMPILE_ALL, *options, folder)
    for source in list(folder.rglob("*.py")):
        if source.with_suffix(".pyc").exists():
            source.unlink()


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def files(folder: Path) -> list[Path]:
    """Return all files under a folder, in order."""
    return sorted(path for path in folder.rglob("*") if path.is_file())


def put(target: Path, content: Path | str | bytes, mode: int = 0o644) -> None:
    """Write a file, and make its folder. Content that is a path is copied from there."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Path):
        content = content.read_bytes()
    elif isinstance(content, str):
        content = content.encode()
    target.write_bytes(content)
    target.chmod(mode)
