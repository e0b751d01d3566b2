"""Provider and channel plugins, which the operator lists in `plugins.yaml`. Each has a confined process."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Any

from appliance.core.agent import Agent
from appliance.errors import OmegaError
from appliance.models.providers import Provider
from appliance.sandbox.worker import Link, Worker
from appliance.settings.models import REASONING, TIMEOUT
from appliance.skills.plugins import Plugins, confined
from appliance.skills.profile import AdapterEntry
from appliance.wire import Json

_DELIMITER = ":-:-:-:"  # where OmegaClaw's providers split a prompt into the system's part and the user's


class Hosted:
    """Whichever listed plugin registers this name. That is known only by running them, the likeliest first."""

    def __init__(self, agent: Agent, role: str, name: str, settings: Json, deadline: float):
        self._agent, self._wanted, self._settings, self._deadline = agent, f"{role} {name}".lower(), settings, deadline
        entries = sorted(
            agent.part(Plugins).profile.now.adapters, key=lambda entry: entry.file.stem.lower() != name.lower()
        )
        self._candidates = [(entry, self._worker(entry)) for entry in entries]
        self._finding = asyncio.Lock()

    async def find(self) -> tuple[AdapterEntry, Worker]:
        problems = []
        async with self._finding:
            for entry, worker in self._candidates:
                try:
                    async with worker.link():
                        self._candidates = [(entry, worker)]
                        return entry, worker
                except OmegaError as error:
                    problems.append(f"{entry.file.name}: {error}")
        raise OmegaError(f"No plugin in plugins.yaml gives the {self._wanted}. {' '.join(problems)}")

    async def call(self, op: str, **arguments: object) -> Any:
        return await (await self.find())[1].call(op, **arguments)

    def stop(self) -> None:
        for _, worker in self._candidates:
            worker.stop()

    def _worker(self, entry: AdapterEntry) -> Worker:
        async def prepare(link: Link) -> None:
            settings = self._settings | entry.config
            if not await link.call("start", file=str(entry.file), wanted=self._wanted, settings=settings):
                raise OmegaError("It registers other names.")

        job = confined(self._agent, entry.file.stem, "adapter_worker", entry.file.parent, entry.secrets, entry.network)
        return self._agent.sandbox.worker(job, self._deadline, prepare)


class PluginTransport:
    """A provider plugin takes one text and gives one text, so the model is asked for JSON actions."""

    def __init__(self, agent: Agent, provider: Provider):
        settings = {"provider": provider.name, "model": provider.model}
        self._hosted = Hosted(agent, "provider", provider.name, settings, agent.config[TIMEOUT])
        self._reasoning = agent.config[REASONING]

    async def stream(self, request: Json) -> AsyncGenerator[Json, None]:
        system, *rest = (
            f"{message['role'].upper()}: {message['content']}".replace(_DELIMITER, " ")
            for message in request["messages"]
        )
        prompt = system + _DELIMITER + "\n\n".join(rest)
        text = await self._hosted.call(
            "chat", prompt=prompt, max_tokens=request["max_tokens"], reasoning_mode=self._reasoning
        )
        yield {"choices": [{"message": {"content": text}}]}

    async def close(self) -> None:
        self._hosted.stop()
