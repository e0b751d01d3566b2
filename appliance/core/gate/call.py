"""An authorised call, as its tool's handler sees it."""

from dataclasses import dataclass

from appliance.base.errors import OmegaError
from appliance.base.wire import Json
from appliance.core.gate.authority import ProvenCondition
from appliance.core.gate.effects import Ask, Changes, Effect
from appliance.core.gate.taint import Taint
from appliance.core.rejection import ActionError
from appliance.core.turn.turn import Turn


@dataclass(frozen=True)
class Permit:
    """What the gate has allowed one call."""

    effects: tuple[Effect, ...]
    allowed_roots: tuple[tuple[str, ...], ...]  # a path must lie under one root of each of these that is not empty
    approved: bool  # the owner has approved this very call
    condition: ProvenCondition | None = None  # that its act on the host rests on
    always: bool = False  # the owner has approved it with `always`


class ApprovalNeededError(OmegaError):
    """Raised by a handler that finds in mid-call that it needs the owner. Approving calls it with `arguments`."""

    def __init__(self, reason: str, arguments: Json):
        super().__init__(reason)
        self.arguments = arguments


class Call:
    """What a handler gets before its own arguments."""

    def __init__(self, turn: Turn, item_id: int, room: int, permit: Permit, taint: Taint):
        self.turn = turn
        self.id = item_id  # of the item that will hold the result, which is also its evidence id
        self.room = room  # characters of the result that the model will see
        self.permit = permit
        self._taint = taint

    def received_untrusted(self) -> None:
        """Tell the gate that a stranger's words have reached this call, so that even its error is untrusted."""
        self._taint.untrusted_text_arrives(self.turn.session_id)

    def require(self, change: Changes) -> None:
        """Refuse a change that the permit does not cover. For a tool that computes what it will do as it runs."""
        if change not in self.permit.effects:
            raise ActionError(
                "policy_denied", f"{change.what} was not declared by this call", f"Use the {change.rule} tool."
            )
        # Had the conversation been tainted when the call was judged, it would have waited for the owner.
        if change.ask is not Ask.NEVER and self.turn.tainted and not self.permit.approved:
            raise OmegaError(f"Untrusted text was read, so use the {change.rule} tool, which asks the owner.")
