"""Workbooks as text."""

from collections.abc import Iterator

from python_calamine import CalamineSheet, SheetTypeEnum

from appliance.reader.blocks import Block, Table
from appliance.reader.formats import formulas
from appliance.reader.formats.workbook import Value, Workbook, shown
from appliance.reader.parts import Place, Unread

_NO_RESULTS = "its formulas were saved without their results. Open it in a spreadsheet program, and save it."


def read(data: bytes) -> Iterator[Block]:
    workbook = Workbook(data)
    remarks = workbook.remarks()
    for about in workbook.sheets:
        yield Place(sheet=about.name)
        if about.typ == SheetTypeEnum.WorkSheet:
            yield from _Sheet(workbook, workbook.sheet(about.name)).blocks()
        yield from remarks.get(about.name, [])


class _Sheet:
    """Turns one sheet's cells into text."""

    def __init__(self, workbook: Workbook, sheet: CalamineSheet):
        self._workbook = workbook
        self._sheet = sheet
        self._lacks_results = False

    def blocks(self) -> Iterator[Block]:
        yield Table(self._rows(), cites_rows=True)
        if self._lacks_results:  # It is known by now, as a table's rows are read before the next block.
            yield Unread(Place(sheet=self._sheet.name), _NO_RESULTS)

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        for number, cells in self._workbook.rows(self._sheet, marks_whole_cells=True):
            yield number, [self._text(cell) for cell in cells]

    def _text(self, cell: Value) -> str:
        if formulas.is_marked(cell):
            self._lacks_results = True
            return "[no result]"
        return shown(cell)
