"""Where unattended output goes: to the owner in private, nowhere, or to a channel."""

from typing import TYPE_CHECKING

from appliance.channels.outbox import TERMINAL, Outbox, lone_member, room_address
from appliance.core.message import OWNER, Message

if TYPE_CHECKING:
    from appliance.core.agent import Agent

NOWHERE = "none"
_OWNER_NAMES = (OWNER, "cli", TERMINAL)  # `owner:telegram` is the owner's direct chat on that channel


def reply_target(agent: "Agent", message: Message) -> str:
    """Where the results of something asked for in this conversation belong."""
    if not agent.part(Outbox).audience(message.address) or message.channel == TERMINAL:
        return OWNER
    if lone_member(message.address):
        return message.address
    return f"{OWNER}:{message.channel}" if message.audience == OWNER else room_address(message.address)


def is_set_up(agent: "Agent", target: str) -> bool:
    channel = target.removeprefix(f"{OWNER}:")
    return target.lower() in (NOWHERE, *_OWNER_NAMES) or bool(agent.part(Outbox).audience(channel))


def notice(agent: "Agent", target: str) -> str:
    return "" if is_set_up(agent, target) else f"{target} is not a channel that is set up, so output goes to the owner."


def audience(agent: "Agent", maker: str, target: str) -> str:
    """What a turn may see: no more than its maker could, nor than those who will read its output."""
    if maker != OWNER or target.lower().partition(":")[0] in (NOWHERE, *_OWNER_NAMES):
        return maker
    return agent.part(Outbox).audience(target) or target  # It may be set up by the time that the turn ends.


def send(agent: "Agent", target: str, text: str) -> None:
    """What is meant for a channel that is not set up goes to the owner, and is not lost."""
    if target.lower() in _OWNER_NAMES or not is_set_up(agent, target):
        agent.part(Outbox).notify_owner(text)
    elif target.lower() != NOWHERE:
        agent.part(Outbox).deliver(target.removeprefix(f"{OWNER}:"), text, private=target.startswith(f"{OWNER}:"))
