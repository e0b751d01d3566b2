"""Fits a conversation to the model's window."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from appliance.core.turn import kept_words, recap
from appliance.core.turn.compaction import CHARS_PER_TOKEN, Compactor
from appliance.core.turn.transcript import Step, Transcriber, into_steps
from appliance.core.turn.turn import Recorder, Turn
from appliance.models.model import Model
from appliance.models.request import ChatMessage, estimate_tokens, text_tokens
from appliance.models.roster import Roster

SMALLEST_CLIP = 100  # characters
CACHED_RECAPS = 8

WORDS_CUT = (
    "This conversation is so long that not all of your words fit the model's window. I keep first those that read as "
    "rules, and can search the rest. /order keeps a rule for good."
)


@dataclass(frozen=True)
class Space:
    """What one prompt is written for."""

    model: Model
    room: int  # tokens for the conversation
    transcriber: Transcriber


@dataclass(frozen=True)
class Fitted:
    messages: list[ChatMessage]
    room_for_steps: int  # tokens, beside the recap


class History:
    """Each way of making room frees much at once, so that it is rare and the model's cache mostly hits."""

    def __init__(self, recorder: Recorder, models: Roster, compactor: Compactor, max_earlier_chars: int):
        self._store = recorder.store
        self._conversations = recorder.conversations
        self._models = models
        self._compactor = compactor
        self._max_earlier_chars = max_earlier_chars
        # Until the next compaction, each prompt of a conversation mostly needs the same choice.
        self._words_within = functools.lru_cache(CACHED_RECAPS)(kept_words.within)

    async def fit(self, turn: Turn, space: Space) -> Fitted | None:
        """Return the conversation within its room, or None if not even the turn's own message fits."""
        steps = self._steps(turn, turn.session.cleared_before)
        opening = self._recap(turn, steps, space)
        earlier = list(itertools.takewhile(lambda step: not _is_message(turn, step), steps))
        fitted = _first_that_fits([space.transcriber], opening, steps, space.room)
        # 1. Mostly, all of it fits.
        if fitted and sum(step.chars for step in earlier) <= self._max_earlier_chars:
            return fitted
        # 2. The model's earlier thoughts go, then old results, and then old steps.
        if fitted:
            await self._make_room(turn, space, len(earlier), self._max_earlier_chars // CHARS_PER_TOKEN)
        else:
            seen = _count_seen(turn, steps)
            beside_messages = space.room - _tokens_of_messages(turn, steps, space)
            with self._store.transaction(sync=False):
                self._conversations.drop_opaque(turn.session_id, steps[seen].head.id)
            if beside_messages > 0:  # Nothing is given up for a message that cannot fit.
                await self._make_room(turn, space, seen, max(beside_messages - text_tokens(opening), 0))
        steps = self._steps(turn, turn.session.cleared_before)
        # 3. Leave out the last thoughts, clip long texts ever shorter, and at last leave pictures out.
        plain = replace(space.transcriber, with_thoughts=False)
        blind = replace(plain, with_pictures=False)
        forms = [space.transcriber, *_ever_shorter(plain, space.room), *_ever_shorter(blind, space.room)]
        return _first_that_fits(forms, self._recap(turn, steps, space), steps, space.room)

    def room_for_steps(self, turn: Turn, space: Space) -> int:
        """Return the tokens that the recap leaves."""
        return space.room - text_tokens(self._recap(turn, [], space))

    async def _make_room(self, turn: Turn, space: Space, count: int, free: int) -> None:
        """Shrink the first so many steps. The steps have `free` tokens, of which these should take under half."""
        steps = self._steps(turn, turn.session.cleared_before)
        sizes = _sizes(turn, steps, space)
        cleared_sizes = _sizes(turn, self._steps(turn, math.inf), space)
        cleared = 0
        older_tokens = sum(sizes[:count])
        while cleared < count and older_tokens > free // 3:
            older_tokens -= sizes[cleared] - cleared_sizes[cleared]
            cleared += 1
        sizes[:cleared] = cleared_sizes[:cleared]

        crowd_out_newer = sum(sizes) > free
        if older_tokens > free // 2 or (crowd_out_newer and older_tokens > free // 4):
            leaving = 0
            while leaving < count and older_tokens > free // 8:
                older_tokens -= sizes[leaving]
                leaving += 1
            await self._compact(turn, space.model, steps[leaving].head.id)
        if steps[cleared].head.id > turn.session.cleared_before:
            with self._store.transaction(sync=False):
                self._conversations.set_cleared_before(turn.session_id, steps[cleared].head.id)

    async def _compact(self, turn: Turn, model: Model, end_item: int) -> None:
        session = turn.session
        # A stand-in with a small window must not cost the conversation its words for good.
        room = max(self._compactor.room_for_words(each) for each in (model, self._models[turn.model]))
        compacted = await self._compactor.compact(session, end_item, turn.message, model, room)
        turn.tokens += compacted.summary.tokens_used
        if compacted.words_cut and not session.words_cut and turn.message.role == "owner":
            turn.tell(WORDS_CUT, "progress")

    def _steps(self, turn: Turn, cleared_before: float) -> list[Step]:
        items = self._conversations.items_in_prompt(turn.session, turn.ids, cleared_before)
        return into_steps(items, self._conversations.pictures.by_item(turn.session_id))

    def _recap(self, turn: Turn, steps: Sequence[Step], space: Space) -> str:
        session = turn.session
        if not session.first_item:
            return ""
        stored = [each for each in self._conversations.kept_messages(session.id) if each.turn not in turn.ids]
        # The window may have shrunk since they were kept, or a long message may need some of it.
        beside_messages = space.room * 4 // 5 - _tokens_of_messages(turn, steps, space)
        room = min(space.room * 3 // 5, max(beside_messages, space.room // 4))
        shown = self._words_within(tuple(stored), room, session.summary)
        return recap.write(session.summary, shown, is_cut=session.words_cut or shown != stored)


def _is_message(turn: Turn, step: Step) -> bool:
    """Return whether a step is one of the messages that the turn answers. These always stay whole."""
    return step.head.role == "user" and step.head.turn in turn.ids


def _tokens_of_messages(turn: Turn, steps: Sequence[Step], space: Space) -> int:
    return sum(estimate_tokens(space.transcriber.step(step)) for step in steps if _is_message(turn, step))


def _sizes(turn: Turn, steps: Sequence[Step], space: Space) -> list[int]:
    """Return the tokens that would be freed if each step left the prompt."""
    sizes = []
    for step in steps:
        if _is_message(turn, step):
            sizes.append(0)
        else:
            sizes.append(estimate_tokens(space.transcriber.step(step)))
    return sizes


def _count_seen(turn: Turn, steps: Sequence[Step]) -> int:
    """Return how many steps the model has read: all before its last answer in this turn, or else before the message."""
    own = [place for place, step in enumerate(steps) if step.head.turn == turn.id]
    answers = [place for place in own if steps[place].head.role == "assistant"]
    if answers:
        return answers[-1]
    return own[0]


def _first_that_fits(forms: list[Transcriber], opening: str, steps: list[Step], room: int) -> Fitted | None:
    for transcriber in forms:
        messages = transcriber.conversation(opening, steps)
        if estimate_tokens(messages) <= room:
            return Fitted(messages, room - text_tokens(opening))
    return None


def _ever_shorter(transcriber: Transcriber, room: int) -> Iterator[Transcriber]:
    longest_text = room * CHARS_PER_TOKEN
    while longest_text >= SMALLEST_CLIP:
        yield replace(transcriber, longest_text=longest_text)
        longest_text = longest_text * 3 // 4
