"""OpenAI's Responses API."""

from appliance.base.wire import Json
from appliance.models.failure import ModelError
from appliance.models.http import bearer, url_under
from appliance.models.maker_api import Api, call_delta, delta, in_order, output_cap, usage


def _endpoint(base: str) -> str:
    return url_under(base, "responses")


def _request(chat: Json) -> Json:
    # OpenAI is not to keep the conversation, so its model's thoughts come to us, encrypted.
    request: Json = {"model": chat["model"], "stream": True, "store": False}
    if "reasoning_effort" in chat:
        request["reasoning"] = {"effort": chat["reasoning_effort"]}
        request["include"] = ["reasoning.encrypted_content"]
    if "tools" in chat:
        # Left out, `strict` is on, and makes each optional argument a required one.
        request["tools"] = [{"type": "function", **schema["function"], "strict": False} for schema in chat["tools"]]
    items: list[Json] = []
    for message in chat["messages"]:
        match message["role"]:
            case "system":
                request["instructions"] = message["content"]
            case "user":
                items.append({"role": "user", "content": _content(message["content"])})
            case "assistant":
                items += _answer_items(message)
            case "tool":
                call_id = message["tool_call_id"]
                items.append({"type": "function_call_output", "call_id": call_id, "output": message["content"]})
    request["input"] = items
    request["max_output_tokens"] = output_cap(chat)
    return request


def _content(content: str | list[Json]) -> str | list[Json]:
    if isinstance(content, str):
        return content
    parts = []
    for part in content:
        if part["type"] == "text":
            parts.append({"type": "input_text", "text": part["text"]})
        else:
            parts.append({"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"})
    return parts


def _answer_items(message: Json) -> list[Json]:
    texts = []
    if message["content"]:
        texts.append({"role": "assistant", "content": message["content"]})
    calls = []
    for call in message.get("tool_calls", ()):
        calls.append({"type": "function_call", "call_id": call["id"], **call["function"]})
    return in_order(message.get("layout", []), texts, calls)


class _Reader:
    def __init__(self) -> None:
        self._items: list[Json] = []  # the finished ones
        self._last_phase: str | None = None
        self._has_text = False

    def chunk(self, event: Json) -> Json:
        match event.get("type"):  # A gateway may end the stream as one of chat completions.
            case "response.output_item.added" if event["item"]["type"] == "message":
                return self._start_message(event["item"].get("phase"))
            case "response.output_text.delta":
                self._has_text = True
                return delta(content=event["delta"])
            case "response.refusal.delta":
                return delta(refusal=event["delta"])
            case "response.output_item.done":
                return self._finish(event["item"])
            case "response.completed" | "response.incomplete":
                return self._end(event["response"])
            case "response.failed":
                raise ModelError.in_stream(event["response"]["error"])
            case "error":
                raise ModelError.in_stream(event.get("error") or event)
        return {}

    def _start_message(self, phase: str | None) -> Json:
        gap = ""
        if self._has_text and phase == self._last_phase:
            gap = "\n\n"
        self._last_phase = phase
        return delta(content=gap, phase=phase)

    def _finish(self, item: Json) -> Json:
        self._items.append(item)
        if item["type"] == "function_call":
            return call_delta(len(self._items), item["call_id"], item["name"], item["arguments"])
        return {}

    def _end(self, response: Json) -> Json:
        reason = "stop"
        if details := response.get("incomplete_details"):
            reason = "length"
            if details["reason"] == "content_filter":
                reason = "content_filter"
        counts = response.get("usage") or {}
        cache = counts.get("input_tokens_details") or {}
        cost = usage(
            counts.get("input_tokens", 0),
            cache.get("cached_tokens", 0),
            cache.get("cache_write_tokens", 0),
            counts.get("output_tokens", 0),
        )
        return delta(reason, layout=self._layout()) | cost

    def _layout(self) -> list[Json]:
        layout: list[Json] = []
        for item in self._items:
            match item:
                case {"type": "reasoning", "encrypted_content": str(encrypted)}:
                    thought = {"type": "reasoning", "id": item["id"], "summary": item.get("summary", [])}
                    layout.append(thought | {"encrypted_content": encrypted})
                case {"type": "function_call"}:
                    layout.append({"slot": "call"})
                case {"type": "message", "phase": "commentary"} if self._last_phase == "final_answer":
                    text = "".join(part.get("text", "") for part in item["content"])
                    layout.append({"role": "assistant", "content": text, "phase": "commentary"})
                case {"type": "message", "phase": str(phase)}:
                    layout.append({"slot": "text", "phase": phase})
                case {"type": "message"}:
                    layout.append({"slot": "text"})
        return layout


API = Api(
    base_url="https://api.openai.com/v1",
    url_variables=("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    endpoint=_endpoint,
    headers=bearer,
    request=_request,
    reader=_Reader,
)
