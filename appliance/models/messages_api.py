"""Anthropic's Messages API."""

import json

from appliance.base.wire import Json
from appliance.models.failure import ModelError
from appliance.models.http import url_under
from appliance.models.maker_api import Api, call_delta, delta, in_order, output_cap, usage

VERSION = "2023-06-01"


def _endpoint(base: str) -> str:
    return url_under(base.rstrip("/").removesuffix("/messages").removesuffix("/v1"), "v1/messages")


def _headers(key: str) -> dict[str, str]:
    return {"x-api-key": key, "anthropic-version": VERSION}


def _request(chat: Json) -> Json:
    request: Json = {"model": chat["model"], "stream": True}
    if "tools" in chat:
        request["tools"] = [_tool(schema["function"]) for schema in chat["tools"]]
    messages: list[Json] = []
    for message in chat["messages"]:
        match message["role"]:
            case "system":
                request["system"] = _blocks(message["content"])
            case "assistant":
                messages.append({"role": "assistant", "content": _answer_blocks(message)})
            case "user":
                messages.append({"role": "user", "content": _blocks(message["content"])})
            case "tool" if messages[-1]["role"] == "user":  # The results of one answer's calls are one message.
                messages[-1]["content"].append(_result_block(message))
            case "tool":
                messages.append({"role": "user", "content": [_result_block(message)]})
    request["messages"] = messages
    request["max_tokens"] = output_cap(chat)
    return request


def _tool(function: Json) -> Json:
    return {"name": function["name"], "description": function["description"], "input_schema": function["parameters"]}


def _blocks(content: str | list[Json] | None) -> list[Json]:
    if isinstance(content, list):
        return [_block(part) for part in content]
    if content and content.strip():  # A blank block is refused.
        return [{"type": "text", "text": content}]
    return []


def _block(part: Json) -> Json:
    if part["type"] == "text":
        return part
    block = dict(part)
    media_type, _, data = block.pop("image_url")["url"].removeprefix("data:").partition(";base64,")
    return block | {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def _answer_blocks(message: Json) -> list[Json]:
    calls = []
    for call in message.get("tool_calls", ()):
        arguments = json.loads(call["function"]["arguments"])
        calls.append({"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": arguments})
    return in_order(message.get("layout", []), _blocks(message["content"]), calls)


def _result_block(message: Json) -> Json:
    (text,) = _blocks(message["content"])
    block = {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": text["text"]}
    if "cache_control" in text:
        block["cache_control"] = text["cache_control"]
    return block


class _Reader:
    def __init__(self) -> None:
        self._layout: dict[int, Json] = {}  # by the block's index
        self._counts: Json = {}

    def chunk(self, event: Json) -> Json:
        match event.get("type"):
            case "message_start":
                return self._usage(event["message"]["usage"])
            case "content_block_start":
                return self._start(event["index"], event["content_block"])
            case "content_block_delta":
                return self._add(event["index"], event["delta"])
            case "message_delta":
                return self._end(event["delta"]) | self._usage(event.get("usage", {}))
            case "error":
                raise ModelError.in_stream(event["error"])
        return {}

    def _start(self, index: int, block: Json) -> Json:
        if block["type"] == "tool_use":
            self._layout[index] = {"slot": "call"}
            return call_delta(index, block["id"], block["name"])
        if block["type"] == "text":
            text = block["text"]
            if {"slot": "text"} in self._layout.values():
                text = f"\n\n{text}"
            self._layout[index] = {"slot": "text"}
            return delta(content=text)
        self._layout[index] = block
        return {}

    def _add(self, index: int, piece: Json) -> Json:
        match piece["type"]:
            case "text_delta":
                return delta(content=piece["text"])
            case "input_json_delta":
                return call_delta(index, arguments=piece["partial_json"])
            case "thinking_delta":
                self._layout[index]["thinking"] += piece["thinking"]
            case "signature_delta":
                self._layout[index]["signature"] = piece["signature"]
        return {}

    def _end(self, ending: Json) -> Json:
        layout = list(self._layout.values())
        if all("slot" in entry for entry in layout):
            layout = []
        explanation = (ending.get("stop_details") or {}).get("explanation")
        if ending["stop_reason"] == "refusal":
            return delta("refusal", refusal=explanation)
        return delta(ending["stop_reason"], layout=layout)

    def _usage(self, counts: Json) -> Json:
        """Each count replaces the last. `input_tokens` leaves out what the cache took or gave."""
        self._counts |= {name: count for name, count in counts.items() if count is not None}
        cached = self._counts.get("cache_read_input_tokens", 0)
        written = self._counts.get("cache_creation_input_tokens", 0)
        total = self._counts.get("input_tokens", 0) + cached + written
        return usage(total, cached, written, self._counts.get("output_tokens", 0))


API = Api(
    base_url="https://api.anthropic.com",
    url_variables=("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
    endpoint=_endpoint,
    headers=_headers,
    request=_request,
    reader=_Reader,
)
