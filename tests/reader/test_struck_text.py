"""Text that is struck out is marked in each format, and never joined to the text that replaces it."""

import io
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from appliance.reader.formats import struck_text
from tests.harness.documents import docx, open_document, pdf
from tests.reader.helpers import text
from tests.reader.test_old_office import STRUCK_FONT, xls, xls_record, xlsb
from tests.tables.helpers import declare, rows, why_unknown

OPEN_STYLES = (
    '<style:style style:name="old"><style:text-properties style:text-line-through-style="solid"/></style:style>'
    '<style:style style:name="older" style:parent-style-name="old"/>'
    '<style:style style:name="new"><style:text-properties style:text-line-through-type="none"/></style:style>'
)


# Each workbook has the column n: a struck cell, a struck part, a struck cell with a plain part, and a plain cell.
def as_xlsx():
    book = Workbook()
    struck_part = CellRichText(TextBlock(InlineFont(strike=True), "85"), "60")
    plain_part = CellRichText("85", TextBlock(InlineFont(strike=False), "60"))
    for row, value in enumerate(["n", 85, struck_part, plain_part, "8560"], 2):
        book.active.cell(row, 27, value).font = Font(strike=row in (3, 5))
    book.save(file := io.BytesIO())
    return file.getvalue()


def as_xls():
    strings = struct.pack("<HB", 1, 0) + b"n"
    strings += struct.pack("<HBH", 4, 0x08, 2) + b"8560" + struct.pack("<4H", 0, STRUCK_FONT, 2, 0)
    strings += struct.pack("<HBH", 4, 0x08, 1) + b"8560" + struct.pack("<2H", 2, 0)
    strings += struct.pack("<HB", 4, 0) + b"8560"
    cells = xls_record(0xBD, struct.pack("<3HIH", 1, 0, 1, 85 << 2 | 2, 0))
    for row, style in [(2, 0), (3, 1), (4, 0)]:
        cells += xls_record(0xFD, struct.pack("<3HI", row, 0, style, row - 1))
    return xls(4, strings, cells=xls_record(0xFD, bytes(10)) + cells)


def as_xlsb():
    return xlsb(["n"], ["85"], ["8560", 0, 2, 2, 0], ["8560", 2, 0], ["8560"], struck_rows=(1, 3))


def as_ods():
    def row(words, style="", kind='"string"'):
        cell = f"<table:table-cell {style} office:value-type={kind}><text:p>{words}</text:p></table:table-cell>"
        return f'<table:table-row>{cell}<table:table-cell table:number-columns-repeated="16000"/></table:table-row>'

    plain = 'table:style-name="Default"'
    sheet = '<table:table-column table:default-cell-style-name="older"/>'
    sheet += row("n", plain) + row("85", kind='"float" office:value="85"')
    sheet += row('<text:span text:style-name="old">8<text:span>5</text:span></text:span>60', plain)
    sheet += row('85<text:span text:style-name="new">60</text:span>') + row("8560", plain)
    return open_document("spreadsheet", f'<table:table table:name="A">{sheet}</table:table>', styles=OPEN_STYLES)


@pytest.mark.parametrize("make", [as_xlsx, as_xls, as_xlsb, as_ods])
def test_in_a_workbook(make):
    name = make.__name__.replace("_", ".")
    assert text(name, make()).endswith("| ~~85~~ |\n| ~~85~~60 |\n| ~~85~~60 |\n| 8560 |")
    assert rows(declare("n: text"), make(), name) == [("85",), ("~~85~~60",), ("~~85~~60",), ("8560",)]
    assert "~~85~~60" in why_unknown(declare("n: number"), make(), name)


def test_only_the_struck_cell_of_a_row_is_marked():
    book = Workbook()
    sheet = book.active
    sheet["AA2"], sheet["AB2"] = 85, 60
    sheet["AA2"].font = Font(strike=True)
    sheet["AB2"].font = Font(strike=False, bold=True)
    sheet["AC2"] = CellRichText(TextBlock(InlineFont(strike=True), "85"), "60")
    book.save(file := io.BytesIO())
    assert "| ~~85~~ | 60 | ~~85~~60 |" in text("a.xlsx", file.getvalue())


