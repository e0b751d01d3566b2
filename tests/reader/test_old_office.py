"""What the libraries drop of XLS, XLSB, DOC and PPT files: raised figures, and that a formula has no result."""

import itertools
import struct

import pytest

from appliance.reader.formats import old_powerpoint
from appliance.reader.formats.raised_lines import RaisedLines, Run
from tests.harness.documents import open_document, relationships, zipped
from tests.reader.helpers import items, passages, text, unread
from tests.tables.helpers import declare, rows, why_unknown

FREE, END_OF_CHAIN, FAT_SECTOR = 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD
RAISED_FONT = 5
STRUCK_FONT = 6


def compound_file(streams):
    """An OLE file with up to three streams of eight sectors. Sector 0 has their chains, and 1 the directory."""

    def entry(title, kind, next_sibling, child, start, size):
        spelt = f"{title}\0".encode("utf-16-le")
        return struct.pack("<64sHBB3I36xIQ", spelt, len(spelt), kind, 1, FREE, next_sibling, child, start, size)

    header = bytes.fromhex("d0cf11e0a1b11ae1")
    header += struct.pack("<16x5H10x8I", 0x3E, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, END_OF_CHAIN, 0, END_OF_CHAIN, 0)
    chains = struct.pack("<2I", FAT_SECTOR, END_OF_CHAIN)
    directory = entry("Root Entry", 5, FREE, 1, END_OF_CHAIN, 0)
    for number, name in enumerate(streams, 1):
        start = 8 * number - 6
        chains += struct.pack("<8I", *range(start + 1, start + 8), END_OF_CHAIN)
        directory += entry(name, 2, number + 1 if number < len(streams) else FREE, FREE, start, 4096)
    sectors = [(header + bytes(4)).ljust(512, b"\xff"), chains.ljust(512, b"\xff"), directory.ljust(512, b"\0")]
    return b"".join(sectors + [stream.ljust(4096, b"\0") for stream in streams.values()])


def xls_record(kind, body=b""):
    return struct.pack("<HH", kind, len(body)) + body


def xls(count, strings, continued=b"", width=256, formula=b"", is_calculated=False, cells=b""):
    """A workbook with the `count` strings of this table, in rows of this width, or else with these records.

    `formula` is A2's result and flags. The cell style 1 strikes out.
    """
    record = xls_record

    def begin(kind):
        return record(0x809, struct.pack("<HH12x", 0x600, kind))

    head = begin(0x05)
    for flags, is_raised in [(0, 0)] * 4 + [(0, 1), (0x08, 0)]:  # There is no font 4.
        head += record(0x31, struct.pack("<2xH4xH4xBB5s", flags, is_raised, 5, 0, b"Arial"))
    for font in (0, STRUCK_FONT):
        head += record(0xE0, struct.pack("<H18x", font))
    if is_calculated:
        head += record(0x1C1, struct.pack("<H2xI", 0x1C1, 101716))
    tail = record(0xFC, struct.pack("<II", count, count) + strings)
    if continued:
        tail += record(0x3C, continued)
    tail += record(0x0A)
    listed = record(0x85, struct.pack("<IHBBc", len(head) + 13 + len(tail), 0, 1, 0, b"A"))
    if not cells:
        cells = b"".join(record(0xFD, struct.pack("<3HI", *divmod(index, width), 0, index)) for index in range(count))
    if formula:
        cells += record(0x06, struct.pack("<3H10s4xHBH", 1, 0, 0, formula, 3, 0x1E, 7))
    return compound_file({"Workbook": head + listed + tail + begin(0x10) + cells + record(0x0A)})


def test_a_workbook_keeps_a_raised_figure_even_where_its_text_runs_across_records():
    plain = struct.pack("<HB", 4, 0) + b"leak"
    start = struct.pack("<HBH", 6, 0x08, 2) + b"10"
    rest = b"\1" + "-3 Ω".encode("utf-16-le") + struct.pack("<4H", 2, RAISED_FONT, 4, 0)
    assert passages("a.xls", xls(2, plain + start, rest)) == [("sheet A, row 1", "| leak | 10⁻³ Ω |\n| --- | --- |")]


def test_an_xls_file_may_have_a_text_both_raised_and_flat():
    header = struct.pack("<HB", 1, 0) + b"n"
    flat = struct.pack("<HB", 3, 0) + b"103"
    raised = struct.pack("<HBH", 3, 0x08, 1) + b"103" + struct.pack("<2H", 2, RAISED_FONT)
    assert rows(declare("n: number"), xls(2, header + flat, width=1), "a.xls") == [(103,)]
    both = xls(3, header + flat + raised, width=1)
    assert "| 103 |\n| 10³ |" in text("a.xls", both)
    assert rows(declare("n: text"), both, "a.xls") == [("103",), ("10³",)]


