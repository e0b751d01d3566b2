"""What calamine drops or misreads in an XLS file. The numbers are those of [MS-XLS]."""

import io
import re
import struct
from collections.abc import Iterator, Mapping

import olefile

from appliance.reader.formats import old_records, pasted, sheet_styles, styled_runs
from appliance.reader.formats.old_records import Record
from appliance.reader.formats.sheet_styles import SheetStyles
from appliance.reader.formats.styled_runs import Font

_STREAM = "Workbook"  # Excel 95 has another, with other records.

_FORMULA = 0x0006
_NOTE = 0x001C
_FONT = 0x0031
_OBJ = 0x005D
_BOUND_SHEET = 0x0085
_MUL_RK = 0x00BD
_XF = 0x00E0
_SST = 0x00FC
_LABEL_SST = 0x00FD
_TXO = 0x01B6
_RECALC_ID = 0x01C1
_SINGLE_CELLS = {_FORMULA, _LABEL_SST, 0x0203, 0x0204, 0x0205, 0x027E}  # and Number, Label, BoolErr and RK
_SKIPPED_FONT_INDEX = 4
_OT_PICTURE = 0x08

_RESULT_START = 6  # after a formula's row, column and style
# Scripts write the empty text, or 0 with the flag that asks to calculate it when the file is opened.
_PLACEHOLDER = re.compile(rb"\x03\0{5}\xff\xff|\0{8}[\x02\x03]")
_GETTING_DATA = b"\x02\0\x2b\0\0\0\xff\xff"  # the error of a cell that waits for its value

# The flags of a string.
_F_EXT_ST = 0x04
_F_RICH_ST = 0x08


def styles(data: bytes) -> dict[str, SheetStyles]:
    """Return the styles of each sheet, if any font means something."""
    stream = _stream(data)
    records = list(old_records.substream(stream, 0))
    fonts = [Font.of(*struct.unpack_from("<2xH4xH", record.body)) for record in records if record.kind == _FONT]
    fonts.insert(_SKIPPED_FONT_INDEX, Font())
    if all(font == Font() for font in fonts):
        return {}
    fonts_of_styles = [styled_runs.font_at(fonts, record.number("<H")) for record in records if record.kind == _XF]
    struck_styles = {number for number, font in enumerate(fonts_of_styles) if font.is_struck}
    texts: dict[int, str] = {}
    for record in records:
        if record.kind == _SST:
            texts.update(_styled_texts(record, fonts))
    return {name: _sheet_styles(sheet, struck_styles, texts) for name, sheet in _sheets(stream)}


def remarks(data: bytes) -> dict[str, list[str]]:
    """Return each sheet's comments, text boxes and pictures."""
    return {name: _remarks(sheet) for name, sheet in _sheets(_stream(data))}


def mark_missing_results(data: bytes) -> bytes:
    """Return the file with an error in place of each placeholder, unless a spreadsheet program has calculated it."""
    original = _stream(data)
    stream = bytearray(original)
    for kind, start, _ in old_records.places(original, 0):
        if kind == _RECALC_ID:  # It names the program that last calculated the file, and stands before the sheets.
            return data
        result = start + _RESULT_START
        if kind == _FORMULA and _PLACEHOLDER.match(stream, result):
            stream[result : result + len(_GETTING_DATA)] = _GETTING_DATA
    if stream == original:
        return data
    file = io.BytesIO(data)
    olefile.OleFileIO(file).write_stream(_STREAM, bytes(stream))
    return file.getvalue()


def _stream(data: bytes) -> bytes:
    storage = olefile.OleFileIO(io.BytesIO(data))
    if not storage.exists(_STREAM):
        return b""
    stream: bytes = storage.openstream(_STREAM).read()
    return stream


def _sheets(stream: bytes) -> Iterator[tuple[str, Iterator[Record]]]:
    """Yield each sheet's name, as calamine gives it, and its records."""
    for record in old_records.substream(stream, 0):
        if record.kind == _BOUND_SHEET:
            start = record.number("<I2x")
            length = record.number("B")
            name = record.characters(length, flags=record.number("B")).decode("utf-16-le", errors="replace")
            yield name.replace("\0", ""), old_records.substream(stream, start)


def _styled_texts(table: Record, fonts: list[Font]) -> Iterator[tuple[int, str]]:
    """Yield the number and the spelling of each text whose parts have fonts of their own."""
    for number in range(table.number("<4xI")):
        if table.is_at_end:  # Some writers count wrongly.
            return
        length = table.number("<H")
        flags = table.number("B")
        run_count = 0
        phonetic_bytes = 0
        if flags & _F_RICH_ST:
            run_count = table.number("<H")
        if flags & _F_EXT_ST:
            phonetic_bytes = table.number("<I")
        units = table.characters(length, flags)
        runs = [(table.number("<H"), table.number("<H")) for _ in range(run_count)]
        table.skip(phonetic_bytes)
        if runs:
            yield number, styled_runs.with_marks(units, runs, fonts)


def _sheet_styles(sheet: Iterator[Record], struck_styles: set[int], texts: Mapping[int, str]) -> SheetStyles:
    found = SheetStyles()
    for record in sheet:
        if record.kind == _MUL_RK:
            row, first_column = struct.unpack_from("<HH", record.body)
            cells = enumerate(struct.iter_unpack("<H4x", record.body[4:-2]), first_column)
            found.struck.update((row, column) for column, (style,) in cells if style in struck_styles)
        elif record.kind in _SINGLE_CELLS:
            row, column, style = struct.unpack_from("<3H", record.body)
            if style in struck_styles:
                found.struck.add((row, column))
            if record.kind == _LABEL_SST and (text := texts.get(*struct.unpack_from("<6xI", record.body))):
                found.texts[row, column] = text
    return found


def _remarks(sheet: Iterator[Record]) -> list[str]:
    """Each object is followed by its text, if it has one. A later note makes that the comment of a cell."""
    texts: list[str] = []
    places: dict[int, int] = {}  # in `texts`, by the object's id
    for record in sheet:
        if record.kind == _OBJ:
            kind, object_id = struct.unpack_from("<4xHH", record.body)
            places[object_id] = len(texts)
            texts.append("")
            if kind == _OT_PICTURE:
                texts[-1] = pasted.mark("")
        elif record.kind == _TXO and texts and (length := record.number("<10xH")):
            record.skip(len(record.body) - struct.calcsize("<10xH"))
            texts[-1] = record.characters(length, flags=record.number("B")).decode("utf-16-le", errors="replace")
        elif record.kind == _NOTE:
            row, column, object_id = struct.unpack_from("<HH2xH", record.body)
            if object_id in places:
                texts[places[object_id]] = sheet_styles.comment((row, column), texts[places[object_id]])
    return texts
