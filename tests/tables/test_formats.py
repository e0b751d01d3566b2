"""Each format gives the same rows, however it was saved, and nothing is left out in silence."""

import csv
import hashlib
import io
import json
import os
import re
import zipfile
from datetime import date, datetime
from fractions import Fraction

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from appliance.base.errors import ConfigError
from appliance.tables import raw, reading
from tests.harness.documents import docx, pdf, pptx
from tests.harness.documents import open_document as open_file
from tests.tables.helpers import BERLIN, at, declare, entry_of, read, rows, why_unknown

COLUMNS = "claim_id: text, amount: number, spent: time, note: text?"
CLAIM = declare(COLUMNS)
ROWS = [("c1", Fraction("80.5"), at("2026-03-01"), None), ("c2", 1200, at("2026-03-14"), "a, b")]
HEADER = "claim_id,amount,spent,note\n"
CLEAN = HEADER + 'c1,80.5,2026-03-01,\nc2,1200,2026-03-14,"a, b"\n'
OBJECTS = [
    {"claim_id": "c1", "amount": 80.5, "spent": "2026-03-01"},
    {"Claim ID": "c2", "amount": "1200", "spent": at("2026-03-14"), "note": "a, b", "more": [{}]},
]
JSON_LINES = "".join(json.dumps(each) + "\n" for each in OBJECTS)
LOG = r"pattern: '(?P<at>.+) (?P<pump>\S+) VIB=(?P<value>\S+)'"
READING = "at: time, pump: text, value: number"


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def open_document(text_rows, merged=""):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in text_rows)
    if merged:
        body = body.replace(cell.format(merged), cell.replace(">", ' table:number-rows-spanned="2">', 1).format(merged))
    spaces = 'xmlns:table="table" xmlns:office="office" xmlns:text="text"'
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<office:body {spaces}><table:table table:name="A">{body}</table:table></office:body>'
        )
    return saved.getvalue()


SHEET = [
    [],
    [None, "Claims"],
    [None, "Claim ID", "Amount", "Spent", "Note"],
    [None, "c1", 80.4 + 0.1 + 1e-14, date(2026, 3, 1)],
    [],
    [None, "c2", "1200", datetime(2026, 3, 14), "a, b"],
]


