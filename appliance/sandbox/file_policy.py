"""`policy.yaml`: what tools may read and write beyond the workspace."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from appliance.sandbox import beneath
from appliance.yaml_file import Entry


@dataclass(frozen=True)
class FilePolicy:
    read: tuple[str, ...]
    write: tuple[str, ...]
    landlock_required: bool

    @classmethod
    def load(cls, path: Path, workspace: Path, hidden: Collection[str] = ()) -> "FilePolicy":
        """Paths come with their links followed, bar those that a tool could have made. None is in a hidden folder."""
        # `process` and `network_policies` are OpenShell's, whose format this is. The workspace is our
        # working folder and is always included.
        ignored = ("process", "network_policies", "include_workdir")
        top = Entry.load(path).fields("version", "filesystem_policy", "landlock", *ignored)
        files = top["filesystem_policy"].fields("read_only", "read_write", "include_workdir")
        compatibility = top["landlock"].fields("compatibility")["compatibility"]
        read, write = (absolute(files[name], workspace) for name in ("read_only", "read_write"))
        untrusted = [str(workspace), *map(os.path.realpath, write)]

        def granted(entries: list[str]) -> tuple[str, ...]:
            real = dict.fromkeys(beneath.resolve(entry, untrusted) for entry in entries)
            return tuple(entry for entry in real if not beneath.within(entry, hidden))

        required = compatibility.choice("hard_requirement", "best_effort") == "hard_requirement"
        return cls(granted(read), granted(write), required)


def path_at(entry: Entry, base: Path, name: str) -> Path:
    """A path that a profile gives at this entry."""
    try:
        return base / Path(name).expanduser()
    except RuntimeError as error:
        raise entry.error(f"{name} starts with the home of a user who does not exist.") from error


def absolute(entry: Entry, workspace: Path) -> list[str]:
    return [str(path_at(entry, workspace, name)) for name in entry.texts()]
