"""Finds the text that is struck out in an XLSX file. calamine drops the style, and would join an old 85 to a new 60."""

import re

from appliance.reader.formats.package import Package, named

_RUN = re.compile(rb'(<strike(?: val="(?:1|true)")?\s*/>(?:\s*<[^<>]*/>){0,20}\s*</rPr>\s*<t(?: [^<>]*)?>)([^<]+)')
_CELL = rb'<(?:x:)?c(?=[^<>]* s="(?:%b)")[^<>]* r="([A-Z]{1,3})([0-9]{1,7})"'


def in_runs(member: bytes) -> bytes:
    """Return a sheet, or the table of strings, with `~~` around each part of a text that is struck out."""
    return _RUN.sub(rb"\1~~\2~~", member)


def styles(package: Package) -> list[int]:
    """Return the numbers of the cell styles that strike out."""
    related = package.related(package.main_member(), "styles")
    if not related or related[0].target not in package.names:
        return []
    root = package.xml(related[0].target)
    fonts = [font for listing in named(root, "fonts") for font in listing]
    striking_fonts = set()
    for number, font in enumerate(fonts):
        if any(strike.get("val", "1") in ("1", "true") for strike in named(font, "strike")):
            striking_fonts.add(str(number))
    cell_styles = [style for listing in named(root, "cellXfs") for style in listing]
    return [number for number, style in enumerate(cell_styles) if style.get("fontId") in striking_fonts]


def cells(sheet: bytes, styles: list[int]) -> set[tuple[int, int]]:
    """Return the row and the column, counted from 1, of each cell that has one of these styles."""
    pattern = _CELL % "|".join(map(str, styles)).encode()
    return {(int(row), _column_number(letters)) for letters, row in re.findall(pattern, sheet)}


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number