@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        ("a.csv", CLEAN, [2, 3]),
        ("a.csv", CLEAN.strip(), [2, 3]),
        ("a.csv", CLEAN.replace("\n", "\r"), [2, 3]),
        ("a.csv", CLEAN.replace("c2", f"{HEADER}c2"), [2, 4]),
        (
            "a.csv",
            '\ufeff"Claims, March";;\r\n\r\nNOTE;Claim ID;Spent;Amount;\r\n;c1;01.03.2026;80,50\r\n;;;\r\n'
            "a, b;c2;14.03.2026;1.200;\r\n\r\n",
            [4, 6],
        ),
        ("a.txt", 'x\tclaim-id\tamount\tspent\tnote\n"1\n2"\tc1\t80.5\t3/1/26\t\n\tc2\t1,200\t3/14/26\ta, b\n', [2, 4]),
        ("a.json", json.dumps(OBJECTS, indent=1), [2, 7]),
        ("a", json.dumps({"count": 2, "data": {"claims": OBJECTS}}, indent=1), [5, 10]),
        ("a.jsonl", "\ufeff\n" + JSON_LINES.replace("\n", "\r\n\r\n").strip(), [2, 4]),
        ("a.json", JSON_LINES, [1, 2]),
        ("a.xlsx", workbook(About=[["Made by finance"]], March=SHEET), [4, 6]),
        ("a.ods", open_document(csv.reader(CLEAN.splitlines())), [2, 3]),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else "",
)
def test_the_same_rows_however_they_were_saved(name, content, lines):
    table = read(CLAIM, content, name)
    assert (table.unknown, table.rows, table.lines, table.notes) == ("", ROWS, lines, ())


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("a.csv", "", "a.csv: it is empty"),
        ("a.csv", CLEAN.encode("utf-16"), "a.csv: it is UTF-16"),
        ("a.csv", CLEAN.replace("note", "notes"), "line 1: the header has no column note. It has: claim_id, amount,"),
        ("a.csv", CLEAN.replace("note", "note,note"), "line 1: columns 4 and 5 are both called note"),
        ("a.csv", CLEAN.replace('"', ""), "line 3: it has more cells than the header"),
        ("a.csv", CLEAN.replace("01,", '01,"open'), "line 2: a quote is not closed"),
        ("a.csv", CLEAN.replace('b"', "b") + "c3,1,2026-03-01,", "line 3: a quote is not closed"),
        ("a.csv", CLEAN + "c3,1280.5\n", "line 4, column spent: it is empty"),
        ("a.csv", CLEAN + "c3,5,2026-03-0,", "line 4, column spent: '2026-03-0' is not a time"),
        ("a.csv", CLEAN.replace("a, b", "a" * 140_000), "line 3: a cell is over 131,072 characters"),
        ("a.json", json.dumps(OBJECTS)[:-1], "line 1: this is not JSON"),
        ("a.json", json.dumps({"claims": OBJECTS})[:-1], "line 1: this is not JSON"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.jsonl", JSON_LINES.replace("80.5", "1e999999999"), "column amount: '1e999999999' has too many digits"),
        ("a.json", "[1]", "line 1: each row must be an object"),
        ("a.json", '{"error": "denied"}', "no row has the key claim_id"),
        ("a.json", '{"error": "denied", "details": []}', "Declare `rows: details`"),
        ("a.json", json.dumps({"errors": [], "claims": OBJECTS}), "`rows: errors` or `rows: claims`"),
        ("a.jsonl", '{"claim_id"\n' + JSON_LINES, "line 2: this is not JSON"),
        ("a.jsonl", JSON_LINES.replace('"a, b"', '["a"]'), "line 2, column note: it is a list or an object"),
        ("a.jsonl", JSON_LINES.replace("80.5", '80.5, "amount": 1'), "line 1, column amount: its key is given twice"),
        ("a.xlsx", workbook(A=SHEET)[:-99], "cannot be read as a spreadsheet"),
        ("a.xlsx", workbook(A=SHEET, B=SHEET), "the sheets A, B all have the columns. Choose, as in `sheet: A`"),
        ("a.xlsx", workbook(A=[*SHEET, [None, "c3", 1, "2026-03-01", "#REF!"]]), "A, row 7, column note: it holds"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else "",
)
def test_a_source_that_cannot_be_relied_on_is_unknown(name, content, why):
    assert why in why_unknown(CLAIM, content, name)


def test_keys_say_where_the_rows_and_columns_are():
    assert rows(declare(COLUMNS, "sheet: b"), workbook(A=SHEET[:4], B=SHEET)) == ROWS
    assert "no sheet Marc. Did you mean March?" in why_unknown(declare(COLUMNS, "sheet: Marc"), workbook(March=SHEET))
    assert rows(declare(COLUMNS, "rows: a.b"), json.dumps({"z": [], "a": {"b": OBJECTS}})) == ROWS
    assert rows(declare(COLUMNS, "rows: ."), json.dumps(OBJECTS[1])) == ROWS[1:]
    assert rows(declare(COLUMNS, "headers: {amount: Сумма (₽)}"), CLEAN.replace("amount", "СУММА (₽)")) == ROWS
    assert rows(declare("v: version", "headers: {v: pkg.version}"), '[{"pkg": {"version": 1.10}}]') == [("1.10",)]


def test_tables_with_no_rows_or_one_column():
    for name, content in (("a.csv", HEADER), ("a.csv", HEADER.strip()), ("a.json", "[]"), ("a.jsonl", "")):
        assert rows(CLAIM, content, name) == []
    assert rows(declare("user: text"), "user\nann\nuser\nann\n") == [("ann",), ("user",), ("ann",)]
    assert rows(declare("n: number"), "n\n1,5\n") == [(Fraction("1.5"),)]


def test_a_number_that_its_format_marks_is_never_ambiguous():
    declaration = declare("n: number", "decimal: comma")
    assert rows(declaration, '[{"n": 1.234}, {"n": "1.234"}]') == [(Fraction("1.234"),), (1234,)]
    assert rows(declaration, workbook(A=[["n"], [1.234], ["1.234"]])) == [(Fraction("1.234"),), (1234,)]


def test_a_long_number_in_a_spreadsheet_keeps_its_digits():
    assert rows(declare("id: text"), workbook(A=[["id"], [4 * 10**15], [7.0]])) == [("4000000000000000",), ("7",)]


def test_a_raised_figure_is_not_taken_for_a_further_digit():
    book = workbook(A=[["n"], [CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "3"))]])
    assert "'10³' is not a number" in why_unknown(declare("n: number"), book)
    assert rows(declare("n: text"), book) == [("10³",)]


