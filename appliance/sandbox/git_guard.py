"""Keeps a job from leaving a command in a repository's `.git`, which the owner's own git would run unconfined.

Landlock cannot close one file in a folder in which others must be made, and a commit makes many. So the keeper notes
the hooks and the settings before a job. If they gain something it stops the job, sets the new aside, and puts the old
back. That goes for repositories in subfolders too: `git status` at the top enters those that the index names.
"""

import contextlib
import fcntl
import json
import os
import re
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

from appliance.sandbox import beneath, repositories

MAX_BYTES = 1 << 20  # A larger file is watched, but cannot be put back.
MAX_DEPTH = 12  # of folders in `.git`. One that lies deeper is watched as a whole.
SEARCH_SHARE = 0.02  # of the time for which a job runs, that goes on searching the subfolders
LEAST_SEARCH_INTERVAL = 1.0  # seconds

_CONFIGS = ("config", "config.worktree")
_CONTROL_FILES = (*_CONFIGS, "commondir", "hooks", "modules", "worktrees")
_DATA_FOLDERS = ("objects", "refs", "logs")
_COMMONDIR_OF_WORKTREE = re.compile(r"\.git/worktrees/[^/]+/commondir")

_SECTION = re.compile(r'\[([A-Za-z]+)( "[^"\\]*")?\]')
_SETTING = re.compile(r"([A-Za-z-]+)[ \t]*=[ \t]*([^\\]*)")
# What `git init`, `git clone`, `git config user.name` and a tracking branch write. None of it names a program.
_HARMLESS = re.compile(
    r"""
      core\.(repositoryformatversion|filemode|logallrefupdates|ignorecase|symlinks|autocrlf)=\w+
    | core\.bare=false
    | user\.(name|email)=.*
    | (commit\.gpgsign|pull\.rebase|pull\.ff|init\.defaultbranch)=[\w-]+
    | branch\.(remote|rebase)=[\w.-]+
    | branch\.(merge|vscode-merge-base)=.*
    | advice\.\w+=\w+
    | remote\.tagopt=--(no-)?tags
    | remote\.fetch=.*
    | remote\.url=(https://|ssh://\w|git@\w).*
    """,
    re.VERBOSE,
)


class _Entry(NamedTuple):
    """A file or a link in `.git` that decides what git runs."""

    mode: int
    content: str  # its bytes as Latin-1, or where it leads
    stamp: str = ""  # in place of the content, for one that cannot be kept


_Entries: TypeAlias = dict[str, _Entry]  # by their paths from the guarded folder


