"""PDF, a page at a time, by PDFium."""

import ctypes
import io
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

import pypdfium2 as pdfium
from pypdfium2 import raw

from appliance.reader.blocks import DAMAGED, ENCRYPTED, Attached, Block, Document, Scan
from appliance.reader.formats import pasted, pdf_exponents, pdf_strikes, pdf_tables, signs
from appliance.reader.parts import Place, Unread, UnreadableError

if TYPE_CHECKING:
    from PIL.Image import Image

PAGES_PER_OPENING = 500  # PDFium keeps all that it has parsed until the document is closed.
OCR_PIXELS_PER_POINT = 300 / 72
OCR_LONGEST_SIDE = 3500  # pixels: A4 at 300 dpi
# A page is a scan if it has less text than this, and pictures cover this share of it, or it has this many drawn paths.
SCAN_CHARS = 200
SCAN_SHARE = 0.15
LOGO_SHARE = 0.05  # of a page
SCAN_PATHS = 200
GARBLED_SHARE = 0.25

# PDFium has joined the two lines, and left one of these marks for the hyphen between them.
_HYPHEN_AT_LINE_END = re.compile(r"(?<=[^\W\d])[\x02\ufffe](?=(.?))")
# What a font with no Unicode map gives. Alone it is mostly a bullet, but before a figure it may be its sign.
_NO_LETTER = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\ufffe]")
_NO_LETTER_BEFORE_FIGURE = re.compile(rf"{_NO_LETTER.pattern}(?=[0-9])")
_NO_LETTER_ELSEWHERE = re.compile(rf"{_NO_LETTER.pattern}(?![0-9])")
_UNTICKED = "Off"


def read(document: Document) -> Iterator[Block]:
    with closing(_open(document)) as pdf:
        count = len(pdf)
    wanted = document.wanted_pages(count)
    for start in range(0, len(wanted), PAGES_PER_OPENING):
        with closing(_open(document)) as pdf:
            for number in wanted[start : start + PAGES_PER_OPENING]:
                yield from _page(pdf, _place(pdf, number, count))
                if number == count:
                    yield from _attachments(pdf)


def draw_first_page(document: Document, longest_side: int) -> "Image":
    with closing(_open(document)) as pdf:
        page = pdf[document.wanted_pages(len(pdf)).start - 1]
        return _draw(page, longest_side).copy()


def _open(document: Document) -> pdfium.PdfDocument:
    try:
        pdf = pdfium.PdfDocument(document.file)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError(ENCRYPTED) from error
        raise UnreadableError(DAMAGED.format("it is no whole PDF")) from error
    pdf.init_forms()
    return pdf


def _place(pdf: pdfium.PdfDocument, number: int, count: int) -> Place:
    label = _string(partial(raw.FPDF_GetPageLabel, pdf, number - 1))
    if label == str(number):
        label = ""
    return Place(page=number, pages=count, label=label)


def _page(pdf: pdfium.PdfDocument, place: Place) -> Iterator[Block]:
    yield place
    try:
        page = pdf[place.page - 1]
        text_page = page.get_textpage()
    except pdfium.PdfiumError:
        yield Unread(place, DAMAGED.format("this page does not open"))
        return
    with closing(page):
        text = _characters(text_page)
        length = len("".join(text.split()))
        if len(_NO_LETTER.findall(text)) > GARBLED_SHARE * length:
            yield Scan(partial(_draw, page, OCR_LONGEST_SIDE))
        else:
            text = pdf_exponents.with_exponents(text_page, text)
            struck = pdf_strikes.struck_characters(page, text_page, text)
            yield _cleaned("\n".join(pdf_tables.lines_with_tables(text_page, text, struck)))
            if length < SCAN_CHARS and _is_mostly_drawn(page, has_text=length > 0):
                yield Scan(partial(_draw, page, OCR_LONGEST_SIDE), known_text=text)
            elif _has_pictures(page):
                yield pasted.mark("")
        yield "\n".join(_annotations(pdf, page))


