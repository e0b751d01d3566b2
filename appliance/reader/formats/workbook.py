"""A workbook as calamine reads it, with what that drops put back. The reader and the tables of packs both use it."""

import io
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from typing import TypeAlias

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, PasswordError, SheetMetadata

from appliance.reader.blocks import ENCRYPTED
from appliance.reader.formats import binary_excel, formulas, old_excel, open_sheets, struck_text, xml_excel
from appliance.reader.formats.open_styles import CONTENT
from appliance.reader.formats.package import Package
from appliance.reader.formats.sheet_styles import Position, SheetStyles
from appliance.reader.parts import UnreadableError

SIGNIFICANT_DIGITS = 15  # A spreadsheet shows no more, and those beyond are noise from binary fractions.

Value: TypeAlias = str | float | date | time | timedelta | CellError


class Workbook:
    """An XLSX, XLSB, XLS or ODS file, unless it is encrypted or would unpack beyond the limits."""

    def __init__(self, data: bytes):
        self._data = data
        self._package: Package | None = None
        self._styles: dict[str, SheetStyles] = {}
        if data.startswith(b"PK"):
            self._package = Package(io.BytesIO(data))
            self._styles = _rewrite(self._package)
            self._book = _open(self._package.packed(data))
        else:
            self._book = _open(old_excel.mark_missing_results(data))
            self._styles = old_excel.styles(data)

    @property
    def sheets(self) -> list[SheetMetadata]:
        return self._book.sheets_metadata

    def sheet(self, name: str, *, with_merges: bool = False) -> CalamineSheet:
        is_ods = self._package and CONTENT in self._package.names  # calamine cannot tell the merges of those.
        return self._book.get_sheet_by_name(name, load_merged_cells=with_merges and not is_ods)

    def merges(self, sheet: CalamineSheet) -> list[tuple[Position, Position]]:
        """Return the first and the last position of each merged cell, in a sheet that was got with them."""
        if self._package and CONTENT in self._package.names:
            return open_sheets.merges(self._package, sheet.name)
        return sheet.merged_cell_ranges

    def rows(self, sheet: CalamineSheet, *, marks_whole_cells: bool) -> Iterator[tuple[int, Sequence[Value]]]:
        """Yield each row with its number. A part of a cell that is struck out is always marked."""
        if sheet.start is None:
            return
        _, first_column = sheet.start  # Rows are given without the empty columns at their left.
        styles = self._styles.get(sheet.name)
        rows: Iterator[Sequence[Value]] = sheet.iter_rows(preserve_errors=True)
        for row, cells in enumerate(rows):
            if styles:
                numbered = enumerate(cells, first_column)
                cells = [_styled(cell, (row, column), styles, marks_whole_cells) for column, cell in numbered]
            yield row + 1, cells

    def remarks(self) -> dict[str, list[str]]:
        """Return each sheet's comments, text boxes and pictures."""
        if not self._package:
            return old_excel.remarks(self._data)
        if CONTENT in self._package.names:
            return open_sheets.remarks(self._package)
        if self._package.main_member().endswith(".bin"):
            return binary_excel.remarks(self._package)
        return xml_excel.remarks(self._package)


def shown(value: Value) -> str:
    """Return a cell's value as text."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, (int, float)):
        if value % 1 == 0:  # A long one may be an id, and must not get an exponent.
            return str(int(value))
        return f"{value:.{SIGNIFICANT_DIGITS}g}"
    if isinstance(value, datetime):
        return value.isoformat(" ")
    if isinstance(value, CellError):
        return str(value.value)
    return str(value)


def _rewrite(package: Package) -> dict[str, SheetStyles]:
    if CONTENT in package.names:
        return open_sheets.rewrite(package)
    if package.main_member() not in package.names:  # calamine will say what is wrong with it.
        return {}
    if package.main_member().endswith(".bin"):
        return binary_excel.rewrite(package)
    return xml_excel.rewrite(package)


def _open(data: bytes) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError as error:
        raise UnreadableError(ENCRYPTED) from error


def _styled(cell: Value, position: Position, styles: SheetStyles, marks_whole_cells: bool) -> Value:
    cell = styles.texts.get(position, cell)
    is_struck = position in styles.struck
    if not isinstance(cell, str) and not (is_struck and marks_whole_cells):
        return cell
    if formulas.is_marked(cell) or (not is_struck and shown(cell).isascii()):
        return cell
    runs = struck_text.runs(shown(cell), is_struck_around=is_struck)
    if not marks_whole_cells and all(run.is_struck or not run.text.strip() for run in runs):
        return "".join(run.text for run in runs)
    return struck_text.spelt(runs)
