"""Channels: replies go to the outbox, and the configured channels run with the service."""

from appliance.channels.catalogue import CHATS, Catalogue
from appliance.channels.outbox import Outbox
from appliance.core.agent import Agent
from appliance.core.message import Event


def attach(agent: Agent) -> None:
    outbox, enabled = agent.part(Outbox), agent.part(Catalogue).enabled

    def store_replies(event: Event) -> None:
        if event.kind == "say" and event.message.channel in (*CHATS, *enabled) and not event.message.attended:
            outbox.on_say(event)

    agent.hooks.events.append(store_replies)
    agent.hooks.decided.append(outbox.on_decision)
    agent.hooks.status.append(outbox.status)
    if enabled:
        from appliance.channels.hub import Hub

        hub = agent.part(Hub)
        agent.hooks.status.append(hub.status)
        agent.hooks.services.append(hub.run)
