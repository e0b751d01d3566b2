"""The text of a DOC file with its styles, of which anydoc drops the raising. The numbers are those of [MS-DOC]."""

import bisect
import functools
import io
import itertools
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

import olefile

from appliance.reader.formats import signs
from appliance.reader.formats.raised_lines import Run

# The text is these stories end to end, and the file's first block has their lengths in this order.
_STORIES = ("body", "footnotes", "headers", "macros", "comments", "endnotes", "text boxes", "text boxes in headers")

# Places in that block.
_FLAGS = 0x0A
_CCP_TEXT = 0x4C
_FC_STSHF = 0xA2
_FC_PLCF_BTE_CHPX = 0xFA
_FC_CLX = 0x1A2

_F_WHICH_TBL_STM = 0x200
_CLXT_PRC = 1
_F_COMPRESSED = 1 << 30
_PAGE_BYTES = 512
_PAGE_NUMBER = (1 << 22) - 1

_SPRM_C_ISTD = 0x4A30
_SPRM_C_ISS = 0x2A48
_SPRM_C_HPS_POS = 0x4845
_ISS_SUPERSCRIPT = 1
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)  # by a property's top three bits. 0: the operand starts with its length
_LEAST_RISE = 5  # half-points. Less only lines the text up with other text.
_STK_CHARACTER = 2
_DEEPEST_STYLE = 11  # styles based on one another that are followed

_FIELD_CODE = re.compile("\x13[^\x13\x14\x15]*")
_LINK = re.compile("\x13 *HYPERLINK[^\x13\x14\x15]*\x14([^\x13\x14\x15]*)\x15")
_WORDS = re.compile("[^\x00-\x1f]+")
_CONTROL = re.compile("[\x00-\x1f]")
# What anydoc makes of the control characters in a line. A picture, a note's mark and a cell's end break it.
_AS_IN_ANYDOC = str.maketrans("\x01\x02\x07\x08\t\x1e", "\n\n\n\n -", "\x05\x14\x15\x1f")


class _Piece(NamedTuple):
    """A stretch of the text, as bytes of the main stream."""

    start: int
    end: int
    encoding: str


class OldWord:
    """An open DOC file."""

    def __init__(self, data: bytes):
        storage = olefile.OleFileIO(io.BytesIO(data))
        self._stream: bytes = storage.openstream("WordDocument").read()
        table_name = "0Table"
        if _number("<H", self._stream, _FLAGS) & _F_WHICH_TBL_STM:
            table_name = "1Table"
        self._table: bytes = storage.openstream(table_name).read()
        self.has_damaged_styles = False
        self._edges: list[int] = []
        try:
            self._edges = list(self._edges_of_raised_text())
        except struct.error:  # The text can be read all the same.
            self.has_damaged_styles = True

    def paragraphs(self, *stories: str) -> Iterator[str]:
        """Yield the paragraphs of these stories, with their raised figures."""
        for _, raised in self._stories(*stories):
            for paragraph in _FIELD_CODE.sub("", raised).split("\r"):
                yield _CONTROL.sub(" ", paragraph).strip()

    def lines(self) -> Iterator[tuple[str, str]]:
        """Yield each line that anydoc gives, in its order: flat, and with its raised figures."""
        for flat, raised in self._stories("body", "footnotes", "endnotes"):
            yield from zip(_as_in_anydoc(flat), _as_in_anydoc(raised), strict=True)

    def _stories(self, *wanted: str) -> Iterator[tuple[str, str]]:
        """Yield the text of each of these stories: flat, and with its raised figures."""
        lengths = struct.unpack_from(f"<{len(_STORIES)}I", self._stream, _CCP_TEXT)
        ends = list(itertools.accumulate(2 * length for length in lengths))
        flat, raised = self._text
        for story, (start, end) in zip(_STORIES, itertools.pairwise([0, *ends]), strict=True):
            if story in wanted:
                yield _decoded(flat[start:end]), _decoded(raised[start:end])

    @functools.cached_property
    def _text(self) -> tuple[bytes, bytes]:
        """All the text in UTF-16: flat, and with its raised figures, which are as long as the plain ones."""
        flat = bytearray()
        raised = bytearray()
        for is_raised, runs in itertools.groupby(self._runs(), key=lambda run: run.is_raised):
            units = b"".join(run.units for run in runs)
            flat += units
            if is_raised:
                text = units.decode("utf-16-le", "surrogatepass")
                units = _WORDS.sub(lambda words: signs.raised(words[0]), text).encode("utf-16-le", "surrogatepass")
            raised += units
        return bytes(flat), bytes(raised)

    def _runs(self) -> Iterator[Run]:
        for piece in self._pieces():
            first = bisect.bisect_right(self._edges, piece.start)
            cuts = self._edges[first : bisect.bisect_left(self._edges, piece.end)]
            for passed, (start, end) in enumerate(itertools.pairwise([piece.start, *cuts, piece.end]), first):
                units = self._stream[start:end]
                if piece.encoding != "utf-16-le":
                    units = units.decode(piece.encoding, errors="replace").encode("utf-16-le")
                if units:
                    yield Run(units, is_raised=passed % 2 == 1)

    def _pieces(self) -> Iterator[_Piece]:
        clx = self._part_of_table(_FC_CLX)
        offset = 0
        while _number("B", clx, offset) == _CLXT_PRC:
            offset += struct.calcsize("<BH") + _number("<xH", clx, offset)
        size = _number("<xI", clx, offset)
        offset += struct.calcsize("<BI")
        for first, last, start in _entries(clx[offset : offset + size], "<2xI2x"):
            if start & _F_COMPRESSED:
                start = (start - _F_COMPRESSED) // 2
                yield _Piece(start, start + last - first, "cp1252")
            else:
                yield _Piece(start, start + 2 * (last - first), "utf-16-le")

    def _edges_of_raised_text(self) -> Iterator[int]:
        """Yield where each raised run starts and ends in the main stream, in order."""
        raising_styles = _raising_styles(self._part_of_table(_FC_STSHF))
        for _, _, number in _entries(self._part_of_table(_FC_PLCF_BTE_CHPX), "<I"):
            page_start = (number & _PAGE_NUMBER) * _PAGE_BYTES
            page = self._stream[page_start : page_start + _PAGE_BYTES]
            count = _number("B", page, _PAGE_BYTES - 1)
            for start, end, half_offset in _entries(page[: 4 + 5 * count], "B"):
                if half_offset and _raises(_counted("B", page, 2 * half_offset), raising_styles):
                    yield start
                    yield end

    def _part_of_table(self, place: int) -> bytes:
        start, size = struct.unpack_from("<II", self._stream, place)
        return self._table[start : start + size]


