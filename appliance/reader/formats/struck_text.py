"""Spells text that is struck out as `~~85~~`. The libraries drop the style, and would join an old 85 to a new 60.

Before a library reads a file, a mark is put in its text wherever that style changes. `runs` reads the marks back.
"""

import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

# Unicode keeps these for a program's own use, so no document has them.
STRUCK = "\ufdd0"
NOT_STRUCK = "\ufdd1"
AS_AROUND = "\ufdd2"  # as the cell that the text is in

_MARK = re.compile(f"([{STRUCK}{NOT_STRUCK}{AS_AROUND}])")
_WORDS_OF_LINE = re.compile(r"\S(?:.*\S)?")


class Run(NamedTuple):
    """A stretch of text."""

    text: str
    is_struck: bool


def mark(is_struck: bool) -> str:
    if is_struck:
        return STRUCK
    return NOT_STRUCK


def runs(text: str, *, is_struck_around: bool = False) -> list[Run]:
    """Return the stretches of a text that may have marks."""
    pieces = [AS_AROUND, *_MARK.split(text)]
    found = []
    for sign, words in zip(pieces[::2], pieces[1::2], strict=True):
        if words:
            found.append(Run(words, sign == STRUCK or (sign == AS_AROUND and is_struck_around)))
    return found


def spelt(stretches: Iterable[Run]) -> str:
    """Return a text with `~~` around what is struck out. Neighbours share one pair, which spans no line's end."""
    text = ""
    for is_struck, group in itertools.groupby(_with_gaps_closed(stretches), key=lambda run: run.is_struck):
        words = "".join(run.text for run in group)
        if is_struck:
            words = _WORDS_OF_LINE.sub(r"~~\g<0>~~", words)
        text += words
    return text


def spelt_out(text: str) -> str:
    """Return a text with `~~` in place of its marks."""
    if not _MARK.search(text):
        return text
    return spelt(runs(text))


def _with_gaps_closed(stretches: Iterable[Run]) -> Iterable[Run]:
    """Give white space the style of what stands before it."""
    is_struck = False
    for run in stretches:
        if run.text.strip():
            is_struck = run.is_struck
        yield Run(run.text, is_struck)
