"""Rewrites what calamine would misread in an XLSB file. The numbers are those of [MS-XLSB]."""

import itertools
import struct
from collections.abc import Iterator

from appliance.reader.formats import signs
from appliance.reader.formats.package import Package

_STYLES = "xl/styles.bin"
_STRINGS = "xl/sharedStrings.bin"
_BRT_FMLA_STRING = 8
_BRT_FMLA_NUM = 9
_BRT_FMLA_ERROR = 11
_BRT_SST_ITEM = 19
_BRT_FONT = 43
_BRT_CALC_PROP = 157
_FONT_SSS = slice(6, 8)
_SUPERSCRIPT = b"\1\0"
_F_RICH_STR = 0x01
_TEXT_START = 5  # after a string's flags and length
_CALC_FLAGS = 24
_F_FULL_CALC_ON_LOAD = 0x01
_RESULT_START = 8  # after a cell's column and style
_PLACEHOLDERS = {_BRT_FMLA_STRING: bytes(4), _BRT_FMLA_NUM: bytes(8)}  # the empty text, and 0
_GETTING_DATA = 0x2B  # the error of a cell that waits for its value


def in_package(package: Package) -> dict[str, bytes]:
    """Return the member with the texts, rewritten, if any font is a superscript."""
    if not {_STYLES, _STRINGS} <= package.names:
        return {}
    fonts = [body for kind, body in _records(memoryview(package.read(_STYLES))) if kind == _BRT_FONT]
    raised_fonts = {index for index, font in enumerate(fonts) if font[_FONT_SSS] == _SUPERSCRIPT}
    if not raised_fonts:
        return {}
    strings = bytearray(package.read(_STRINGS))
    for kind, body in _records(memoryview(strings)):
        if kind == _BRT_SST_ITEM:
            _raise_figures(body, raised_fonts)
    return {_STRINGS: bytes(strings)}


def mark_missing_results(package: Package) -> dict[str, bytes]:
    """If the file asks to be calculated when opened, return its sheets with an error in place of each placeholder."""
    workbook = package.main_member()
    settings = [body for kind, body in _records(memoryview(package.read(workbook))) if kind == _BRT_CALC_PROP]
    if not any(struct.unpack_from("B", body, _CALC_FLAGS)[0] & _F_FULL_CALC_ON_LOAD for body in settings):
        return {}
    sheets = [each.target for each in package.related(workbook, "worksheet")]
    return package.rewritten(sheets, _with_errors_for_placeholders)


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


def _raise_figures(string: memoryview, raised_fonts: set[int]) -> None:
    """Rewrite a string in place, as a raised character is as long as the plain one."""
    flags, length = struct.unpack_from("<BI", string)
    if not flags & _F_RICH_STR:
        return
    text_end = _TEXT_START + 2 * length
    (count,) = struct.unpack_from("<I", string, text_end)
    runs = list(struct.iter_unpack("<HH", string[text_end + 4 :][: 4 * count]))
    units = string[_TEXT_START:text_end]
    for (start, font), (end, _) in itertools.pairwise([*runs, (length, 0)]):
        if font in raised_fonts:
            run = units[2 * start : 2 * end]
            text = bytes(run).decode("utf-16-le", "surrogatepass")
            run[:] = signs.raised(text).encode("utf-16-le", "surrogatepass")


def _records(data: memoryview) -> Iterator[tuple[int, memoryview]]:
    """Yield the kind and the body of each record."""
    position = 0
    while position < len(data):
        kind, position = _number(data, position)
        size, position = _number(data, position)
        yield kind, data[position : position + size]
        position += size


def _number(data: memoryview | bytearray, start: int) -> tuple[int, int]:
    """Return a number that has seven bits in each of up to four bytes, and the position after it."""
    number = 0
    for index, byte in enumerate(data[start : start + 4]):
        number |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return number, start + index + 1
    raise struct.error("a record is cut short")
