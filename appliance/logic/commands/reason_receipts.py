"""List and check receipts."""

import os
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

from appliance.base.inputs import read_text
from appliance.base.parameters import Arg
from appliance.base.wire import Json
from appliance.core.command import client_command, command
from appliance.core.message import Message
from appliance.core.paging import Offset, Search, Window
from appliance.core.service.client import Client
from appliance.logic import display, receipt_file, wording
from appliance.logic.arguments import AnySigner, Signer, check_signer_options
from appliance.logic.records import Answer, Checked, ReceiptSummary, Rejected

if TYPE_CHECKING:
    from appliance.core.store.identity import Identity
    from appliance.logic.knowledge import Knowledge

MAX_LISTED = 10_000


class Key(TypedDict):
    """This appliance's public key."""

    key: str


class Receipts(TypedDict):
    """The latest receipts, the latest first."""

    receipts: list[ReceiptSummary]
    total: int


def _show_receipts(result: Receipts) -> str:
    lines = [f"{receipt['id']} {receipt['time'][:19]}Z {wording.headline(receipt)}" for receipt in result["receipts"]]
    return "\n".join(lines) or "Nothing has been asked yet."


def _show_checked(result: Any) -> str:
    if "pack" in result:
        from appliance.rules import api as rules

        lines = rules.checked_lines(result)
    elif "run" in result:
        from appliance.runbooks import api as runbooks

        lines = runbooks.checked_lines(result)
    else:
        return display.format_checked(result)
    signed = display.format_signer(result["signer"], pinned=result["pinned"], own=result["own"])
    return "\n".join([*lines, signed])


@client_command("reason check", show=_show_checked)
def check(
    client: Client,
    file: Annotated[str, Arg("A receipt in JSON, or - for stdin.")],
    *,
    signer: Signer | None = None,
    any_signer: AnySigner = False,
) -> Checked | Json | Rejected:
    """Recompute each step of a receipt, an audit's or a run's too, and check who signed it. It needs no service."""
    from appliance.logic import offline_checks  # with the sandbox, which most commands leave to the service

    check_signer_options(signer, any_signer)
    receipt = receipt_file.load(read_text(file, receipt_file.MAX_BYTES))
    own_key = ""
    if not signer and not any_signer:
        own_key = _own_key(client)
    if receipt_file.is_of_audit(receipt):
        return offline_checks.check_audit(client.config(), receipt, own=own_key, named=signer or "", anyone=any_signer)
    if receipt_file.is_of_run(receipt):
        return offline_checks.check_run(client.config(), receipt, own=own_key, named=signer or "", anyone=any_signer)
    return offline_checks.check(client.config(), receipt, own=own_key, named=signer or "", anyone=any_signer)


def _own_key(client: Client) -> str:
    """Return this appliance's public key, or "" if there is no store, or only a system service that is stopped."""
    can_start = not client.home.service and os.access(client.home.state / "store.db", os.R_OK)
    if not client.running() and not can_start:
        return ""
    result: Key = client.call("reason key")
    return result["key"]


class ReceiptCommands:
    """The commands for stored receipts."""

    def __init__(self, knowledge: "Knowledge", identity: "Identity"):
        self._knowledge = knowledge
        self._identity = identity

    @command("reason verify", listed=False, show=display.format_checked)
    async def verify(
        self, caller: Message, receipt: Json, *, signer: Signer = "", any_signer: AnySigner = False
    ) -> Checked | Rejected:
        """Check a receipt with the service's reasoner."""
        return await self._knowledge.check(receipt, signer, any_signer)

    @command("reason key", show=lambda result: result["key"])
    async def key(self, caller: Message) -> Key:
        """Print the public key that signs this appliance's receipts."""
        return Key(key=self._identity.public_key)

    @command("reason receipts", slash="receipts", members=True, show=_show_receipts)
    async def receipts(self, caller: Message, *, search: Search = "", offset: Offset = 0, limit: int = 20) -> Receipts:
        """List the latest receipts."""
        window = Window.of(offset, min(max(limit, 1), MAX_LISTED))
        latest, total = await self._knowledge.latest_receipts(caller.audience, search, window)
        return Receipts(receipts=latest, total=total)

    @command("reason receipt", listed=False, show=display.format_answer)
    async def receipt(self, caller: Message, id: str) -> Answer:
        """One stored receipt."""
        return self._knowledge.receipt(id, caller.audience)
