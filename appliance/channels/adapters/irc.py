"""IRC: one channel, and direct messages from those who are in it."""

import asyncio
import logging
import random
import ssl
from dataclasses import dataclass

from appliance.base.errors import ConfigError, cause
from appliance.base.loopback import is_loopback
from appliance.channels import markup, network
from appliance.channels.adapter import (
    Adapter,
    Host,
    Incoming,
    Outgoing,
    Rate,
    RefusedError,
    ServiceError,
    UnknownFateError,
)
from appliance.channels.adapters import irc_wire
from appliance.channels.adapters.irc_roster import Roster
from appliance.channels.adapters.irc_wire import Line, fold
from appliance.channels.adapters.mentions import take_mention
from appliance.channels.channel_settings import ChannelSettings
from appliance.channels.settings import (
    CA_FILE,
    IRC_ACCOUNT,
    IRC_CHANNEL,
    IRC_PASSWORD,
    IRC_PORT,
    IRC_SERVER,
    IRC_TLS,
    IRC_USER,
    PROXY,
)
from appliance.channels.splitting import Piece, split

BOLD = markup.Style(block="{}", code="`{}`", bold="\x02{}\x02", escape=str)
PING_INTERVAL = 30.0
PLAIN_PORT = 6667
TLS_PORT = 6697
CTCP = "\x01"  # begins a request from one client to another
ACTION = f"{CTCP}ACTION "  # begins what was typed after `/me`
TYPING = "typing"  # the token of the ping that follows a typing notice

# The server's numeric replies.
RPL_WELCOME = "001"
RPL_NAMREPLY = "353"
RPL_ENDOFNAMES = "366"
RPL_SASLSUCCESS = "903"
ERR_ERRONEUSNICKNAME = "432"
NICK_TAKEN = ("433", "436", "437")
SASL_FAILED = ("902", "904", "905", "906")
NOT_JOINED = ("403", "405", "464", "465", "470", "471", "473", "474", "475", "476", "477", "479", "480", "489", "520")
NOT_SENT = ("401", "403", "404", "407", "412", "415", "477", "486", "492", "494", "531", "716")
ERR_TARGCHANGE = "707"  # We have written to too many people in a short time.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Send:
    """A line that was written, and how it fared: None once it is known to be taken."""

    token: str
    outcome: asyncio.Future[ServiceError | None]


