"""Reads the workbooks of Excel and LibreOffice: xlsx, xlsm, xlsb, xls and ods."""

import io
import itertools
import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from datetime import date, time, timedelta
from typing import TypeAlias
from xml.etree.ElementTree import Element, ParseError
from zipfile import BadZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from appliance.base.errors import did_you_mean
from appliance.reader.formats import formulas, old_excel, raised_figures
from appliance.reader.formats.package import Package, attribute, named
from appliance.reader.formats.raised_lines import RaisedLines
from appliance.reader.formats.sheets import Value, open_workbook, shown
from appliance.reader.parts import UnreadableError
from appliance.tables.declaration import Declaration
from appliance.tables.grid import HEADER_WITHIN, Grid, Header, find_header
from appliance.tables.raw import ROWS_AT_ONCE, Numeral, RawCell, RawTable, SourceError, Unusable

_Range: TypeAlias = tuple[tuple[int, int], tuple[int, int]]  # top and left, and bottom and right, counted from 0

_SPANS_ROWS = re.compile(rb'number-rows-spanned="(?!1")')
_NO_RESULT = Unusable("its formula was saved without its result. Open the file in a spreadsheet program, and save it")
_MAY_BE_RAISED = "may have raised figures, which would read as if they were not: 10³ as 103. Save the file as xlsx"


def read(declaration: Declaration, data: bytes) -> RawTable:
    """Return the rows of the declared sheet, or else of the one sheet that has the columns."""
    try:
        tells_merges = not _is_ods(data)  # The library cannot tell the merged cells of an ods file.
        workbook = open_workbook(_rewritten(data, is_ods=not tells_merges))
        raised = _raised_lines(data)
        names = _sheet_names(declaration, workbook)
        sheets = [workbook.get_sheet_by_name(name, load_merged_cells=tells_merges) for name in names]
    except UnreadableError as error:
        raise SourceError(str(error).rstrip(".")) from error
    except (CalamineError, BadZipFile, ParseError, OSError, ValueError, struct.error, zlib.error) as error:
        raise SourceError(f"it cannot be read as a spreadsheet: {str(error).rstrip('.')}") from error
    sheet, header = _choose_sheet(declaration, sheets, raised)
    raw = RawTable(len(declaration.columns))
    raw.line_word = f"sheet {sheet.name}, row"
    raw.point_is_usual = False  # of numbers that were typed as text
    grid = Grid(declaration, header, raw)
    if tells_merges:
        merges = sheet.merged_cell_ranges
    else:
        merges = _merges_in_ods(data, sheet.name)
    if row := _first_merged_row(sheet, merges, header, grid.positions):
        raise SourceError("a cell is merged with those below it. Give each row its own", raw.place(row))
    rows = itertools.islice(_rows(sheet, raised), header.line, None)
    while batch := list(itertools.islice(rows, ROWS_AT_ONCE)):
        grid.add([number for number, _ in batch], [cells for _, cells in batch])
    return raw


def _is_ods(data: bytes) -> bool:
    return data.startswith(b"PK") and "content.xml" in Package(io.BytesIO(data)).names


def _rewritten(data: bytes, *, is_ods: bool) -> bytes:
    """Return the file with what the library would miss as text: superscripts, and formulas that have no result."""
    if not data.startswith(b"PK"):
        return old_excel.mark_missing_results(data)
    package = Package(io.BytesIO(data))
    if is_ods or package.main_member().endswith(".bin"):
        package.replace(raised_figures.in_package(package, "ods" if is_ods else "xlsx"))
        package.replace(formulas.in_package(package))
    elif package.main_member() in package.names:
        package.replace(_rewritten_sheets(package))
    return package.packed(data)


def _rewritten_sheets(package: Package) -> dict[str, bytes]:
    """Return the members of an xlsx file that change. Each is unpacked only once, as it may be large."""
    has_placeholders = formulas.is_uncalculated(package)
    related = package.related(package.main_member(), "sharedStrings", "worksheet")
    return package.rewritten(
        [each.target for each in related],
        lambda member: formulas.in_worksheet(raised_figures.in_workbook(member), has_placeholders=has_placeholders),
    )


