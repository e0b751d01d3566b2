"""Compile our own code with Nuitka. Libraries are not followed: they ship as bytecode, in `vendor/`."""

import os
import sys
from pathlib import Path

from layout import COMPILE_ALL, NUITKA, PYTHON, ROOT, TOOLCHAIN, put, run

# Nuitka cannot see what libraries and plugins import, so all of the standard library goes in, bar these.
# readline is under the GPL.
UNWANTED = [
    *("antigravity", "crypt", "curses", "dbm", "distutils", "ensurepip", "idlelib", "lib2to3", "msilib", "nis"),
    *("pydoc_data", "readline", "site", "test", "this", "tkinter", "turtle", "turtledemo", "venv"),
]
UNWANTED += [f"_{name}" for name in (*UNWANTED, "curses_panel", "gdbm")]
# Nuitka embeds these, or parts of them, for its own use.
EMBEDDED = ("collections", "encodings", "importlib", "re")
DIST = NUITKA / "appliance.dist"
STDLIB = TOOLCHAIN / "lib/python3.11"
LIST_STDLIB = "import sys; print(*sys.stdlib_module_names - set(sys.builtin_module_names))"
LIST_SERVICE = """
import sys, appliance.core.supervisor, appliance.models.http, appliance.discovery as found
for package in ("settings", "tools", "wiring", "commands"):
    found.modules(f"appliance.{package}")
print(*sys.modules)
"""
BODIES = ".text.module_code_* .text.MAKE_*"


def standard_library() -> tuple[list[str], list[Path]]:
    """The names of its extension modules, and the sources of the rest."""
    names = sorted(set(run(PYTHON, "-c", LIST_STDLIB).split()) - {*UNWANTED, *EMBEDDED})
    native = [name for name in names if any(STDLIB.glob(f"lib-dynload/{name}.*"))]
    names.append("_sysconfigdata__linux_*")  # which `sysconfig` imports by a computed name
    sources = (path for name in names for path in (*STDLIB.glob(f"{name}.py"), *STDLIB.glob(f"{name}/**/*.py")))
    return native, [path for path in sources if not {"test", "tests"} & set(path.relative_to(STDLIB).parts)]


def add_as_bytecode(sources: list[Path]) -> None:
    """Beside the executable, not in it: Nuitka reads all that it embeds at each start, which would keep 8 MB mapped."""
    copies = [DIST / source.relative_to(STDLIB) for source in sources]
    for source, copy in zip(sources, copies, strict=True):
        put(copy, source)
    run(*COMPILE_ALL, "-b", "-s", DIST, DIST)
    for copy in copies:
        copy.unlink()


def link_order() -> str:
    """A script for `ld` that puts the service's code side by side: its modules' bodies, and then their functions.

    The kernel maps 64 KB around each page that is run, so code that is strewn among unused code costs both.
    """
    loaded = [
        name for name in run(sys.executable, "-c", LIST_SERVICE, cwd=ROOT).split() if name.startswith("appliance")
    ]
    parts = [f"*module.{name}.o({sections})" for sections in (BODIES, ".text*") for name in loaded]
    return ".text : {\n" + "\n".join(["*static_src/*.o(.text*)", *parts]) + "\n}\n"


def main() -> None:
    # The generated C is calls into libpython, which run as fast when built for size, and take less memory.
    os.environ["CFLAGS"] = "-Os -ffunction-sections"
    put(order := NUITKA / "order.ld", link_order())
    os.environ["LDFLAGS"] = f"-Wl,--section-ordering-file={order}"
    native, sources = standard_library()
    in_python = sorted({source.relative_to(STDLIB).parts[0].removesuffix(".py") for source in sources})
    sys.stdout.write(
        run(
            *(PYTHON, "-X", "utf8", "-m", "nuitka", "--mode=standalone", "--lto=no", "--static-libpython=no"),
            *("--python-flag=isolated", "--python-flag=-m", "--deployment", "--progress-bar=none"),
            *(f"--output-dir={NUITKA}", "--output-filename=omegaclaw", "--include-package=appliance"),
            *(f"--include-module={name}" for name in native),
            *(f"--include-package={name}" for name in EMBEDDED),
            *(f"--nofollow-import-to={name}" for name in (*UNWANTED, *in_python, "cryptography")),
            "appliance",
            cwd=ROOT,
        )
    )
    add_as_bytecode(sources)


if __name__ == "__main__":
    main()
