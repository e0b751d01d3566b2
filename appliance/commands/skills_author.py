"""Write, lint, sign and pack skills, and say whose signatures are trusted."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from appliance.client import Client
from appliance.command import Caller, command
from appliance.errors import OmegaError
from appliance.inputs import read_text
from appliance.parameters import Arg
from appliance.skills import display
from appliance.wire import Json

if TYPE_CHECKING:
    from appliance.install_trust.bundle import Bundle

Folder = Annotated[str, Arg("It holds a SKILL.md or a plugin.json")]
DESCRIPTION = "Say here what this skill does, and when the agent should use it."


def _issues(result: Json) -> str:
    lines = [f"{issue['path']}: {issue['level']}: {issue['message']} ({issue['code']})" for issue in result["issues"]]
    return "\n".join([*lines, "{files} checked: {errors} errors, {warnings} warnings.".format(**result)])


@command("skills new", show=lambda result: f"Wrote {result['path']}. Edit it, then lint and install its folder.")
def new(
    client: Client,
    name: Annotated[str, Arg("Lowercase letters, digits and hyphens")],
    *,
    description: Annotated[str, Arg("What it does, and when to use it")] = DESCRIPTION,
    author: Annotated[str, Arg("Who wrote it")] = "",
    runtime: Annotated[Literal["hermes", "openclaw", "both"] | None, Arg("Add claw-hermes's fields")] = None,
    dir: Annotated[str, Arg("Where to make its folder")] = ".",
) -> Json:
    """Start a skill from a template."""
    from appliance.skills.lint import template

    text = template(name, description, author, runtime or "")
    return {"path": _write(Path(dir, name, "SKILL.md"), text.encode(errors="replace"))}


@command("skills lint", show=_issues)
def lint(
    client: Client,
    path: Annotated[str, Arg("A folder or an archive")],
    *,
    profile: Annotated[Literal["agentskills", "claw-hermes"], Arg("Whose rules to apply")] = "agentskills",
    strict: Annotated[bool, Arg("Fail on warnings too")] = False,
) -> Json:
    """Check the form of the skills in a folder or an archive."""
    from appliance.install_trust.sources import read
    from appliance.skills.lint import lint
    from appliance.skills.manifest import MARKERS

    fetched = read(Path(path), MARKERS)
    problems = fetched.problems or ({} if fetched.bundles else {Path(path): "No folder there has a SKILL.md."})
    found = [("error", "file.missing", message, str(where)) for where, message in problems.items()]
    found += [(*issue, bundle.folder) for bundle in fetched.bundles for issue in lint(bundle, profile)]
    issues = [dict(zip(("level", "code", "message", "path"), issue, strict=True)) for issue in found]
    errors = sum(issue["level"] == "error" for issue in issues)
    counts = {"files": len(fetched.bundles), "errors": errors, "warnings": len(issues) - errors}
    return {"ok": not (issues if strict else errors), **counts, "issues": issues}


@command("skills keygen")
def keygen(client: Client, name: Annotated[str, Arg("Writes NAME.key, which is secret, and NAME.pub")]) -> Json:
    """Make a key pair for signing."""
    from appliance.install_trust.signatures import new_key

    pem, public = new_key()
    private = _write(Path(f"{name.removesuffix('.key')}.key"), pem, 0o600)
    shared = _write(Path(private).with_suffix(".pub"), f"{public}\n".encode(), replace=True)
    return {"private_key": private, "public_key": shared, "key": public}


@command("skills sign")
def sign(client: Client, folder: Folder, *, key: Annotated[str, Arg("The private key", file=True)]) -> Json:
    """Sign the folder of one skill or plugin, as it is now."""
    from appliance.install_trust import signatures
    from appliance.install_trust.bundle import SIGNATURE

    bundle = _one_bundle(folder)
    if any(key.strip().encode() in data.replace(b"\r\n", b"\n") for data in bundle.files.values()):
        raise OmegaError(f"The private key is in {folder}, and would be shipped with it. Move it out.")
    path = _write(Path(folder, SIGNATURE), signatures.sign(bundle, key), replace=True)
    return {"signature": path, "signer": signatures.signer(_one_bundle(folder))}


@command("skills pack")
def pack(client: Client, folder: Folder, *, output: Annotated[str, Arg("By default, FOLDER.tar.gz")] = "") -> Json:
    """Pack the folder of one skill or plugin, with its signature, as an archive to install elsewhere."""
    from appliance.install_trust import archives, signatures
    from appliance.install_trust.bundle import SIGNATURE

    bundle = _one_bundle(folder)
    signer = signatures.signer(bundle) if SIGNATURE in bundle.files else ""
    target = Path(output or f"{bundle.folder}.tar.gz")
    if Path(os.path.realpath(target)).is_relative_to(os.path.realpath(folder)):
        raise OmegaError("The archive would lie inside the folder that it packs. Name another place with --output.")
    archive = _write(target, archives.pack(bundle, bundle.folder), replace=True)
    return {"archive": archive, "content_hash": bundle.content_hash, "signer": signer or None}


@command("skills trust add", show=lambda result: f"Trusted {result['name']}: {result['key']}")
def trust_add(
    client: Client,
    key: Annotated[str, Arg("A public key, or its file")],
    *,
    name: Annotated[str, Arg("By default, the file's name")] = "",
) -> Json:
    """Trust a signer."""
    from appliance.install_trust.signatures import public_key

    is_file = os.path.exists(key) or key.endswith(".pub")  # noqa: PTH110
    public = public_key(read_text(key) if is_file else key)
    return client.call("skills trust store", key=public, name=name or (Path(key).stem if is_file else public[:16]))


@command("skills trust store", listed=False)
async def trust_store(caller: Caller, key: str, name: str) -> Json:
    """Keep a key that a client has read."""
    from appliance.install_trust.vetting import Vetting

    caller.agent.part(Vetting).trust(key, name)
    return {"name": name, "key": key}


def _keys(result: Json) -> str:
    rows = ((key["name"], key["key"], "revoked" if key["revoked"] else "trusted") for key in result["keys"])
    return display.table(rows) or "No signer is trusted."


@command("skills trust list", show=_keys)
async def trust_list(caller: Caller) -> Json:
    """List the trusted and the revoked signers."""
    from appliance.install_trust.vetting import Vetting

    return {"keys": caller.agent.part(Vetting).keys()}


@command("skills trust revoke", show=lambda result: f"Revoked {result['name']}. All that it signed is withheld.")
async def trust_revoke(caller: Caller, key: Annotated[str, Arg("Its name, or the key")]) -> Json:
    """Withhold and refuse all that a key has signed."""
    from appliance.install_trust.vetting import Vetting
    from appliance.skills.library import Library

    revoked = caller.agent.part(Vetting).revoke(key)
    await caller.agent.part(Library).refresh()
    return revoked


def _one_bundle(folder: str) -> "Bundle":
    from appliance.install_trust.bundle import Bundle
    from appliance.skills import manifest, plugin_manifest

    bundle = Bundle.read(Path(os.path.realpath(folder))).tidied()
    if not any(path.lower() in manifest.MARKERS + plugin_manifest.MARKERS for path in bundle.files):
        raise OmegaError(f"{folder} has no SKILL.md and no plugin.json.")
    for path, what in bundle.irregular.items():
        raise OmegaError(f"{path} is a {what}, which a bundle cannot hold.")
    return bundle


def _write(path: Path, data: bytes, mode: int = 0o666, *, replace: bool = False) -> str:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "wb" if replace else "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
    except OSError as error:
        raise OmegaError(f"Cannot write {path}: {error.strerror}.") from error
    return str(path)
