"""What a server of the operator's own has loaded, and whether it reads all of a prompt."""

import asyncio
import os
import time
from typing import TYPE_CHECKING

from appliance.models.answer import Answer
from appliance.models.providers import Provider
from appliance.models.request import Request, Text, ToolResult

if TYPE_CHECKING:
    from appliance.models.server_facts import Facts

ASK_AGAIN = 300.0  # seconds, since a server may be started afresh with another window
FEWEST_TOKENS_READ = 1024  # A server that reports fewer does not count the whole prompt.

# For each of litellm's routes to such a server: the variable with its address, and litellm's default.
_ROUTES = {
    "ollama": ("OLLAMA_API_BASE", "http://localhost:11434"),
    "ollama_chat": ("OLLAMA_API_BASE", "http://localhost:11434"),
    "hosted_vllm": ("HOSTED_VLLM_API_BASE", ""),
    "lm_studio": ("LM_STUDIO_API_BASE", ""),
}


class SelfHosted:
    def __init__(self, provider: Provider, url: str, timeout: float):
        self._provider = provider
        self._url = url
        self._timeout = timeout
        self._asking = asyncio.Lock()
        self._fresh_until = 0.0
        self.facts: Facts | None = None

    @classmethod
    def of(cls, provider: Provider, timeout: float) -> "SelfHosted | None":
        """Return the provider's server, unless it is a known hosted service."""
        url = server_url(provider)
        if not url:
            return None
        return cls(provider, url, timeout)

    async def refresh(self) -> None:
        """Ask the server, unless it was asked a moment ago. If it does not answer, its last word stands."""
        from appliance.models import server_facts  # loads aiohttp

        async with self._asking:
            if time.monotonic() >= self._fresh_until:
                facts = await server_facts.ask(self._url, self._provider.key, self._provider.model, self._timeout)
                self.facts = facts or self.facts
                self._fresh_until = time.monotonic() + ASK_AGAIN

    def doubt(self) -> None:
        """Have the next `refresh` ask, because the server may have changed."""
        self._fresh_until = 0.0


def server_url(provider: Provider) -> str:
    """Return the address of a provider's server, or "" if it is a known hosted service."""
    if provider.transport == "http" and not provider.needs_key:
        return provider.url
    if provider.route in _ROUTES:
        variable, default = _ROUTES[provider.route]
        return provider.url or os.environ.get(variable) or default
    return ""


def was_cut(request: Request, answer: Answer) -> bool:
    """Return whether a server read only part of a prompt. It did if it counted fewer tokens than there are words."""
    if answer.input_tokens < FEWEST_TOKENS_READ or answer.cached_tokens:
        return False
    texts = [part.text for part in request.all(Text)] + [part.text for part in request.all(ToolResult)]
    return answer.input_tokens < sum(len(text.split()) for text in texts)
