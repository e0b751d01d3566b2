"""Documents through the real program, and so through the confined reader."""

import base64
import io
import re
import shutil
from contextlib import closing

import pytest
from PIL import Image

from tests.harness import Omega, ScriptedModel, Site, call, need, write
from tests.harness.documents import docx, pdf, saved, scan, xlsx
from tests.reader.test_old_office import WITHOUT_RESULTS, doc


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    with closing(ScriptedModel()) as model, closing(Omega(folder, model)) as omega, Site() as site:
        omega.set(web_hosts=[site.address])
        omega.site = site
        omega.start()
        yield omega


def read_file(omega, path, **arguments):
    (result,) = omega.use(call("read-file", path=path, **arguments))
    return result


def shown_picture(omega):
    url = re.findall(r'"data:image/\w+;base64,([^"]+)"', omega.model.bodies[-1].decode())[-1]
    return Image.open(io.BytesIO(base64.b64decode(url)))


def test_what_a_library_would_misread_is_right_or_is_marked(service):
    files = {
        "old.doc": (doc("Leak 10^-3^ bar\r"), "Leak 10⁻³ bar"),
        "old.xls": (WITHOUT_RESULTS["as-xlwt-writes.xls"], "[no result]"),
        "styled.html": (b'<link rel="stylesheet" href="a.css">10<span class="x">3</span>', "103 [or 10³"),
        "broken.eml": (b"From: ann@\n\nThe pump leaks.", "The pump leaks."),
    }
    for name, (content, expected) in files.items():
        (service.workspace / name).write_bytes(content)
        assert expected in read_file(service, name)


def test_read_file_gives_a_documents_text_and_names_what_it_cannot_read(service):
    page = "<h1>Care</h1><p>Torque: <b>60</b> Nm"
    files = {
        "manual.pdf": pdf("Torque: 60 Nm", "Oil: 2 l"),
        "manual.docx": docx("# Care", "Torque: 60 Nm"),
        "manual.html": page,
        "windows.csv": "name;Größe\r\n".encode("utf-16"),
        "cut.pdf": pdf("Torque")[:40],
    }
    write(service.workspace, files)
    in_pdf, in_docx, in_html, in_csv, cut, source = service.use(
        *[call("read-file", path=name) for name in files], call("read-file", path="manual.html", form="source")
    )
    assert in_pdf == "[page 1 of 2]\nTorque: 60 Nm\n\n[page 2 of 2]\nOil: 2 l"
    assert in_docx == "# Care\n\nTorque: 60 Nm"
    assert in_html.startswith("# Care\n\nTorque: 60 Nm\n[This is its text.")
    assert in_csv == "name;Größe\r\n"
    assert "cut.pdf: it is damaged" in cut
    assert source == page


def test_a_file_in_another_encoding_keeps_its_lines_and_no_edit_mixes_encodings(service):
    text = "Die Größe der Pumpe für die Kühlung\r\n\r\nDruck: 85 bar\r\nÖl prüfen\n"
    write(service.workspace, {"old.txt": text.encode("cp1252")})
    ranged, refused, _ = service.use(
        call("read-file", path="old.txt", start=2, end=3),
        call("edit-file", path="old.txt", old="85 bar", new="60 bar Überdruck"),
        call("edit-file", path="old.txt", old="\r\n\r\nDruck: 85", new="\r\n\r\nDruck: 60"),
    )
    assert ranged == "\r\nDruck: 85 bar\r\n"
    assert "Convert it with iconv" in refused
    assert (service.workspace / "old.txt").read_bytes() == text.replace("85", "60").encode("cp1252")


def test_a_link_leads_the_reader_to_no_file_that_a_tool_may_not_read(service, tmp_path):
    write(tmp_path, {"payslip.pdf": pdf("Salary: 4711")})
    (service.workspace / "link.pdf").symlink_to(tmp_path / "payslip.pdf")
    assert "permission denied" in read_file(service, "link.pdf")


@pytest.mark.slow
def test_a_long_document_is_read_in_parts_and_none_is_lost(service):
    lines = [f"Step {number} of the overhaul is done with great care, and checked twice." for number in range(160)]
    pages = ["\n".join(lines[start : start + 40]) for start in range(0, len(lines), 40)]
    write(service.workspace, {"long.pdf": pdf(*pages), "long.docx": docx(*lines)})
    for name in ("long.pdf", "long.docx"):
        results = [read_file(service, name)]
        while advice := re.search(r"read on with (.*)\.\]$", results[-1]):
            arguments = {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", advice[1])}
            results.append(read_file(service, name, **arguments))
        assert len(results) > 1
        assert re.findall(r"Step .*", "\n".join(results)) == lines
    assert read_file(service, "long.pdf", page=4).startswith("[page 4 of 4]\nStep 120 ")
    assert "no page 5. Its last is 4." in read_file(service, "long.pdf", page=5)
    assert read_file(service, "long.docx", page=2).startswith("[It has no pages")


@pytest.mark.slow
def test_scans_are_read_by_ocr_page_by_page_and_marked(service):
    need(shutil.which("tesseract"), "install tesseract-ocr")
    picture = scan("The relief valve opens at 12 bar.", "Replace the gasket every year.")
    files = {"mixed.pdf": pdf("Typed page.", picture), "plate.tiff": saved(picture.resize((3600, 800)), "TIFF")}
    write(service.workspace, files)
    words = "[Read by OCR, which makes mistakes:]\nThe relief valve opens at 12 bar.\nReplace the gasket every year."
    assert read_file(service, "mixed.pdf") == f"[page 1 of 2]\nTyped page.\n\n[page 2 of 2]\n{words}"
    assert read_file(service, "plate.tiff").endswith(words)
    assert shown_picture(service).size == (1568, 348)
    result = read_file(service, "mixed.pdf", form="picture")
    assert "Typed page." in result
    assert "relief valve" not in result
    assert shown_picture(service).size == (1212, 1568)


@pytest.mark.slow
def test_fetch_reads_documents_whatever_their_size_or_stated_type(service):
    binary = {"Content-Type": "application/octet-stream"}
    large = pdf("One.", "Two.", catalog=f"/Padding({'x' * (6 << 20)})")
    service.site.pages = {
        "/a": (200, binary, xlsx(Costs=[["part", "price"], ["seal", 4.5]])),
        "/b": (200, binary, large),
    }
    first, second = (service.site.url("127.0.0.1", path) for path in ("/a", "/b"))
    service.model.will(call("fetch", url=first), call("fetch", url=second, page=2), "Done.")
    service.ask(f"Read {first} and {second}")
    sheet, paged = service.model.results[-2:]
    assert sheet.endswith("[sheet Costs, row 2]\n| part | price |\n| --- | --- |\n| seal | 4.5 |")
    assert paged.endswith("status 200\n[page 2 of 2]\nTwo.")