def test_a_version_that_a_spreadsheet_took_for_a_number_is_refused():
    assert "row 2, column v: 1.1 is stored as a number" in why_unknown(
        declare("v: version"), workbook(A=[["v"], [1.10]])
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN + "c3,12"),
        ("a.csv", CLEAN + "c3,12,"),
        ("a.csv", CLEAN + '"c\n3",12'),
        ("a.csv", CLEAN + "c3,12,2026-03-01 10"),
        ("a.csv", CLEAN + 'c3,1,2026-03-01,"a'),
        ("a.jsonl", f'\n{JSON_LINES}{{"claim_id": "c'),
    ],
)
def test_a_half_written_last_line_is_left_for_next_time(name, content):
    table = read(CLAIM, content, name)
    assert table.rows == ROWS and "Line 4 may be half written" in table.notes[0] and table.is_half_written
    untouched = {"written": at("2026-03-01T10:00"), "now": at("2026-03-01T10:02")}
    assert "line 4: it seems cut short" in why_unknown(CLAIM, content, name, **untouched)


def test_a_row_of_totals_is_not_counted_as_data():
    table = read(CLAIM, CLEAN + "TOTAL:,1280.5,,\n")
    assert (table.rows, table.notes) == (ROWS, ("Rows of totals are left out: 1, the first at line 4.",))
    text = "id,n\na,1\nTotal,1\n"
    assert "line 3: it may be a row of totals. Declare `totals: skip`" in why_unknown(declare("n: number"), text)
    assert rows(declare("n: number", "totals: skip"), text) == [(1,)]
    assert rows(declare("n: number", "totals: keep"), text) == [(1,), (1,)]


def test_a_short_last_line_is_whole_if_others_are_as_short():
    assert rows(CLAIM, HEADER + "c1,80.5,2026-03-01\nc1,80.5,2026-03-01") == [ROWS[0]] * 2


def test_a_merged_cell_is_not_taken_for_empty_ones():
    book = openpyxl.load_workbook(io.BytesIO(workbook(A=SHEET)))
    book["A"].merge_cells("B2:E2")
    book.save(saved := io.BytesIO())
    assert rows(CLAIM, saved.getvalue()) == ROWS
    book["A"].merge_cells("E4:E6")
    book.save(saved := io.BytesIO())
    assert "sheet A, row 4: a cell is merged" in why_unknown(CLAIM, saved.getvalue())
    cells = [["who", "note", "other"], ["ann", "leave", "spare"], ["bob", "", ""]]
    people = declare("who: text, note: text?")
    assert "sheet A, row 2: a cell is merged" in why_unknown(people, open_document(cells, merged="leave"))
    assert rows(people, open_document(cells, merged="spare")) == [("ann", "leave"), ("bob", None)]


def test_a_last_line_that_looks_whole_is_left_only_while_the_file_grows():
    live = declare("value: number", "max_age: 1h")
    assert rows(live, "value\n96\n9") == [(96,)]
    assert rows(live, "value\n96\n9", written=at("2026-03-01"), now=at("2026-03-01")) == [(96,), (9,)]


def test_a_log():
    log = b"\0\0Dec 31 23:59:00 p7 VIB=3,5\r\nstarted \xff\r\n\r\nJan  1 00:01:00 p7 VIB=96\rJan  1 00:02:00 p7 VIB=9"
    table = read(declare(READING, LOG), log, written=at("2026-01-01T00:02"), now=at("2026-01-01T00:03"))
    assert table.rows == [(at("2025-12-31T23:59"), "p7", Fraction("3.5")), (at("2026-01-01T00:01"), "p7", 96)]
    assert table.lines == [1, 4]
    assert "Line 5 may be half" in table.notes[0] and "pattern are left out: 1, the first at line 2" in table.notes[1]
    assert rows(declare("line: text", "pattern: (?P<line>.*)"), "a\nb\n") == [("a",), ("b",)]
    assert "line 1: it is UTF-16" in why_unknown(declare(READING, LOG), "2026-01-01 p7 VIB=1\n".encode("utf-16"))


