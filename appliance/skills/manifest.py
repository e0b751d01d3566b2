"""A skill as its SKILL.md describes it, in the dialects of agentskills.io, OpenClaw, Hermes and upstream OmegaClaw."""

import re
from dataclasses import dataclass, field

from appliance.base.errors import OmegaError
from appliance.base.parameters import FALSE, TRUE
from appliance.base.wire import Json
from appliance.install_trust.bundle import Bundle
from appliance.install_trust.kind import Kind
from appliance.skills.frontmatter import Frontmatter, FrontmatterError

MARKERS = ("skill.md", "skills.md")
MAX_BYTES = 1 << 20
_DIALECTS = ("openclaw", "clawdbot", "clawdis", "moltbot", "hermes")
_RESTRICTIONS = ("metadata", "platforms", "required_environment_variables", "prerequisites", "disable-model-invocation")
# YAML reads most JSON5, but would take a comment for part of a key, and `always:true` for one word.
_MISREAD_BY_YAML = re.compile(r"(^|\s)/[/*]|[{,]\s*\w+:\S")


@dataclass(frozen=True)
class Needs:
    """What a skill or a plugin needs of the host. With several dialects in one file, all of them must be met."""

    systems: list[list[str]] = field(default_factory=list)  # one of each list
    env: list[str] = field(default_factory=list)
    bins: list[str] = field(default_factory=list)
    any_bins: list[list[str]] = field(default_factory=list)  # one of each list
    config: list[str] = field(default_factory=list)
    toolsets: list[str] = field(default_factory=list)

    def add(self, requires: Json) -> None:
        """Add what a `requires` mapping names."""
        self.env.extend(names(requires.get("env")))
        self.bins.extend(names(requires.get("bins")))
        if choices := names(requires.get("anyBins")):
            self.any_bins.append(choices)
        self.config.extend(names(requires.get("config")))
        self.toolsets.extend(names(requires.get("toolsets")))


@dataclass(frozen=True)
class Skill:
    """What a SKILL.md says of its skill."""

    name: str
    description: str
    version: str
    file: str  # SKILL.md, as this bundle spells it
    needs: Needs
    always: bool  # offered whatever it needs, if the system is right
    for_model: bool  # False: only the owner may start it
    keywords: str
    warnings: list[str]


def is_marker(path: str) -> bool:
    """Return whether a path names a skill's main file."""
    return path.rpartition("/")[2].lower() in MARKERS


def marker(bundle: Bundle) -> str:
    """Return the name of the bundle's SKILL.md, as it is spelt there."""
    files = sorted(path for path in bundle.files if path.lower() in MARKERS)
    if not files:
        raise OmegaError("Its SKILL.md is a link, or is not a regular file.")
    file = min(files, key=lambda path: (path != "SKILL.md", len(path)))
    if len(bundle.files[file]) > MAX_BYTES:
        raise OmegaError(f"Its {file} is over {MAX_BYTES >> 20} MiB. Move the detail to files beside it.")
    return file


def read(bundle: Bundle) -> Skill:
    """Return the skill that a bundle holds."""
    file = marker(bundle)
    head = Frontmatter.parse(bundle.files[file])
    fields = head.fields
    metadata = _metadata(head)
    description = text(fields.get("description"))
    if not description:
        raise FrontmatterError(head.lines.get("description", 2), "it needs a `description:`.", "description.missing")
    dialects = [mapping(metadata.get(name)) for name in _DIALECTS]
    return Skill(
        name=text(fields.get("name")) or bundle.folder,
        description=description,
        version=text(fields.get("version")) or text(metadata.get("version")),
        file=file,
        needs=_needs(fields, [metadata, *dialects]),
        always=any(text(dialect.get("always")).lower() in TRUE for dialect in dialects),
        for_model=text(fields.get("disable-model-invocation")).lower() in ("", *FALSE),
        keywords=_keywords([fields, *dialects]),
        warnings=_warnings(bundle, head),
    )


SKILL = Kind("skill", MARKERS, read)


def text(value: object) -> str:
    """Return a scalar, or a list of them, on one line. Anything else gives ""."""
    if isinstance(value, list):
        return ", ".join(text(member) for member in value if isinstance(member, str))
    if not isinstance(value, str | bool | int | float):
        return ""
    line = " ".join(str(value).split())
    if line in ("null", "~"):
        return ""
    return line


def mapping(value: object) -> Json:
    """Return the value if it is a mapping, or else an empty one."""
    if isinstance(value, dict):
        return value
    return {}


def names(value: object) -> list[str]:
    """Return the names in a list, in a line of names, or in a list of `{name, required}` bar the optional ones."""
    if not isinstance(value, list):
        return _member_names(value)
    collected = []
    for member in value:
        collected += _member_names(member)
    return collected


def _member_names(member: object) -> list[str]:
    if isinstance(member, dict):
        if text(member.get("required")).lower() in FALSE or text(member.get("optional")).lower() in TRUE:
            return []
        member = member.get("name")
    return [name for name in re.split(r"[,\s]+", text(member)) if name]


def _keywords(sections: list[Json]) -> str:
    texts = []
    for section in sections:
        texts += [text(section.get(key)) for key in ("tags", "keywords", "when_to_use")]
    return " ".join(texts)


def _warnings(bundle: Bundle, head: Frontmatter) -> list[str]:
    warnings = [f"line {head.lines[key]}: {key} is not valid YAML, and was read as text" for key in head.repaired]
    for path in bundle.files:
        if "/" in path and is_marker(path):
            warnings.append(f"{path} is part of this skill, not one of its own")
    return warnings


def _needs(fields: Json, dialects: list[Json]) -> Needs:
    needs = Needs()
    prerequisites = mapping(fields.get("prerequisites"))
    needs.env.extend(names(fields.get("required_environment_variables")))
    needs.env.extend(names(prerequisites.get("env_vars")))
    needs.bins.extend(names(prerequisites.get("commands")))
    if systems := names(fields.get("platforms")):
        needs.systems.append(systems)
    for dialect in dialects:
        if systems := names(dialect.get("os")):
            needs.systems.append(systems)
        needs.add(mapping(dialect.get("requires")))
        needs.env.extend(names(dialect.get("envVars")))
        needs.toolsets.extend(names(dialect.get("requires_toolsets")))
    return needs


def _metadata(head: Frontmatter) -> Json:
    """Return the `metadata` field, which may be YAML or JSON5. A restriction that cannot be read is an error."""
    metadata = head.fields.get("metadata")
    written = head.written.get("metadata", "").strip()
    may_be_json5 = written.startswith("{")
    for key in head.repaired:
        if key == "metadata" and may_be_json5:
            continue
        if key in _RESTRICTIONS:
            raise FrontmatterError(head.lines[key], f"{key} is not valid YAML, so what the skill needs is not known.")
    if may_be_json5 and ("metadata" in head.repaired or _MISREAD_BY_YAML.search(written)):
        metadata = written
    if not isinstance(metadata, str) or not metadata.startswith("{"):
        return mapping(metadata)
    import json5  # Few skills need this library.

    try:
        return mapping(json5.loads(metadata))
    except (ValueError, RecursionError) as error:
        raise FrontmatterError(head.lines.get("metadata", 2), f"metadata is neither YAML nor JSON5: {error}") from None
