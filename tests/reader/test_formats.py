"""Each format gives its text with its places, and keeps its tables and the signs that figures depend on."""

import io
import random
from datetime import date
from email.message import EmailMessage

import pytest
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.drawing.image import Image as SheetPicture

from appliance.reader import cutting
from appliance.reader.ocr import Tesseract
from tests.harness.documents import docx, epub, mail, open_document, pdf, pptx, saved, scan, xlsx
from tests.reader.helpers import items, passages, text, unread

ROWS = [["part", "torque"], ["bolt", "60 Nm"]]
TABLE = "| part | torque |\n| --- | --- |\n| bolt | 60 Nm |"
HTML = "<h1>Pump</h1><h2>Care</h2><table><tr><th>part<th>torque<tr><td>bolt<td>60 Nm</table>"
OPEN_TABLE = '<table:table table:name="Care">{}</table:table>'.format(
    "".join(
        "<table:table-row>"
        + "".join(
            f'<table:table-cell office:value-type="string"><text:p>{cell}</text:p></table:table-cell>' for cell in row
        )
        + "</table:table-row>"
        for row in ROWS
    )
)
OPEN_FRAME = f"<draw:frame>{OPEN_TABLE}</draw:frame>"
OPEN_HEADINGS = '<text:h text:outline-level="1">Pump</text:h><text:h text:outline-level="2">Care</text:h>'
RTF_ROWS = [rf"\trowd\cellx900\cellx1800\intbl {left}\cell {right}\cell\row" for left, right in ROWS]
RTF = r"{\rtf1\ansi" + "".join(RTF_ROWS) + "}"


@pytest.mark.parametrize(
    ("name", "make", "place"),
    [
        ("a.docx", lambda: docx("# Pump", "## Care", ROWS), "Pump > Care"),
        ("a.odt", lambda: open_document("text", OPEN_HEADINGS + OPEN_TABLE), "Pump > Care"),
        ("a.rtf", lambda: RTF, ""),
        ("a.html", lambda: HTML, "Pump > Care"),
        ("web page.xls", lambda: HTML, "Pump > Care"),
        ("a.xlsx", lambda: xlsx(Empty=[], Care=[[], ["Pump"], [], *ROWS]), "sheet Care, row 5"),
        ("a.ods", lambda: open_document("spreadsheet", OPEN_TABLE), "sheet Care, row 2"),
        ("a.pptx", lambda: pptx(("Pump", "", ""), ("Care", ROWS, "")), "slide 2"),
        ("a.odp", lambda: open_document("presentation", f"<draw:page/><draw:page>{OPEN_FRAME}</draw:page>"), "slide 2"),
        ("a.csv", lambda: "Pump\r\n\r\npart;torque\r\nbolt;60 Nm\r\n", "row 4"),
        ("A.TSV", lambda: "part\ttorque\nbolt\t60 Nm".encode("utf-16"), "row 2"),
        ("a.eml", lambda: mail("See this.", **{"care.xlsx": xlsx(Care=ROWS)}), "care.xlsx, sheet Care, row 2"),
        ("no suffix", lambda: docx(ROWS), ""),
    ],
)
def test_a_table_stays_a_table_and_has_its_place(name, make, place):
    assert passages(name, make())[-1] == (place, TABLE)


def test_a_pdf_gives_pages_columns_and_comments():
    table = [(72, 700, "part"), (200, 700, "torque"), (72, 686, "bolt"), (200, 686, "60 Nm")]
    assert passages("a.pdf", pdf("Pump", table)) == [
        ("page 1", "Pump"),
        ("page 2", "| part | torque |\n| bolt | 60 Nm |"),
    ]
    assert passages("a.pdf", pdf("One", "Two", "Three"), first_page=2, last_page=2) == [("page 2", "Two")]
    comment = "<</Subtype/Text/Rect[0 0 9 9]/Contents(Now 60)>>"
    assert text("a.pdf", pdf("85 Nm", annotations=comment)) == "85 Nm\n\nComment: Now 60"


