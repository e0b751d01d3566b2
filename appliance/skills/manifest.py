"""A skill as its SKILL.md describes it, in the dialects of agentskills.io, OpenClaw, Hermes and OmegaClaw."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from appliance.errors import OmegaError
from appliance.install_trust.bundle import Bundle
from appliance.install_trust.kind import Kind
from appliance.parameters import FALSE, TRUE
from appliance.skills.frontmatter import Frontmatter, FrontmatterError
from appliance.wire import Json

MARKERS = ("skill.md", "skills.md")
MAX_BYTES = 1 << 20
_DIALECTS = ("openclaw", "clawdbot", "clawdis", "moltbot", "hermes")
_RESTRICTIONS = ("metadata", "platforms", "required_environment_variables", "prerequisites", "disable-model-invocation")


@dataclass(frozen=True)
class Needs:
    """With several dialects in one file, all of them must be met."""

    systems: list[list[str]] = field(default_factory=list)  # one of each list
    env: list[str] = field(default_factory=list)
    bins: list[str] = field(default_factory=list)
    any_bins: list[list[str]] = field(default_factory=list)  # one of each list
    config: list[str] = field(default_factory=list)
    toolsets: list[str] = field(default_factory=list)

    def add(self, requires: Json) -> None:
        self.env.extend(names(requires.get("env")))
        self.bins.extend(names(requires.get("bins")))
        self.any_bins.extend(filter(None, [names(requires.get("anyBins"))]))
        self.config.extend(names(requires.get("config")))
        self.toolsets.extend(names(requires.get("toolsets")))


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    version: str
    file: str  # SKILL.md, as this bundle spells it
    needs: Needs
    always: bool
    for_model: bool  # False: only the owner may start it
    keywords: str
    warnings: list[str]


def is_marker(path: str) -> bool:
    return path.rpartition("/")[2].lower() in MARKERS


def marker(bundle: Bundle) -> str:
    files = sorted(path for path in bundle.files if path.lower() in MARKERS)
    if not files:
        raise OmegaError("Its SKILL.md is a link, or is not a regular file.")
    file = min(files, key=lambda path: (path != "SKILL.md", len(path)))
    if len(bundle.files[file]) > MAX_BYTES:
        raise OmegaError(f"Its {file} is over {MAX_BYTES >> 20} MiB. Move the detail to files beside it.")
    return file


def read(bundle: Bundle) -> Skill:
    file = marker(bundle)
    head = Frontmatter.parse(bundle.files[file])
    fields, metadata = head.fields, _metadata(head)
    if not (description := text(fields.get("description"))):
        raise FrontmatterError(head.lines.get("description", 2), "it needs a `description:`.", "description.missing")
    dialects = [mapping(metadata.get(name)) for name in _DIALECTS]
    warnings = [f"line {head.lines[key]}: {key} is not valid YAML, and was read as text" for key in head.repaired]
    warnings += [
        f"{path} is part of this skill, not one of its own" for path in bundle.files if "/" in path and is_marker(path)
    ]
    return Skill(
        text(fields.get("name")) or bundle.folder,
        description,
        text(fields.get("version")) or text(metadata.get("version")),
        file,
        _needs(fields, [metadata, *dialects]),
        always=any(text(dialect.get("always")).lower() in TRUE for dialect in dialects),
        for_model=text(fields.get("disable-model-invocation")).lower() in ("", *FALSE),
        keywords=" ".join(
            text(part.get(key)) for part in (fields, *dialects) for key in ("tags", "keywords", "when_to_use")
        ),
        warnings=warnings,
    )


SKILL = Kind("skill", MARKERS, read)


def text(value: object) -> str:
    """A scalar, or a list of them, on one line."""
    if isinstance(value, list):
        return ", ".join(text(member) for member in value if isinstance(member, str))
    plain = " ".join(str(value).split()) if isinstance(value, str | bool | int | float) else ""
    return "" if plain in ("null", "~") else plain


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def names(value: object) -> list[str]:
    """From a list, a line of names, or a list of `{name, required}`."""
    return [name for member in _members(value) for name in re.split(r"[,\s]+", text(member)) if name]


def _members(value: object) -> Iterator[object]:
    for member in value if isinstance(value, list) else [value]:
        if not isinstance(member, dict):
            yield member
        elif text(member.get("required")).lower() not in FALSE and text(member.get("optional")).lower() not in TRUE:
            yield member.get("name")


def _needs(fields: Json, dialects: list[Json]) -> Needs:
    needs, prerequisites = Needs(), mapping(fields.get("prerequisites"))
    needs.add({"env": fields.get("required_environment_variables"), "bins": prerequisites.get("commands")})
    needs.add({"env": prerequisites.get("env_vars")})
    needs.systems.extend(filter(None, [names(fields.get("platforms")), *(names(one.get("os")) for one in dialects)]))
    for dialect in dialects:
        needs.add(mapping(dialect.get("requires")))
        needs.add({"toolsets": dialect.get("requires_toolsets"), "env": dialect.get("envVars")})
    return needs


def _metadata(head: Frontmatter) -> Json:
    metadata, written = head.fields.get("metadata"), head.written.get("metadata", "").strip()
    for key in head.repaired:
        if key in _RESTRICTIONS and not (key == "metadata" and written.startswith("{")):
            raise FrontmatterError(head.lines[key], f"{key} is not valid YAML, so what the skill needs is not known.")
    # YAML reads most JSON5, but would take a comment for part of a key, and `always:true` for one word.
    if written.startswith("{") and ("metadata" in head.repaired or re.search(r"(^|\s)/[/*]|[{,]\s*\w+:\S", written)):
        metadata = written
    if not (isinstance(metadata, str) and metadata.startswith("{")):
        return mapping(metadata)
    import json5

    try:
        return mapping(json5.loads(metadata))
    except (ValueError, RecursionError) as error:
        raise FrontmatterError(head.lines.get("metadata", 2), f"metadata is neither YAML nor JSON5: {error}") from None
