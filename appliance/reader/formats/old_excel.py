"""What calamine drops of an XLS file: styles, and that a formula has no result. The numbers are those of [MS-XLS]."""

import bisect
import io
import itertools
import re
import struct
from collections.abc import Iterator

import olefile

from appliance.reader.formats.raised_lines import Run

_RECORD_HEADER = struct.Struct("<HH")
_FORMULA = 0x0006
_EOF = 0x000A
_FONT = 0x0031
_CONTINUE = 0x003C
_SST = 0x00FC
_RECALC_ID = 0x01C1
_FONT_SSS = slice(8, 10)
_SUPERSCRIPT = b"\1\0"
_SKIPPED_FONT_INDEX = 4

_RESULT_START = 6  # after a formula's row, column and style
# Scripts write the empty text, or 0 with the flag that asks to calculate it when the file is opened.
_PLACEHOLDER = re.compile(rb"\x03\0{5}\xff\xff|\0{8}[\x02\x03]")
_GETTING_DATA = b"\x02\0\x2b\0\0\0\xff\xff"  # the error of a cell that waits for its value

# The flags of a string.
_F_HIGH_BYTE = 0x01
_F_EXT_ST = 0x04
_F_RICH_ST = 0x08


def texts(data: bytes) -> Iterator[list[Run]]:
    """Yield each text that the cells hold, unless no font is a superscript."""
    storage = olefile.OleFileIO(io.BytesIO(data))
    if not storage.exists("Workbook"):  # Excel 95 has another stream, and no table of strings.
        return
    records = list(_global_records(storage.openstream("Workbook")))
    fonts = [body[_FONT_SSS] == _SUPERSCRIPT for kind, body in records if kind == _FONT]
    fonts.insert(_SKIPPED_FONT_INDEX, False)
    raised_fonts = {index for index, is_raised in enumerate(fonts) if is_raised}
    if not raised_fonts:
        return
    for index, (kind, body) in enumerate(records):
        if kind == _SST:
            continued = itertools.takewhile(lambda record: record[0] == _CONTINUE, records[index + 1 :])
            yield from _StringTable([body, *(more for _, more in continued)], raised_fonts).texts()


def mark_missing_results(data: bytes) -> bytes:
    """Return the file with an error in place of each placeholder, unless a spreadsheet program has calculated it."""
    file = io.BytesIO(data)
    storage = olefile.OleFileIO(file)
    if not storage.exists("Workbook"):
        return data
    original = storage.openstream("Workbook").read()
    stream = bytearray(original)
    position = 0
    while position + _RECORD_HEADER.size <= len(stream):
        kind, size = _RECORD_HEADER.unpack_from(stream, position)
        position += _RECORD_HEADER.size
        if kind == _RECALC_ID:  # It names the program that last calculated the file, and stands before the sheets.
            return data
        result = position + _RESULT_START
        if kind == _FORMULA and _PLACEHOLDER.match(stream, result):
            stream[result : result + len(_GETTING_DATA)] = _GETTING_DATA
        position += size
    if stream != original:
        storage.write_stream("Workbook", bytes(stream))
    return file.getvalue()


def _global_records(stream: io.BytesIO) -> Iterator[tuple[int, bytes]]:
    """Yield the kind and the body of each record before the first sheet."""
    while True:
        kind, size = _RECORD_HEADER.unpack(stream.read(_RECORD_HEADER.size))
        if kind == _EOF:
            return
        yield kind, stream.read(size)


class _StringTable:
    """The record SST, with those that continue it."""

    def __init__(self, bodies: list[bytes], raised_fonts: set[int]):
        self._data = io.BytesIO(b"".join(bodies))
        self._ends = list(itertools.accumulate(map(len, bodies)))
        self._raised_fonts = raised_fonts

    def texts(self) -> Iterator[list[Run]]:
        for _ in range(self._number("<4xI")):
            yield self._text()

    def _text(self) -> list[Run]:
        length = self._number("<H")
        flags = self._number("B")
        run_count = 0
        phonetic_bytes = 0
        if flags & _F_RICH_ST:
            run_count = self._number("<H")
        if flags & _F_EXT_ST:
            phonetic_bytes = self._number("<I")
        units = self._characters(length, flags)

        runs = []
        start = 0
        is_raised = False
        for _ in range(run_count):
            end = 2 * self._number("<H")
            runs.append(Run(units[start:end], is_raised))
            start = end
            is_raised = self._number("<H") in self._raised_fonts
        self._data.read(phonetic_bytes)
        return [*runs, Run(units[start:], is_raised)]

    def _characters(self, count: int, flags: int) -> bytes:
        """Return a string in UTF-16. Where it goes on in the next record, that begins with new flags."""
        units = b""
        while True:
            position = self._data.tell()
            left_in_record = self._ends[bisect.bisect_left(self._ends, position)] - position
            missing = count - len(units) // 2
            if flags & _F_HIGH_BYTE:
                units += self._data.read(min(2 * missing, left_in_record))
            else:
                units += self._data.read(min(missing, left_in_record)).decode("latin-1").encode("utf-16-le")
            if len(units) // 2 == count:
                return units
            flags = self._number("B")

    def _number(self, form: str) -> int:
        (number,) = struct.unpack(form, self._data.read(struct.calcsize(form)))
        return int(number)
