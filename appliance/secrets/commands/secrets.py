"""Keep secrets, encrypted, where no tool or prompt sees them."""

import sys
from getpass import getpass
from typing import TYPE_CHECKING, Annotated, TypedDict

from appliance.base.errors import UsageError
from appliance.base.inputs import read_text
from appliance.base.parameters import Arg
from appliance.core.command import client_command, command
from appliance.core.message import Message
from appliance.secrets.summary import SecretSummary
from appliance.web.api import HostPattern

if TYPE_CHECKING:
    from appliance.core.service.client import Client
    from appliance.core.store.journal import Journal
    from appliance.secrets.secrets import Secrets

Name = Annotated[str, Arg("The secret's name, such as OPENAI_API_KEY")]
HostList = Annotated[list[str] | None, Arg("A host to which `fetch` may send it; repeat for more")]
Header = Annotated[str, Arg("The header that carries it, if not 'Authorization: Bearer'")]


class Listing(TypedDict):
    """The result of `secrets list`."""

    secrets: list[SecretSummary]


class Removed(TypedDict):
    """The result of `secrets remove`."""

    removed: str


def _show_stored(secret: SecretSummary) -> str:
    sentences = [f"Stored {secret['name']}."]
    if secret["hosts"]:
        sentences.append(f"`fetch` may send it to {', '.join(secret['hosts'])}.")
    if secret["source"] != "stored":
        sentences.append(f"The value in force comes from: {secret['source']}.")
    sentences.append("A running service's model and channels take it at `omegaclaw-ctl config reload`.")
    return " ".join(sentences)


def _show_listing(result: Listing) -> str:
    lines = []
    for secret in result["secrets"]:
        line = f"{secret['name']:32} {secret['source']:12} {', '.join(secret['hosts'])}"
        lines.append(line.rstrip())
    return "\n".join(lines) or "There are no secrets."


def _read_value(name: str) -> str:
    if sys.stdin.isatty():
        return getpass(f"{name}: ")
    return read_text("-")


@client_command("secrets set", show=_show_stored)
def set_secret(client: "Client", name: Name, *, host: HostList = None, header: Header = "") -> SecretSummary:
    """Store a secret, typed unseen or piped in. With no value, only its hosts or header change."""
    value = _read_value(name)
    secret: SecretSummary = client.call("secrets store", name=name, value=value, hosts=host, header=header)
    return secret


class SecretCommands:
    """The commands that run in the service."""

    def __init__(self, secrets: "Secrets", journal: "Journal"):
        self._secrets = secrets
        self._journal = journal

    @command("secrets store", listed=False, show=_show_stored)
    async def store(
        self, caller: Message, name: str, value: str, *, hosts: HostList = None, header: Header = ""
    ) -> SecretSummary:
        """Store a secret that a client has read."""
        bound_to = tuple(hosts or ())
        for host in bound_to:
            if HostPattern.parse(host).name == "*":
                raise UsageError("A secret cannot be bound to every host. Name the hosts.")
        secret = self._secrets.set(name, value, bound_to, header)
        self._journal.write("secret_set", **secret, by=caller.sender)
        return secret

    @command("secrets list", show=_show_listing)
    async def list_secrets(self, caller: Message) -> Listing:
        """List each secret's name, source and hosts. No command shows a value."""
        return Listing(secrets=self._secrets.listing())

    @command("secrets remove", show=lambda result: f"Removed {result['removed']}.")
    async def remove(self, caller: Message, name: Name) -> Removed:
        """Delete a stored secret."""
        self._secrets.remove(name)
        self._journal.write("secret_removed", name=name, by=caller.sender)
        return Removed(removed=name)