def test_in_prose_and_on_a_slide():
    paragraph = '<text:p><text:span text:style-name="older">85</text:span>60</text:p>'
    slide = f"<draw:page><draw:frame>{paragraph}</draw:frame></draw:page>"
    assert text("a.odp", open_document("presentation", slide, OPEN_STYLES)) == "~~85~~60"
    comment = "<w:p><w:r><w:rPr><w:strike/></w:rPr><w:t>85</w:t></w:r>"
    comment += '<w:r><w:rPr><w:strike w:val="0"/></w:rPr><w:t>60</w:t></w:r></w:p>'
    assert text("a.docx", docx("Body", comment=comment)).endswith("~~85~~60")
    assert text("a.rtf", r"{\rtf1\ansi {\strike \u1076?\u1072?} no\par}") == "~~да~~ no"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<span class="old">85</span>60', "~~85~~60"),
        ('<b style="TEXT-DECORATION: underline line-through">85 </b>60', "~~85~~ 60"),
        ("<del>10<sup>3</sup> <i>bar</i></del> <u>9</u>", "~~10³ bar~~ 9"),
        ("<s><p>one</p><p>two</p></s>", "~~one~~\n\n~~two~~"),
        ('<table><tr><td>a<td>b<tr class="old"><td>c<td>d</table>', "| a | b |\n| --- | --- |\n| ~~c~~ | ~~d~~ |"),
        ("<s>a &lt;b&gt; \\1</s><pre>~~~~</pre>", "~~a <b> \\1~~\n~~~~"),
    ],
)
def test_in_a_web_page(markup, expected):
    assert text("a.html", f"<style>.old {{ text-decoration-line: line-through }}</style>{markup}") == expected


# In this type a figure is 6.7 points wide, so 85 stands from 72 to 85.3.
@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        ("72 703.3 m 85.3 703.3 l S", "~~85~~60 Nm"),
        ("72 703 13.3 0.6 re f", "~~85~~60 Nm"),
        ("q 2 0 0 2 72 700 cm 0 1.5 24.3 0.3 re f Q", "~~8560 Nm~~"),
        ("72 698.5 m 85.3 698.5 l S", "8560 Nm"),  # an underline
        ("72 710 m 85.3 710 l S", "8560 Nm"),
        ("40 703.3 m 300 703.3 l S", "8560 Nm"),  # a chart's grid
        ("1 1 0 rg 72 698 13.3 12 re f", "8560 Nm"),  # a highlight
    ],
)
def test_in_a_pdf(drawn, expected):
    assert text("a.pdf", pdf(f"BT /F1 12 Tf 72 700 Td (8560 Nm) Tj ET {drawn}".encode())) == expected


def test_a_list_that_is_struck_out_is_no_table():
    items = [
        f"BT /F1 12 Tf 72 {y} Td ({number}.) Tj 30 0 Td (85) Tj ET 72 {y + 3} 43.3 0.6 re f"
        for number, y in [(1, 700), (2, 686)]
    ]
    assert text("a.pdf", pdf(" ".join(items).encode())) == "~~1. 85~~\n~~2. 85~~"


def test_a_reviewer_strikes_out_a_cell_of_a_pdf():
    table = [(72, 700, "part"), (200, 700, "torque"), (72, 686, "bolt"), (200, 686, "85 Nm")]
    mark = "<</Subtype/StrikeOut/Rect[200 683 235 697]/QuadPoints[200 697 235 697 200 683 235 683]>>"
    assert text("a.pdf", pdf(table, annotations=mark)) == "| part | torque |\n| bolt | ~~85 Nm~~ |"


@given(st.lists(st.builds(struck_text.Run, st.text("a5 \n"), st.booleans())))
def test_just_the_struck_letters_stand_between_the_marks(runs):
    spelt = struck_text.spelt_out("".join(struck_text.mark(run.is_struck) + run.text for run in runs))
    assert spelt.replace("~~", "") == "".join(run.text for run in runs)
    between = "".join(spelt.split("~~")[1::2])
    assert between.replace(" ", "") == "".join("".join(run.text.split()) for run in runs if run.is_struck)