class Irc(Adapter):
    """One client of an IRC server."""

    uses = (IRC_SERVER, IRC_PORT, IRC_TLS, IRC_CHANNEL, IRC_USER, IRC_ACCOUNT, IRC_PASSWORD, CA_FILE, PROXY)
    limit = 320  # A line holds 512 bytes, with the prefix that the server adds, the target and the mark on a repeat.
    unit = "bytes"
    room_setting = IRC_CHANNEL
    rooms_by_id = True
    silence_limit = 90.0

    def __init__(self, host: Host, settings: ChannelSettings):
        super().__init__(host, settings)
        self._server = settings.required(IRC_SERVER)
        is_local = is_loopback(self._server)
        self._tls: ssl.SSLContext | None = None
        default_port = PLAIN_PORT
        if settings[IRC_TLS] == "always" or (settings[IRC_TLS] == "auto" and not is_local):
            self._tls = network.tls_context(settings.ca_file)
            default_port = TLS_PORT
        self._port = settings[IRC_PORT] or default_port
        self._proxy = network.proxy_for(self._server, settings[PROXY])
        if settings[IRC_PASSWORD] and not self._tls and not is_local:
            raise ConfigError("IRC_PASSWORD would be sent unencrypted. Remove it, or IRC_tls=never.")
        self._roster = Roster(host)
        self._nick = ""
        self._writer: asyncio.StreamWriter | None = None
        self._send_lock = asyncio.Lock()
        self._last_send: _Send | None = None
        self._is_logged_in = False
        self._has_tags = False
        self._is_typing_unanswered = False

    @classmethod
    def pieces(cls, text: str) -> list[Piece]:
        has_code = "```" in text
        pieces = []
        for line in text.splitlines():
            pieces += [Piece(piece.text, plain=has_code) for piece in split(line, cls.limit, cls.unit)]
        return pieces

    @classmethod
    def parse_room(cls, configured: str) -> str:
        name = fold(configured.strip())
        if name.startswith(("#", "&")):
            return name
        return f"#{name}"

    def rates(self, room: str) -> list[Rate]:
        return [Rate("", burst=4, interval=2.0)]

    async def wait_until_reachable(self, room: str) -> None:
        await self._roster.wait_for(room)
        await super().wait_until_reachable(room)

    async def greet(self) -> None:
        _, writer = await self._connect()
        writer.close()

    async def listen(self) -> None:
        self._roster.reset()
        self._is_logged_in = False
        self._has_tags = False
        self._is_typing_unanswered = False
        reader, self._writer = await self._connect()
        pinger = asyncio.create_task(self._keep_pinging())
        try:
            self._nick = self.settings[IRC_USER]
            # One request each, as a server grants all of a request or none.
            self._write("CAP REQ :message-tags", "CAP REQ :account-tag")
            self._write(f"NICK {self._nick}", "USER omegaclaw 0 * :OmegaClaw")
            async for raw in reader:
                await self._read(irc_wire.parse(raw))
        finally:
            pinger.cancel()
            self._writer.close()
            self._writer = None
            self._end_send(UnknownFateError("the connection ended"))

    async def send(self, message: Outgoing) -> None:
        """Send a line and a ping. IRC acknowledges nothing, but answers in order: the pong shows that it was taken."""
        async with self._send_lock:
            target = self._roster.target(message.room)
            if not self._writer or not target:
                raise ServiceError("the connection or the reader has gone")
            text = message.text
            if not message.plain:
                text = markup.render(text, BOLD)
            self._last_send = _Send(message.token, asyncio.get_running_loop().create_future())
            self._write(f"PRIVMSG {target} :{text}", f"PING :{message.token}")
            if error := await self._last_send.outcome:
                raise error

    async def show_typing(self, room: str, thread: str) -> None:
        """Send IRCv3's typing tag, and a ping. An error before the pong is about the tag, and not about a message."""
        target = self._roster.target(room)
        if self._has_tags and target and not self._is_typing_unanswered and not self._send_lock.locked():
            self._is_typing_unanswered = True
            self._write(f"@+typing=active TAGMSG {target}", f"PING :{TYPING}")

    async def _connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        try:
            return await network.open_stream(self._server, self._port, self._tls, self._proxy)
        except (OSError, EOFError) as error:
            where = f"{self._server}:{self._port}"
            if self._tls:
                where += " with TLS (see IRC_tls and channel_ca_file)"
            raise ServiceError(f"cannot connect to {where}: {cause(error)}") from error

    def _write(self, *lines: str) -> None:
        if self._writer:
            self._writer.write(b"".join(irc_wire.encode(line) for line in lines))

    def _end_send(self, error: ServiceError | None) -> None:
        if self._last_send and not self._last_send.outcome.done():
            self._last_send.outcome.set_result(error)

    async def _keep_pinging(self) -> None:
        while True:
            await asyncio.sleep(PING_INTERVAL)
            self._write("PING :idle")

    async def _read(self, line: Line) -> None:
        has_joined = self.host.connected.is_set()
        if has_joined:
            self.host.alive()
        match line.command, line.words:
            case "PING", [*_, token]:
                self._write(f"PONG :{token}")
            case "PONG", [*_, token] if self._last_send and token == self._last_send.token:
                self._end_send(None)
            case "PONG", [*_, token] if token == TYPING:
                self._is_typing_unanswered = False
            case "CAP", [_, answer, capabilities] if "message-tags" in capabilities:
                self._has_tags = answer == "ACK"
            case "ERROR", [*_, reason]:
                raise ServiceError(f"the server said {reason}")
            case "PRIVMSG", [target, text]:
                await self._receive(line, target, text)
            case code, [_, *reason] if has_joined and code in (*NOT_SENT, ERR_TARGCHANGE):
                self._on_refusal(code, " ".join(reason))
            case _:
                self._track_presence(line)
                if not has_joined:
                    self._log_in(line)
                    self._join(line)

    def _on_refusal(self, code: str, reason: str) -> None:
        if self._is_typing_unanswered:
            return
        if code == ERR_TARGCHANGE:
            self._end_send(ServiceError(reason))
        else:
            self._end_send(RefusedError(reason))

    def _log_in(self, line: Line) -> None:
        """Answer a line about capabilities or SASL."""
        password = self.settings[IRC_PASSWORD]
        match line.command, line.words:
            case "CAP", [_, "ACK" | "NAK", capabilities] if "account-tag" in capabilities:
                if password:
                    self._write("CAP REQ :sasl")
                else:
                    self._write("CAP END")
            case "CAP", [_, "ACK", _]:
                self._write("AUTHENTICATE PLAIN")
            case "AUTHENTICATE", _:
                account = self.settings[IRC_ACCOUNT] or self.settings[IRC_USER]
                self._write(*irc_wire.sasl_plain(account, password))
            case code, _ if code == RPL_SASLSUCCESS:
                self._is_logged_in = True
                self._write("CAP END")
            case code, _ if code == RPL_WELCOME and password and not self._is_logged_in:
                raise ServiceError("the server has no SASL, so IRC_PASSWORD cannot be used")
            case code, [*_, reason] if code in SASL_FAILED or (code == "CAP" and "NAK" in line.words):
                raise ServiceError(f"SASL failed, or the server has none ({reason}). Check IRC_PASSWORD")

    def _join(self, line: Line) -> None:
        """Answer a line about our nick, or our joining the channel."""
        match line.command, line.words:
            case code, _ if code in NICK_TAKEN:
                self._nick = f"{self.settings[IRC_USER][:5]}{random.randrange(10_000):04}"  # Some servers allow 9.
                self._write(f"NICK {self._nick}")
            case code, [_, *reason] if code == ERR_ERRONEUSNICKNAME or code in NOT_JOINED:
                raise ServiceError(f"the server said {' '.join(reason)}")
            case code, [nick, *_] if code == RPL_WELCOME:
                self._nick = nick
                self._write(f"JOIN {self.main_room}")
            case code, [_, channel, *_] if code == RPL_ENDOFNAMES and fold(channel) == self.main_room:
                self.host.alive()

    def _track_presence(self, line: Line) -> None:
        match line.command, line.words:
            case code, [*_, channel, names] if code == RPL_NAMREPLY and fold(channel) == self.main_room:
                for name in names.split():
                    self._roster.add(name.lstrip("~&@%+!"))
            case "JOIN", [channel, *_] if fold(channel) == self.main_room:
                self._roster.add(line.nick, line.account)
            case "NICK", [new_nick]:
                was_present = self._roster.identify(line)
                self._roster.remove(line.nick, "nick change")
                if was_present:
                    self._roster.add(new_nick, line.account)
                if line.nick == self._nick:
                    self._nick = new_nick
            case "KICK", [_, nick, *_]:
                self._on_departure(nick, "kick")
            case "PART" | "QUIT", _:
                self._on_departure(line.nick, line.command.lower())

    def _on_departure(self, nick: str, reason: str) -> None:
        if fold(nick) == fold(self._nick):
            raise ServiceError(f"we were put out of {self.main_room}")
        self._roster.remove(nick, reason)

    async def _receive(self, line: Line, target: str, text: str) -> None:
        sender = self._roster.identify(line)
        if not sender:
            log.info("%s is ignored until they join %s", line.nick, self.main_room)
            return
        if text.startswith(ACTION):
            text = f"* {line.nick} {text.removeprefix(ACTION).removesuffix(CTCP)}"
        elif text.startswith(CTCP):
            return
        private = fold(target) == fold(self._nick)
        room = fold(target)
        if private:
            room = sender
        text, names_us = take_mention(irc_wire.without_colours(text), self._nick)
        incoming = Incoming(
            id="", room=room, sender=sender, text=text, private=private, name=line.nick, addressed=names_us
        )
        await self.host.receive(incoming)


ADAPTER = Irc
