"""Vectors from OpenAI's embeddings API, or from a server that speaks it."""

import base64
import struct
from urllib.parse import urlsplit

import aiohttp

from appliance.base.errors import OmegaError
from appliance.base.loopback import is_loopback
from appliance.base.text import one_line
from appliance.memory.settings import EMBEDDING_URL
from appliance.secrets.secrets import Secrets

KEY = "OPENAI_API_KEY"
TIMEOUT = 30

# The API takes 8192 tokens an input and 300,000 a request, and a token is at least a byte.
MAX_BYTES = 8000
MAX_INPUTS = 32


class RemoteModel:
    """An embedding model behind a URL."""

    def __init__(self, model: str, base_url: str, secrets: Secrets):
        self._model = model
        self._secrets = secrets
        self._url = f"{base_url.rstrip('/')}/embeddings"
        self._host = urlsplit(self._url).hostname
        self._session: aiohttp.ClientSession | None = None
        self.name = f"{model} at {self._host}"

    async def embed(self, texts: list[str]) -> list[str]:
        """Return each text's vector, as base64 of float16."""
        inputs = [_as_input(text) for text in texts]
        vectors = []
        for start in range(0, len(inputs), MAX_INPUTS):
            vectors += await self._request(inputs[start : start + MAX_INPUTS])
        return vectors

    async def close(self) -> None:
        """Close the connections to the server."""
        if self._session:
            await self._session.close()

    async def _request(self, inputs: list[str]) -> list[str]:
        headers = self._headers()
        body = {"model": self._model, "input": inputs}
        if not self._session:
            timeout = aiohttp.ClientTimeout(total=TIMEOUT)
            self._session = aiohttp.ClientSession(timeout=timeout, trust_env=not is_loopback(self._host or ""))
        try:
            async with self._session.post(self._url, json=body, headers=headers, allow_redirects=False) as reply:
                if reply.status != 200:
                    complaint = one_line(self._secrets.mask(await reply.text(errors="replace")), 300)
                    raise OmegaError(f"{self.name} answered {reply.status}: {complaint}")
                answer = await reply.json()
            by_index = {row["index"]: row["embedding"] for row in answer["data"]}
            return [_encode(by_index[index]) for index in range(len(inputs))]
        except (aiohttp.ClientError, TimeoutError, ValueError, LookupError, TypeError, struct.error) as error:
            raise OmegaError(f"{self.name} gave no vectors: {str(error) or type(error).__name__}.") from error

    def _headers(self) -> dict[str, str]:
        """Return the key's header. Only OpenAI's own server is known to need one."""
        if key := self._secrets.get(KEY):
            return {"Authorization": f"Bearer {key}"}
        if self._url.startswith(EMBEDDING_URL.default):
            raise OmegaError(f"embeddingprovider=OpenAI needs a key. Set {KEY}.")
        return {}


def _as_input(text: str) -> str:
    """Return the text as the API takes it: not too long, and not empty."""
    return text.encode(errors="replace")[:MAX_BYTES].decode(errors="ignore") or " "


def _encode(vector: list[float]) -> str:
    return base64.b64encode(struct.pack(f"<{len(vector)}e", *vector)).decode()