def test_prose_has_its_headings_and_a_log_its_lines():
    assert passages("a.epub", epub("<h1>Pump</h1><p>Oil</p>")) == [("Pump", "# Pump\n\nOil")]
    assert passages("a.md", "# Pump\n\n## Care\nOil")[-1] == ("Pump > Care", "## Care\n\nOil")
    log = "".join(f"\x1b[31mline {number}\x1b[0m\n" for number in range(1, 3000))
    found = passages("a.log", log)
    assert len(found) > 1
    assert all(words.startswith(f"{place}\n") for place, words in found)


def test_what_stands_beside_the_body_is_read():
    words = text("a.docx", docx("Body", header="Plant 2", comment="Check this", footnote="By hand"))
    assert all(each in words for each in ("Plant 2", "Check this", "[^1]: By hand"))
    assert text("a.pptx", pptx(("Care", "Oil", "Speak up"))) == "# Care\n\nOil\n\nSpeaker notes: Speak up"
    assert "Comment on A1: Too high" in text("a.xlsx", xlsx(Care=[[("85", "Too high")]]))


def test_a_raised_figure_stays_raised_in_each_format():
    style = '<style:style style:name="up"><style:text-properties style:text-position="super 58%"/></style:style>'
    paragraph = '<text:p>10<text:span text:style-name="up">-3</text:span></text:p>'
    sheet = f'<table:table table:name="A"><table:table-row><table:table-cell office:value-type="string">{paragraph}'
    sheet += "</table:table-cell></table:table-row></table:table>"
    run = '<w:p><w:r><w:t>10</w:t></w:r><w:r><w:rPr><w:position w:val="{}"/></w:rPr><w:t>-3</w:t></w:r></w:p>'
    files = {
        "a.odt": open_document("text", paragraph, styles=style),
        "a.ods": open_document("spreadsheet", sheet, styles=style),
        "a.odp": open_document("presentation", f"<draw:page><draw:frame>{paragraph}</draw:frame></draw:page>", style),
        "a.docx": docx(run.format(8)),
        "a.xlsx": xlsx(A=[[CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "-3"))]]),
        "a.epub": epub("<p>10<sup>-3</sup></p>"),
        "a.rtf": r"{\rtf1\ansi 10{\super\fs16 -3}\par}",
    }
    for name, content in files.items():
        assert "10⁻³" in text(name, content), name
    assert text("a.docx", docx(run.format(1))) == "10-3"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('10<span class="small up">&#8722;3</span>', "10⁻³"),
        ('10<span style="color: red; vertical-align:super">3</span>', "10³"),
        ('10<span style="position: relative; top: -0.33em">3</span>', "10³"),
        ('10<sup><i><span lang="en">3.5</span></i></sup>', "10³.⁵"),
        ('<b class="unit">10<span>3</span></b> 10<span>3</span>', "10³ 103"),
        ('10<span class="down">3</span>', "103"),
        ('<span class="up"></span>103', "103"),
    ],
)
def test_a_style_sheet_raises_a_figure_too(markup, expected):
    css = "/* .down { vertical-align: super } */ h1, span.up, .unit > span { vertical-align: 33% }"
    css += ".down { vertical-align: -33% } a:unknown { vertical-align: super }"
    assert text("a.html", f"<style>{css}</style><p>{markup}</p>") == expected
    assert text("a.epub", epub(f"<p>{markup}</p>", css)) == expected
    saved_page = EmailMessage()
    saved_page.set_content(f'<link rel="stylesheet" href="a.css"><p>{markup}</p>', "html")
    saved_page.add_related(css, "css")
    assert passages("a.mht", saved_page.as_bytes())[0][1] == expected


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('10<span class="x">-3</span> l', "10-3 [or 10⁻³: the page's style sheet is not at hand] l"),
        ('<b>10</b><i id="x">3</i>', "103 [or 10³: the page's style sheet is not at hand]"),
        ("10<span>3</span>", "103 [or 10³: the page's style sheet is not at hand]"),
        ('10<span class="sup">3</span>', "10³"),
        ('10 <span class="x">3</span> 10<b>3</b> 1<b class="x">0</b>3', "10 3 103 103"),
        ('<code><b>10<span class="number">-3</span></b></code>', "10-3"),
    ],
)
def test_a_figure_that_an_absent_style_sheet_may_raise_has_both_readings(markup, expected):
    assert text("a.html", f'<link rel="Stylesheet" href="a.css"><p>{markup}</p>') == expected


