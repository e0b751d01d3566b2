"""Workbooks, by calamine, which also gives a pack its rows."""

import io
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from typing import TypeAlias

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, PasswordError, SheetTypeEnum

from appliance.reader.blocks import ENCRYPTED, Block, Table
from appliance.reader.formats import formulas, old_excel, pasted, struck_text
from appliance.reader.formats.package import Package, attribute, named, text_under
from appliance.reader.formats.raised_lines import RaisedLines
from appliance.reader.parts import Place, Unread, UnreadableError

SIGNIFICANT_DIGITS = 15  # A spreadsheet shows no more, and those beyond are noise from binary fractions.

_NO_RESULTS = "its formulas were saved without their results. Open it in a spreadsheet program, and save it."

Value: TypeAlias = str | float | date | time | timedelta | CellError


def read(data: bytes, package: Package | None) -> Iterator[Block]:
    remarks: dict[str, list[Block]] = {}
    struck: dict[str, set[tuple[int, int]]] = {}
    raised = RaisedLines()
    if package:
        package.replace(formulas.in_package(package))
        workbook = open_workbook(package.packed(data))
        remarks = _remarks_by_sheet(package)
        struck = _struck_cells_by_sheet(package)
    else:
        workbook = open_workbook(old_excel.mark_missing_results(data))
        raised = RaisedLines(old_excel.texts(data))
    for about in workbook.sheets_metadata:
        yield Place(sheet=about.name)
        if about.typ == SheetTypeEnum.WorkSheet:
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            yield from _Sheet(sheet, raised, struck.get(about.name, set())).blocks()
        yield from remarks.get(about.name, [])
    yield from raised.notices()


def open_workbook(data: bytes) -> CalamineWorkbook:
    """Return the workbook in a file, unless it is encrypted or would unpack beyond the limits."""
    if data.startswith(b"PK"):
        Package(io.BytesIO(data))  # for its check of the size
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError as error:
        raise UnreadableError(ENCRYPTED) from error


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


class _Sheet:
    """Turns one sheet's cells into text."""

    def __init__(self, sheet: CalamineSheet, raised: RaisedLines, struck: set[tuple[int, int]]):
        self._sheet = sheet
        self._raised = raised
        self._struck = struck  # rows and columns
        self._lacks_results = False

    def blocks(self) -> Iterator[Block]:
        yield Table(self._rows(), cites_rows=True)
        if self._lacks_results:  # It is known by now, as a table's rows are read before the next block.
            yield Unread(Place(sheet=self._sheet.name), _NO_RESULTS)

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        if self._sheet.start is not None:
            rows: Iterator[Sequence[Value]] = self._sheet.iter_rows(preserve_errors=True)
            for number, cells in enumerate(rows, 1):
                texts = [self._text(cell) for cell in cells]
                if self._struck:
                    self._strike(texts, number, first_column=self._sheet.start[1] + 1)
                yield number, texts

    def _strike(self, texts: list[str], row: int, first_column: int) -> None:
        for index, text in enumerate(texts):
            if (row, first_column + index) in self._struck and text and "~~" not in text:
                texts[index] = f"~~{text}~~"

    def _text(self, cell: Value) -> str:
        if formulas.is_marked(cell):
            self._lacks_results = True
            return "[no result]"
        if isinstance(cell, str):
            return self._raised.restore(cell)
        return shown(cell)


def _sheet_members(package: Package) -> dict[str, str]:
    """Return the member of each sheet of an XLSX file. Other kinds have none."""
    workbook = package.main_member()
    if not workbook.endswith(".xml"):
        return {}
    members = {each.id: each.target for each in package.related(workbook, "worksheet") if each.target in package.names}
    ids = {sheet.get("name", ""): attribute(sheet, "id") for sheet in named(package.xml(workbook), "sheet")}
    return {name: members[ids[name]] for name in ids if ids[name] in members}


def _struck_cells_by_sheet(package: Package) -> dict[str, set[tuple[int, int]]]:
    members = _sheet_members(package)
    if not members or not (styles := struck_text.styles(package)):
        return {}
    return {name: struck_text.cells(package.read(member), styles) for name, member in members.items()}


def _remarks_by_sheet(package: Package) -> dict[str, list[Block]]:
    """Return each sheet's comments and text boxes, of which calamine says nothing."""
    if members := _sheet_members(package):
        return {name: _remarks(package, member) for name, member in members.items()}
    if "content.xml" not in package.names or b":annotation" not in package.read("content.xml"):
        return {}
    remarks: dict[str, list[Block]] = {}
    for sheet in named(package.xml("content.xml"), "table"):
        remarks[attribute(sheet, "name")] = [f"Comment: {text_under(each)}" for each in named(sheet, "annotation")]
    return remarks


def _remarks(package: Package, member: str) -> list[Block]:
    remarks: list[Block] = []
    for _, kind, target in package.related(member, "comments", "drawing"):
        if target not in package.names:
            continue
        if kind == "drawing":
            drawing = package.xml(target)
            remarks.append(text_under(drawing))
            for picture in named(drawing, "pic"):
                remarks.append(pasted.mark("".join(about.get("descr", "") for about in named(picture, "cNvPr"))))
        else:
            comments = named(package.xml(target), "comment")
            remarks += [f"Comment on {comment.get('ref')}: {text_under(comment)}" for comment in comments]
    return remarks