def test_a_log_in_which_no_line_matches_is_unknown_unless_that_is_declared():
    log = "2026-03-01T10:00 p7 vibration=96\n"
    assert "no line matches the pattern" in why_unknown(declare(READING, LOG), log)
    assert rows(declare(READING, f"{LOG}\nif_no_match: empty"), log) == []
    assert rows(declare(READING, LOG), "") == []


def test_the_last_line_of_a_command_is_whole():
    table = reading.read_output(
        declare("n: number", "pattern: n=(?P<n>.+)\nmax_age: 1s"), b"n=9", zone=BERLIN, now=10**9
    )
    assert table.rows == [(9,)]


def test_a_table_is_as_old_as_its_newest_time_or_else_its_file():
    timed = declare(READING, f"{LOG}\nmax_age: 15m")
    log = "2026-03-01T10:00 p7 VIB=1\n2026-03-01T09:00 p8 VIB=1\n2036-03-01T10:00 p9 VIB=1\n"
    assert len(rows(timed, log, now=at("2026-03-01T10:15"))) == 3
    assert "stale. It dates from 2026-03-01T10:00:00+01:00" in why_unknown(timed, log, now=at("2026-03-01T10:16"))
    untimed = declare("n: number", "max_age: 15m")
    assert rows(untimed, "n\n1\n", written=at("2026-03-01T10:00"), now=at("2026-03-01T10:15")) == [(1,)]
    assert "stale" in why_unknown(untimed, "n\n1\n", written=at("2026-03-01T10:00"), now=at("2026-03-01T10:16"))


def test_files_and_their_limits(tmp_path, monkeypatch):
    def read_file(name):
        return reading.read_file(CLAIM, tmp_path / name, zone=BERLIN, now=0)

    (tmp_path / "claims.csv").write_text(CLEAN)
    table = read_file("claims.csv")
    assert (table.rows, table.sha256) == (ROWS, hashlib.sha256(CLEAN.encode()).hexdigest())
    assert "No such file" in read_file("none.csv").unknown
    os.mkfifo(tmp_path / "pipe")
    assert "not a regular file" in read_file("pipe").unknown
    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(reading.MAX_BYTES + 1)
    assert "over 512 MiB" in read_file("huge.csv").unknown
    monkeypatch.setattr(raw, "MAX_ROWS", 1)
    assert "over 1 rows" in read_file("claims.csv").unknown


def test_rows_in_yaml():
    listed = "- {claim_id: c1, amount: 80.5, spent: 2026-03-01}\n- {claim_id: c2, amount: 1200, spent: 2026-03-14, "
    declaration = declare(COLUMNS, "decimal: comma")
    assert reading.read_inline(declaration, entry_of(listed + "note: 'a, b'}"), zone=BERLIN).rows == ROWS
    with pytest.raises(ConfigError, match=r"line 2: unknown column nots. Did you mean note"):
        reading.read_inline(declaration, entry_of(listed + "nots: a}"), zone=BERLIN)
    with pytest.raises(ConfigError, match=r"pack.yaml, line 1, column amount: 'x' is not a number"):
        reading.read_inline(declaration, entry_of(listed.replace("80.5", "x") + "}"), zone=BERLIN)


@pytest.mark.parametrize(
    ("columns", "keys", "cause"),
    [
        ("", "", "needs columns"),
        ("a: integer", "", "the type of a must be one of: text, number"),
        ("a: text", "host: units\ncommand: x", "takes no file, command or pattern"),
        ("a: text", "file: a.csv\ncommand: [ls]", "either a file or a command"),
        ("a: text", "pattern: (?P<b>.)", "needs a group for the column a"),
        ("a: text", "pattern: (", "not a regular expression"),
        ("a: text", "max_age: 15", "max_age must be a length of time"),
        ("a: text", "decimal: dot", "decimal must be one of: point, comma"),
        ("a: text", "timezone: Europe/Berlim", "Did you mean Europe/Berlin"),
        ("a: text", "headers: {b: B}", "unknown column b"),
        ("a: number", "lower_case: [a]", "unknown column of text a"),
    ],
)
def test_a_mistake_in_a_declaration_names_its_line(columns, keys, cause):
    with pytest.raises(ConfigError, match=rf"pack.yaml, line \d: .*{cause}"):
        declare(columns, keys)


