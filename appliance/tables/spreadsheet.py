"""Reads the workbooks of Excel and LibreOffice: xlsx, xlsm, xlsb, xls and ods."""

import itertools
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from python_calamine import CalamineError, CalamineSheet, SheetTypeEnum, SheetVisibleEnum

from appliance.base.errors import did_you_mean
from appliance.reader.formats import formulas
from appliance.reader.formats.sheet_styles import Position
from appliance.reader.formats.workbook import Value, Workbook, shown
from appliance.reader.parts import UnreadableError
from appliance.tables.declaration import Declaration
from appliance.tables.grid import HEADER_WITHIN, Grid, Header, find_header
from appliance.tables.raw import ROWS_AT_ONCE, Numeral, RawCell, RawTable, SourceError, Unusable

_NO_RESULT = Unusable("its formula was saved without its result. Open the file in a spreadsheet program, and save it")


def read(declaration: Declaration, data: bytes) -> RawTable:
    """Return the rows of the declared sheet, or else of the one sheet that has the columns."""
    with _refusing_damage():
        workbook = Workbook(data)
        sheets = [workbook.sheet(name, with_merges=True) for name in _sheet_names(declaration, workbook)]
    sheet, header = _choose_sheet(declaration, workbook, sheets)
    raw = RawTable(len(declaration.columns))
    raw.line_word = f"sheet {sheet.name}, row"
    raw.point_is_usual = False  # of numbers that were typed as text
    grid = Grid(declaration, header, raw)
    with _refusing_damage():
        merges = workbook.merges(sheet)
    if row := _first_merged_row(sheet, merges, header, grid.positions):
        raise SourceError("a cell is merged with those below it. Give each row its own", raw.place(row))
    rows = itertools.islice(_rows(workbook, sheet), header.line, None)
    while batch := list(itertools.islice(rows, ROWS_AT_ONCE)):
        grid.add([number for number, _ in batch], [cells for _, cells in batch])
    return raw


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except UnreadableError as error:
        raise SourceError(str(error).rstrip(".")) from error
    except (CalamineError, BadZipFile, ParseError, OSError, LookupError, ValueError, struct.error, zlib.error) as error:
        raise SourceError(f"it cannot be read as a spreadsheet: {str(error).rstrip('.')}") from error


def _first_merged_row(
    sheet: CalamineSheet, merges: list[tuple[Position, Position]], header: Header, positions: list[int]
) -> int | None:
    """Return where a declared column has one cell for several rows. All but the first would seem to be empty."""
    _, first_column = sheet.start or (0, 0)  # Rows are given without the empty columns at their left.
    for (top, left), (bottom, right) in merges:
        if bottom > top >= header.line and any(left <= first_column + position <= right for position in positions):
            return top + 1
    return None


def _choose_sheet(
    declaration: Declaration, workbook: Workbook, sheets: list[CalamineSheet]
) -> tuple[CalamineSheet, Header]:
    candidates = [
        (sheet, find_header(declaration, itertools.islice(_rows(workbook, sheet), HEADER_WITHIN))) for sheet in sheets
    ]
    fitting = [sheet.name for sheet, header in candidates if not header.missing]
    if len(fitting) > 1:
        raise SourceError(f"the sheets {', '.join(fitting)} all have the columns. Choose, as in `sheet: {fitting[0]}`")
    return min(candidates, key=lambda candidate: (len(candidate[1].missing), not candidate[1].names))


def _sheet_names(declaration: Declaration, workbook: Workbook) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets if sheet.typ == SheetTypeEnum.WorkSheet]
    if not declaration.sheet:
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        if not names:
            raise SourceError("it shows no sheet of cells. To read a hidden one, name it with `sheet`")
        return names
    names = [sheet.name for sheet in sheets if sheet.name.casefold() == declaration.sheet.casefold()]
    if not names:
        known = [sheet.name for sheet in workbook.sheets]
        hint = did_you_mean(declaration.sheet, known)
        raise SourceError(f"it has no sheet {declaration.sheet}.{hint} It has: {', '.join(known)}")
    return names


def _rows(workbook: Workbook, sheet: CalamineSheet) -> Iterator[tuple[int, list[RawCell]]]:
    """A cell that is wholly struck out counts, as it does in the sheet's own sums."""
    for number, cells in workbook.rows(sheet, marks_whole_cells=False):
        yield number, [_as_raw(cell) for cell in cells]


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
