"""What calamine drops of an ODS file: styles, merged cells, comments and drawings."""

import io
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from appliance.reader.formats import formulas, open_styles, pasted, raised_figures
from appliance.reader.formats.open_styles import CONTENT
from appliance.reader.formats.package import Package, attribute, local_name, named, text_under
from appliance.reader.formats.sheet_styles import Position, SheetStyles

MAX_COLUMNS = 16_384  # as in LibreOffice

_PARTS = ("table-column", "table-row", "shapes")
_SPANS_ROWS = re.compile(rb'number-rows-spanned="(?!1")')
_HAS_REMARKS = re.compile(rb"<(?:office:annotation|draw:)")
_SHAPES = ("frame", "custom-shape", "rect", "ellipse", "caption")


class _Part(NamedTuple):
    """Some equal columns or rows of a sheet, or its drawings."""

    sheet: str
    element: Element
    rows: range


def rewrite(package: Package) -> dict[str, SheetStyles]:
    """Rewrite the members that calamine would misread. Return the styles of each sheet, if anything is struck out."""
    package.replace(raised_figures.in_package(package, "ods"))
    package.replace(formulas.in_open_document(package))
    strikes = open_styles.striking(package)
    if not strikes:
        return {}
    open_styles.mark_texts(package, strikes)
    styles = {}
    for sheet, parts in itertools.groupby(_parts(package), key=lambda part: part.sheet):
        styles[sheet] = SheetStyles(set(_struck_cells(parts, strikes)))
    return styles


def remarks(package: Package) -> dict[str, list[str]]:
    """Return each sheet's comments, text boxes and pictures."""
    found: dict[str, list[str]] = defaultdict(list)
    if _HAS_REMARKS.search(package.read(CONTENT)):
        for part in _parts(package):
            found[part.sheet] += _remarks(part.element)
    return found


def merges(package: Package, sheet: str) -> list[tuple[Position, Position]]:
    """Return the first and the last position of each merged cell of a sheet, unless none in the file spans rows."""
    if not _SPANS_ROWS.search(package.read(CONTENT)):
        return []
    found = []
    for part in _parts(package):
        if part.sheet != sheet:
            continue
        for cell, columns in _cells(part.element):
            if (height := _count(cell, "rows-spanned")) > 1:
                top = part.rows.start
                left = columns.start
                found.append(((top, left), (top + height - 1, left + _count(cell, "columns-spanned") - 1)))
    return found


def _parts(package: Package) -> Iterator[_Part]:
    """Yield them one at a time, as the tree of a large file would not fit in memory."""
    sheet = ""
    rows = range(0)
    depth = 0  # of tables. A text box may hold another.
    for event, element in ElementTree.iterparse(io.BytesIO(package.read(CONTENT)), ("start", "end")):
        name = local_name(element)
        if name == "table" and event == "start":
            depth += 1
            if depth == 1:
                sheet = attribute(element, "name")
                rows = range(0)
        elif name == "table":
            depth -= 1
        elif event == "end" and depth == 1 and name in _PARTS:
            if name == "table-row":
                rows = range(rows.stop, rows.stop + _count(element, "rows-repeated"))
            yield _Part(sheet, element, rows)
            element.clear()


def _cells(row: Element) -> Iterator[tuple[Element, range]]:
    """Yield each element of a row with the columns that it stands for."""
    columns = range(0)
    for cell in row:
        columns = range(columns.stop, columns.stop + _count(cell, "columns-repeated"))
        yield cell, columns


def _struck_cells(parts: Iterator[_Part], strikes: Mapping[str, bool]) -> Iterator[Position]:
    """A cell has its own style, or else its row's, or else its column's."""
    column_styles: dict[int, str] = {}
    for _, element, rows in parts:
        default = attribute(element, "default-cell-style-name")
        if local_name(element) == "table-column":
            end = min(len(column_styles) + _count(element, "columns-repeated"), MAX_COLUMNS)
            column_styles.update(dict.fromkeys(range(len(column_styles), end), default))
        for cell, columns in _cells(element):
            if attribute(cell, "value-type"):  # An empty one may be repeated to the sheet's far corner.
                style = attribute(cell, "style-name") or default
                struck = [column for column in columns if strikes.get(style or column_styles.get(column, ""))]
                yield from itertools.product(rows, struck)


def _remarks(part: Element) -> Iterator[str]:
    for comment in named(part, "annotation"):
        yield f"Comment: {text_under(comment)}"
    for shape in named(part, *_SHAPES):
        yield text_under(shape)
        if list(named(shape, "image")):
            yield pasted.mark(" ".join(about.text or "" for about in named(shape, "title", "desc")))


def _count(element: Element, what: str) -> int:
    return int(attribute(element, f"number-{what}") or 1)
