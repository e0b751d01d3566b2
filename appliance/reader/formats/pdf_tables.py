"""Finds the tables on a PDF's page. It has only placed letters, so a table is lines whose words stand wide apart."""

import ctypes
import itertools
import re
from collections.abc import Iterator, Set
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from appliance.reader.cutting import table_row
from appliance.reader.formats import struck_text

GAP = 1.0  # between two cells, in heights of their line. A space is about a quarter.
MIN_ROWS = 2

_WORD = re.compile(r"[^ ]+")
_BULLET = re.compile(r"\W|\(?\w{1,2}[.)]")


class _Cell(NamedTuple):
    text: str
    left: float
    right: float


def lines_with_tables(text_page: pdfium.PdfTextPage, text: str, struck: Set[int]) -> Iterator[str]:
    """Yield the lines of a page's text, with those of its tables as Markdown's. `struck` has indexes into the text."""
    lines = []
    start = 0
    for line in text.split("\r\n"):
        lines.append((_with_marks(line, start, struck), _cells(text_page, line, start, struck)))
        start += len(line) + len("\r\n")
    for is_row, group in itertools.groupby(lines, key=lambda pair: len(pair[1]) > 1):
        run = list(group)
        if is_row and len(run) >= MIN_ROWS:
            yield from _table([cells for _, cells in run])
        else:
            yield from (struck_text.spelt_out(line).rstrip() for line, _ in run)


def _cells(text_page: pdfium.PdfTextPage, line: str, start: int, struck: Set[int]) -> list[_Cell]:
    """Return a line, which starts at this index of the page's text, cut at each wide gap."""
    cells: list[_Cell] = []
    box = raw.FS_RECTF()

    def measure(index: int) -> bool:
        return bool(raw.FPDFText_GetLooseCharBox(text_page.raw, start + index, ctypes.byref(box)))

    words = list(_WORD.finditer(line))
    for position, word in enumerate(words):
        if not measure(word.start()):
            return []
        left = box.left
        height = box.top - box.bottom
        measure(word.end() - 1)
        text = _with_marks(word[0], start + word.start(), struck)
        follows_bullet = position == 1 and _BULLET.fullmatch(words[0][0])
        if cells and (left - cells[-1].right < GAP * height or follows_bullet):
            cells[-1] = _Cell(f"{cells[-1].text} {text}", cells[-1].left, box.right)
        else:
            cells.append(_Cell(text, left, box.right))
    return cells


def _with_marks(text: str, start: int, struck: Set[int]) -> str:
    """Return a part of the page's text, which starts at this index, with the marks of `struck_text`."""
    if not struck or struck.isdisjoint(range(start, start + len(text))):
        return text
    marked = "".join(struck_text.mark(index in struck) + character for index, character in enumerate(text, start))
    return marked + struck_text.NOT_STRUCK


def _table(rows: list[list[_Cell]]) -> Iterator[str]:
    """Yield the rows with each cell in the column that it stands in. The fullest row says where the columns are."""
    columns = max(rows, key=len)
    for row in rows:
        texts = [""] * len(columns)
        first_free = 0
        for position, cell in enumerate(row):
            last_possible = len(columns) - len(row) + position  # Each later cell needs a column too.
            index = _nearest(columns, range(first_free, last_possible + 1), cell)
            texts[index] = struck_text.spelt_out(cell.text)
            first_free = index + 1
        yield table_row(texts)


def _nearest(columns: list[_Cell], indexes: range, cell: _Cell) -> int:
    """Return the index of the column that overlaps the cell most, or else is closest to it."""
    return max(indexes, key=lambda index: min(columns[index].right, cell.right) - max(columns[index].left, cell.left))
