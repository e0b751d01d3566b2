"""Finds what is struck out on a PDF's page, where that is a thin line through the letters, or a reviewer's mark."""

import bisect
import ctypes
import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

MAX_THICKNESS = 4.0  # points
MAX_NESTING = 15  # of forms
# In heights of the letters' line. An underline lies below this band.
LOWEST = 0.3
HIGHEST = 0.65
# In the same. A chart's grid and a frame behind a label run on further, and a strike ends with its words.
MAX_OVERHANG = 0.6
MAX_GAP = 2.0


class _Line(NamedTuple):
    y: float
    left: float
    right: float


class _Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


def struck_characters(page: pdfium.PdfPage, text_page: pdfium.PdfTextPage, text: str) -> set[int]:
    """Return the indexes of the characters that are struck out."""
    objects = (raw.FPDFPage_GetObject(page.raw, index) for index in range(raw.FPDFPage_CountObjects(page.raw)))
    lines = _through_text(sorted(_thin_lines(objects, pdfium.PdfMatrix(), depth=0)), text_page)
    marked = list(_marked_by_reviewers(page))
    if not lines and not marked:
        return set()
    letters = _Letters(text_page, text)
    struck: set[int] = set()
    for line in marked:
        struck.update(letters.crossed_by(line))
    for line in lines:
        crossed = letters.crossed_by(line)
        if _touches_ink(line, crossed, text_page) and _ends_with_its_words(line, sorted(crossed.values())):
            struck.update(crossed)
    return struck


class _Letters:
    """The characters of a page, in the order of their height on it."""

    def __init__(self, text_page: pdfium.PdfTextPage, text: str):
        self._boxes: list[tuple[int, _Box]] = []
        found = raw.FS_RECTF()
        for index, character in enumerate(text):
            if not character.isspace() and raw.FPDFText_GetLooseCharBox(text_page.raw, index, ctypes.byref(found)):
                self._boxes.append((index, _Box(found.left, found.bottom, found.right, found.top)))
        self._boxes.sort(key=lambda pair: pair[1].bottom)
        self._bottoms = [box.bottom for _, box in self._boxes]
        self._tallest = max((box.top - box.bottom for _, box in self._boxes), default=0.0)

    def crossed_by(self, line: _Line) -> dict[int, _Box]:
        """Return those through whose middle a line runs, by index."""
        first = bisect.bisect_left(self._bottoms, line.y - HIGHEST * self._tallest)
        crossed = {}
        for index, box in self._boxes[first : bisect.bisect_left(self._bottoms, line.y)]:
            height = box.top - box.bottom
            is_level = LOWEST * height < line.y - box.bottom < HIGHEST * height
            if is_level and line.left < (box.left + box.right) / 2 < line.right:
                crossed[index] = box
        return crossed


def _thin_lines(objects: Iterable[object], matrix: pdfium.PdfMatrix, depth: int) -> Iterator[_Line]:
    """Yield the level lines among these objects, which `matrix` places on the page."""
    edges = [ctypes.c_float() for _ in _Box._fields]
    for drawn in objects:
        kind = raw.FPDFPageObj_GetType(drawn)
        if kind == raw.FPDF_PAGEOBJ_PATH and raw.FPDFPageObj_GetBounds(drawn, *edges):
            box = _Box(*(edge.value for edge in edges))
            if depth:
                box = _Box(*matrix.on_rect(*box))
            if box.top - box.bottom < min(MAX_THICKNESS, (box.right - box.left) / 2):
                yield _Line((box.bottom + box.top) / 2, box.left, box.right)
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < MAX_NESTING:
            own = raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(drawn, own)
            within = (raw.FPDFFormObj_GetObject(drawn, index) for index in range(raw.FPDFFormObj_CountObjects(drawn)))
            yield from _thin_lines(within, pdfium.PdfMatrix.from_raw(own).multiply(matrix), depth + 1)


def _through_text(lines: list[_Line], text_page: pdfium.PdfTextPage) -> set[_Line]:
    """Return the lines that touch any text. Most only rule a table, and to measure each letter is slow."""
    if not lines:
        return set()
    heights = [line.y for line in lines]
    touching: set[_Line] = set()
    for index in range(text_page.count_rects()):
        box = _Box(*text_page.get_rect(index))
        margin = (box.top - box.bottom) / 4  # for an underline, which runs through the tails of g and y
        level = lines[bisect.bisect_left(heights, box.bottom + margin) : bisect.bisect_left(heights, box.top)]
        touching.update(line for line in level if line.left < box.right and box.left < line.right)
    return touching


def _touches_ink(line: _Line, characters: Iterable[int], text_page: pdfium.PdfTextPage) -> bool:
    """A font for formulas claims so much height that the bar of a root would seem to be in the middle."""
    boxes = (_Box(*text_page.get_charbox(index)) for index in characters)
    return any(box.bottom < line.y < box.top for box in boxes)


def _ends_with_its_words(line: _Line, boxes: list[_Box]) -> bool:
    """Return whether letters fill a line from end to end. They are given from left to right."""
    height = max(box.top - box.bottom for box in boxes)
    overhang = max(boxes[0].left - line.left, line.right - boxes[-1].right)
    gaps = (after.left - before.right for before, after in itertools.pairwise(boxes))
    return overhang < MAX_OVERHANG * height and max(gaps, default=0.0) < MAX_GAP * height


def _marked_by_reviewers(page: pdfium.PdfPage) -> Iterator[_Line]:
    """Yield a line through each stretch that an annotation strikes out."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_STRIKEOUT:
            corners = raw.FS_QUADPOINTSF()
            for number in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
                raw.FPDFAnnot_GetAttachmentPoints(annotation, number, corners)
                across = (corners.x1, corners.x2, corners.x3, corners.x4)
                yield _Line((corners.y1 + corners.y2 + corners.y3 + corners.y4) / 4, min(across), max(across))
        raw.FPDFPage_CloseAnnot(annotation)