def _raising_styles(sheet: bytes) -> set[int]:
    """Return the numbers of the character styles that raise their text."""
    styles = list(_character_styles(sheet))
    raising: set[int] = set()
    for _ in range(_DEEPEST_STYLE):  # A style may be based on a later one.
        raising = {number for number, base, properties in styles if _raises(properties, raising, base)}
    return raising


def _character_styles(sheet: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Yield the number of each, that of the style which it is based on, and its properties."""
    header = _counted("<H", sheet, 0)
    count, name_start = struct.unpack_from("<HH", header)
    offset = 2 + len(header)
    for number in range(count):
        style = _counted("<H", sheet, offset)
        offset += 2 + len(style) + len(style) % 2
        if not style:
            continue
        base, kind = divmod(_number("<H", style, 2), 16)
        if kind == _STK_CHARACTER:
            name_end = name_start + 4 + 2 * _number("<H", style, name_start)  # with its length, and a NUL
            yield number, base, _counted("<H", style, name_end)


def _raises(properties: bytes, raising_styles: set[int], style: int | None = None) -> bool:
    """Return whether these character properties, on top of a style, raise the text."""
    values = dict(_values(properties))
    if values.get(_SPRM_C_HPS_POS, 0) >= _LEAST_RISE:
        return True
    if _SPRM_C_ISS in values:
        return values[_SPRM_C_ISS] == _ISS_SUPERSCRIPT
    return values.get(_SPRM_C_ISTD, style) in raising_styles


def _values(properties: bytes) -> Iterator[tuple[int, int]]:
    """Yield the kind and the value of each property."""
    offset = 0
    while offset + 2 < len(properties):
        kind = _number("<H", properties, offset)
        offset += 2
        size = _OPERAND_BYTES[kind >> 13] or 1 + properties[offset]
        yield kind, int.from_bytes(properties[offset : offset + size], "little", signed=True)
        offset += size


def _entries(listing: bytes, form: str) -> Iterator[tuple[int, int, int]]:
    """Yield each entry of a list of stretches: where it starts and ends, and its value. All the edges come first."""
    count = max(len(listing) - 4, 0) // (4 + struct.calcsize(form))
    edges = struct.unpack_from(f"<{count + 1}I", listing)
    for index, (start, end) in enumerate(itertools.pairwise(edges)):
        yield start, end, _number(form, listing, 4 * len(edges) + index * struct.calcsize(form))


def _counted(form: str, data: bytes, offset: int) -> bytes:
    """Return the bytes that follow their count."""
    start = offset + struct.calcsize(form)
    return data[start : start + _number(form, data, offset)]


def _number(form: str, data: bytes, offset: int) -> int:
    (number,) = struct.unpack_from(form, data, offset)
    return int(number)


def _decoded(units: bytes) -> str:
    return units.decode("utf-16-le", errors="replace").translate(signs.SYMBOL_FONT)


def _as_in_anydoc(story: str) -> list[str]:
    with_links_apart = _LINK.sub("\n\\1\n", story)
    return _FIELD_CODE.sub("", with_links_apart).translate(_AS_IN_ANYDOC).splitlines()
