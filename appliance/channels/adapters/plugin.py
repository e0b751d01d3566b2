"""A channel plugin as an adapter. Its interface has one conversation, and does not say who speaks."""

import asyncio
import time

from appliance.base.errors import OmegaError
from appliance.channels.adapter import Adapter, Cursor, Host, Incoming, Outgoing, ServiceError, UnknownFateError
from appliance.channels.channel_settings import ChannelSettings
from appliance.sandbox.worker import Link, WorkerLostError
from appliance.skills.api import PLUGIN_TIMEOUT, Hosted

POLL_INTERVAL = 0.25
ROOM = "main"
SENDER = "peer"
RESTARTED = "My connection here has restarted. If you have just sent something that I do not answer, send it again."


class PluginChannel(Adapter):
    """Polls a channel plugin for messages, and sends through it."""

    limit = 100_000
    uses = (PLUGIN_TIMEOUT,)

    def __init__(self, host: Host, settings: ChannelSettings, hosted: Hosted):
        super().__init__(host, settings)
        self.inputs = hosted.inputs()
        self._hosted = hosted
        self._process: Link | None = None
        self._has_restarted = False
        self._unstored = ""  # The plugin gives a message only once, so it is kept while the store cannot take it.
        self._is_draining = False
        self._drained = asyncio.Event()
        host.resources.callback(hosted.stop)

    async def listen(self) -> None:
        """Pass the plugin's messages on until it fails."""
        try:
            plugin = await self._hosted.find()
            async with plugin.worker.link() as process:
                self._tell_of_restart(process)
                while True:
                    await self._poll(process, plugin.entry.private)
        except OmegaError as error:
            raise ServiceError(str(error)) from error

    def note_restart(self) -> None:
        self._has_restarted = True

    async def drain(self) -> None:
        """Wait until the plugin has no more messages. It keeps them in its process, which ends with the channel."""
        self._is_draining = True
        await self._drained.wait()

    async def send(self, message: Outgoing) -> None:
        """Send a message's text."""
        try:
            await self._hosted.call("send", text=message.text)
        except WorkerLostError as error:
            raise UnknownFateError(str(error)) from error
        except OmegaError as error:
            raise ServiceError(str(error)) from error

    async def _poll(self, process: Link, private: bool) -> None:
        """Hand in the next message, or wait a moment. Unless it is `private`, anyone may be speaking or reading."""
        self.host.alive()
        was_draining = self._is_draining  # An earlier poll may have missed what has come since.
        self._unstored = self._unstored or await process.call("receive")
        if not self._unstored:
            if was_draining:
                self._drained.set()
            await asyncio.sleep(POLL_INTERVAL)
            return
        incoming = Incoming(
            id="",
            room=ROOM,
            sender=SENDER,
            text=self._unstored,
            private=private,
            forwarded=not private,
            cursor=Cursor("last heard", time.time_ns()),
        )
        await self.host.receive(incoming)
        self._unstored = ""

    def _tell_of_restart(self, process: Link) -> None:
        """Tell whoever talks here if this is a new process, as the interface has no way to ask what it missed."""
        if self._process not in (None, process):
            self._has_restarted = True
        self._process = process
        last_heard = self.host.cursor("last heard")
        if self._has_restarted and last_heard and self.host.is_paired(SENDER):
            hour = int(time.time() // 3600)  # A plugin that keeps crashing must not flood its chat.
            self.host.tell_once(ROOM, RESTARTED, f"restarted:{last_heard}:{hour}")
        self._has_restarted = False


ADAPTER = PluginChannel