class Guard:
    """Watches the `.git` of one folder, which need not have one yet. Make it before the job starts."""

    def __init__(self, folder: str, notes: str, is_project: bool):
        """In `notes`, which is closed to tools, the keepers of jobs that overlap share what was there first."""
        self._folder = folder
        # Any other folder that is granted may be a whole disk.
        self._guards_subfolders = is_project or os.path.lexists(Path(folder, ".git"))
        self._next_search = 0.0
        self._before = self._search()
        with contextlib.suppress(OSError, ValueError):  # On a full disk, each goes by what it has seen itself.
            self._share_notes(Path(notes))

    def has_planted(self) -> bool:
        """Return whether git could now run something new. Only now and then does this search the subfolders."""
        if time.monotonic() < self._next_search:
            return bool(self._planted(self._entries_of(Path())))
        return bool(self._planted(self._search()))

    def undo(self) -> list[str]:
        """Set aside what was planted, put back what it replaced, and return a sentence on each."""
        reports = []
        for path in self._planted(self._search()):
            whole_path = Path(self._folder, path)
            repository, in_repository = _split(path)
            keep_in = Path(self._folder, repository)
            if in_repository != ".git":
                keep_in /= ".git"
            before = self._before.get(path)
            try:
                aside = _set_aside(whole_path, keep_in)
                if before and not before.stamp:
                    _make_again(whole_path, before)
            except OSError as error:
                reports.append(
                    f"The change to {whole_path} could NOT be undone ({error.strerror}): check it before running git."
                )
            else:
                reports.append(f"The change to {whole_path} is undone, and kept as {aside}.")
        return reports

    def _share_notes(self, notes: Path) -> None:
        """Write our notes if no other job is running here, or else read theirs: it may just have planted something."""
        path = notes / Path(self._folder, ".git").relative_to("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)  # It is held until the keeper exits.
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.write_text(json.dumps([self._guards_subfolders, self._before]))
        fcntl.flock(lock, fcntl.LOCK_SH)
        self._guards_subfolders, entries = json.loads(path.read_bytes())
        self._before = {name: _Entry(*entry) for name, entry in entries.items()}

    def _planted(self, entries: _Entries) -> list[str]:
        """Return the paths that could make git run something new."""
        planted = []
        for path, entry in entries.items():
            _, in_repository = _split(path)
            if _could_run(in_repository, entry, self._before.get(path)) and not self._is_excused(path, entry):
                planted.append(path)
        return planted

    def _is_excused(self, path: str, entry: _Entry) -> bool:
        """Return whether a subfolder is a worktree of the top, or has just what a repository had before it moved."""
        repository, in_repository = _split(path)
        if not repository or entry.stamp or not stat.S_ISREG(entry.mode):
            return False
        if in_repository == ".git":
            link = re.fullmatch(rf"gitdir: {re.escape(self._folder)}/\.git/worktrees/(\w[\w.-]*)\n", _as_text(entry))
            return link is not None and link[1] not in _DATA_FOLDERS
        if Path(in_repository).name == "commondir":  # Where it leads depends on where it is.
            return False
        return any(old == entry and _split(name)[1] == in_repository for name, old in self._before.items())

    def _search(self) -> _Entries:
        """Return the entries of all the repositories."""
        started = time.monotonic()
        entries = self._entries_of(Path())
        if self._guards_subfolders:
            for repository in repositories.within(self._folder):
                entries |= self._entries_of(repository)
        self._next_search = started + max(LEAST_SEARCH_INTERVAL, (time.monotonic() - started) / SEARCH_SHARE)
        return entries

    def _entries_of(self, repository: Path) -> _Entries:
        try:
            folder = beneath.open_folder(str(self._folder / repository))
        except OSError:
            return {}
        try:
            return {str(repository / path): entry for path, entry in _walk(folder, Path(".git"))}
        finally:
            os.close(folder)


def _split(path: str) -> tuple[str, str]:
    """Return an entry's path as that of its repository, and the rest, which begins with `.git`."""
    parts = Path(path).parts
    position = parts.index(".git")
    return "/".join(parts[:position]), "/".join(parts[position:])


def _as_text(entry: _Entry) -> str:
    return os.fsdecode(entry.content.encode("latin-1"))


def _walk(parent: int, path: Path) -> Iterator[tuple[str, _Entry]]:
    """Yield the entry at a path, or those within it. No link is followed, as the job may be swapping them."""
    try:
        status = os.stat(path.name, dir_fd=parent, follow_symlinks=False)
    except OSError:
        return
    with contextlib.suppress(OSError):
        if stat.S_ISDIR(status.st_mode) and len(path.parts) < MAX_DEPTH:
            yield from _walk_folder(parent, path)
            return
        if stat.S_ISLNK(status.st_mode):
            yield str(path), _Entry(status.st_mode, os.readlink(path.name, dir_fd=parent))
            return
        if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_BYTES:
            descriptor = os.open(path.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
            with os.fdopen(descriptor, "rb") as file:
                yield str(path), _Entry(status.st_mode, (file.read(MAX_BYTES) or b"").decode("latin-1"))
            return
    yield str(path), _Entry(status.st_mode, "", f"{status.st_ino} {status.st_size} {status.st_mtime_ns}")


def _walk_folder(parent: int, path: Path) -> Iterator[tuple[str, _Entry]]:
    folder = os.open(path.name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    try:
        if not os.access(".", os.X_OK, dir_fd=folder):
            raise PermissionError("its entries cannot be looked at")
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if _is_watched(path, entry)]
        for name in names:
            yield from _walk(folder, path / name)
    finally:
        os.close(folder)


def _is_watched(folder: Path, entry: os.DirEntry[str]) -> bool:
    if "hooks" in folder.parts:
        return not entry.name.endswith(".sample")
    if entry.name.casefold() in _CONTROL_FILES:
        return True
    # Each submodule and each worktree has a folder that is laid out as `.git` is.
    is_within_those = len(folder.parts) > 1 and entry.name not in _DATA_FOLDERS
    return is_within_those and not entry.is_file(follow_symlinks=False)


def _could_run(path: str, now: _Entry, before: _Entry | None) -> bool:
    if now == before:
        return False
    if now.stamp or not stat.S_ISREG(now.mode):
        return True
    if _COMMONDIR_OF_WORKTREE.fullmatch(path):
        return now.content != "../..\n"
    if Path(path).name not in _CONFIGS:
        return True
    added = _settings(now.content)
    if before:
        added -= _settings(before.content)
    return not all(_HARMLESS.fullmatch(setting) for _, setting in added)


def _settings(config: str) -> set[tuple[str, str]]:
    """Return each setting as its subsection and `section.key=value`. A line in any unusual form stands as it is."""
    settings = set()
    section = ""
    subsection = ""
    for raw_line in config.split("\n"):
        line = raw_line.strip(" \t\r")
        if not line or line.startswith(("#", ";")):
            continue
        if heading := _SECTION.fullmatch(line):
            section = heading[1].lower()
            subsection = heading[2] or ""
        elif setting := _SETTING.fullmatch(line):
            settings.add((subsection, f"{section}.{setting[1].lower()}={setting[2]}"))
        else:
            settings.add((section + subsection, f"?{line}"))
            if line.startswith("["):
                section = f"?{line}"
    return settings


def _set_aside(path: Path, folder: Path) -> Path:
    """Move an entry into a folder, under a name that means nothing to git, and return its new path."""
    aside = folder / f"set-aside-{os.urandom(4).hex()}-{path.name[:100]}"
    with _unlocked(path.parent) as source, _unlocked(folder) as target:
        os.rename(path.name, aside.name, src_dir_fd=source, dst_dir_fd=target)
    return aside


def _make_again(path: Path, entry: _Entry) -> None:
    with _unlocked(path.parent) as folder:
        if stat.S_ISLNK(entry.mode):
            os.symlink(entry.content, path.name, dir_fd=folder)
            return
        descriptor = os.open(path.name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, dir_fd=folder)
        with os.fdopen(descriptor, "wb") as file:
            file.write(entry.content.encode("latin-1"))
            os.fchmod(descriptor, stat.S_IMODE(entry.mode))


@contextlib.contextmanager
def _unlocked(path: Path) -> Iterator[int]:
    """Open a folder through no link, and make it writable again if the job has locked it."""
    folder = beneath.open_folder(str(path))
    try:
        if not os.access(".", os.W_OK, dir_fd=folder):
            Path(f"/proc/self/fd/{folder}").chmod(0o755)
        yield folder
    finally:
        os.close(folder)
