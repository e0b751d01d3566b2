"""What an adapter is: it turns one service's protocol into `Incoming`, and `Outgoing` into that protocol."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from appliance.base.config import Setting
from appliance.base.errors import OmegaError
from appliance.channels.channel_settings import ChannelSettings
from appliance.channels.splitting import Piece, Unit, split
from appliance.core.turn.sent_files import File

TYPING_INTERVAL = 4.0  # seconds
UNREADABLE = "[It could not be read, so tell the sender if it matters]"  # in place of a quoted message's text


class ServiceError(OmegaError):
    """It did not happen, and may work later."""


class BusyError(ServiceError):
    """It did not happen, and the service asks us to wait."""

    def __init__(self, seconds: float):
        super().__init__(f"rate limited for {seconds:g} s")
        self.seconds = seconds


class RefusedError(ServiceError):
    """It did not happen, and asking again will not help."""


class UnknownFateError(ServiceError):
    """The request left, and no answer came."""


@dataclass(frozen=True)
class Attachment:
    """A file that came with a message, and is not downloaded yet."""

    name: str
    media_type: str
    handle: str  # what the adapter's `download` needs; empty for a kind that is never downloaded
    is_voice: bool = False  # the service says that it was spoken into its app


@dataclass(frozen=True, kw_only=True)
class Quoted:
    """Another message, which a person sees together with one that comes in."""

    relation: Literal["reply", "thread", "forward"]  # it is replied to, begins the thread, or is passed on
    text: str
    name: str = ""
    sender: str = ""  # the service's stable id, if the service vouches that all of it is that person's own words
    is_ours: bool = False
    files: tuple[Attachment, ...] = ()


class Button(NamedTuple):
    """A slash command that can be sent with one tap. It has only the rights of whoever taps it."""

    label: str
    command: str


class Cursor(NamedTuple):
    """How far a channel, or one of its rooms, has been read."""

    name: str
    value: int | str


@dataclass(frozen=True, kw_only=True)
class Incoming:
    """A message as its service tells of it."""

    id: str  # by which a replay is known; empty if there are none
    room: str
    sender: str  # the service's stable id; empty for a bot, a webhook, or someone who hides who they are
    text: str
    private: bool  # only the sender and we can read this room
    name: str = ""
    thread: str = ""
    addressed: bool = True  # in a shared room, whether it names us or replies to us
    forwarded: bool = False  # the words are, or may be, someone else's
    edited: bool = False
    quoted: tuple[Quoted, ...] = ()
    replies_to: str = ""  # the id of a message for `look_up`
    files: tuple[Attachment, ...] = ()
    cursor: Cursor | None = None  # stored together with the message
    before_restore: bool = False  # it may have been answered since the backup that was restored


@dataclass(frozen=True, kw_only=True)
class Outgoing:
    """One piece of a message to send."""

    room: str
    thread: str
    text: str
    plain: bool  # not to be formatted
    reader: str  # for private matter, the id of the one person who may read it
    token: str  # the same on every try
    buttons: tuple[Button, ...] = ()  # The text also says what to type, so an adapter may leave them out.


@dataclass(frozen=True)
class Rate:
    """A limit on sends: after a burst, one for each interval. Sends with the same scope share it."""

    scope: str
    burst: int
    interval: float


class Host(Protocol):
    """What an adapter may ask of the agent. People and rooms are named as its service names them."""

    connected: asyncio.Event
    resources: AsyncExitStack  # closed when the channel stops

    def alive(self) -> None:
        """Report that an exchange with the service has just succeeded."""

    async def receive(self, incoming: Incoming) -> None:
        """Hand a message in. When this returns it is on the disk, and may be acknowledged."""

    def acknowledged(self, token: str) -> None:
        """Report that the service has the piece with this token."""

    def tell_once(self, room: str, text: str, key: str) -> None:
        """Send a text to a room, unless one with this key has gone there."""

    def cursor(self, name: str) -> Any:
        """Return a cursor's value, or None."""

    def set_cursor(self, name: str, value: int | str) -> None:
        """Store a cursor's value."""

    def is_behind_a_restore(self) -> bool:
        """Return whether a restore has set the cursors back since the last call of `caught_up`."""

    def caught_up(self) -> None:
        """Report that all that was sent before the last restore has been handed in."""

    def is_paired(self, sender: str) -> bool:
        """Return whether someone is an owner or a member."""

    def expects_pairing(self) -> bool:
        """Return whether a stranger may be about to pair."""

    def paired_senders(self) -> list[str]:
        """Return the owners and members on this channel."""

    def unpair(self, sender: str, reason: str) -> None:
        """End the pairing of an id that may now be someone else's."""


