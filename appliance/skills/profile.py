"""`skills.yaml` and `plugins.yaml`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from appliance.config import Setting
from appliance.core.agent import Agent
from appliance.errors import OmegaError
from appliance.install_trust.shelf import changed_at
from appliance.parameters import FALSE
from appliance.sandbox.file_policy import path_at
from appliance.wire import Json
from appliance.yaml_file import Entry

T = TypeVar("T")
SHORTEST_DESCRIPTION = 16


class Followed(Generic[T]):
    """A profile that follows its file. While that is broken, `problem` says how, and nothing is offered."""

    def __init__(self, agent: Agent, setting: Setting[str], name: str, read: Callable[[Agent, Entry], T]):
        self.path, self._read = partial(agent.config.path, setting, name), partial(read, agent)
        self._stamp, self.now, self.problem = changed_at(str(self.path())), self._read(Entry.load(self.path())), ""

    def follow(self) -> None:
        if (stamp := changed_at(str(self.path()))) != self._stamp:
            try:
                self._stamp, self.now, self.problem = stamp, self._read(Entry.load(self.path())), ""
            except OmegaError as error:
                self.problem = f"{error} Until it is mended, all that it governs is off."


@dataclass(frozen=True)
class SkillsProfile:
    roots: list[Path]
    allowed: tuple[str, ...] | None
    disabled: tuple[str, ...]
    enabled: tuple[str, ...]  # whatever `allowed` says
    always: tuple[str, ...]
    description_chars: int
    flags: Json

    @classmethod
    def read(cls, agent: Agent, file: Entry) -> "SkillsProfile":
        top = file.fields("version", "roots", "enabled", "disabled", "max_description_chars", "config", "entries")
        entries = {name: entry.fields("enabled", "always") for name, entry in top["entries"].mapping().items()}
        off = (name for name, entry in entries.items() if not entry["enabled"].value(bool, True))
        return cls(
            _roots(agent, top["roots"], top["roots"].texts() or ("skills",)),
            None if top["enabled"].empty else top["enabled"].texts(),
            (*top["disabled"].texts(), *off),
            tuple(name for name, entry in entries.items() if entry["enabled"].value(bool, False)),
            tuple(name for name, entry in entries.items() if entry["always"].value(bool, False)),
            max(top["max_description_chars"].value(int, 220), SHORTEST_DESCRIPTION),
            _flags(top["config"]),
        )


@dataclass(frozen=True)
class AdapterEntry:
    """A provider or channel plugin."""

    file: Path
    config: Json
    secrets: tuple[str, ...]
    network: bool
    private: bool  # for a channel: nobody but the owner can read or write there

    @classmethod
    def read(cls, agent: Agent, entry: Entry) -> "AdapterEntry":
        fields = entry.fields("name", "loader", "location", "config", "secrets", "network", "private")
        fields["loader"].choice("python")
        if not (name := fields["name"].value(str, "")):
            raise entry.error("a plugin needs a name.")
        location = fields["location"].value(str, "adapters").replace("{REPO}", str(agent.home.config))
        return cls(
            _beyond_tools(agent, entry, path_at(entry, agent.home.config, location)) / f"{name}.py",
            {key: value.raw() for key, value in fields["config"].mapping().items()},
            fields["secrets"].texts(),
            fields["network"].value(bool, True),
            fields["private"].value(bool, False),
        )


@dataclass(frozen=True)
class PluginsProfile:
    roots: list[Path]
    disabled: tuple[str, ...]
    flags: Json
    adapters: list[AdapterEntry]

    @classmethod
    def read(cls, agent: Agent, file: Entry) -> "PluginsProfile":
        # OmegaClaw has two files of this name. One is just the list of adapters.
        is_list = isinstance(file.raw(), list)
        top = (Entry(file.path, file.name, None) if is_list else file).fields(
            "version", "roots", "disabled", "config", "adapters"
        )
        return cls(
            _roots(agent, top["roots"], ("plugins", *top["roots"].texts())),
            top["disabled"].texts(),
            _flags(top["config"]),
            [AdapterEntry.read(agent, entry) for entry in (file if is_list else top["adapters"])],
        )


def is_set(flags: Json, name: str) -> bool:
    """`a.b` is the key of that name, or `b` within `a`."""
    first, _, rest = name.partition(".")
    if name not in flags and isinstance(flags.get(first), dict):
        return is_set(flags[first], rest)
    return bool(flags.get(name)) and str(flags[name]).lower() not in (*FALSE, "null")


def _flags(entry: Entry) -> Json:
    return {name: flag.raw() for name, flag in entry.mapping().items()}


def _roots(agent: Agent, entry: Entry, named: tuple[str, ...]) -> list[Path]:
    folders = (path_at(entry, base, name) for name in named for base in (agent.home.state, agent.home.config))
    return list(dict.fromkeys(_beyond_tools(agent, entry, folder) for folder in folders))


def _beyond_tools(agent: Agent, entry: Entry, named: Path) -> Path:
    """What the agent can write, it must not be able to load; and what it may read must not be all of its home."""
    folder, home = named.resolve(), agent.home
    in_home = folder.is_relative_to(home.state) or folder.is_relative_to(home.config)
    for writable in [home.workspace] if in_home else [Path(path) for path in agent.sandbox.writable]:
        if folder.is_relative_to(writable.resolve()) or writable.resolve().is_relative_to(folder):
            raise entry.error(
                f"{folder} overlaps {writable}, which the agent's tools can write. Choose another folder."
            )
    if home.state.is_relative_to(folder) or home.config.is_relative_to(folder):
        raise entry.error(f"{folder} holds the config or the state. Choose a folder of its own.")
    return folder
