"""Spells a text of an XLS or XLSB file, whose parts each name a font by its number."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from appliance.reader.formats import signs, struck_text

_F_STRIKE_OUT = 0x08
_SUPERSCRIPT = 1


class Font(NamedTuple):
    """What of a font changes the meaning of a text."""

    is_struck: bool = False
    is_raised: bool = False

    @classmethod
    def of(cls, flags: int, script: int) -> "Font":
        """Return the font with these fields, which both formats call `grbit` and `sss`."""
        return cls(is_struck=bool(flags & _F_STRIKE_OUT), is_raised=script == _SUPERSCRIPT)


def font_at(fonts: Sequence[Font], number: int) -> Font:
    """Return the font with this number, or a plain one if there is none."""
    if number < len(fonts):
        return fonts[number]
    return Font()


def with_marks(units: bytes, runs: Sequence[tuple[int, int]], fonts: Sequence[Font]) -> str:
    """Return a text, given in UTF-16, with raised figures and marks. Each run is its start, and its font's number."""
    edges = [2 * start for start, _ in runs]
    text = _decoded(units[: min(edges, default=len(units))])
    stretches = zip(runs, itertools.pairwise([*edges, len(units)]), strict=True)
    for font, group in itertools.groupby(stretches, key=lambda stretch: font_at(fonts, stretch[0][1])):
        words = _decoded(b"".join(units[start:end] for _, (start, end) in group))
        if font.is_raised:
            words = signs.raised(words)
        text += struck_text.mark(font.is_struck) + words
    return text


def _decoded(units: bytes) -> str:
    return units.decode("utf-16-le", errors="replace").translate(signs.SYMBOL_FONT)
