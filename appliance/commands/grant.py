"""Open files and folders to the tools."""

import os
from pathlib import Path
from typing import Annotated, Literal

from appliance.client import Client
from appliance.command import Caller, command
from appliance.parameters import Arg
from appliance.paths import expanded
from appliance.wire import Json

Granted = Annotated[str, Arg("A folder, with all that is in it, or a file")]


def _said(result: Json) -> str:
    may = {"read": "may read", "write": "may read and write", "none": "no longer have"}[result["access"]]
    return f"The tools {may} {result['path']}. {result['next']}".strip()


@command("grant read", show=_said)
def read(client: Client, path: Granted) -> Json:
    """Let the tools read a path: in the policy and, for the system service, in its unit. That restarts it."""
    return _change(client, "read", path)


@command("grant write", show=_said)
def write(client: Client, path: Granted) -> Json:
    """Let the tools read and write a path."""
    return _change(client, "write", path)


@command("grant remove", show=_said)
def remove(client: Client, path: Granted) -> Json:
    """Take a grant back."""
    return _change(client, "none", path)


@command("grant list", show=lambda r: "\n".join(f"{access:6}{path}" for access, paths in r.items() for path in paths))
async def list_(caller: Caller) -> Json:
    """List what the tools may read and write."""
    sandbox = caller.agent.sandbox
    writable = (sandbox.workspace, *sandbox.policy.write)
    return {"read": list(map(str, sandbox.policy.read)), "write": list(map(str, writable))}


def _change(client: Client, access: Literal["read", "write", "none"], given: str) -> Json:
    from appliance.operations import grants, host

    host.require_root(client.home)
    path = Path(os.path.realpath(expanded(given)))
    if access == "none":
        grants.revoke(client.home, path)
    else:
        grants.grant(client.home, access, path)
    return {"ok": True, "access": access, "path": str(path), "next": host.apply_changes(client)}
