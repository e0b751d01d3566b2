"""Word processors' files, EPUB and old PowerPoint, by anydoc.

Only `to_document` is called. It is compiled code with no way to the hosted service that anydoc's other calls offer.
"""

import io
import re
from collections.abc import Iterator

import anydoc

from appliance.reader.blocks import DAMAGED, ENCRYPTED, Block, Document, Heading, as_text
from appliance.reader.formats import margins, old_powerpoint, pasted, raised_figures
from appliance.reader.formats.anydoc_blocks import Writer
from appliance.reader.formats.old_word import OldWord
from appliance.reader.formats.package import Package
from appliance.reader.formats.raised_lines import OrderedLines, RaisedLines, Restorer
from appliance.reader.parts import Place, UnreadableError

_COMMENT = re.compile(rb"<office:annotation(?:\s[^<>]*)?(?<!/)>.*?</office:annotation>", re.DOTALL)


def read(document: Document, data: bytes, found: anydoc.Format, package: Package | None) -> Iterator[Block]:
    if package:
        data = package.packed(data)
    if found == "rtf":
        data = raised_figures.in_rtf(data)
    elif found == "odt":
        data = _without_comments(data)
    parsed = _parse(data, found)
    raised: Restorer = RaisedLines()
    margin_texts = margins.read(data, found, package)
    if found == "ppt":
        raised = RaisedLines(old_powerpoint.texts(data))
    elif found == "doc":
        file = OldWord(data)
        raised = OrderedLines(file.lines(), is_damaged=file.has_damaged_styles)
        margin_texts = margins.of_old_word(file)
    writer = Writer(parsed.notes, document.with_addresses, raised)
    body = list(writer.blocks(parsed.blocks))
    yield from body
    yield from pasted.scans(as_text(body), (asset.data for asset in parsed.assets))

    yield Place()  # What follows is not under the last heading.
    sections = {"Notes": list(writer.notes()), **margin_texts}
    for title, texts in sections.items():
        if any(texts):
            yield Heading(1, title)
            yield from dict.fromkeys(texts)
    yield from raised.notices()


def _without_comments(data: bytes) -> bytes:
    """Return an ODT file without its comments. anydoc would join each, with its date, to the word before it."""
    package = Package(io.BytesIO(data))
    content, count = _COMMENT.subn(b"", package.read("content.xml"))
    if count:
        package.replace({"content.xml": content})
    return package.packed(data)


def _parse(data: bytes, found: anydoc.Format) -> anydoc.Document:
    try:
        return anydoc.to_document(data, found)
    except anydoc.EncryptedError as error:
        raise UnreadableError(ENCRYPTED) from error
    except anydoc.ResourceLimitError as error:
        raise UnreadableError(f"it is too large or too deeply nested ({error.limit}). Split it.") from error
    except anydoc.UnsupportedError as error:
        raise UnreadableError(f"it is of a version that is not read ({error}). Save it as DOCX or PDF.") from error
    except anydoc.ConvertError as error:
        raise UnreadableError(DAMAGED.format(error)) from error
