"""A backup: a gzipped tar of a version note, `config/`, `state/` and `workspace/`. The service may be running."""

import errno
import gzip
import hashlib
import io
import json
import os
import shutil
import stat
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from fnmatch import fnmatch
from pathlib import Path
from typing import IO

import apsw

from appliance import __version__
from appliance.drafts import drafting
from appliance.errors import OmegaError, cause
from appliance.operations import encryption
from appliance.paths import Home
from appliance.wire import Json

NOTE, VERSION = "omegaclaw-backup.json", 1
STORE = "store.db"
ASIDE = ".restore-"  # starts the name of what a restore unpacks, and of what it replaced
# The copies made before a migration may hold what has been forgotten since.
NOT_STATE = ("cache", "lock", f"{STORE}*", "store.v*.bak")
MAX_DEPTH, MAX_PATH = 200, 3000  # A restore adds the home and a name, and the kernel takes 4096 bytes.


def make(home: Home, target: Path, passphrase: str, workspace: bool) -> Json:
    if not (home.state / STORE).exists():
        raise OmegaError(f"There is nothing to back up: {home.state} has no store. Check OMEGACLAW_HOME.")
    if os.path.lexists(target):
        raise OmegaError(f"{target} exists already. Choose another name.")
    real = Path(os.path.realpath(target))
    if any(real.is_relative_to(folder) for folder in (home.workspace, home.state, home.config)):
        raise OmegaError("A backup holds the keys, and must outlive the home. Write it outside the agent's folders.")
    try:
        with drafting(target) as file, ExitStack() as scratch:
            plain, files = _gather(home, scratch, workspace)
            _save(plain, file, passphrase)
    except OSError as error:
        raise OmegaError(f"Cannot write {target}: {error.strerror}.") from error
    return {"file": str(target), "files": files, "bytes": target.stat().st_size, "encrypted": bool(passphrase)}


def check_store(path: Path) -> None:
    with closing(apsw.Connection(str(path))) as store:
        if (verdict := store.pragma("integrity_check", 1)) != "ok":
            raise OmegaError(f"The store is damaged ({verdict}). Restore an earlier backup.")


def _gather(home: Home, held: ExitStack, workspace: bool) -> tuple[IO[bytes], int]:
    """The backup in a temporary file, and how many files it holds."""
    try:
        with tempfile.TemporaryDirectory() as scratch:
            with Path(scratch, "plain").open("wb") as plain:
                files = _pack(home, plain, Path(scratch), workspace)
            return held.enter_context(Path(plain.name).open("rb")), files
    except (OSError, apsw.Error) as error:
        full = isinstance(error, apsw.FullError) or getattr(error, "errno", 0) == errno.ENOSPC
        advice = f" Make room in {tempfile.gettempdir()}, or set TMPDIR." * full
        raise OmegaError(f"No backup was made: {cause(error)}.{advice}") from error


def _pack(home: Home, into: IO[bytes], scratch: Path, workspace: bool) -> int:
    _snapshot(home.state / STORE, scratch / STORE)
    note = {"version": VERSION, "release": __version__, "time": time.time()}
    with gzip.GzipFile("", "wb", 1, into) as packed, tarfile.open(fileobj=packed, mode="w|", dereference=True) as tar:
        _add(tar, tarfile.TarInfo(NOTE), io.BytesIO(json.dumps(note).encode()))
        if home.config.is_dir():  # Its links are the operator's own, and would dangle on another host.
            tar.add(home.config, "config", filter=lambda entry: None if f"/{ASIDE}" in entry.name else entry)
        tar.add(scratch / STORE, f"state/{STORE}")
        _add_tree(tar, home.state, "state", NOT_STATE)
        if workspace and home.workspace.is_dir():
            _add_tree(tar, home.workspace, "workspace", (".tmp",))
        return sum(entry.isfile() for entry in tar.getmembers()) - 1


def _snapshot(path: Path, copy: Path) -> None:
    """One step of SQLite's backup is one read transaction, which holds up no writer."""
    flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_NOFOLLOW
    with closing(apsw.Connection(str(path), flags)) as live, closing(apsw.Connection(str(copy))) as snapshot:
        live.set_busy_timeout(5000)
        with snapshot.backup("main", live, "main") as copying:
            copying.step()
    check_store(copy)


def _add_tree(tar: tarfile.TarFile, root: Path, name: str, left_out: tuple[str, ...]) -> None:
    """By descriptors and through no link, because root reads here what a tool may be changing."""
    for folder, folders, others, descriptor in os.fwalk(root, onerror=_raise_unless_gone):
        within = Path(name, Path(folder).relative_to(root))
        if len(within.parts) > MAX_DEPTH or len(bytes(within)) > MAX_PATH:
            raise OmegaError(f"No backup was made: {folder[:200]}… goes too deep to be restored. Remove it.")
        if folder == str(root):
            for names in (folders, others):
                names[:] = [found for found in names if not any(fnmatch(found, p) for p in (*left_out, f"{ASIDE}*"))]
        for found in sorted(folders + others):
            try:
                _add_entry(tar, tarfile.TarInfo(str(within / found)), found, descriptor)
            except FileNotFoundError:
                continue
            except PermissionError as error:
                raise OmegaError(f"No backup was made: {folder}/{found}: {error.strerror}.") from error


def _raise_unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def _add_entry(tar: tarfile.TarFile, entry: tarfile.TarInfo, name: str, folder: int) -> None:
    found = os.lstat(name, dir_fd=folder)
    entry.mode, entry.mtime = found.st_mode & 0o777, int(found.st_mtime)
    if stat.S_ISDIR(found.st_mode):
        entry.type = tarfile.DIRTYPE
        tar.addfile(entry)
    elif stat.S_ISLNK(found.st_mode):
        entry.type, entry.linkname = tarfile.SYMTYPE, os.readlink(name, dir_fd=folder)
        tar.addfile(entry)
    elif stat.S_ISREG(found.st_mode):
        with os.fdopen(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), "rb") as file:
            _add(tar, entry, file)


def _add(tar: tarfile.TarFile, entry: tarfile.TarInfo, content: IO[bytes]) -> None:
    """Tar wants the size first, so a file that may grow or shrink is copied before it is added."""
    with tempfile.SpooledTemporaryFile(1 << 24) as still:
        shutil.copyfileobj(content, still)
        entry.size = still.tell()
        still.seek(0)
        tar.addfile(entry, still)


def _save(plain: IO[bytes], file: IO[bytes], passphrase: str) -> None:
    """Write it, read it back from the disk, and find it the same."""
    plain.seek(0)
    file.writelines(encryption.encrypt(plain, passphrase) if passphrase else _chunks(plain))
    file.flush()
    os.fsync(file.fileno())
    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    file.seek(0)
    plain.seek(0)
    if _hash(encryption.decrypt(file, passphrase) if passphrase else _chunks(file)) != _hash(_chunks(plain)):
        raise OmegaError("The backup did not read back as it was written. Check that disk.")


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(encryption.CHUNK), b"")


def _hash(chunks: Iterator[bytes]) -> bytes:
    total = hashlib.sha256()
    for chunk in chunks:
        total.update(chunk)
    return total.digest()
