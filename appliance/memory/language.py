"""Whether a text is English, and what two texts in any language have in common."""

import functools
import itertools
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from appliance.base import words
from appliance.base.paths import SHARE

MAX_CHARS = 2000  # that are read of a text
MOSTLY = 0.6  # of a text's words
SHORTEST_WORD = 3  # letters; shorter words are grammar in most languages
SHORTEST_STEM = 4
LONGEST_ENDING = 2

# Such wide classes are slow to compile, so `re` does that on first use.
_UNSPACED = f"[{words.UNSPACED}]"
_IDEOGRAPH_OR_SYLLABLE = r"[\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f]"
_HIRAGANA = r"[\u3040-\u309f]+"  # Japanese writes its grammar in these
_UNSPACED_LANGUAGES = ("ja", "ko", "th", "zh")
# The list for Chinese lacks the days that small talk is full of.
_MORE_STOP_WORDS = {"今天", "明天", "昨天", "现在", "今日", "明日", "昨日"}


class Language(Enum):
    """What a text is written in, as far as recall cares."""

    ENGLISH = "English"
    OTHER = "another language"
    UNCLEAR = "unclear"  # such as a few technical words, or a language for which there is no list of stop words


class Overlap(NamedTuple):
    """What a note has of a message's meaningful words."""

    words: int
    share: float  # by their letters, since a longer word tends to be rarer


def identify(text: str) -> Language:
    """Return a text's language: by its script, then its stop words (`the`, `und`), then its share of English words."""
    # A word with a digit in it is a name, and belongs to no language.
    spelled = [word for word in words.split(text[:MAX_CHARS]) if not re.search(r"\d", word)]
    letters = "".join(spelled)
    if len(letters.encode("ascii", "ignore")) < MOSTLY * len(letters):
        return Language.OTHER
    english_stop_words = words.COMMON.intersection(spelled)
    foreign_stop_words = _foreign_stop_words(spelled)
    if len(foreign_stop_words) > max(1, len(english_stop_words)):
        if all(map(_is_english, spelled)):
            return Language.UNCLEAR  # `van door code` has two Dutch stop words.
        return Language.OTHER
    has_english_grammar = any(len(word) >= SHORTEST_WORD for word in english_stop_words)
    if has_english_grammar and len(english_stop_words) > len(foreign_stop_words):
        return Language.ENGLISH
    if spelled and sum(map(_is_english, spelled)) >= MOSTLY * len(spelled):
        return Language.ENGLISH
    return Language.UNCLEAR


def overlap(message: str, note: str) -> Overlap:
    """Return what a note has of a message's words, with no regard to stop words, endings or compounds."""
    wanted = _meaningful_words(message[:MAX_CHARS])
    note_words = set(words.split(note[:MAX_CHARS]))
    shared_words = 0
    shared_letters = 0
    for word in wanted:
        if re.match(_UNSPACED, word):
            letters = _unspaced_letters_shared(word, " ".join(note_words))
        else:
            letters = _letters_shared(word, note_words)
        if letters:
            shared_words += 1
            shared_letters += letters
    all_letters = _count_meaningful("".join(wanted))
    return Overlap(shared_words, shared_letters / max(1, all_letters))


def _meaningful_words(text: str) -> set[str]:
    all_words = words.split(text)
    stop_words = _foreign_stop_words(all_words) | words.COMMON
    found = set()
    for word in all_words:
        if re.match(_UNSPACED, word):
            found.update(_between_stop_words(word))
        elif word not in stop_words and len(word) >= SHORTEST_WORD:
            found.add(word)
    return found


def _between_stop_words(run: str) -> list[str]:
    """Cut a run of unspaced text at its stop words. One of a single character may be part of a word, so stays."""
    return _unspaced_stop_words().sub(" ", re.sub(_HIRAGANA, " ", run)).split()


def _count_meaningful(letters: Iterable[str]) -> int:
    """Count those that are not a stop word on their own, as `的` is."""
    count = 0
    for letter in letters:
        is_grammar = not {"zh", "ko"}.isdisjoint(_languages_with_stop_word(letter))
        if letter.isascii() or not is_grammar:  # Those lists hold digits too.
            count += 1
    return count


def _letters_shared(word: str, note_words: set[str]) -> int:
    """Return how much of a word the note has: `насоса` finds `насос`, `zahnarzt` `zahnarzttermin`, and back."""
    if word in note_words:
        return len(word)
    if len(word) < SHORTEST_STEM or not re.search(r"\D", word):
        return 0
    stem = word[: max(SHORTEST_STEM, len(word) - LONGEST_ENDING)]
    for other in note_words:
        is_inflection = other.startswith(stem) and len(other) <= len(word) + LONGEST_ENDING
        is_part_of_compound = len(stem) > SHORTEST_STEM and stem in other
        if is_inflection or is_part_of_compound:
            return len(word)
    parts = [other for other in note_words if len(other) > SHORTEST_STEM and other in word]
    return min(len(word), sum(map(len, parts)))


def _unspaced_letters_shared(piece: str, note: str) -> int:
    """Return how many of the characters lie in a stretch, about a word long, that the note has too."""
    width = 4
    if re.match(_IDEOGRAPH_OR_SYLLABLE, piece):
        width = 2
    shared: set[int] = set()
    for start in range(len(piece) - width + 1):
        if piece[start : start + width] in note:
            shared.update(range(start, start + width))
    return _count_meaningful(piece[position] for position in shared)


def _foreign_stop_words(text_words: list[str]) -> set[str]:
    """Return those that are stop words in the one language, other than English, that has the most of them."""
    by_language = defaultdict(set)
    for word in set(text_words):
        for code in _languages_with_stop_word(word):
            by_language[code].add(word)
    return max((by_language[code] for code in sorted(by_language)), key=len, default=set())


def _languages_with_stop_word(word: str) -> list[str]:
    return _stop_words().get(word, "").split()


@functools.cache
def _stop_words() -> dict[str, str]:
    """Return, for each folded stop word, the codes of its languages but English, in one string."""
    import stopwordsiso  # It loads all its lists when it is imported.

    codes_by_word: dict[str, str] = {}
    for code in sorted(stopwordsiso.langs() - {"en"}):
        for word in stopwordsiso.stopwords(code):
            folded = words.fold(word)
            if folded == word:
                folded = word  # The library keeps its own string anyway.
            codes_by_word[folded] = sys.intern(f"{codes_by_word.get(folded, '')} {code}")
    return codes_by_word


@functools.cache
def _unspaced_stop_words() -> re.Pattern[str]:
    """Return a pattern for the stop words, of two characters or more, of the languages without spaces."""
    import stopwordsiso  # It loads all its lists when it is imported.

    listed = _MORE_STOP_WORDS | stopwordsiso.stopwords(_UNSPACED_LANGUAGES)
    longest_first = sorted((word for word in listed if len(word) > 1), key=lambda word: (-len(word), word))
    return re.compile("|".join(re.escape(words.fold(word)) for word in longest_first))


def _is_english(word: str) -> bool:
    return word in words.COMMON or f" {word} " in _english_words().get(word[0], "")


@functools.cache
def _english_words() -> dict[str, str]:
    """Return the words that the bundled embedding model knows whole, as a line for each initial. A set takes 5 MB."""
    tokenizer = SHARE / "model" / "tokenizer.json"
    if not tokenizer.exists():
        return {}
    vocabulary = json.loads(tokenizer.read_bytes())["model"]["vocab"]
    whole = sorted(word for word in vocabulary if word.isascii() and word.isalpha())
    return {initial: f" {' '.join(group)} " for initial, group in itertools.groupby(whole, key=lambda word: word[0])}
