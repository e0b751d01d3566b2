"""Asks the model for a turn's next step: streams its draft, falls back or waits in an outage, and notes the cost."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from weakref import WeakKeyDictionary

from appliance.base.config import Config
from appliance.base.errors import OmegaError
from appliance.base.wire import compact
from appliance.core.events import Drafted
from appliance.core.store.store import StoreError
from appliance.core.turn import actions
from appliance.core.turn.budget import Budget, BudgetError
from appliance.core.turn.choices import ModelChoices
from appliance.core.turn.notices import FailureNotices
from appliance.core.turn.prompt import Prompt, Prompts
from appliance.core.turn.records import Usage
from appliance.core.turn.settings import MAX_RESULT, PROTOCOL, TRACE_BODIES
from appliance.core.turn.turn import Recorder, Turn, TurnOverError
from appliance.models.answer import Answer
from appliance.models.failure import ModelError, StalePromptError
from appliance.models.model import Model
from appliance.models.outage import outlast_outage
from appliance.models.request import Request, to_wire
from appliance.models.roster import Failing, Roster, is_unavailable
from appliance.models.settings import OUTAGE_WAIT
from appliance.secrets.masking import masked

DRAFT_INTERVAL = 0.05  # seconds
FIRST_WORD_WITHIN = 200  # characters


class ModelAsker:
    def __init__(
        self,
        config: Config,
        models: Roster,
        choices: ModelChoices,
        budget: Budget,
        prompts: Prompts,
        recorder: Recorder,
    ):
        self._config = config
        self._models = models
        self._choices = choices
        self._budget = budget
        self._prompts = prompts
        self._events = recorder.events
        self._secrets = recorder.secrets
        self._notices = FailureNotices(recorder)
        self._announced: WeakKeyDictionary[Turn, set[str]] = WeakKeyDictionary()  # the stand-ins of each turn

    def begin(self, turn: Turn) -> None:
        """Settle which model a turn is for, or raise an error that says how to set one up."""
        turn.model = self._choices.require(turn.message)
        self._models[turn.model].require()

    async def result_room(self, turn: Turn) -> int:
        """Return the characters for the result of a call that comes before any answer, and needs no model."""
        with suppress(OmegaError):
            self.begin(turn)
            await self._models[turn.model].prepare()
            return self._prompts.result_room(turn, turn.model)
        return self._config[MAX_RESULT]

    async def ask(self, turn: Turn, must_reply: bool) -> tuple[Answer, Prompt]:
        """Return the model's answer, with secrets masked, and the prompt that it answers."""
        if 0 < turn.message.token_budget <= turn.tokens:
            raise TurnOverError("limit", f"I stopped at this task's budget of {turn.message.token_budget} tokens.")
        patience = self._config[OUTAGE_WAIT]
        if turn.message.attended:  # A person at a client is told at once, and can ask again.
            patience = 0
        answer, prompt = await outlast_outage(
            lambda: self._ask_in_order(turn, must_reply),
            patience,
            on_delay=lambda error: self._notices.delay(turn, error),
        )
        mask = self._secrets.mask_known  # Masking by shape would damage files that the model writes.
        calls = [replace(call, arguments=mask(call.arguments)) for call in answer.calls]
        return replace(answer, text=mask(answer.text), calls=calls), prompt

    async def _ask_in_order(self, turn: Turn, must_reply: bool) -> tuple[Answer, Prompt]:
        """Ask the turn's model, or else the first of its stand-ins that answers."""
        errors: dict[str, OmegaError] = {}
        failing = None  # Another turn may get an answer meanwhile, after which the roster has forgotten it.
        for name in self._models.order(turn.model):
            failing = self._models.failing.get(turn.model, failing)
            if failing:
                self._announce(turn, name, failing)
            started = time.monotonic()
            try:
                answered = await self._ask_until_accepted(turn, name, must_reply)
            except (BudgetError, StoreError):
                raise
            except OmegaError as error:
                if is_unavailable(error) and not isinstance(error, TurnOverError):
                    self._models.note_failure(name, error, time.monotonic() - started)
                elif name == turn.model:  # What only a stand-in refuses can still wait for the model itself.
                    raise
                errors[name] = error
            else:
                self._models.note_answer(name)
                return answered
        raise _error_to_report(errors, turn.model)

    def _announce(self, turn: Turn, name: str, failing: Failing) -> None:
        """Say that a stand-in is asked, once in a turn."""
        announced = self._announced.setdefault(turn, {turn.model})
        if name not in announced:
            announced.add(name)
            self._notices.stand_in(turn, failing, name)

    async def _ask_until_accepted(self, turn: Turn, name: str, must_reply: bool) -> tuple[Answer, Prompt]:
        """Ask, and ask differently if the provider turns the request down. It is never sent again unchanged."""
        model = self._models[name]
        account = self._budget.account(turn.message.is_from_outsider)
        started = time.monotonic()
        while True:
            await model.prepare()
            prompt = await self._prompts.build(turn, name)
            request = prompt.request
            if must_reply:  # Where a grammar binds the answer, this makes a small model that is stuck reply.
                request = replace(request, only_action="send")
            try:
                answer = await model.complete(request, account, self._drafter(turn), trace=str(turn.id))
            except StalePromptError:
                continue
            turn.tokens += answer.input_tokens + answer.output_tokens
            turn.usage = self._usage(model, request, answer, time.monotonic() - started)
            turn.opaque = answer.opaque
            return answer, prompt

    def _drafter(self, turn: Turn) -> Callable[[str], None] | None:
        """Return what publishes an unfinished answer now and then. Only a native answer is prose."""
        if self._config[PROTOCOL] != "native":
            return None
        last_read = 0.0

        def publish(text_so_far: str) -> None:
            nonlocal last_read
            if time.monotonic() - last_read <= DRAFT_INTERVAL:
                return
            draft = actions.draft(text_so_far)
            # The first word is shown at once. A long thought must not be read anew for each token of it.
            if draft or len(text_so_far) > FIRST_WORD_WITHIN:
                last_read = time.monotonic()
            if draft:
                self._events.publish(Drafted(turn.id, turn.message, turn.outgoing(draft)))

        return publish

    def _usage(self, model: Model, request: Request, answer: Answer, seconds: float) -> Usage:
        provider = model.require()
        messages = to_wire(request.messages)
        sent = compact(messages)
        usage = Usage(
            provider=provider.name,
            model=provider.model,
            latency_ms=round(seconds * 1000),
            input_tokens=answer.input_tokens,
            output_tokens=answer.output_tokens,
            prompt_sha=hashlib.sha256(sent.encode(errors="replace")).hexdigest(),
            prompt_chars=len(sent),
        )
        if self._config[TRACE_BODIES]:
            usage["prompt_body"] = compact(masked(messages, self._secrets.mask))
        return usage


def _error_to_report(errors: dict[str, OmegaError], chosen: str) -> OmegaError:
    """Return one error for all that failed. It is an outage if any is, since waiting may then help."""
    outages = [error for error in errors.values() if isinstance(error, ModelError) and error.is_outage]
    reported = errors[chosen]
    if outages:
        reported = outages[0]
    if len(errors) > 1:
        causes = " ".join(f"{name}: {error}" for name, error in errors.items())
        reported.args = (f"No model answered. {causes}",)
    return reported
