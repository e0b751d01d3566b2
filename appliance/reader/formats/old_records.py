"""The records of an XLS file. The numbers are those of [MS-XLS]."""

import bisect
import struct
from collections.abc import Iterator

_HEADER = struct.Struct("<HH")
_BOF = 0x0809
_EOF = 0x000A
_CONTINUE = 0x003C
_BIFF8 = b"\x00\x06"  # the version in a BOF, since Excel 97
_F_HIGH_BYTE = 0x01  # of a string


class Record:
    """A record, with those that continue it. Its methods read on from where the last one stopped."""

    def __init__(self, kind: int, body: bytes):
        self.kind = kind
        self.body = body  # without what continues it
        self._data: bytes | bytearray = body
        self._ends = [len(body)]
        self._position = 0

    @property
    def is_at_end(self) -> bool:
        return self._position >= len(self._data)

    def continue_with(self, body: bytes) -> None:
        if self._data is self.body:
            self._data = bytearray(self.body)
        self._data += body
        self._ends.append(len(self._data))

    def number(self, form: str) -> int:
        (number,) = struct.unpack_from(form, self._data, self._position)
        self.skip(struct.calcsize(form))
        return int(number)

    def skip(self, size: int) -> None:
        self._position += size

    def characters(self, count: int, flags: int) -> bytes:
        """Return a string in UTF-16. Where it goes on in the next record, that begins with new flags."""
        units = b""
        while True:
            missing = count - len(units) // 2
            if flags & _F_HIGH_BYTE:
                units += self._from_this_part(2 * missing)
            else:
                units += self._from_this_part(missing).decode("latin-1").encode("utf-16-le")
            if len(units) // 2 == count:
                return units
            flags = self.number("B")

    def _from_this_part(self, size: int) -> bytes:
        start = self._position
        self._position = min(start + size, self._ends[bisect.bisect_left(self._ends, start)])
        return bytes(self._data[start : self._position])


def places(stream: bytes, position: int) -> Iterator[tuple[int, int, int]]:
    """Yield the kind of each record from a position on, and where its body starts and ends."""
    while position + _HEADER.size <= len(stream):
        kind, size = _HEADER.unpack_from(stream, position)
        start = position + _HEADER.size
        position = start + size
        yield kind, start, position


def substream(stream: bytes, position: int) -> Iterator[Record]:
    """Yield the records of the workbook's head or of a sheet, but not those of a chart within it."""
    if not stream.startswith(_BIFF8, position + _HEADER.size):
        return
    depth = 0
    last = None
    for kind, start, end in places(stream, position):
        if kind == _CONTINUE:
            if last:
                last.continue_with(stream[start:end])
            continue
        if last:
            yield last
        last = None
        if kind == _BOF:
            depth += 1
        elif kind == _EOF and depth == 1:
            return
        elif kind == _EOF:
            depth -= 1
        elif depth == 1:
            last = Record(kind, stream[start:end])
