"""The litellm process: it has the network and one provider's key, and no state."""

from collections.abc import Iterator

import litellm

from appliance.base.errors import OmegaError, did_you_mean
from appliance.base.wire import Json
from appliance.models.failure import SILENT, UNREACHABLE, Failure
from appliance.sandbox.serve import serve


def complete(request: Json) -> Iterator[Json]:
    route = request["model"].partition("/")[0]
    known = [getattr(provider, "value", provider) for provider in litellm.provider_list]
    if route not in known:  # litellm would guess a cloud from the model's name
        raise OmegaError(f"Unknown provider {route}.{did_you_mean(route, known)} Set provider= to a known one.")
    if _has_pictures(request) and _is_blind(request["model"]):  # litellm would drop them without a word
        yield {"failure": Failure(status=400, detail="This model does not support image input.")}
        return
    try:
        yield from _chunks(request)
    except litellm.Timeout:
        yield {"failure": Failure(status=SILENT, detail="")}
    except Exception as error:
        status = getattr(error, "status_code", 400)
        if isinstance(error, litellm.APIConnectionError):
            status = UNREACHABLE
        headers = getattr(error, "litellm_response_headers", None) or {}
        yield {"failure": Failure(status=status, detail=str(error), retry_after=headers.get("retry-after"))}


def _chunks(request: Json) -> Iterator[Json]:
    """Yield an answer's chunks. On some routes litellm ends a stream that broke off with a `stop` of its own."""
    stream = litellm.completion(**request, max_retries=0, drop_params=True)
    for part in stream:
        chunk = part.model_dump(exclude_none=True)
        for choice in chunk["choices"]:
            if choice.get("finish_reason") == "stop":
                choice["finish_reason"] = stream.received_finish_reason or stream.intermittent_finish_reason
        yield chunk


def _has_pictures(request: Json) -> bool:
    contents = [message["content"] for message in request["messages"] if isinstance(message["content"], list)]
    return any(part["type"] == "image_url" for content in contents for part in content)


def _is_blind(model: str) -> bool:
    """Return whether litellm's list has this model, and as one that takes no pictures."""
    return model in litellm.model_cost and not litellm.model_cost[model].get("supports_vision")


def main() -> None:
    litellm.disable_hf_tokenizer_download = True
    litellm.suppress_debug_info = True
    serve(complete, threaded=True)
