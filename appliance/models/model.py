"""One call to the model. Request building, retries, accounting and logging are here, for every transport."""

import asyncio
import logging
import time
import zlib
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from appliance.base.config import Config
from appliance.base.errors import OmegaError
from appliance.base.text import one_line
from appliance.base.wire import Json, compact
from appliance.models import body, coaching, markup, providers, settings
from appliance.models.answer import Answer
from appliance.models.complaints import Complaint
from appliance.models.contact import Contact
from appliance.models.failure import BUSY, MAX_OPEN_CALLS, UNREACHABLE, ModelError, StalePromptError
from appliance.models.lessons import SMALLEST_WINDOW, Lessons, Remedy, Sent
from appliance.models.litellm_transport import LitellmTransport
from appliance.models.providers import Provider
from appliance.models.replay import ReplayTransport
from appliance.models.request import Reader, Request, estimate_tokens
from appliance.models.self_hosted import SelfHosted, was_cut
from appliance.models.transport import Transport
from appliance.sandbox.box import Sandbox
from appliance.secrets.secrets import Secrets

LONGEST_WAIT = 60.0  # seconds between tries; told to wait longer, we give up and say so
FEWEST_OUTPUT_TOKENS = 16
TEMPLATE_TOKENS = 100  # for what a chat template adds to a prompt

_TEXT_ONLY = ("llama", "plugin", "test")  # transports that carry no pictures

log = logging.getLogger(__name__)


class Account(Protocol):
    """Who pays for a call."""

    def check(self) -> None:
        """Raise an error if there are no tokens left."""

    def charge(self, provider: Provider, answer: Answer) -> None: ...