class Adapter(ABC):
    """Speaks one service's protocol."""

    uses: ClassVar[Sequence[Setting[Any]]] = ()  # the settings and secrets that it can read
    limit: ClassVar[int]  # of one piece, leaving room for the mark on a repeat
    unit: ClassVar[Unit] = "characters"
    room_setting: ClassVar[Setting[str] | None] = None
    rooms_by_id: ClassVar[bool] = False  # a person's id also names their direct chat
    # A send of unknown fate is repeated once with a mark; or freely, as the service drops repeats by their
    # token; or on each new connection until the service acknowledges it.
    repeats: ClassVar[Literal["marked", "dropped", "acknowledged"]] = "marked"

    silence_limit: float | None = 60.0  # seconds without a successful exchange, after which we reconnect
    source = ""  # the server and credential to which cursors and message ids belong

    def __init__(self, host: Host, settings: ChannelSettings):
        """Raise a `ConfigError` if the channel cannot work as it is set up."""
        self.host = host
        self.settings = settings
        self.main_room = ""
        if self.room_setting:
            self.main_room = self.parse_room(settings[self.room_setting])

    @abstractmethod
    async def listen(self) -> None:
        """Connect and hand messages to the host until the connection ends. Call `host.alive` on each exchange."""

    @abstractmethod
    async def send(self, message: Outgoing) -> None:
        """Return once the service has it, or raise a `ServiceError`."""

    async def send_file(self, message: Outgoing, file: File) -> None:
        """Do the same for a file. The message says where it goes, and its text is not sent."""
        raise RefusedError("this channel carries no files")

    async def drain(self) -> None:
        """Wait until `listen` has handed in the messages that would be lost if the channel stopped now."""
        return

    def note_restart(self) -> None:
        """Hear that a reload has made this adapter anew, so that the channel was deaf for a moment."""
        return

    async def greet(self) -> None:
        """Try the address and the credential, without reading any message."""
        return

    async def try_rooms(self) -> None:
        """Ask whether the service would take a message for each configured room, without sending one."""
        return

    @classmethod
    def pieces(cls, text: str) -> list[Piece]:
        """Return a text in pieces that the service takes."""
        return split(text, cls.limit, cls.unit)

    @classmethod
    def parse_room(cls, configured: str) -> str:
        """Return the room that the value of `room_setting` names."""
        return configured.strip()

    def listens_in(self, room: str) -> bool:
        """Return whether messages in this shared room are for us."""
        return self.main_room in ("", room)

    def rates(self, room: str) -> list[Rate]:
        """Return the limits that a send to this room must keep."""
        return []

    async def wait_until_reachable(self, room: str) -> None:
        """Wait until a send to this room can be tried."""
        await self.host.connected.wait()

    async def show_working(self, room: str, thread: str, message_id: str) -> None:
        """Show that a message is being answered, until cancelled."""
        while True:
            await self.host.connected.wait()
            await self.show_typing(room, thread)
            await asyncio.sleep(TYPING_INTERVAL)

    async def show_typing(self, room: str, thread: str) -> None:
        """Show for five seconds that a reply is on its way, if the service can."""
        return

    async def display_name(self, sender: str) -> str:
        """Return a sender's name, for services whose messages do not carry it."""
        return sender

    async def look_up(self, room: str, message_id: str, relation: Literal["reply", "thread"]) -> Quoted | None:
        """Return an earlier message of a room, or None if the service gives a bot no way to ask."""
        return None

    async def download(self, file: Attachment, max_bytes: int) -> bytes:
        """Return an attachment's content."""
        raise RefusedError("this channel carries no files")