def test_a_table_in_a_document_gives_the_same_rows():
    cells = list(csv.reader(io.StringIO(CLEAN)))
    page = "<table>" + "".join("<tr><td>" + "<td>".join(row) for row in cells) + "</table>"
    assert rows(CLAIM, docx("# Claims", [["other", "table"]], cells), "claims.docx") == ROWS
    assert rows(CLAIM, pptx(("Claims", cells, "")), "claims.pptx") == ROWS
    assert rows(CLAIM, page, "claims.html") == ROWS
    assert "cut short" in why_unknown(CLAIM, page[:-20], "claims.html")
    assert "Save the table as CSV" in why_unknown(CLAIM, pdf(CLEAN), "claims.pdf")

    twice = docx("# March", cells, "# April", cells[:2])
    assert "2 of its tables have the columns" in why_unknown(CLAIM, twice, "claims.docx")
    assert rows(declare(COLUMNS, "sheet: april"), twice, "claims.docx") == ROWS[:1]


def edited(package, old, new):
    archive = zipfile.ZipFile(io.BytesIO(package))
    members = {name: archive.read(name) for name in archive.namelist()}
    assert any(old.encode() in member for member in members.values())
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as copy:
        for name, member in members.items():
            copy.writestr(name, member.replace(old.encode(), new.encode()))
    return saved.getvalue()


def test_a_formula_with_no_saved_result_is_a_bad_cell():
    optional = declare("id: text, n: number?")
    why = "row 2, column n: its formula was saved without its result"
    book = workbook(A=[["id", "n"], ["a", "=1+1"]])
    assert why in why_unknown(optional, book)
    assert rows(declare("id: text"), book) == [("a",)]
    assert why in why_unknown(declare("n: number"), workbook(A=[["n"], ["=1+1"]]))

    start = '<c r="B2"><f>1+1</f>'
    saved = re.search(
        f"{re.escape(start)}.*?</c>", zipfile.ZipFile(io.BytesIO(book)).read("xl/worksheets/sheet2.xml").decode()
    )[0]
    assert why in why_unknown(optional, edited(book, saved, '<c r="B2" t="str"><f>1+1</f></c>'))
    assert rows(optional, edited(book, saved, f"{start}<v>2</v></c>")) == [("a", 2)]
    assert rows(optional, edited(book, saved, '<c r="B2" t="str"><f>""</f><v></v></c>')) == [("a", None)]
    zero = edited(book, saved, f"{start}<v>0</v></c>")
    assert why in why_unknown(optional, zero)
    assert rows(optional, edited(zero, 'fullCalcOnLoad="1"', "")) == [("a", 0)]

    sheet = open_document([["id", "n"], ["a", "2"]])
    assert why in why_unknown(
        optional, edited(sheet, 'office:value-type="string"><text:p>2</text:p>', 'table:formula="of:=1+1">')
    )


def test_a_merged_cell_on_a_slide_counts_for_each_of_its_rows():
    people = declare("who: text, note: text?")
    cells = [["who", "note"], ["ann", "leave"], ["bob", "hidden"], ["cy", ""]]
    expected = [("ann", "leave"), ("bob", "leave"), ("cy", None)]
    slides = pptx(("Staff", cells, ""))
    for text, merge in (("leave", 'rowSpan="2"'), ("hidden", 'vMerge="1"')):
        content = f"<a:txBody><a:p><a:r><a:t>{text}"
        slides = edited(slides, f"<a:tc>{content}", f"<a:tc {merge}>{content}")
    assert rows(people, slides, "a.pptx") == expected

    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>"
    body = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in cells)
    body = body.replace("><text:p>leave", ' table:number-rows-spanned="2"><text:p>leave')
    body = body.replace(cell.format("hidden"), "<table:covered-table-cell/>")
    page = f"<draw:page><draw:frame><table:table>{body}</table:table></draw:frame></draw:page>"
    assert rows(people, open_file("presentation", page), "a.odp") == expected
