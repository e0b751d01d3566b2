"""Masks: for known secrets in their usual encodings, and for tokens that are told by their shape."""

import base64
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

SHORTEST = 6  # masking a shorter value would garble ordinary words
_LONG_ENOUGH = 16  # for a part of a secret to be told from other text

MASK = re.compile(r"\[REDACTED:([\w.-]+)\]")


def _shape(start: str, rest: str) -> re.Pattern[str]:
    """Return the pattern for a token that begins a word with the fixed text `start`.

    Because of that text, commit hashes and base64 data pass untouched, and the search is quick. The look-behind comes
    after it, so that no word is scanned twice. In JSON a word may also begin after `\\n`.
    """
    begins_a_word = rf"(?:(?<![\w-]{start})|(?<=\\[nrt]{start}))"
    return re.compile(start + begins_a_word + rest, re.ASCII)


_SHAPES = {
    "anthropic_key": _shape("sk-ant-", r"[\w-]{20,}"),
    "openai_key": _shape("sk-", r"(?=[\w-]{0,200}[A-Za-z0-9]{20})[\w-]{20,}"),
    "stripe_key": _shape("sk_live_", r"\w{20,}"),
    "github_token": _shape("gh[pousr]_", r"[A-Za-z0-9]{30,}"),
    "github_pat": _shape("github_pat_", r"\w{30,}"),
    "gitlab_token": _shape("glpat-", r"[\w-]{20,}"),
    "aws_key": _shape("A[KS]IA", r"[A-Z0-9]{16}\b"),
    "google_key": _shape("AIza", r"[\w-]{35}"),
    "slack_token": _shape("xox[abeprs]-", r"\d[\w-]{20,}"),
    "huggingface_token": _shape("hf_", r"[A-Za-z0-9]{30,}"),
    "tavily_key": _shape("tvly-", r"[\w-]{20,}"),
    "jwt": _shape("eyJ", r"[\w-]{8,500}\.eyJ[\w-]{8,}\.[\w-]{8,}"),
    "bearer": _shape("Bearer ", r"(?=[\w.~+/-]{0,60}\d)[\w.~+/-]{20,}=*"),
    "private_key": _shape("-----BEGIN ", r"[A-Z ]{0,20}PRIVATE KEY-----(?:[\sA-Za-z0-9+/=]|\\[nr]){40,}"),
}
KINDS = frozenset(_SHAPES)
_SHORTEST_SHAPE = 20  # characters, of an `aws_key`

# Such as `postgres`, `my-app`, `server1` and `123456`.
_WORDLIKE = re.compile(r"[^\W\d_]+(?:[-_. ][^\W\d_]+)?\d{0,4}|\d+")
# Thai, Chinese, Japanese, Korean and the like put no space beside a word, so their letters do not lengthen one.
_LETTER = r"[^\W_\u0e00-\u109f\u1780-\u17ff\u3040-\ud7af]"
_WORD_BEFORE = re.compile(rf"{_LETTER}[-_]?\Z|\[REDACTED:\Z")
_WORD_AFTER = re.compile(rf"[-_]?{_LETTER}")
# These end in a letter, and yet are no part of the word after them: `mysql -pVALUE`, and a terminal's colours.
_NO_WORD_BEFORE = re.compile(r"(?:(?<![\w-])-[A-Za-z]|\[[\d;]*[mK])\Z")
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|[bfnrt])")
_CONTEXT = 24  # characters beside a match that are read
# The words in these fields are the program's own, as in {"role": "system"}.
_STRUCTURAL_FIELDS = ("role", "type", "kind", "origin")


@dataclass(frozen=True)
class Spelling:
    """One way in which a known secret is written, and the mask that takes its place."""

    text: str
    mask: str
    whole_word: bool  # whether it counts only as a word of its own

    def masked_in(self, text: str) -> str:
        """Return a text with this spelling masked."""
        if self.whole_word and self.text in text:
            return re.sub(re.escape(self.text), self._mask_if_alone, text)
        return text.replace(self.text, self.mask)

    def _mask_if_alone(self, match: re.Match[str]) -> str:
        before = _unescaped(match.string[max(0, match.start() - _CONTEXT) : match.start()])
        after = _unescaped(match.string[match.end() : match.end() + _CONTEXT])
        ends_a_word = _WORD_BEFORE.search(before) and not _NO_WORD_BEFORE.search(before)
        is_json_key = before.endswith('"') and after.startswith('":')
        if ends_a_word or _WORD_AFTER.match(after) or is_json_key:
            return match[0]
        return self.mask


def is_wordlike(value: str) -> bool:
    """Return whether ordinary words and numbers may hold this value by chance, as `postgresql` holds `postgres`."""
    if len(value) >= _LONG_ENOUGH or not _WORDLIKE.fullmatch(value):
        return False
    capitals_inside = re.findall(r"[a-z][A-Z]", value)
    return len(capitals_inside) <= 1


def _unescaped(text: str) -> str:
    """Return the text without the escapes of JSON and URLs: the `n` of `\\n` and the `D` of `%3D` are no letters."""
    return unquote(_ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), text))


def mask_shapes(text: str) -> str:
    """Return a text with all that has the shape of a token masked."""
    if len(text) < _SHORTEST_SHAPE:  # as most cells and fields are
        return text
    for kind, shape in _SHAPES.items():
        text = shape.sub(f"[REDACTED:{kind}]", text)
    return text


def spellings(name: str, value: str) -> list[Spelling]:
    """Return the ways in which a secret comes back from a server or a command."""
    if len(value) < SHORTEST:
        return []
    data = value.encode(errors="replace")
    whole = {
        value,
        json.dumps(value)[1:-1],
        json.dumps(value, ensure_ascii=False)[1:-1],
        quote(data, safe=""),
    }
    parts = {line.strip() for line in value.splitlines() if not line.startswith("-----")}
    parts.add(data.hex())
    # In base64 the value can start at any of three offsets, and its edges mix with its neighbours.
    for skip in range(3):
        length = (len(data) - skip) // 3 * 3
        parts.add(base64.b64encode(data[skip : skip + length]).decode())
    mask = f"[REDACTED:{name}]"
    result = [Spelling(text, mask, whole_word=is_wordlike(value)) for text in sorted(whole)]
    for text in sorted(parts - whole):
        if len(text) >= _LONG_ENOUGH:
            result.append(Spelling(text, mask, whole_word=False))
    return result


def masked(data: Any, mask: Callable[[str], str]) -> Any:
    """Return JSON data with each text masked. Masking its encoding instead could break it."""
    if isinstance(data, dict):
        return dict(_masked_field(key, value, mask) for key, value in data.items())
    if isinstance(data, list | tuple):
        return [masked(member, mask) for member in data]
    if isinstance(data, str):
        return mask(data)
    return data


def _masked_field(key: Any, value: Any, mask: Callable[[str], str]) -> tuple[Any, Any]:
    """Return a field masked, bar the words that give data its structure: a password may be `system` or `content`."""
    is_structural = key in _STRUCTURAL_FIELDS and isinstance(value, str) and is_wordlike(value)
    if not is_structural:
        value = masked(value, mask)
    if isinstance(key, str) and not is_wordlike(key):
        key = mask(key)
    return key, value