def _characters(text_page: pdfium.PdfTextPage) -> str:
    """Return a page's text, with each character at the index by which PDFium knows it."""
    count = text_page.count_chars()
    text: str = text_page.get_text_range(errors="replace")
    if len(text) != count:  # This quicker call leaves out some that have no meaning in Unicode.
        text = "".join([chr(raw.FPDFText_GetUnicode(text_page.raw, index)) for index in range(count)])
    return text.translate(signs.SYMBOL_FONT)


def _cleaned(text: str) -> str:
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # PDFium may give a character in halves.
    text = _HYPHEN_AT_LINE_END.sub(_hyphen, text)
    text = _NO_LETTER_BEFORE_FIGURE.sub(signs.UNKNOWN, text)
    return _NO_LETTER_ELSEWHERE.sub(" ", text).replace("\r", "\n").strip()


def _hyphen(found: re.Match[str]) -> str:
    """Return nothing for a hyphen that only broke a word. In a name such as P-101 it stays."""
    if found[1].islower():
        return ""
    return "-"


def _is_mostly_drawn(page: pdfium.PdfPage, has_text: bool) -> bool:
    """Return whether a page has pictures, or outlines of letters, in which its words may be."""
    width, height = page.get_size()
    covered = 0.0
    paths = 0
    for drawn in page.get_objects(filter=(raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH)):
        if drawn.type == raw.FPDF_PAGEOBJ_PATH:
            paths += 1
        else:
            covered += _area_on_page(drawn)
        if not has_text or paths >= SCAN_PATHS or covered >= SCAN_SHARE * width * height:
            return True
    return False


def _has_pictures(page: pdfium.PdfPage) -> bool:
    """Return whether pictures cover more of a page than a logo would."""
    # A page has an object for each few words, and it would be slow to wrap them all.
    objects = (raw.FPDFPage_GetObject(page.raw, index) for index in range(raw.FPDFPage_CountObjects(page.raw)))
    if {raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM}.isdisjoint(map(raw.FPDFPageObj_GetType, objects)):
        return False
    width, height = page.get_size()
    covered = sum(map(_area_on_page, page.get_objects(filter=(raw.FPDF_PAGEOBJ_IMAGE,))))
    return bool(covered >= LOGO_SHARE * width * height)


def _area_on_page(drawn: pdfium.PdfObject) -> float:
    """Return the area of a picture, which is a unit square as it and the forms around it have stretched it."""
    area = 1.0
    while drawn is not None:
        matrix = drawn.get_matrix()
        area *= abs(matrix.a * matrix.d - matrix.b * matrix.c)
        drawn = drawn.container
    return area


def _draw(page: pdfium.PdfPage, longest_side: int) -> "Image":
    scale = min(OCR_PIXELS_PER_POINT, longest_side / max(page.get_size()))
    image: Image = page.render(scale=scale).to_pil()
    return image


def _annotations(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[str]:
    """Yield a line for each comment, and for each field of a form that is filled in."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        subtype = raw.FPDFAnnot_GetSubtype(annotation)
        if subtype == raw.FPDF_ANNOT_WIDGET and pdf.formenv:
            name = _string(partial(raw.FPDFAnnot_GetFormFieldName, pdf.formenv, annotation))
            value = _string(partial(raw.FPDFAnnot_GetFormFieldValue, pdf.formenv, annotation))
            if value and value != _UNTICKED:
                yield f"{name}: {value}"
        elif subtype not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            comment = _string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
            if comment:
                yield f"Comment: {comment}"
        raw.FPDFPage_CloseAnnot(annotation)


def _string(fill: Callable[[object, int], int]) -> str:
    """Return the string from a function of PDFium that fills a buffer with UTF-16, and says how large it must be."""
    size = fill(None, 0)
    buffer = (raw.FPDF_WCHAR * (size // ctypes.sizeof(raw.FPDF_WCHAR)))()
    fill(buffer, size)
    return _cleaned(bytes(buffer).decode("utf-16-le", errors="replace"))


def _attachments(pdf: pdfium.PdfDocument) -> Iterator[Block]:
    for index in range(pdf.count_attachments()):
        attachment = pdf.get_attachment(index)
        try:
            yield Attached(Document(io.BytesIO(attachment.get_data()), attachment.get_name()))
        except pdfium.PdfiumError:
            yield Unread(Place(), DAMAGED.format(f"its attachment {attachment.get_name()} does not open"))
