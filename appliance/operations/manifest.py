"""Checks the installed files against the hashes that were recorded when they were built."""

import base64
import hashlib
import json
import sys
from collections.abc import Collection, Mapping
from importlib import metadata
from pathlib import Path

from appliance.base import paths
from appliance.base.errors import OmegaError

MANIFEST = "manifest.json"
_NAMED = 3  # wrong files, at most


def digest(path: Path) -> str:
    """Return a file's SHA-256, spelt as in a wheel's RECORD."""
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").digest()
    return base64.urlsafe_b64encode(sha256).decode().rstrip("=")


def verify() -> str:
    """Say how many files match, or raise an `OmegaError` that names some that do not."""
    if paths.BUNDLED:
        return _verify_executable(Path(sys.prefix))
    return _verify_wheel()


def _verify_executable(root: Path) -> str:
    manifest = json.loads((root / MANIFEST).read_bytes())
    expected = {root / name: recorded for name, recorded in manifest.items()}
    present = {path for path in root.rglob("*") if not path.is_dir()}
    added = present - {*expected, root / MANIFEST}
    remedy = "Install the package again."
    if root.parent in paths.private_paths():
        remedy = f"Remove {root}; the next start unpacks it again."
    return _compare(expected, added, remedy)


def _verify_wheel() -> str:
    expected = {}
    for file in metadata.files("omegaclaw") or ():
        path = Path(file.locate()).resolve()
        if file.hash and path.is_relative_to(paths.PACKAGE):
            expected[path] = file.hash.value
    if not expected:
        return "this is a checkout, which has no manifest"
    return _compare(expected, added=(), remedy="Install it again with `pip install --force-reinstall`.")


def _compare(expected: Mapping[Path, str], added: Collection[Path], remedy: str) -> str:
    wrong = list(added)
    for path, recorded in expected.items():
        if not path.is_file() or digest(path) != recorded:
            wrong.append(path)
    if wrong:
        names = ", ".join(str(path) for path in sorted(wrong)[:_NAMED])
        raise OmegaError(f"Changed, missing or added ({len(wrong)}): {names}. {remedy}")
    return f"{len(expected)} files match the manifest"
