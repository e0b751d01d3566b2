"""Puts raised figures back into the text of a PPT or DOC file, which cannot be rewritten before it is read."""

import itertools
import struct
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from appliance.reader.formats import signs
from appliance.reader.parts import Place, Unread

_NOT_RESTORED = "some of its raised figures may read as if they were not: 10³ as 103. Save it as PPTX or DOCX."


class Run(NamedTuple):
    """A stretch of text in one style."""

    units: bytes  # UTF-16, in whose units these formats count
    is_raised: bool


class RaisedLines:
    """Knows a file's lines both flat, as a library gives them, and with their raised figures."""

    def __init__(self, texts: Iterable[list[Run]] = ()):
        spellings: dict[str, set[str]] = defaultdict(set)
        self._is_in_doubt = False
        try:
            for runs in texts:
                for flat, raised in _lines(runs):
                    spellings[flat.strip()].add(raised.strip())
        except struct.error:  # The library may still make sense of the file.
            self._is_in_doubt = True

        self._raised: dict[str, str] = {}
        for flat, (raised, *others) in spellings.items():
            if others:  # The same line stands twice, and the library does not say which is which.
                self._is_in_doubt = True
            elif raised != flat:
                self._raised[flat] = raised
        self._unused = set(self._raised)

    def restore(self, text: str) -> str:
        """Return a text of the file with its raised figures."""
        if not self._raised:
            return text
        lines = text.split("\n")
        self._unused.difference_update(line.strip() for line in lines)
        return "\n".join(_respelt(line, self._raised.get(line.strip())) for line in lines)

    def notices(self) -> Iterator[Unread]:
        """Once all text has been restored, yield a notice if some figure may have stayed flat."""
        if self._is_in_doubt or self._unused:
            yield Unread(Place(), _NOT_RESTORED)


class OrderedLines:
    """The same, for a library that keeps the file's order. So a line may stand both flat and raised."""

    def __init__(self, lines: Iterable[tuple[str, str]], *, is_damaged: bool):
        """Each line is given flat, and with its raised figures."""
        spellings: dict[str, list[str]] = defaultdict(list)
        for flat, raised in lines:
            spellings[flat.strip()].append(raised.strip())
        self._unused = {flat: deque(forms) for flat, forms in spellings.items() if set(forms) != {flat}}
        self._is_in_doubt = is_damaged

    def restore(self, text: str) -> str:
        """Return the file's next text with its raised figures."""
        return "\n".join(_respelt(line, self._next_spelling(line.strip())) for line in text.split("\n"))

    def notices(self) -> Iterator[Unread]:
        """Once all text has been restored, yield a notice if some figure may be wrong."""
        if self._is_in_doubt or any(self._unused.values()):
            yield Unread(Place(), _NOT_RESTORED)

    def _next_spelling(self, flat: str) -> str | None:
        if flat not in self._unused:
            return None
        if not self._unused[flat]:
            self._is_in_doubt = True
            return None
        return self._unused[flat].popleft()


Restorer: TypeAlias = RaisedLines | OrderedLines


def _respelt(line: str, spelling: str | None) -> str:
    """Return a line in another spelling, if there is one, and with the same spaces around it."""
    if spelling is None:
        return line
    return line.replace(line.strip(), spelling)


def _lines(runs: list[Run]) -> Iterator[tuple[str, str]]:
    flat = ""
    raised = ""
    for is_raised, group in itertools.groupby(runs, key=lambda run: run.is_raised):
        text = b"".join(run.units for run in group).decode("utf-16-le", errors="replace").translate(signs.SYMBOL_FONT)
        flat += text
        if is_raised:
            text = signs.raised(text)
        raised += text
    return zip(flat.splitlines(), raised.splitlines(), strict=True)
