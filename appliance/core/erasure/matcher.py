"""Finds the places in a text that an erasure takes, and keeps count of those that were not sure."""

import json
import re
from collections.abc import Iterable, Iterator

from appliance.core.erasure.phrases import Fit, Match, Phrase, fold

MARK = "[forgotten]"
MAX_EXAMPLES = 10
CONTEXT = 25  # characters on each side of an example

_JSON_STRING = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*:)?')  # A colon follows a key.


class Matcher:
    """Looks for several phrases at once."""

    def __init__(self, phrases: Iterable[str], take_doubtful: bool):
        self.doubtful_count = 0
        self.doubtful_examples: list[str] = []
        self.inside_count = 0  # of places inside a longer word or number
        self._phrases = [Phrase(text) for text in phrases]
        self._take_doubtful = take_doubtful

    def holds(self, value: object) -> bool:
        """Return whether a phrase stands in this text, or in any text within this JSON value."""
        if not self._phrases:
            return False
        return any(self._places_to_erase(text) for text in texts_in(value))

    def erased_from(self, text: str) -> str:
        """Return the text with a mark in each phrase's place. Places that overlap get one mark."""
        pieces = []
        position = 0
        for match in self._places_to_erase(text):
            if match.start >= position:
                pieces.append(text[position : match.start])
                pieces.append(MARK)
            position = max(position, match.end)
        pieces.append(text[position:])
        return "".join(pieces)

    def _places_to_erase(self, text: str) -> list[Match]:
        taken = []
        sure_until = 0
        for match in self._all_places(text):
            if match.fit is Fit.SURE:
                sure_until = max(sure_until, match.end)
                taken.append(match)
            elif match.end <= sure_until:
                continue  # It goes anyway, as part of a sure one.
            elif match.fit is Fit.INSIDE:
                self.inside_count += 1
            else:
                self._record_doubt(text, match)
                if self._take_doubtful:
                    taken.append(match)
        return taken

    def _all_places(self, text: str) -> list[Match]:
        """Return each place in order. Of those with one start, the surest and then the longest comes first."""
        if not self._phrases:
            return []
        folded = fold(text)
        matches = []
        for phrase in self._phrases:
            for match in phrase.matches(folded):
                if not _is_in_mark(text, match):
                    matches.append(match)
        matches.sort(key=lambda match: (match.start, -match.fit, -match.end))
        return matches

    def _record_doubt(self, text: str, match: Match) -> None:
        self.doubtful_count += 1
        if len(self.doubtful_examples) >= MAX_EXAMPLES:
            return
        surroundings = text[max(match.start - CONTEXT, 0) : match.end + CONTEXT]
        example = " ".join(surroundings.split())
        if example not in self.doubtful_examples:
            self.doubtful_examples.append(example)


def _is_in_mark(text: str, match: Match) -> bool:
    """Return whether a place is in an earlier erasure's mark, which holds the word "forgotten" and is nobody's text."""
    return MARK in text[max(match.start - 1, 0) : match.start + len(MARK)]


def texts_in(value: object) -> Iterator[str]:
    """Yield each text within a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for member in value.values():
            yield from texts_in(member)
    elif isinstance(value, list):
        for member in value:
            yield from texts_in(member)


def texts_in_json(document: str) -> Iterator[str]:
    """Yield what `texts_in` would for a value that is too large to parse in one step."""
    for match in _JSON_STRING.finditer(document):
        literal, colon = match.groups()
        if not colon:
            yield json.loads(literal)
