"""Why a model did not answer: in plain words, and whether another try can help."""

import json
from contextlib import suppress
from typing import NotRequired, TypedDict

from appliance.base.errors import OmegaError
from appliance.base.text import one_line, retry_seconds
from appliance.base.wire import Json, compact
from appliance.models.complaints import Complaint, complaint_in

MAX_OPEN_CALLS = 250  # to one model

# These stand in place of an HTTP status.
UNREACHABLE = 0
SILENT = -1
MALFORMED = -2
BUSY = -3
REFUSAL = -4
FILTERED = -5
ONLY_THOUGHT = -6
BROKE_DOWN = -7

_MEANINGS = {
    UNREACHABLE: "could not be reached. Check that it runs, and its address",
    SILENT: "timed out. If it is just slow, raise model_timeout",
    MALFORMED: "sent something that is not a chat completion. Check its address",
    BUSY: f"has {MAX_OPEN_CALLS} of our calls open, which is our limit. Try again when some have ended",
    REFUSAL: "says that the model refused to answer. Start afresh with /new and put it another way",
    FILTERED: "stopped the answer with its content filter. Put it another way, or use another model",
    ONLY_THOUGHT: (
        "says that the model spent all its output tokens on reasoning. "
        "Raise maxOutputToken (and the window, if that is small), or lower reasoningMode"
    ),
    BROKE_DOWN: "ended the answer with an error. Try again, or use another model",
    401: "refused the key (401). Check the key",
    402: "wants payment (402). Check the account",
    403: "denied access (403). Check the key and the model's name",
    404: "does not know this model or address (404). Check both",
    429: "is limiting our rate or quota (429). Try again later",
}
# What the kind of an error within a stream stands for.
_STATUSES = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "authentication_error": 401,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}


class Failure(TypedDict):
    """A `ModelError`, as a worker reports it."""

    status: int
    detail: str
    retry_after: NotRequired[str | None]


class ModelError(OmegaError):
    """A request to the model failed."""

    def __init__(self, status: int, detail: str, retry_after: str | None = None):
        if status == 400 and "credit balance is too low" in detail:  # Anthropic
            status = 402
        self.status = status
        self.detail = detail
        self.retry_after = retry_seconds(retry_after)
        error = _error_in(detail)
        self.cause = _cause(error)
        # Not the whole body, which may quote the conversation.
        self.words = "\n".join(str(part) for part in (self.cause, error.get("code"), error.get("param")) if part)
        self.complaint = _complaint(status, self.words)
        explanation = f"The model's provider {_meaning(status)}."
        if details := one_line(self.cause, 300):
            explanation += f" Details: {details}"
        super().__init__(explanation)

    @classmethod
    def in_stream(cls, error: object) -> "ModelError":
        """Return an error that came as an event, after the status 200."""
        status = 500
        if isinstance(error, dict):
            status = _STATUSES.get(str(error.get("code"))) or _STATUSES.get(str(error.get("type"))) or status
            for name in ("code", "status_code"):
                if isinstance(error.get(name), int):
                    status = error[name]
        return cls(status, compact({"error": error}))

    @property
    def retryable(self) -> bool:
        """Whether the same request may work a moment later."""
        if "insufficient_quota" in self.detail or self.complaint is not Complaint.NONE:
            return False
        return self.status in (UNREACHABLE, BROKE_DOWN, 408, 409, 429) or self.status >= 500

    @property
    def is_outage(self) -> bool:
        """Whether the provider is down, busy or silent, and has found no fault with us or the request."""
        return self.retryable or self.status in (SILENT, BUSY)


class StalePromptError(ModelError):
    """The provider turned a prompt down, and the model has learnt why. One that is built afresh may be taken."""


def _meaning(status: int) -> str:
    if status in _MEANINGS:
        return _MEANINGS[status]
    if status >= 500:
        return f"failed ({status})"
    return f"refused the request ({status})"


def _complaint(status: int, words: str) -> Complaint:
    if status == 413:
        return Complaint.OVERFLOW
    if status in (400, 404, 422) or status >= 500:  # as llama.cpp, routers and errors within a stream have it
        return complaint_in(words)
    return Complaint.NONE


def _error_in(body: str) -> Json:
    """Return the error object in a body. Gemini puts it in a list, and litellm puts words before it."""
    start = body.find("{")
    if start >= 0:
        with suppress(ValueError, RecursionError):
            found, _ = json.JSONDecoder().raw_decode(body, start)
            match found:
                case {"error": {"message": _} as error}:
                    return dict(error)
                case {"error": str()}:
                    return {"message": found["error"]}
                case {"detail": detail}:
                    return {"message": detail}
                case {"message": _}:
                    return dict(found)
    return {"message": body}


def _cause(error: Json) -> str:
    """Return an error's message. OpenRouter's says only that a provider failed, and holds that one's own error."""
    message = error["message"]
    if not isinstance(message, str):
        message = compact(message)
    match error:
        case {"metadata": {"raw": str(raw)}}:
            return f"{message}: {_cause(_error_in(raw))}"
        case {"metadata": {"raw": raw}}:
            return f"{message}: {_cause(_error_in(compact(raw)))}"
    return message
