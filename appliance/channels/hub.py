"""Runs the configured channels side by side, and hands them on at a reload."""

import asyncio
import logging
from contextlib import suppress

from appliance.base.errors import ConfigError
from appliance.channels.adapter import ServiceError
from appliance.channels.adapter_factory import AdapterFactory
from appliance.channels.addresses import channel_of, local_part, room_address
from appliance.channels.link import Link
from appliance.channels.parts import ChannelParts
from appliance.channels.send_queue import ReadyToSend
from appliance.core.events import Done, Event, Started
from appliance.core.feature import Status
from appliance.core.health import PartHealth
from appliance.core.message import Message

# Seconds.
TYPING_DELAY = 0.5
CONNECT_PATIENCE = 5.0  # of a check, for a running channel to connect
GREET_PATIENCE = 20.0  # of a check, for a service to answer
SEND_PATIENCE = 10.0  # of a reload, for the sends of a channel that stops

log = logging.getLogger(__name__)


class Hub:
    """The links of one agent. They are not its service's tasks, since a reload cancels those."""

    def __init__(self, enabled: list[str], adapters: AdapterFactory, parts: ChannelParts):
        self._enabled = enabled
        self._adapters = adapters
        self._parts = parts
        self._links: dict[str, Link] = {}
        self._reasons_off = dict.fromkeys(enabled, "channels run only under `omegaclaw run`")
        self._typing: dict[int, asyncio.Task[None]] = {}  # by turn
        self._follows_a_reload = False
        self._send_patience = 0.0

    async def run(self) -> None:
        """Run the channels until cancelled, and then pause them: a reload may follow, and not a stop."""
        if self._follows_a_reload:
            self._parts.commands.report_interrupted("reload")
        else:
            self._parts.commands.report_interrupted("restart")
        for name in self._enabled:
            self._start_link(name)
        try:
            await asyncio.Event().wait()
        finally:
            for link in self._links.values():
                link.pause()
            await self._parts.commands.close()

    def take_over(self, previous: "Hub") -> None:
        """Take the links whose settings are the same. The rest end when the previous hub is closed."""
        self._follows_a_reload = True
        previous._send_patience = SEND_PATIENCE
        for name, link in list(previous._links.items()):
            if self._adapters.would_make_the_same(name, link.adapter):
                self._links[name] = previous._links.pop(name)

    async def close(self) -> None:
        """Disconnect the channels that were not taken over."""
        for task in self._typing.values():
            task.cancel()
        await asyncio.gather(*self._typing.values(), return_exceptions=True)
        await asyncio.gather(*[link.close(self._send_patience) for link in self._links.values()])

    def on_event(self, event: Event) -> None:
        """Send what has been queued, and show that a turn is being answered."""
        match event:
            case ReadyToSend():
                if link := self._links.get(channel_of(event.address)):
                    link.courier.wake(event.address)
            case Started():
                if link := self._links.get(event.message.channel):
                    self._stop_typing(event.turn)
                    self._typing[event.turn] = asyncio.create_task(_keep_typing(link, event.message))
            case Done():
                self._stop_typing(event.turn)

    def status(self) -> Status:
        """Return a line for each channel."""
        lines = {}
        for name in self._enabled:
            if name in self._links:
                lines[f"channel_{name}"] = self._links[name].health()
            else:
                lines[f"channel_{name}"] = f"off: {self._reasons_off[name]}"
        return lines

    def health(self) -> list[PartHealth]:
        parts = []
        for name in self._enabled:
            if name in self._links:
                parts.append(self._links[name].part_health())
            else:
                parts.append(PartHealth(f"Channel {name}", "down", f"It is off: {self._reasons_off[name]}"))
        return parts

    async def check(self, name: str) -> str:
        """Return how a running channel is doing; or, if it is not running, try its settings and its credential."""
        if name not in self._links:
            await self._greet(name)
            return "ready for `omegaclaw run`"
        link = self._links[name]
        with suppress(TimeoutError):
            await asyncio.wait_for(link.connected.wait(), CONNECT_PATIENCE)
        if not link.connected.is_set():
            raise ServiceError(link.health())
        await link.adapter.try_rooms()
        return link.health()

    def _start_link(self, name: str) -> None:
        """Start a channel. One that is set up wrongly stays off, and the others run."""
        if name not in self._links:
            try:
                self._links[name] = Link(name, self._parts, self._adapters.make)
            except ConfigError as error:
                self._reasons_off[name] = str(error)
                log.error("CHANNEL-DISABLED:%s %s", name, error)
                return
            if self._follows_a_reload:
                self._links[name].adapter.note_restart()
        self._links[name].start(self._parts)

    async def _greet(self, name: str) -> None:
        link = Link(name, self._parts, self._adapters.make)
        try:
            async with link.resources, asyncio.timeout(GREET_PATIENCE):
                await link.adapter.greet()
        except TimeoutError:
            raise ServiceError("the service does not answer") from None

    def _stop_typing(self, turn_id: int) -> None:
        if task := self._typing.pop(turn_id, None):
            task.cancel()


async def _keep_typing(link: Link, message: Message) -> None:
    room = local_part(room_address(message.address))
    await asyncio.sleep(TYPING_DELAY)  # A quick reply needs no notice.
    with suppress(ServiceError):
        await link.adapter.show_working(room, message.reply_to, link.id_of(message))
