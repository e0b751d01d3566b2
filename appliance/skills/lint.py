"""Advice for authors: agentskills.io's rules, or claw-hermes's, which few skills in the wild meet."""

import re
from collections.abc import Iterator

from appliance.errors import OmegaError
from appliance.install_trust.bundle import Bundle
from appliance.skills import manifest
from appliance.skills.frontmatter import Frontmatter
from appliance.skills.manifest import mapping, names, text
from appliance.wire import Json, compact

Issue = tuple[str, str, str]  # level, code, message

_NAME = r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*"
_SEMVER = r"(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?"
_LICENCES = r"MIT|Apache-2\.0|BSD-[23]-Clause|GPL-[23]\.0|LGPL-(2\.1|3\.0)|MPL-2\.0|ISC|Unlicense|CC0-1\.0"
_CAPABILITIES = r"github|subprocess|network|memory\.(recall|write)|channels\.(send|receive)|filesystem\.(read|write)"
_REQUIRED = ("name", "description", "version", "license", "author", "agentskills_version")
_OWN_FILE = re.compile(r"(?:\{baseDir\}/|\]\((?:\./)?(?=scripts/|references/|assets/))([\w./-]*\w)")
_BODY = """\
# {name}

## When to use it

Name the requests that this skill is for, and those that it is not for.

## Steps

1. Say what to do, one step at a time.
2. Put scripts in `scripts/`. In a command, `{{baseDir}}` stands for this skill's folder.
3. Say how to check the result.
"""


def template(name: str, description: str, author: str, runtime: str) -> str:
    if not re.fullmatch(_NAME, name):
        raise OmegaError("A skill's name is up to 64 lowercase letters, digits and single hyphens.")
    lines = [f"name: {name}", f"description: {compact(description)}"]
    if runtime:
        lines += [
            "version: 0.1.0",
            "license: MIT",
            f"author: {compact(author or 'unknown')}",
            'agentskills_version: "1.0"',
        ]
        lines += [
            "runtimes:",
            f"  {runtime}: {{{'requires_capabilities: []' if runtime == 'both' else 'entrypoint: SKILL.md'}}}",
        ]
    elif author:
        lines += ["metadata:", f"  author: {compact(author)}"]
    return "\n".join(["---", *lines, "---", "", _BODY.format(name=name)])


def lint(bundle: Bundle, profile: str) -> list[Issue]:
    try:
        head = Frontmatter.parse(bundle.files[manifest.marker(bundle)])
        return list(_claw_hermes(head) if profile == "claw-hermes" else _agentskills(bundle, head))
    except OmegaError as error:
        return [("error", getattr(error, "code", "file.missing"), str(error))]


def _agentskills(bundle: Bundle, head: Frontmatter) -> Iterator[Issue]:
    """An error stops the skill from loading here. A warning may stop it elsewhere."""
    skill = manifest.read(bundle)
    yield from (("warning", "frontmatter.lenient", warning) for warning in skill.warnings)
    missing = {
        path for path in _OWN_FILE.findall(head.body) if not any(f"{own}/".startswith(f"{path}/") for own in bundle)
    }
    checks = [
        (text(head.fields.get("name")), "name.missing", "There is no name, so the folder's is used."),
        (
            re.fullmatch(_NAME, skill.name),
            "name.format",
            "A name is up to 64 lowercase letters, digits and single hyphens.",
        ),
        (skill.name == bundle.folder, "name.folder", f"The folder should be named {skill.name}."),
        (len(skill.description) <= 1024, "description.too_long", "The description is over 1024 characters."),
        (len(text(head.fields.get("compatibility"))) <= 500, "compatibility.too_long", "It is over 500 characters."),
        (head.body.strip(), "body.missing", "There are no instructions after the frontmatter."),
        (not missing, "body.missing_file", f"It names files that it does not have: {', '.join(sorted(missing))}."),
    ]
    yield from (("warning", code, message) for passed, code, message in checks if not passed)


def _claw_hermes(head: Frontmatter) -> Iterator[Issue]:
    given, body = {key: text(head.fields.get(key)) for key in _REQUIRED}, head.body.strip()
    yield from (("error", "frontmatter.invalid_yaml", f"{key} is not valid YAML.") for key in head.repaired)
    yield from (("error", f"{key}.missing", f"{key} is required.") for key, value in given.items() if not value)
    forms = [
        ("error", "name.format", r"[a-z][a-z0-9-]{2,49}", "3 to 50 lowercase letters, digits and hyphens"),
        ("error", "description.too_short", r".{50,}", "at least 50 characters"),
        ("error", "description.too_long", r".{,500}", "at most 500 characters"),
        ("error", "version.format", _SEMVER, "a semantic version, such as 1.0.0"),
        ("error", "agentskills_version.unsupported", r"1\.0", "1.0"),
        ("warning", "license.unknown", _LICENCES, "a well-known SPDX name"),
    ]
    for level, code, form, wanted in forms:
        key = code.partition(".")[0]
        if given[key] and not re.fullmatch(form, given[key]):
            yield level, code, f"{key} must be {wanted}."
    if len(body) < 200:
        yield "error", "body.too_short" if body else "body.missing", "The body must be at least 200 characters."
    for key in sorted(head.fields.keys() - {*_REQUIRED, "runtimes", "keywords", "homepage"}):
        yield "warning", "clawhub.proprietary_field", f"{key} is not a field of this profile."
    yield from _runtimes(head.fields)


def _runtimes(fields: Json) -> Iterator[Issue]:
    if not (runtimes := mapping(fields.get("runtimes"))):
        yield "error", "runtimes.empty" if "runtimes" in fields else "runtimes.missing", "runtimes must name a runtime."
    for name, value in runtimes.items():
        runtime = mapping(value)
        if name not in ("hermes", "openclaw", "both"):
            yield "warning", "runtimes.unknown_key", f"The runtime {name} is not hermes, openclaw or both."
        elif name != "both" and not text(runtime.get("entrypoint")):
            yield "error", "runtime.entrypoint.missing", f"The runtime {name} needs an entrypoint."
        for capability in names(runtime.get("capabilities")) + names(runtime.get("requires_capabilities")):
            if not re.fullmatch(_CAPABILITIES, capability):
                yield "warning", "runtime.capabilities.unknown", f"There is no capability {capability}."
