"""Marks the formulas that a script saved without their results. The library would give an empty cell, or 0."""

import re

from python_calamine import CellError, CellErrorType

from appliance.reader.formats.package import Package

MARK = "\ue000no result"  # the text that such a cell is given. In XLS and XLSB it gets an error, as no text would fit.

# Some writers give each tag the prefix `x:`.
_NOTHING = rb"(?:\s*<(?:x:)?v(?: ?/|></(?:x:)?v)>)?\s*</(?:x:)?c>"
_NOTHING_OR_ZERO = rb"(?:%b|<v>0</v></c>)" % _NOTHING
_FORMULA = rb"<(?:x:)?f\b[^<>]*(?:/>|>[^<]*</(?:x:)?f>)"
# A result that is an empty text has the type `str`, and an empty value.
_NOT_EMPTY_TEXT = rb'(?![^<>]*t="str"[^<>]*>\s*%b\s*<(?:x:)?v)' % _FORMULA
_CELL = rb"<(?P<prefix>(?:x:)?)c\b%b(?P<attributes>[^<>]*)(?<!/)>\s*%b" % (_NOT_EMPTY_TEXT, _FORMULA)
_REFERENCE = re.compile(rb'\sr="[^"]*"')
_IS_UNCALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')

_IN_OPEN_DOCUMENT = re.compile(
    rb"(<table:table-cell(?=[^<>]* table:formula=)(?![^<>]*:value-type=)[^<>]*?)(?:/>|></table:table-cell>)"
)


def is_marked(cell: object) -> bool:
    """Return whether a cell, as the library gives it, is such a formula."""
    if isinstance(cell, CellError):
        return cell.type == CellErrorType.GettingData
    return cell == MARK


def in_open_document(package: Package) -> dict[str, bytes]:
    """Return the content of an ODS file with such cells marked, if it has any."""
    return package.rewritten(["content.xml"], _in_content)


def is_uncalculated(package: Package) -> bool:
    """Return whether an XLSX file asks to be calculated when it is opened. A result of 0 then only holds a place."""
    return bool(_IS_UNCALCULATED.search(package.read(package.main_member())))


def in_worksheet(sheet: bytes, *, has_placeholders: bool) -> bytes:
    """Return a sheet of an XLSX file with such cells marked."""
    no_result = _NOTHING
    if has_placeholders:
        no_result = _NOTHING_OR_ZERO
    if not re.search(b"f>" + no_result, sheet):  # This is far quicker than a look at each cell.
        return sheet
    return re.sub(_CELL + no_result, _marked_cell, sheet)


def _in_content(content: bytes) -> bytes:
    if b"table:formula=" not in content:
        return content
    marked = rb'\1 office:value-type="string"><text:p>%b</text:p></table:table-cell>' % MARK.encode()
    return _IN_OPEN_DOCUMENT.sub(marked, content)


def _marked_cell(cell: re.Match[bytes]) -> bytes:
    reference = b"".join(_REFERENCE.findall(cell["attributes"])).decode(errors="replace")
    x = cell["prefix"].decode()
    return f'<{x}c{reference} t="inlineStr"><{x}is><{x}t>{MARK}</{x}t></{x}is></{x}c>'.encode()
