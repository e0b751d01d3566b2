"""Turns anydoc's model of a document into blocks."""

import io
import itertools
from collections.abc import Iterable, Iterator

import anydoc

from appliance.reader.blocks import Block, Heading, as_text, numbered
from appliance.reader.formats import pasted, signs, struck_text
from appliance.reader.formats.raised_lines import RaisedLines, Restorer

_ROMAN = {
    "m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5,
    "iv": 4, "i": 1,
}  # fmt: skip
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_HIGHEST_SPELT = 3999


class Writer:
    """Writes the blocks of a document that has these footnotes and endnotes."""

    def __init__(self, notes: list[anydoc.Note], with_addresses: bool = True, raised: Restorer | None = None):
        self._raised = raised or RaisedLines()
        self._with_addresses = with_addresses
        self._notes = notes
        self._note_numbers = {note.id: number for number, note in enumerate(notes, 1)}

    def notes(self) -> Iterator[str]:
        for number, note in enumerate(self._notes, 1):
            yield f"[^{number}]: {self._text(note.blocks)}"

    def blocks(self, blocks: Iterable[anydoc.Block]) -> Iterator[Block]:
        for block in blocks:
            if block.kind == "heading":
                yield Heading(block.level or 1, self._words(block.content or []))
            elif block.content:
                yield self._words(block.content).strip()
            elif block.list:
                yield "\n".join(self._items(block.list))
            elif block.table:
                yield from self._table(block.table)
            elif block.blocks:
                yield from self.blocks(block.blocks)
            elif block.kind == "math":
                yield f"${block.text}$"
            elif block.text:
                yield f"```\n{block.text}\n```"

    def _text(self, blocks: Iterable[anydoc.Block]) -> str:
        return as_text(self.blocks(blocks))

    def _items(self, listing: anydoc.List) -> Iterator[str]:
        for number, item in enumerate(listing.items, listing.start):
            marker = item.marker_label or _marker(listing.marker, number)
            yield f"{marker} {self._text(item.blocks)}".replace("\n", "\n  ")

    def _table(self, table: anydoc.Table) -> Iterator[Block]:
        grid = table.grid
        if table.kind == "layout" or all(len(row) == 1 for row in grid):  # It is a frame around text.
            for slot in itertools.chain(*grid):
                if slot.cell:
                    yield from self.blocks(slot.cell.blocks)
            return
        rows: list[list[str]] = []
        for row in grid:
            cells: list[str] = []
            for column, slot in enumerate(row):
                if slot.cell:
                    cells.append(self._text(slot.cell.blocks))
                elif slot.origin_col == column and slot.origin_row is not None:  # It holds for each row that it spans.
                    cells.append(rows[slot.origin_row][column])
                else:
                    cells.append("")
            rows.append(cells)
        yield numbered(rows)

    def _words(self, inlines: Iterable[anydoc.Inline]) -> str:
        words = ""
        for is_text, group in itertools.groupby(inlines, key=lambda inline: inline.kind in ("text", "anchor")):
            if is_text:
                words += self._styled_text(list(group))
            else:
                words += "".join(map(self._inline, group))
        return words

    def _styled_text(self, inlines: list[anydoc.Inline]) -> str:
        texts = [(inline.text or "").translate(signs.SYMBOL_FONT) for inline in inlines]
        restored = io.StringIO(self._raised.restore("".join(texts)))
        runs = []
        for inline, text in zip(inlines, texts, strict=True):
            words = restored.read(len(text))  # A raised figure is as long as the plain one.
            runs.append(struck_text.Run(words, is_struck=bool(inline.style and inline.style.strike)))
        return struck_text.spelt(runs)

    def _inline(self, inline: anydoc.Inline) -> str:
        if inline.kind == "link":
            return self._link(inline)
        if inline.kind == "image":
            return pasted.mark(inline.alt or "")
        if inline.kind == "note_ref":
            return f"[^{self._note_numbers.get(inline.note_id or '', '?')}]"
        if inline.kind == "line_break":
            return "\n"
        if inline.kind == "math":
            return f"${inline.text}$"
        if inline.kind == "checkbox":
            return "[x] " if inline.checked else "[ ] "
        return inline.text or ""

    def _link(self, link: anydoc.Inline) -> str:
        words = self._words(link.content or [])
        if self._with_addresses and link.target and link.target.kind == "external" and link.target.value != words:
            return f"{words} <{link.target.value}>"
        return words


def _marker(style: str, number: int) -> str:
    """Return what stands before an item of a list, since people cite an item by it."""
    if style == "bullet":
        return "-"
    marker = str(number)
    if style.endswith("alpha") and 0 < number <= _HIGHEST_SPELT:
        rounds, letter = divmod(number - 1, len(_LETTERS))
        marker = _LETTERS[letter] * (rounds + 1)
    elif style.endswith("roman") and 0 < number <= _HIGHEST_SPELT:
        marker = ""
        for numeral, value in _ROMAN.items():
            times, number = divmod(number, value)
            marker += numeral * times
    if style.startswith("upper"):
        marker = marker.upper()
    return f"{marker}."
