"""Put the whole program together in one folder, with a manifest of its files."""

import json
import shutil
from pathlib import Path

import elf
import notices
from layout import INTERPRETER, ROOT, STRIP, TOOLCHAIN, TREE, VENDOR, files, put, remove, replace_with_bytecode, run

from appliance.base.paths import SHARE
from appliance.operations.manifest import MANIFEST, digest

PROLOG_HOME = "lib/swipl"
# The packs in `library/ext` are left out, bar these.
PROLOG = (
    "boot.prc",
    "library/*.pl",
    "library/clp/INDEX.pl",
    "library/clp/clpfd.pl",
    "library/dcg/*",
    "library/unicode/*",
    "library/dialect/swi/*",
    "library/ext/clib/INDEX.pl",
    "library/ext/clib/time.pl",
    "lib/x86_64-linux/time.so",
)


def write_manifest(tree: Path) -> None:
    """Record the hash of each file."""
    manifest = {str(path.relative_to(tree)): digest(path) for path in files(tree)}
    put(tree / MANIFEST, json.dumps(manifest, indent=0))


def main() -> None:
    remove(TREE)
    shutil.copytree(INTERPRETER, TREE)
    shutil.copytree(VENDOR, TREE / "vendor", ignore=shutil.ignore_patterns(".done"))
    shutil.copytree(ROOT / "appliance", TREE / "appliance", ignore=shutil.ignore_patterns("__pycache__"))
    replace_with_bytecode(TREE / "appliance", TREE)
    shutil.copytree(ROOT / "profile", TREE / "appliance/profile")
    shutil.copytree(SHARE / "model", TREE / "share/omegaclaw/model")
    for pattern in PROLOG:
        for path in (TOOLCHAIN / PROLOG_HOME).glob(pattern):
            put(TREE / "share/omegaclaw/swipl" / path.relative_to(TOOLCHAIN), path)
    put(TREE / "libswipl.so.9", TOOLCHAIN / PROLOG_HOME / "lib/x86_64-linux/libswipl.so.9")
    run(STRIP, "--strip-unneeded", TREE / "omegaclaw", *TREE.glob("*.so*"), *TREE.glob("share/**/*.so"))
    elf.bundle(TREE, TREE, TOOLCHAIN / "lib")
    notices.write(TREE)
    for path in TREE.rglob("*"):
        if path.is_dir() or path == TREE / "omegaclaw":
            path.chmod(0o755)
        else:
            path.chmod(0o644)
    write_manifest(TREE)


if __name__ == "__main__":
    main()