def test_a_style_of_word_raises_a_figure_too():
    def run(style, more=""):
        return f'<w:r><w:t> 10</w:t></w:r><w:r><w:rPr><w:rStyle w:val="{style}"/>{more}</w:rPr><w:t>3</w:t></w:r>'

    styles = (
        '<w:style w:styleId="Power"><w:basedOn w:val="Up"/></w:style>'
        '<w:style w:styleId="Up"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>'
    )
    runs = run("Up") + run("Power") + run("Other") + run("Up", '<w:b/><w:vertAlign w:val="baseline"/>')
    words = text("a.docx", docx(f"<w:p>{runs}</w:p>", comment=f"<w:p>{run('Up')}</w:p>", styles=styles))
    assert words.replace(" ", "") == "10³10³103103\n\n#Comments\n\n10³"


def test_a_picture_in_a_workbook_is_marked():
    book = Workbook()
    sheet = book.active
    sheet.add_image(SheetPicture(io.BytesIO(saved(scan("12 bar")))))
    book.save(file := io.BytesIO())
    assert text("a.xlsx", file.getvalue()) == "[picture: Picture]"
    picture = "<table:shapes><draw:frame><draw:image/></draw:frame>"
    picture += "<draw:frame><draw:text-box><text:p>See page 2</text:p></draw:text-box></draw:frame></table:shapes>"
    sheet = OPEN_TABLE.replace("<table:table-row>", f"{picture}<table:table-row>", 1)
    assert text("a.ods", open_document("spreadsheet", sheet)) == f"{TABLE}\n\n[picture]\n\nSee page 2"


@pytest.mark.parametrize(("side", "is_marked"), [(300, True), (50, False)])
def test_a_picture_beside_the_text_of_a_pdf_is_marked_unless_it_is_a_logo(side, is_marked):
    words = b"BT /F1 4 Tf 72 700 Td (%b) Tj ET" % (b"Torque " * 40)
    picture = b" %d 0 0 %d 72 72 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI" % (side, side)
    assert text("a.pdf", pdf(words + picture)).endswith("[picture]") == is_marked


def test_a_comment_in_an_odt_file_stays_out_of_its_sentence():
    comment = "<office:annotation><text:p>5 more?</text:p></office:annotation>"
    file = open_document("text", f"<text:p>Torque 60{comment} Nm</text:p>")
    assert text("a.odt", file) == "Torque 60 Nm\n\n# Comments\n\n5 more?"


@pytest.mark.parametrize(
    "header",
    [
        'From: "',
        "From: Ann <ann@",
        "From: Ann <ann@example.org> <b",
        "To: :;@",
        "Date: Mon, 1 Jan 2020 99999999999999999999:00 +0000",
        "Content-Type: text/plain; charset=utf-8; a*",
        "Content-Disposition: inline; filename*",
    ],
)
def test_a_mail_with_a_malformed_header_is_read(header):
    message = f"Subject: Pump\n{header}\n\nGrüße"
    for content in (message, f"Content-Type: message/rfc822\n\n{message}"):
        words = text("a.eml", content)
        assert words.endswith("Grüße")
        assert (header in words) != header.startswith("Content-")


