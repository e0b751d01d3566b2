"""The registries in which acpx and OpenClaw name their ACP agents. Only commands are taken from them."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import json5

from appliance.errors import OmegaError
from appliance.inputs import read_text
from appliance.paths import expanded

USUAL = (".acpxrc.json", "~/.acpx/config.json", "~/.openclaw/openclaw.json")
MAX_CHARS = 1 << 20
MAX_INCLUDES = 10  # deep, as in OpenClaw

_OPENCLAW = ("plugins", "entries", "acpx", "config", "agents")
_CREDENTIAL_NAME = re.compile(r"[\w-]*(key|token|secret|password|passwd|credentials?|\bauth|authorization)", re.I)
_CREDENTIAL = re.compile(
    r"://[^/\s]*@|(key|token|secret|password)[\"']?\s?[=:]|-(key|token|secret|password)\s|\bbearer\s|authorization:"
    r"|\b(sk|ghp|gho|github_pat|xox[abp])[-_][\w-]{12}",
    re.I,
)


@dataclass(frozen=True)
class Registered:
    name: str
    argv: list[str]
    note: str = ""  # what was left out; or, with no argv, why the entry is of no use


def read(files: list[str]) -> list[Registered]:
    """The entries of these registries, by default of the usual ones that exist."""
    paths = [expanded(name) for name in files or USUAL]
    return [entry for path in paths if files or path.exists() for entry in _entries(path)]


def _entries(path: Path) -> Iterator[Registered]:
    top = _load(path, 0)
    if not isinstance(top, dict):
        raise OmegaError(f"{path} is no registry: it must hold an object.")
    # OpenClaw's own top-level `agents` are not ACP agents.
    agents = _descend(top, _OPENCLAW, path, 0)
    if agents is None and path.name != "openclaw.json":
        agents = top.get("agents")
    for name, entry in agents.items() if isinstance(agents, dict) else ():
        try:
            yield Registered(name, *_without_credentials(_argv(entry)))
        except ValueError as error:
            yield Registered(name, [], str(error))


def _load(path: Path, depth: int) -> Any:
    if depth > MAX_INCLUDES:
        raise OmegaError(f"{path}: $include goes round in a circle, or over {MAX_INCLUDES} files deep.")
    if len(text := read_text(str(path))) > MAX_CHARS:
        raise OmegaError(f"{path} is over {MAX_CHARS} characters, which no registry needs.")
    try:
        return json5.loads(text)
    except (ValueError, RecursionError) as error:
        raise OmegaError(f"{path} is not JSON or JSON5: {str(error).replace('<string>:', 'line ')}") from error


def _descend(value: Any, keys: tuple[str, ...], path: Path, depth: int) -> Any:
    """The value under these keys. Only the includes on the way there, and within it, are opened."""
    if not isinstance(value, dict):
        return None if keys else value
    named = value.get("$include", [])
    files = [path.parent / str(name) for name in (named if isinstance(named, list) else [named])]
    layers = [_descend(_load(file, depth + 1), keys, file, depth + 1) for file in files]
    if keys:
        layers.append(_descend(value.get(keys[0]), keys[1:], path, depth))
    else:
        layers.append({key: _descend(member, (), path, depth) for key, member in value.items() if key != "$include"})
    found = [layer for layer in layers if isinstance(layer, dict)]
    return {key: member for layer in found for key, member in layer.items()} if found else None


def _argv(entry: Any) -> list[str]:
    match entry:
        case {"argv": list(argv)}:
            pass
        case {"command": str(command)} if command.strip() and isinstance(arguments := entry.get("args") or [], list):
            whole = command.startswith("/") and Path(command).exists()
            argv = [command, *arguments] if whole else [*shlex.split(command), *arguments]
        case _:
            raise ValueError("it has neither argv nor a command")
    if not argv or not argv[0] or not all(isinstance(word, str) and "\0" not in word for word in argv):
        raise ValueError("its command is not a list of words")
    return argv


def _without_credentials(argv: list[str]) -> tuple[list[str], str]:
    """An option or a variable that is a credential is left out. One inside another word cannot be."""
    kept: list[str] = []
    dropped, words = [], list(argv)
    while words:
        name, equals, value = (word := words.pop(0)).partition("=")
        if name.startswith("-"):
            separable = bool(equals or (words and not words[0].startswith("--")))
        else:
            separable = bool(equals) and " " not in value and not "".join(kept[-1:]).startswith("-")
        if separable and _CREDENTIAL_NAME.fullmatch(name):
            dropped.append(name)
            del words[: not equals]
        elif _CREDENTIAL.search(word):
            raise ValueError("its command holds a credential; use `agents add`, and grant the secret")
        else:
            kept.append(word)
    if not kept:
        raise ValueError("its command names no program")
    if re.match(r"\w+=", kept[0]):
        kept.insert(0, "env")
    return kept, f"left out {', '.join(dropped)}; grant a secret instead" if dropped else ""