def _raised_lines(data: bytes) -> RaisedLines:
    """Return the raised figures of an xls file, which cannot be rewritten before it is read."""
    if data.startswith(b"PK"):
        return RaisedLines()
    raised = RaisedLines(old_excel.texts(data))
    if raised.is_damaged:
        raise SourceError(f"it {_MAY_BE_RAISED}")
    return raised


def _merges_in_ods(data: bytes, sheet_name: str) -> list[_Range]:
    """Return the merged cells of a sheet, unless none in the file spans rows."""
    package = Package(io.BytesIO(data))
    if not _SPANS_ROWS.search(package.read("content.xml")):
        return []
    merges: list[_Range] = []
    try:
        for sheet in named(package.xml("content.xml"), "table"):
            if attribute(sheet, "name") == sheet_name:
                merges += _spans(sheet)
    except (ParseError, ValueError) as error:
        raise SourceError(f"it cannot be read as a spreadsheet: {error}") from error
    return merges


def _spans(sheet: Element) -> Iterator[_Range]:
    top = 0
    for row in named(sheet, "table-row"):
        left = 0
        for cell in named(row, "table-cell", "covered-table-cell"):
            if height := attribute(cell, "number-rows-spanned"):
                width = attribute(cell, "number-columns-spanned") or "1"
                yield (top, left), (top + int(height) - 1, left + int(width) - 1)
            left += int(attribute(cell, "number-columns-repeated") or "1")
        top += int(attribute(row, "number-rows-repeated") or "1")


def _first_merged_row(sheet: CalamineSheet, merges: list[_Range], header: Header, positions: list[int]) -> int | None:
    """Return where a declared column has one cell for several rows. All but the first would seem to be empty."""
    _, first_column = sheet.start or (0, 0)  # Rows are given without the empty columns at their left.
    for (top, left), (bottom, right) in merges:
        if bottom > top >= header.line and any(left <= first_column + position <= right for position in positions):
            return top + 1
    return None


def _choose_sheet(
    declaration: Declaration, sheets: list[CalamineSheet], raised: RaisedLines
) -> tuple[CalamineSheet, Header]:
    candidates = [
        (sheet, find_header(declaration, itertools.islice(_rows(sheet, raised), HEADER_WITHIN))) for sheet in sheets
    ]
    fitting = [sheet.name for sheet, header in candidates if not header.missing]
    if len(fitting) > 1:
        raise SourceError(f"the sheets {', '.join(fitting)} all have the columns. Choose, as in `sheet: {fitting[0]}`")
    return min(candidates, key=lambda candidate: (len(candidate[1].missing), not candidate[1].names))


def _sheet_names(declaration: Declaration, workbook: CalamineWorkbook) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if not declaration.sheet:
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        if not names:
            raise SourceError("it shows no sheet of cells. To read a hidden one, name it with `sheet`")
        return names
    names = [sheet.name for sheet in sheets if sheet.name.casefold() == declaration.sheet.casefold()]
    if not names:
        hint = did_you_mean(declaration.sheet, workbook.sheet_names)
        raise SourceError(f"it has no sheet {declaration.sheet}.{hint} It has: {', '.join(workbook.sheet_names)}")
    return names


def _rows(sheet: CalamineSheet, raised: RaisedLines) -> Iterator[tuple[int, list[RawCell]]]:
    if sheet.start is None:
        return
    rows: Iterator[Sequence[Value]] = sheet.iter_rows(preserve_errors=True)
    for number, cells in enumerate(rows, 1):
        row = [_as_raw(cell) for cell in cells]
        if raised.has_figures:
            row = [_restored(cell, raised) for cell in row]
        yield number, row


def _restored(cell: RawCell, raised: RaisedLines) -> RawCell:
    if not isinstance(cell, str):
        return cell
    if any(line.strip() in raised.in_both_forms for line in cell.splitlines()):
        return Unusable(f"it {_MAY_BE_RAISED}")
    return raised.restore(cell)


def _as_raw(cell: Value) -> RawCell:
    if isinstance(cell, str):
        if cell == formulas.MARK:
            return _NO_RESULT
        return cell
    if isinstance(cell, bool):
        return shown(cell)
    if isinstance(cell, (int, float)):
        return Numeral(shown(cell), is_as_typed=cell % 1 == 0)
    if isinstance(cell, (date, time)):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        return _as_raw(cell.total_seconds())
    if formulas.is_marked(cell):
        return _NO_RESULT
    return Unusable(f"it holds the error {cell.value}")