def test_an_xls_file_gives_its_comments_text_boxes_and_pictures():
    def drawn(kind, number, words=""):
        records = xls_record(0x5D, struct.pack("<4H14x", 0x15, 0x12, kind, number))
        if words:
            records += xls_record(0x1B6, struct.pack("<10xH6x", len(words)))
            records += xls_record(0x3C, b"\1" + words[:2].encode("utf-16-le"))
            records += xls_record(0x3C, b"\0" + words[2:].encode()) + xls_record(0x3C, bytes(16))
        return records

    more = drawn(0x19, 7, "Ωm too high") + drawn(0x08, 8) + drawn(0x06, 9, "See page 2")
    more += xls_record(0x1C, struct.pack("<4H", 1, 27, 0, 7))
    words = text("a.xls", xls(1, struct.pack("<HB", 1, 0) + b"n", cells=more))
    assert words.endswith("Comment on AB2: Ωm too high\n\n[picture]\n\nSee page 2")


def xlsb(*strings, result=None, is_calculated=True, struck_rows=(), comment=""):
    """A workbook with one column. Each string is its text, and the start and the font of each run.

    Font 1 is raised, and 2 strikes out. The comment is on B3.
    """

    def record(kind, body=b""):
        def number(value):
            return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80, value >> 7])

        return number(kind) + number(len(body)) + body

    def wide(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    shared = record(159, struct.pack("<II", len(strings), len(strings)))
    cells = b""
    for index, (words, *runs) in enumerate(strings):
        styled = struct.pack(f"<I{len(runs)}H", len(runs) // 2, *runs) if runs else b""
        shared += record(19, bytes([bool(runs)]) + wide(words) + styled)
        cells += record(0, struct.pack("<I21x", index)) + record(7, struct.pack("<3I", 0, index in struck_rows, index))
    if result is not None:  # of a formula in the next row
        cells += record(0, struct.pack("<I21x", len(strings))) + record(9, struct.pack("<8xd10x", result))
    calculation = record(157, struct.pack("<24xH", not is_calculated))
    fonts = record(278) + record(611, struct.pack("<I", 3))
    for flags, sss in [(0, 0), (0, 1), (0x08, 0)]:
        fonts += record(43, struct.pack("<4H13x", 220, flags, 400, sss) + wide("Arial"))
    styles = record(612) + record(626, struct.pack("<I", 1)) + record(47, struct.pack("<3H10x", 0xFFFF, 0, 0))
    styles += record(627) + record(617, struct.pack("<I", 2))
    styles += b"".join(record(47, struct.pack("<3H8xH", 0, 0, font, 2)) for font in (0, 2)) + record(618) + record(279)
    comments = b""
    if comment:
        comments = record(635, struct.pack("<5I16x", 0, 2, 2, 1, 1)) + record(637, b"\0" + wide(comment)) + record(636)
    extent = record(148, struct.pack("<4I", 0, len(strings) - 1, 0, 0))
    listed = record(156, struct.pack("<II", 0, 1) + wide("worksheets/sheet1.bin") + wide("A"))
    return zipped(
        {
            "_rels/.rels": relationships({"xl/workbook.bin": "officeDocument"}),
            "xl/_rels/workbook.bin.rels": relationships({"worksheets/sheet1.bin": "worksheet"}),
            "xl/workbook.bin": record(131) + listed + record(144) + calculation + record(132),
            "xl/styles.bin": fonts + styles,
            "xl/worksheets/_rels/sheet1.bin.rels": relationships({"../comments1.bin": "comments"}),
            "xl/comments1.bin": comments,
            "xl/sharedStrings.bin": shared + record(160),
            "xl/worksheets/sheet1.bin": record(129) + extent + record(145) + cells + record(146) + record(130),
        }
    )


def test_an_xlsb_file_keeps_a_raised_figure():
    long = "Ω" * 70
    book = xlsb(["n"], ["103"], ["103", 2, 1], [f"10-3 {long}", 0, 0, 2, 1, 4, 0])
    assert rows(declare("n: text"), book, "a.xlsb") == [("103",), ("10³",), (f"10⁻³ {long}",)]
    assert "| 103 |\n| 10³ |" in text("a.xlsb", book)


def test_an_xlsb_file_gives_its_comments():
    assert text("a.xlsb", xlsb(["n"], comment="Ωm too high")).endswith("Comment on B3: Ωm too high")


def test_a_slide_keeps_a_raised_figure_and_names_one_that_was_not_put_back():
    def atom(kind, body):
        return struct.pack("<HHI", 0, kind, len(body)) + body

    centred_with_a_tab_stop = struct.pack("<IHI4H", 14, 0, 0x100800, 1, 1, 0, 0)
    runs = struct.pack("<IIH", 7, 0x20000, 18) + struct.pack("<IIIh", 2, 0xC0000, 0, 30) + struct.pack("<II", 5, 0)
    shape = atom(0xFA8, b"Leak\r10-3 bar") + atom(0xFA1, centred_with_a_tab_stop + runs)
    ppt = compound_file({"PowerPoint Document": struct.pack("<HHI", 0xF, 0xF00D, len(shape)) + shape})

    lines = RaisedLines(old_powerpoint.texts(ppt))
    assert lines.restore("Leak") == "Leak"
    assert list(lines.notices())
    assert lines.restore("10-3 bar") == "10⁻³ bar"
    assert not list(lines.notices())

    flat = [Run("10-3 bar".encode("utf-16-le"), is_raised=False)]
    (notice,) = RaisedLines([*old_powerpoint.texts(ppt), flat]).notices()
    assert "10³ as 103" in str(notice)


def with_formula(result, flags=0, **book):
    return xls(1, struct.pack("<HB", 1, 0) + b"n", formula=result + struct.pack("<H", flags), **book)


EMPTY_TEXT = bytes.fromhex("030000000000ffff")
WITHOUT_RESULTS = {
    "as-xlwt-writes.xls": with_formula(EMPTY_TEXT),
    "as-writeexcel-writes.xls": with_formula(bytes(8), flags=3),
    "a.xlsb": xlsb(["n"], result=0, is_calculated=False),
    "a.ods": open_document(
        "spreadsheet",
        '<table:table table:name="A"><table:table-row><table:table-cell office:value-type="string"><text:p>n</text:p>'
        '</table:table-cell></table:table-row><table:table-row><table:table-cell table:formula="of:=7"/>'
        "</table:table-row></table:table>",
    ),
}


@pytest.mark.parametrize("name", WITHOUT_RESULTS)
def test_a_formula_with_no_result_is_neither_empty_nor_0(name):
    table, notice = items(name, WITHOUT_RESULTS[name])
    assert table.text.endswith("| [no result] |")
    assert "sheet A: its formulas were saved without their results" in str(notice)
    assert "saved without its result" in why_unknown(declare("n: number?"), WITHOUT_RESULTS[name], name)


def test_a_result_that_was_worked_out_stands():
    number = declare("n: number?")
    assert rows(number, with_formula(bytes(8)), "a.xls") == [(0,)]
    assert rows(number, with_formula(struct.pack("<d", 7), flags=3), "a.xls") == [(7,)]
    assert unread("a.xls", with_formula(EMPTY_TEXT, is_calculated=True)) == []
    assert rows(number, xlsb(["n"], result=0), "a.xlsb") == [(0,)]
    assert rows(number, xlsb(["n"], result=7, is_calculated=False), "a.xlsb") == [(7,)]


def doc(marked, encoding="cp1252"):
    """A DOC file whose text is raised between each two `^`. Sector 2 has that text, and sector 3 its styles."""
    runs = [run.encode(encoding) for run in marked.split("^")]
    length = len(marked.replace("^", ""))
    edges = itertools.accumulate(map(len, runs), initial=1024)
    page = struct.pack(f"<{len(runs) + 1}I", *edges) + bytes(250 * (index % 2) for index in range(len(runs)))
    page = page.ljust(500, b"\0") + struct.pack("<BHB7xB", 3, 0x2A48, 1, len(runs))
    start = 1024 if encoding == "utf-16-le" else 2048 | 1 << 30
    parts = {
        0xA2: struct.pack("<3H16x", 18, 0, 10),
        0xFA: struct.pack("<3I", 1024, 1536, 3),
        0x1A2: struct.pack("<BI2I2xI2x", 2, 16, 0, length, start),
    }
    head = bytearray(struct.pack("<4H", 0xA5EC, 0xC1, 0, 0x409).ljust(1024, b"\0"))
    struct.pack_into("<I", head, 0x4C, length)
    table = b""
    for place, part in parts.items():
        struct.pack_into("<II", head, place, len(table), len(part))
        table += part
    return compound_file({"0Table": table, "WordDocument": head + b"".join(runs).ljust(512, b"\0") + page})


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_a_doc_file_keeps_its_raised_figures(encoding):
    link = '\x13 HYPERLINK "http://example.org/"\x14rule 2^8^\x15'
    file = doc(f"103\r10^3\r^103\rLeak\t10^-3^ by {link}, 1^st^ of \x13 PAGE \x142\x15\r", encoding)
    assert text("a.doc", file) == "103\n\n10³\n\n103\n\nLeak 10⁻³ by rule 2⁸ <http://example.org/>, 1st of 2"
