"""The transport for the providers that litellm knows. litellm is large, so it lives in a worker."""

import os
from collections.abc import AsyncGenerator
from contextlib import aclosing
from urllib.parse import urlsplit

from appliance.base.errors import OmegaError
from appliance.base.loopback import is_loopback
from appliance.base.wire import Json
from appliance.models.failure import Failure, ModelError
from appliance.models.providers import Provider
from appliance.models.self_hosted import server_url
from appliance.sandbox import environment
from appliance.sandbox.box import Sandbox
from appliance.sandbox.job import Job
from appliance.secrets.secrets import Secrets

IMPORT_SECONDS = 60
# Without these, importing litellm fetches price lists, headers and tokenizers, and reads a `.env` file.
_OFFLINE = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_MODE": "PRODUCTION",
    "HF_HUB_OFFLINE": "1",
}
# The routes whose variables do not bear their name.
_FAMILIES = {"bedrock": "AWS_", "bedrock_mantle": "AWS_", "sagemaker": "AWS_", "sagemaker_chat": "AWS_"}
_NO_VERTEX = (
    "vertex_ai needs Google's sign-in library, which is not included. "
    "Use gemini/MODEL with GEMINI_API_KEY, or a gateway that speaks chat completions."
)


class LitellmTransport:
    def __init__(self, provider: Provider, timeout: float, sandbox: Sandbox, secrets: Secrets):
        route = provider.route.partition("/")[0]
        if route.startswith("vertex_ai"):
            raise OmegaError(_NO_VERTEX)
        certificates = environment.certificates()
        job = Job(
            "litellm",
            module="appliance.models.litellm_worker",
            read=tuple(certificates.values()),
            network=True,
            env=_variables_of(route, secrets) | certificates | _proxies(provider) | _OFFLINE,
            needs_landlock=False,
        )
        self._worker = sandbox.worker(job, timeout + IMPORT_SECONDS)
        self._options = {
            "model": f"{provider.route}/{provider.model}",
            "api_key": provider.key or None,
            "api_base": provider.url or None,
            "timeout": timeout,
        }

    async def stream(self, request: Json) -> AsyncGenerator[Json, None]:
        async with (
            self._worker.link() as link,
            aclosing(link.stream("complete", request=request | self._options)) as chunks,
        ):
            async for chunk in chunks:
                if "failure" in chunk:
                    failure: Failure = chunk["failure"]
                    raise ModelError(failure["status"], failure["detail"], failure.get("retry_after"))
                yield chunk

    async def close(self) -> None:
        self._worker.stop()


def _variables_of(route: str, secrets: Secrets) -> dict[str, str]:
    """Return the stored secrets and the variables whose names begin with a route's."""
    family = _FAMILIES.get(route, f"{route.partition('_')[0].upper()}_")
    names = [secret["name"] for secret in secrets.listing()]
    stored = {name: secrets.get(name) for name in names if name.startswith(family)}
    return stored | {name: value for name, value in os.environ.items() if name.startswith(family)}


def _proxies(provider: Provider) -> dict[str, str]:
    """Return the host's proxy variables. They are for the outside world, and must not see a local model's prompts."""
    if is_loopback(urlsplit(provider.url or server_url(provider)).hostname or ""):
        return {}
    return environment.proxies(with_logins=True)