def test_signs_and_numbers_keep_their_meaning():
    runs = (
        "<w:p><w:r><w:t>P</w:t><w:noBreakHyphen/><w:t>101: 60</w:t>"
        '<w:sym w:font="Symbol" w:char="F0B1"/><w:t>5 at 10</w:t></w:r>'
        '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>3</w:t></w:r></w:p>'
    )
    assert text("a.docx", docx(runs)) == "P-101: 60±5 at 10³"
    page = "<ol start=4><li>10<sup>-3</sup><li><del>85</del> 60</ol>"
    assert text("a.html", page) == "4. 10⁻³\n5. ~~85~~ 60"
    assert (
        text("a.pdf", pdf("Stop the com-\npressor and pump P-\n101 first"))
        == "Stop the compressor and pump P-101 first"
    )
    raised = b"BT /F1 12 Tf 72 700 Td (103 or 10) Tj /F1 8 Tf 4 Ts (-3) Tj ET"
    assert text("a.pdf", pdf(raised)) == "103 or 10⁻³"
    cells = xlsx(Care=[["id", "sum", "due"], [123456789012345, 0.1 + 0.2, date(2026, 3, 1)]])
    assert text("a.xlsx", cells).endswith("| 123456789012345 | 0.3 | 2026-03-01 |")


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("Die Größe der Pumpe für die Kühlung wird jährlich geprüft.", "cp1252"),
        ("Предохранительный клапан открывается при давлении двенадцать бар.", "cp1251"),
        ("安全弁は十二バールで開きます。毎年ガスケットを交換してください。", "cp932"),
        ("يفتح صمام الأمان عند اثني عشر بار", "utf-16"),
        ("安全阀在十二巴时打开", "utf-8-sig"),
    ],
)
def test_text_is_read_in_the_encoding_that_it_was_saved_in(words, encoding):
    assert items("a.txt", words.encode(encoding))[0].text == words


def test_escapes_in_json_become_letters():
    assert text("a.json", r'{"name": "K\u00fchler", "path": "C:\\users"}') == r'{"name": "Kühler", "path": "C:\\users"}'


def test_a_mail_is_read_past_an_attachment_that_cannot_be():
    message = mail("Grüße", **{"cut.pdf": pdf("One")[:40], "good.pdf": pdf("Two")})
    first, damaged, last = items("a.eml", message)
    assert first.text == "Subject: Überholung\n\nGrüße"
    assert str(damaged).startswith("cut.pdf: it is damaged")
    assert (str(last.place), last.text) == ("good.pdf, page 1", "Two")


def test_a_mail_that_an_editor_saved_again_gives_the_same():
    assert text("a.eml", mail("Grüße").decode().encode("utf-16")) == "Subject: Überholung\n\nGrüße"


def test_a_scan_is_named_with_the_remedy_where_there_is_no_ocr():
    picture = scan("12 bar")
    remedy = "any text in its picture needs OCR. Install Tesseract: `apt install tesseract-ocr`."
    missing = Tesseract("no-such-program")
    assert unread("a.pdf", pdf("Typed", picture), tesseract=missing) == [f"page 2: {remedy}"]
    assert unread("a.png", saved(picture), tesseract=missing) == [remedy]


def test_a_formula_that_was_never_worked_out_is_named():
    assert unread("a.xlsx", xlsx(Care=[["a", "b"], [2, "=A2*2"]])) == [
        "sheet Care: its formulas were saved without their results. Open it in a spreadsheet program, and save it."
    ]


@pytest.mark.parametrize("seed", range(5))
def test_cutting_loses_no_row_and_no_word(seed):
    chance = random.Random(seed)
    rows = [[f"r{number}", "é" * chance.randrange(1, 300)] for number in range(2, 200)]
    found = items("a.csv", "id,note\n" + "\n".join(map(",".join, rows)))
    for part in found:
        first, last = part.place.rows
        assert part.text == part.header + "\n".join(map(cutting.table_row, rows[first - 2 : last - 1]))
    assert sum(part.text.count("| r") for part in found) == len(rows)
    prose = "".join(chance.choices(["valve", " ", "\n", "弁"], k=30_000))
    assert "".join(text("a.txt", prose).split()) == "".join(prose.split())
    assert "".join(part.text for part in items("a.txt", prose, verbatim=True)) == prose
