"""Documents for tests to read, each as small as its format allows."""

import io
import zipfile
import zlib
from email.message import EmailMessage
from xml.sax.saxutils import escape

OFFICE = "http://schemas.openxmlformats.org"
RELATIONSHIPS = f"{OFFICE}/officeDocument/2006/relationships"
WORD = f'xmlns:w="{OFFICE}/wordprocessingml/2006/main" xmlns:r="{RELATIONSHIPS}"'
SLIDES = f'xmlns:p="{OFFICE}/presentationml/2006/main" xmlns:a="{OFFICE}/drawingml/2006/main" xmlns:r="{RELATIONSHIPS}"'
OPEN_DOCUMENT = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in {
        "office": "office",
        "text": "text",
        "table": "table",
        "draw": "drawing",
        "style": "style",
        "presentation": "presentation",
    }.items()
)


def scan(*lines):
    """A picture of these lines, as a Pillow image."""
    from PIL import Image, ImageDraw, ImageFont

    image = Image.new("L", (900, 80 + 60 * len(lines)), "white")
    ImageDraw.Draw(image).multiline_text((40, 40), "\n".join(lines), font=ImageFont.load_default(40), spacing=20)
    return image


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def pdf(*pages, annotations="", catalog="", trailer=""):
    """Each page is a text, a list of `(x, y, text)`, a picture from `scan`, or the bytes of its content stream."""
    objects = [b"", b"", b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"]

    def add(entries, stream=None):
        if stream is None:
            objects.append(f"<<{entries}>>".encode())
        else:
            packed = zlib.compress(stream)
            objects.append(
                f"<<{entries}/Filter/FlateDecode/Length {len(packed)}>>stream\n".encode() + packed + b"\nendstream"
            )
        return f"{len(objects)} 0 R"

    kids = []
    for page in pages:
        resources = "/Font<</F1 3 0 R>>"
        box = "0 0 612 792"
        if isinstance(page, str):
            page = [(72, 750 - 14 * number, line) for number, line in enumerate(page.splitlines())]
        if isinstance(page, list):
            page = "\n".join(f"BT /F1 12 Tf {x} {y} Td ({text}) Tj ET" for x, y, text in page).encode("latin-1")
        if not isinstance(page, bytes):
            size = f"/Width {page.width}/Height {page.height}"
            picture = add(f"/Subtype/Image{size}/ColorSpace/DeviceGray/BitsPerComponent 8", page.tobytes())
            resources += f"/XObject<</I {picture}>>"
            box = f"0 0 {page.width / 4} {page.height / 4}"
            page = f"{page.width / 4} 0 0 {page.height / 4} 0 0 cm /I Do".encode()
        content = f"/Contents {add('', page)}/Resources<<{resources}>>/Annots[{annotations}]"
        kids.append(add(f"/Type/Page/Parent 2 0 R/MediaBox[{box}]{content}"))
    objects[0] = f"<</Type/Catalog/Pages 2 0 R{catalog}>>".encode()
    objects[1] = f"<</Type/Pages/Kids[{' '.join(kids)}]/Count {len(kids)}>>".encode()

    body = bytearray(b"%PDF-1.4\n")
    table = [f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"]
    for number, content in enumerate(objects, 1):
        table.append(f"{len(body):010} 00000 n \n")
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    table.append(f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>\nstartxref\n{len(body)}\n%%EOF\n")
    return bytes(body) + "".join(table).encode()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def relationships(targets):
    """`targets` has the kind of each member, whose name is also its id."""
    entries = [
        f'<Relationship Id="{name}" Type="{RELATIONSHIPS}/{kind}" Target="{name}"/>' for name, kind in targets.items()
    ]
    return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{"".join(entries)}</Relationships>'


def word_blocks(blocks):
    """A block is a paragraph, a heading that starts with `#`, XML that starts with `<`, or a table's rows of blocks."""
    xml = ""
    for block in blocks:
        if isinstance(block, list):
            rows = ["".join(f"<w:tc>{word_blocks([cell])}</w:tc>" for cell in row) for row in block]
            xml += "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in rows) + "</w:tbl>"
        elif block.startswith("<"):
            xml += block
        else:
            words = block.lstrip("#")
            level = len(block) - len(words)
            style = f'<w:pPr><w:outlineLvl w:val="{level - 1}"/></w:pPr>' if level else ""
            xml += f"<w:p>{style}<w:r><w:t>{escape(words.strip())}</w:t></w:r></w:p>"
    return xml


def docx(*blocks, header="", comment="", footnote="", styles=""):
    note = '<w:p><w:r><w:footnoteReference w:id="2"/></w:r></w:p>' if footnote else ""
    related = {
        "header1.xml": "header",
        "comments.xml": "comments",
        "footnotes.xml": "footnotes",
        "styles.xml": "styles",
    }
    return zipped(
        {
            "_rels/.rels": relationships({"word/document.xml": "officeDocument"}),
            "word/document.xml": f"<w:document {WORD}><w:body>{word_blocks(blocks)}{note}</w:body></w:document>",
            "word/_rels/document.xml.rels": relationships(related),
            "word/styles.xml": f"<w:styles {WORD}>{styles}</w:styles>",
            "word/header1.xml": f"<w:hdr {WORD}>{word_blocks([header])}</w:hdr>",
            "word/comments.xml": f"<w:comments {WORD}><w:comment>{word_blocks([comment])}</w:comment></w:comments>",
            "word/footnotes.xml": (
                f'<w:footnotes {WORD}><w:footnote w:id="2">{word_blocks([footnote])}</w:footnote></w:footnotes>'
                if footnote
                else f"<w:footnotes {WORD}/>"
            ),
        }
    )


def pptx(*slides):
    """Each slide is its title, its text or a table's rows, and its speaker notes."""

    def paragraph(text):
        return f"<a:p><a:r><a:t>{escape(text)}</a:t></a:r></a:p>"

    def shape(content, kind="body"):
        if isinstance(content, list):
            rows = ["".join(f"<a:tc><a:txBody>{paragraph(cell)}</a:txBody></a:tc>" for cell in row) for row in content]
            return f"<p:graphicFrame><a:tbl>{''.join(f'<a:tr>{row}</a:tr>' for row in rows)}</a:tbl></p:graphicFrame>"
        placeholder = f'<p:nvSpPr><p:nvPr><p:ph type="{kind}"/></p:nvPr></p:nvSpPr>'
        return f"<p:sp>{placeholder}<p:txBody>{paragraph(content)}</p:txBody></p:sp>"

    names = [f"slide{number}.xml" for number in range(len(slides), 0, -1)]  # The order is not that of the names.
    listing = "".join(f'<p:sldId id="{256 + index}" r:id="{name}"/>' for index, name in enumerate(names))
    members = {
        "_rels/.rels": relationships({"ppt/presentation.xml": "officeDocument"}),
        "ppt/presentation.xml": f"<p:presentation {SLIDES}><p:sldIdLst>{listing}</p:sldIdLst></p:presentation>",
        "ppt/_rels/presentation.xml.rels": relationships(dict.fromkeys(names, "slide")),
    }
    for name, (title, content, notes) in zip(names, slides, strict=True):
        shapes = shape(content) + shape(title, "title")
        members[f"ppt/{name}"] = f"<p:sld {SLIDES}><p:cSld><p:spTree>{shapes}</p:spTree></p:cSld></p:sld>"
        members[f"ppt/_rels/{name}.rels"] = relationships({f"notes-{name}": "notesSlide"})
        members[f"ppt/notes-{name}"] = f"<p:notes {SLIDES}>{shape(notes)}{shape('7', 'sldNum')}</p:notes>"
    return zipped(members)


def xlsx(**sheets):
    """Each sheet is its rows. A cell that is a pair has a comment."""
    import openpyxl

    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for number, row in enumerate(rows, 1):
            for column, value in enumerate(row, 1):
                if isinstance(value, tuple):
                    value, comment = value
                    sheet.cell(number, column).comment = openpyxl.comments.Comment(comment, "")
                sheet.cell(number, column, value)
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def open_document(kind, body, styles="", manifest=""):
    """`kind` is text, spreadsheet or presentation, and the rest is XML."""
    content = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    namespace = 'xmlns:manifest="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0"'
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<office:document-content {OPEN_DOCUMENT}>{content}</office:document-content>",
            "styles.xml": f"<office:document-styles {OPEN_DOCUMENT}>{styles}</office:document-styles>",
            "META-INF/manifest.xml": f"<manifest:manifest {namespace}>{manifest}</manifest:manifest>",
        }
    )


def epub(body, css=""):
    container = '<container><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>'
    book = (
        '<package xmlns="http://www.idpf.org/2007/opf"><manifest>'
        '<item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest>'
        '<spine><itemref idref="a"/></spine></package>'
    )
    head = '<head><link rel="stylesheet" href="a.css"/></head>'
    chapter = f'<html xmlns="http://www.w3.org/1999/xhtml">{head}<body>{body}</body></html>'
    members = {"META-INF/container.xml": container, "book.opf": book, "a.xhtml": chapter, "a.css": css}
    return zipped({"mimetype": "application/epub+zip", **members})


def mail(body, **attachments):
    message = EmailMessage()
    message["Subject"] = "Überholung"
    message.set_content(body)
    for name, data in attachments.items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()
