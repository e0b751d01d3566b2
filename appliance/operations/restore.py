"""Restoring a backup. Nothing is touched until all of it is unpacked and checked, and nothing is deleted."""

import gzip
import json
import os
import pwd
import shutil
import tarfile
import tempfile
import time
import zlib
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path, PurePosixPath
from typing import IO

import apsw

from appliance.core.store import Store
from appliance.core.supervisor import HomeInUseError, take_lock
from appliance.core.systemd import CREDENTIALS_FILE
from appliance.errors import OmegaError, cause
from appliance.operations import encryption
from appliance.operations.backup import ASIDE, NOTE, STORE, VERSION, check_store
from appliance.paths import Home
from appliance.wire import Json


def restore(home: Home, source: Path, passphrase: Callable[[], str], replace: bool) -> Json:
    folders = {"config": home.config, "state": home.state, "workspace": home.workspace}
    with ExitStack() as held:
        held.callback(os.umask, os.umask(0o077))
        try:
            held.callback(os.close, take_lock(home))
        except HomeInUseError:
            stop = f"systemctl stop {home.unit}" if home.service else "end `omegaclaw run` and any open chat"
            raise OmegaError(f"The service is running. Stop it first: {stop}") from None
        if home.service:
            _give_to_service(home.service, home.state, home.state / "lock", home.workspace)
        if (home.state / STORE).exists() and not replace:
            raise OmegaError(f"{home.state} holds a store already. With --replace, it is moved aside.")
        try:
            home.config.mkdir(parents=True, exist_ok=True)
            staged = {
                part: Path(held.enter_context(tempfile.TemporaryDirectory(prefix=ASIDE, dir=folder)))
                for part, folder in folders.items()
            }
            note = _unpack(_plain(held, source, passphrase), staged)
            check_store(staged["state"] / STORE)
            Store(staged["state"] / STORE).close()  # It refuses a newer release's store, and migrates an older.
        except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, KeyError, apsw.Error) as error:
            raise OmegaError(f"{source} is damaged, or is not a backup ({error}). Nothing was changed.") from error
        except OSError as error:
            raise OmegaError(f"Nothing was restored: {cause(error)}.") from error
        if home.service:
            _set_owners(home, staged)
        aside = f"{ASIDE}replaced-{time.strftime('%Y%m%dT%H%M%S')}-{os.getpid()}"
        replaced = [
            _swap(folders[part], new, aside, home.state / "lock") for part, new in staged.items() if any(new.iterdir())
        ]
        if home.service and (home.state / aside).exists():  # The unit sets the modes of all its state at each start.
            _give_to_service(home.service, home.state / aside)
        os.sync()
    made = time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(note["time"]))
    return {"ok": True, "made": made, "release": note["release"], "replaced": [str(old) for old in replaced if old]}


def _plain(held: ExitStack, source: Path, passphrase: Callable[[], str]) -> IO[bytes]:
    file = held.enter_context(source.open("rb"))
    if not file.peek().startswith(encryption.MAGIC):
        return file
    plain = held.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    plain.writelines(encryption.decrypt(file, passphrase()))
    plain.seek(0)
    return plain


def _unpack(file: IO[bytes], staged: dict[str, Path]) -> Json:
    links = {}
    with gzip.GzipFile(fileobj=file) as packed, closing(tarfile.open(fileobj=packed, mode="r|")) as tar:
        first = tar.next()
        if not first or first.name != NOTE or not (content := tar.extractfile(first)):
            raise ValueError(f"it does not start with {NOTE}")
        note: Json = json.loads(content.read(1 << 16))
        if note["version"] != VERSION:
            raise OmegaError(f"This backup is from release {note['release']}. Restore it with that, or a later one.")
        while entry := tar.next():
            part, *names = PurePosixPath(entry.name).parts
            if part not in staged or ".." in names:
                raise ValueError(f"{entry.name!r} lies outside the home")
            target = staged[part].joinpath(*names)
            (target if entry.isdir() else target.parent).mkdir(parents=True, exist_ok=True)
            if entry.issym():
                links[target] = entry.linkname
            elif entry.isfile() and (content := tar.extractfile(entry)):
                with target.open("xb") as copy:
                    shutil.copyfileobj(content, copy)
                target.chmod(entry.mode & 0o700)
                os.utime(target, (entry.mtime, entry.mtime))
        while packed.read(1 << 20):  # gzip's checksum is at its very end.
            pass
    if not (staged["state"] / STORE).is_file():
        raise ValueError("it has no store")
    for target, pointing_at in links.items():  # Last, so that nothing is written through one.
        target.symlink_to(pointing_at)
    return note


def _give_to_service(name: str, *paths: Path) -> None:
    user = pwd.getpwnam(name)
    for path in paths:
        os.lchown(path, user.pw_uid, user.pw_gid)


def _set_owners(home: Home, staged: dict[str, Path]) -> None:
    """The service owns its state and workspace, and may only read its config."""
    _give_to_service(home.service, *staged["state"].rglob("*"), *staged["workspace"].rglob("*"))
    credentials = staged["config"] / CREDENTIALS_FILE
    for path in staged["config"].rglob("*"):
        if path != credentials and not path.is_symlink():
            shutil.chown(path, "root", home.service)
            path.chmod(0o750 if os.access(path, os.X_OK) else 0o640)
    if not credentials.exists():  # The unit cannot start without one.
        shutil.copy(home.config / CREDENTIALS_FILE, credentials)


def _swap(folder: Path, new: Path, aside: str, lock: Path) -> Path | None:
    """The contents are moved and not the folder, which may be a mount point. Returns where the old ones went."""
    old = [path for path in folder.iterdir() if path != lock and not path.name.startswith(ASIDE)]
    for path in old:
        (folder / aside).mkdir(exist_ok=True)
        path.rename(folder / aside / path.name)
    for path in list(new.iterdir()):
        path.rename(folder / path.name)
    return folder / aside if old else None