class Model:
    def __init__(
        self,
        provider: Provider | None,
        config: Config,
        sandbox: Sandbox,
        secrets: Secrets,
        plugin_transport: Callable[[Provider], Transport | None],
    ):
        self._config = config
        self._sandbox = sandbox
        self._secrets = secrets
        self._plugin_transport = plugin_transport
        self._transport: Transport | None = None
        self.provider = provider
        self.contact = Contact()
        self._lessons = Lessons()
        self._open_calls = 0
        self._unsaid_start = ""  # what its template seems to write before each answer, and a draft must reckon with
        self._server = None
        if provider:
            self._server = SelfHosted.of(provider, config[settings.TIMEOUT])

    @property
    def window(self) -> int:
        """Tokens for a prompt and its answer: the least that the operator, the server and its errors allow."""
        if not self.provider:
            return 0
        window = self.provider.window
        if self._server and self._server.facts:
            window = self._server.facts.window
            if self.provider.window_is_set:
                window = min(window, self.provider.window)
        return self._lessons.limited(Complaint.OVERFLOW, window)

    @property
    def prompt_room(self) -> int:
        """Tokens for the prompt, leaving some of the window for the answer."""
        room = self.window - min(self._max_output, self.window // 4)
        if self._is_coached:
            room -= coaching.example_tokens()
        return room

    @property
    def takes_tools(self) -> bool:
        """Whether it takes native tool calls."""
        if self._is_coached or (self.provider and self.provider.transport == "plugin"):
            return False
        return not self._lessons.has(Complaint.NO_TOOLS)

    def check_provider(self) -> None:
        """Refuse a provider's name that is no preset's, unless a plugin may give it."""
        if self.provider and self.provider.transport == "plugin":
            self._transport = self._connect(self.provider)

    def require(self) -> Provider:
        """Return the provider, or raise an error that says how to set one up."""
        if not self.provider:
            raise OmegaError(providers.NO_MODEL)
        if self.provider.needs_key and not self.provider.key:
            raise OmegaError(f"{self.provider.name} needs a key. Set {self.provider.key_variable}.")
        return self.provider

    def describe(self) -> str:
        """Return which model is in use and why, or what to do about having none."""
        try:
            provider = self.require()
        except OmegaError as error:
            return str(error)
        return f"Model: {provider.model} from {provider.name} ({provider.why})."

    @property
    def reader(self) -> Reader:
        provider = self.require()
        takes_pictures = provider.transport not in _TEXT_ONLY and not self._lessons.has(Complaint.NO_PICTURES)
        if self._server and self._server.facts and not self._server.facts.takes_pictures:
            takes_pictures = False
        name = f"{provider.name}/{provider.model}"
        if provider.url:  # Two servers may give their models one name. An address may hold a password.
            name += f"@{zlib.crc32(provider.url.encode()):08x}"
        return Reader(name, takes_pictures, self._lessons.refused())

    def learnt(self) -> list[str]:
        """Return a line for each thing that the provider's errors have taught, and that has not lapsed."""
        return self._lessons.lines()

    async def server_window(self) -> int | None:
        """Return the window that the server says it has, in tokens, or None if it does not say."""
        if self.provider and self.provider.transport == "llama":
            return self.provider.window
        if not self._server:
            return None
        self._server.doubt()
        await self._server.refresh()
        if not self._server.facts:
            return None
        return self._server.facts.window

    async def prepare(self) -> None:
        """Find out what a prompt must fit. Call this before building one."""
        if self._server:
            with self.contact.waiting():
                await self._server.refresh()

    async def complete(
        self, request: Request, account: Account, on_text: Callable[[str], None] | None = None, trace: str = ""
    ) -> Answer:
        """Return the model's answer, after a few more tries if need be. `on_text` gets the text so far.

        After a `StalePromptError`, a prompt that is built afresh will differ.
        """
        provider = self.require()
        retries = 0
        while True:
            account.check()
            written, sent = self._write(provider, request)
            try:
                answer = await self._attempt(provider, written, sent.size, account, on_text)
            except ModelError as error:
                log.warning("model call failed: provider=%s status=%s", provider.name, error.status)
                if error.complaint is Complaint.BAD_CALL and (request.schemas or request.action_schemas):
                    return Answer(finish_reason="stop", bad_call=one_line(error.cause, 300))
                if self._learn(error, sent) and self._write(provider, request)[0] != written:
                    continue
                await self._wait_or_raise(error, retries)
                retries += 1
            else:
                self.contact.note_answer()
                self._log(provider, answer, trace)
                await self._check_all_was_read(sent, answer)
                return answer

    async def close(self) -> None:
        if self._transport:
            await self._transport.close()

    @property
    def _is_coached(self) -> bool:
        """Whether llama.cpp serves it without native calls: as our own server, or with a template that has none."""
        if self._server and self._server.facts:
            return self._server.facts.drops_tools
        return bool(self.provider and self.provider.transport == "llama")

    @property
    def _max_output(self) -> int:
        return self._lessons.limited(Complaint.CAP_TOO_LARGE, self._config[settings.MAX_OUTPUT])

    def _write(self, provider: Provider, request: Request) -> tuple[Json, Sent]:
        """Return the request in the chat completions format, and what is known of it."""
        coached = request
        needs_examples = bool(request.action_schemas) and self._is_coached
        if needs_examples:
            coached = replace(request, messages=coaching.with_examples(request.messages, request.action_schemas))
        size = estimate_tokens(coached.messages, request.schemas)
        cap = max(FEWEST_OUTPUT_TOKENS, min(self._max_output, self.window - size - TEMPLATE_TOKENS))
        written = body.build(provider, coached, cap, self._lessons)
        if self._is_coached:
            written["temperature"] = coaching.TEMPERATURE
        if needs_examples and coaching.needs_grammar(request):
            written["response_format"] = coaching.response_format(request.action_schemas, request.only_action)
        return written, Sent(request, size, cap, self.window, body.field_names(written))

    def _learn(self, error: ModelError, sent: Sent) -> bool:
        """Learn from an error. Return whether the prompt can be sent in another form, or raise if it cannot stay."""
        if self._server and (error.status == UNREACHABLE or error.complaint is Complaint.OVERFLOW):
            self._server.doubt()
        remedy = self._lessons.learn(error, sent)
        if remedy is Remedy.NEW_PROMPT:
            raise StalePromptError(error.status, error.detail) from error
        return remedy is Remedy.NEW_BODY

    async def _wait_or_raise(self, error: ModelError, retries: int) -> None:
        wait = error.retry_after
        if wait is None:
            wait = 0.5 * 2**retries
        if not error.retryable or retries >= self._config[settings.RETRIES] or wait > LONGEST_WAIT:
            raise error
        await asyncio.sleep(wait)

    async def _check_all_was_read(self, sent: Sent, answer: Answer) -> None:
        """Refuse an answer to a prompt of which the server dropped a part, as Ollama does without a word."""
        if not self._server or not was_cut(sent.request, answer):
            return
        cause = f"It read only {answer.input_tokens} tokens of the prompt. Give the server a larger window."
        await self.server_window()
        if self.window >= sent.window:  # Asking did not explain it.
            if sent.window <= SMALLEST_WINDOW:
                raise ModelError(400, cause)
            self._lessons.learn_of_cut(answer.input_tokens, sent)
        raise StalePromptError(400, cause)

    async def _attempt(
        self, provider: Provider, written: Json, size: int, account: Account, on_text: Callable[[str], None] | None
    ) -> Answer:
        if self._open_calls >= MAX_OPEN_CALLS:
            raise ModelError(BUSY, "")
        answer = Answer()
        self._open_calls += 1
        try:
            with self.contact.waiting() as wait:
                if not self._transport:
                    self._transport = self._connect(provider)
                async with aclosing(self._transport.stream(written)) as chunks:
                    async for chunk in chunks:
                        wait.note_news()
                        answer.add(chunk)
                        if on_text:
                            on_text(self._unsaid_start + answer.text)
                answer.check_end()
        finally:
            self._open_calls -= 1
            if answer.chars or answer.finish_reason:  # An answer that broke off was still paid for.
                answer.input_tokens = answer.input_tokens or size
                answer.output_tokens = answer.output_tokens or answer.chars // 3
                account.charge(provider, answer)
        if markup.starts_in_thought(answer.text):
            self._unsaid_start = "<think>"
        answer.opaque = answer.thoughts.opaque(self.reader.name)
        return answer

    def _connect(self, provider: Provider) -> Transport:
        timeout = self._config[settings.TIMEOUT]
        match provider.transport:
            case "http":
                from appliance.models.http import HttpTransport  # loads aiohttp

                return HttpTransport(provider, timeout)
            case "llama":
                from appliance.models.llama import LlamaTransport  # loads aiohttp

                return LlamaTransport(provider, timeout, self._sandbox)
            case "litellm":
                return LitellmTransport(provider, timeout, self._sandbox, self._secrets)
            case "messages":
                from appliance.models import maker_api, messages_api  # loads aiohttp

                return maker_api.MakerTransport(messages_api.API, provider, timeout)
            case "responses":
                from appliance.models import maker_api, responses_api  # loads aiohttp

                return maker_api.MakerTransport(responses_api.API, provider, timeout)
            case "test":
                return ReplayTransport(self._config[settings.TEST_SCRIPT])
            case "plugin":
                if transport := self._plugin_transport(provider):
                    return transport
                raise providers.unknown_provider(provider.name)

    def _log(self, provider: Provider, answer: Answer, trace: str) -> None:
        record: Json = {
            "ts": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "trace": trace,
            "provider": provider.name,
            "model": provider.model,
            "chars": answer.chars,
        }
        if self._config[settings.DEBUG_RAW]:
            calls = "".join(f" {call.name}{call.arguments}" for call in answer.calls)
            record["raw"] = self._secrets.mask(answer.text + calls)
        log.info("[LLM_RAW] %s", " ".join(f"{name}={compact(value)}" for name, value in record.items()))
        if path := self._config[settings.LOG_PATH]:
            with Path(path).open("a", encoding="utf-8") as file:
                file.write(compact(record) + "\n")
