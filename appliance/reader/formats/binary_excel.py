"""What calamine drops or misreads in an XLSB file. The numbers are those of [MS-XLSB]."""

import struct
from collections.abc import Iterator, Sequence

from appliance.reader.formats import sheet_styles, styled_runs, xml_excel
from appliance.reader.formats.package import Package
from appliance.reader.formats.sheet_styles import Position, SheetStyles
from appliance.reader.formats.styled_runs import Font

_STYLES = "xl/styles.bin"
_STRINGS = "xl/sharedStrings.bin"
_BRT_ROW_HDR = 0
_FILLED_CELLS = range(2, 12)  # BrtCellRk to BrtFmlaError
_BRT_FMLA_STRING = 8
_BRT_FMLA_NUM = 9
_BRT_FMLA_ERROR = 11
_BRT_SST_ITEM = 19
_BRT_FONT = 43
_BRT_XF = 47
_BRT_BUNDLE_SH = 156
_BRT_CALC_PROP = 157
_BRT_BEGIN_CELL_XFS = 617
_BRT_BEGIN_COMMENT = 635
_BRT_COMMENT_TEXT = 637
_F_RICH_STR = 0x01
_STYLE_NUMBER = 0xFFFFFF  # of the field that follows a cell's column
_CALC_FLAGS = 24
_F_FULL_CALC_ON_LOAD = 0x01
_RESULT_START = 8  # after a cell's column and style
_PLACEHOLDERS = {_BRT_FMLA_STRING: bytes(4), _BRT_FMLA_NUM: bytes(8)}  # the empty text, and 0
_GETTING_DATA = 0x2B  # the error of a cell that waits for its value


def rewrite(package: Package) -> dict[str, SheetStyles]:
    """Rewrite the members that calamine would misread. Return the styles of each sheet, if any font means something."""
    sheets = _sheet_members(package)
    if _is_uncalculated(package):
        package.replace(package.rewritten(sheets.values(), _with_errors_for_placeholders))
    if _STYLES not in package.names:
        return {}
    fonts, struck_styles = _fonts_and_struck_styles(package.read(_STYLES))
    if all(font == Font() for font in fonts):
        return {}
    package.replace(package.rewritten([_STRINGS], lambda strings: _with_marks(strings, fonts)))
    styles = {name: SheetStyles() for name in sheets}
    if struck_styles:
        for name, member in sheets.items():
            styles[name].struck.update(_cells_with(struck_styles, package.read(member)))
    return styles


def remarks(package: Package) -> dict[str, list[str]]:
    """Return each sheet's comments, text boxes and pictures."""
    sheets = _sheet_members(package)
    return {name: [*xml_excel.drawings(package, each), *_comments(package, each)] for name, each in sheets.items()}


def _sheet_members(package: Package) -> dict[str, str]:
    """Return the member of each sheet, by its name."""
    workbook = package.main_member()
    members = package.members(workbook, "worksheet")
    sheets = {}
    for kind, body in _records(package.read(workbook)):
        if kind == _BRT_BUNDLE_SH:
            relationship, end = _units(body, 8)
            name, _ = _units(body, end)
            if member := members.get(relationship.decode("utf-16-le", errors="replace")):
                sheets[name.decode("utf-16-le", errors="replace")] = member
    return sheets


def _is_uncalculated(package: Package) -> bool:
    """Return whether the file asks to be calculated when it is opened."""
    settings = [body for kind, body in _records(package.read(package.main_member())) if kind == _BRT_CALC_PROP]
    return any(struct.unpack_from("B", body, _CALC_FLAGS)[0] & _F_FULL_CALC_ON_LOAD for body in settings)


def _with_errors_for_placeholders(original: bytes) -> bytes:
    sheet = bytearray(original)
    position = 0
    while position < len(sheet):
        start = position
        kind, position = _number(sheet, position)
        size, position = _number(sheet, position)
        if kind in _PLACEHOLDERS and sheet.startswith(_PLACEHOLDERS[kind], position + _RESULT_START):
            sheet[start] = _BRT_FMLA_ERROR
            sheet[position + _RESULT_START] = _GETTING_DATA
        position += size
    return bytes(sheet)


def _fonts_and_struck_styles(styles: bytes) -> tuple[list[Font], set[int]]:
    """Return the fonts, and the numbers of the cell styles that strike out."""
    fonts = []
    fonts_of_styles: list[Font] = []
    for kind, body in _records(styles):
        if kind == _BRT_FONT:
            fonts.append(Font.of(*struct.unpack_from("<2xH2xH", body)))
        elif kind == _BRT_BEGIN_CELL_XFS:  # Those before it are the named styles, which no cell refers to.
            fonts_of_styles.clear()
        elif kind == _BRT_XF:
            fonts_of_styles.append(styled_runs.font_at(fonts, *struct.unpack_from("<4xH", body)))
    return fonts, {number for number, font in enumerate(fonts_of_styles) if font.is_struck}


def _cells_with(styles: set[int], sheet: bytes) -> Iterator[Position]:
    row = 0
    for kind, body in _records(sheet):
        if kind == _BRT_ROW_HDR:
            (row,) = struct.unpack_from("<I", body)
        elif kind in _FILLED_CELLS:
            column, style = struct.unpack_from("<II", body)
            if style & _STYLE_NUMBER in styles:
                yield row, column


def _with_marks(strings: bytes, fonts: Sequence[Font]) -> bytes:
    """Return the table of strings with each styled one as plain text, which has raised figures and marks."""
    rewritten = bytearray()
    for kind, body in _records(strings):
        if kind == _BRT_SST_ITEM and body[0] & _F_RICH_STR:
            units, end = _units(body, 1)
            (count,) = struct.unpack_from("<I", body, end)
            runs = list(struct.iter_unpack("<HH", body[end + 4 :][: 4 * count]))
            units = styled_runs.with_marks(units, runs, fonts).encode("utf-16-le")
            body = struct.pack("<BI", 0, len(units) // 2) + units
        rewritten += _as_bytes(kind) + _as_bytes(len(body)) + body
    return bytes(rewritten)


def _comments(package: Package, sheet_member: str) -> Iterator[str]:
    position = (0, 0)
    for name in package.members(sheet_member, "comments").values():
        for kind, body in _records(package.read(name)):
            if kind == _BRT_BEGIN_COMMENT:
                position = struct.unpack_from("<4xI4xI", body)
            elif kind == _BRT_COMMENT_TEXT:
                units, _ = _units(body, 1)
                yield sheet_styles.comment(position, units.decode("utf-16-le", errors="replace"))


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the kind and the body of each record."""
    position = 0
    while position < len(data):
        kind, position = _number(data, position)
        size, position = _number(data, position)
        yield kind, data[position : position + size]
        position += size


def _units(body: bytes, start: int) -> tuple[bytes, int]:
    """Return a text in UTF-16 that follows its length, and the position after it."""
    (length,) = struct.unpack_from("<I", body, start)
    end = start + 4 + 2 * length
    return body[start + 4 : end], end


def _number(data: bytes | bytearray, start: int) -> tuple[int, int]:
    """Return a number that has seven bits in each of up to four bytes, and the position after it."""
    number = 0
    for index, byte in enumerate(data[start : start + 4]):
        number |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return number, start + index + 1
    raise struct.error("a record is cut short")


def _as_bytes(number: int) -> bytes:
    """Return what `_number` reads."""
    if number < 0x80:
        return bytes([number])
    return bytes([number & 0x7F | 0x80]) + _as_bytes(number >> 7)
