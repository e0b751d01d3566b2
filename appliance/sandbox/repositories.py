"""Finds the git repositories within a folder that a job can write."""

import contextlib
import os
import stat
from pathlib import Path

from appliance.sandbox import beneath


def within(folder: str) -> list[Path]:
    """Return each folder below this one that has a `.git`, by its path from this one. No link is followed."""
    found = []
    with contextlib.ExitStack() as cleanup:
        try:
            top = beneath.open_folder(folder)
        except OSError:
            return []
        cleanup.callback(os.close, top)
        unvisited = ["."]
        while unvisited:
            path = unvisited.pop()
            with contextlib.suppress(OSError):  # It has gone, or it is another user's and closed to the job too.
                if not os.access(path, os.R_OK | os.X_OK, dir_fd=top):
                    _open_up(Path(folder, path), cleanup)
                has_git, subfolders = _look_into(top, path)
                unvisited += subfolders
                if has_git and path != ".":
                    found.append(Path(path))
    return found


def _look_into(top: int, path: str) -> tuple[bool, list[str]]:
    """Return whether a folder has a `.git`, and the paths of its other folders."""
    has_git = False
    subfolders = []
    folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=top)
    try:
        for entry in os.scandir(folder):
            if entry.name.lower() == ".git":  # Some file systems ignore case.
                has_git = True
            if entry.name != ".git" and entry.is_dir(follow_symlinks=False):
                subfolders.append(f"{path}/{entry.name}")
    finally:
        os.close(folder)
    return has_git, subfolders


def _open_up(path: Path, cleanup: contextlib.ExitStack) -> None:
    """Make a folder readable until the search ends. Git needs no right to list it, and may run as another user."""
    mode = stat.S_IMODE(path.lstat().st_mode)
    _set_mode(path, mode | stat.S_IRUSR | stat.S_IXUSR)
    cleanup.callback(_set_mode, path, mode)


def _set_mode(path: Path, mode: int) -> None:
    with contextlib.suppress(OSError):
        folder = beneath.open_folder(str(path))
        try:
            Path(f"/proc/self/fd/{folder}").chmod(mode)
        finally:
            os.close(folder)
