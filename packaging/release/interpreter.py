"""Have Nuitka make the executable: `start.py`, with an isolated Python and its standard library.

Our own code ships as bytecode, as the libraries do. As machine code it ran no faster, and took 27 MB more memory.
"""

import os
import sys
from pathlib import Path

from layout import INTERPRETER, NUITKA, PYTHON, ROOT, TOOLCHAIN, put, replace_with_bytecode, run

# Nuitka cannot see what libraries and plugins import, so all of the standard library goes in, bar these.
UNWANTED = [
    "antigravity",
    "crypt",
    "curses",
    "dbm",
    "distutils",
    "ensurepip",
    "idlelib",
    "lib2to3",
    "msilib",
    "nis",
    "pydoc_data",
    "readline",  # under the GPL
    "site",
    "test",
    "this",
    "tkinter",
    "turtle",
    "turtledemo",
    "venv",
]
UNWANTED += [f"_{name}" for name in (*UNWANTED, "curses_panel", "gdbm")]
# Nuitka embeds these, or parts of them, for its own use.
EMBEDDED = ("collections", "encodings", "importlib", "re")
STDLIB = TOOLCHAIN / "lib/python3.11"
LIST_STDLIB = "import sys; print(*sys.stdlib_module_names - set(sys.builtin_module_names))"


def standard_modules() -> list[str]:
    """Return the names of the standard library's modules that we add."""
    names = set(run(PYTHON, "-c", LIST_STDLIB).split())
    return sorted(names - {*UNWANTED, *EMBEDDED})


def is_native(name: str) -> bool:
    """Return whether a standard module is an extension module."""
    return any(STDLIB.glob(f"lib-dynload/{name}.*"))


def sources_of(names: list[str]) -> list[Path]:
    """Return the Python files of these standard modules, without their tests."""
    sources = []
    for name in [*names, "_sysconfigdata__linux_*"]:  # which `sysconfig` imports by a computed name
        for path in [*STDLIB.glob(f"{name}.py"), *STDLIB.glob(f"{name}/**/*.py")]:
            parts = path.relative_to(STDLIB).parts
            if "test" not in parts and "tests" not in parts:
                sources.append(path)
    return sources


def add_as_bytecode(sources: list[Path]) -> None:
    """Put standard modules beside the executable. Nuitka reads all that it embeds at each start: 8 MB more mapped."""
    for source in sources:
        put(INTERPRETER / source.relative_to(STDLIB), source)
    replace_with_bytecode(INTERPRETER, INTERPRETER, docstrings=False)


def nuitka_options(native: list[str], sources: list[Path]) -> list[str]:
    """Return Nuitka's options, given the standard extension modules and the files that ship as bytecode."""
    as_bytecode = sorted({source.relative_to(STDLIB).parts[0].removesuffix(".py") for source in sources})
    options = [
        "--mode=standalone",
        "--lto=no",
        "--static-libpython=no",
        "--python-flag=isolated",
        "--deployment",
        "--progress-bar=none",
        f"--output-dir={NUITKA}",
        "--output-filename=omegaclaw",
    ]
    options += [f"--include-module={name}" for name in native]
    options += [f"--include-package={name}" for name in EMBEDDED]
    options += [f"--nofollow-import-to={name}" for name in (*UNWANTED, *as_bytecode, "appliance")]
    return options


def main() -> None:
    names = standard_modules()
    native = [name for name in names if is_native(name)]
    sources = sources_of(names)
    os.environ["PYTHONNODEBUGRANGES"] = "1"  # for what Nuitka embeds, as in `COMPILE_ALL`
    log = run(PYTHON, "-X", "utf8", "-m", "nuitka", *nuitka_options(native, sources), ROOT / "packaging/start.py")
    sys.stdout.write(log)
    add_as_bytecode(sources)


if __name__ == "__main__":
    main()
