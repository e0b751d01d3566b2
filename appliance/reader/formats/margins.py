"""What anydoc leaves out of a word processor's file: headers, footers, comments, and the text boxes of old Word."""

import re
from collections.abc import Iterator

import anydoc

from appliance.reader.blocks import as_text
from appliance.reader.formats.anydoc_blocks import Writer
from appliance.reader.formats.old_word import OldWord
from appliance.reader.formats.package import Package, named, text_under

HEADERS = "Headers and footers"
COMMENTS = "Comments"
TEXT_BOXES = "Text boxes"

_OPEN_DOCUMENT_HEADERS = ("header", "header-left", "header-first", "footer", "footer-left", "footer-first")
_RTF_TOKEN = re.compile(rb"\\[\\{}]|[{}]")
_RTF_GROUPS = {HEADERS: rb"\{\\(?:header|footer)[lrf]?\b", COMMENTS: rb"\{\\\*\\annotation\b"}


def read(data: bytes, found: anydoc.Format, package: Package | None) -> dict[str, list[str]]:
    """Return such texts under their titles."""
    if found == "docx" and package:
        return _of_word(package)
    if found == "odt" and package:
        return _of_open_document(package)
    if found == "rtf":
        return {title: list(_rtf_texts(data, start)) for title, start in _RTF_GROUPS.items()}
    return {}


def _of_word(package: Package) -> dict[str, list[str]]:
    texts: dict[str, list[str]] = {HEADERS: [], COMMENTS: []}
    for _, kind, target in package.related(package.main_member(), "header", "footer", "comments"):
        if target not in package.names:
            continue
        if kind == "comments":
            texts[COMMENTS] += map(text_under, package.xml(target))
        else:
            texts[HEADERS].append(text_under(package.xml(target)))
    return texts


def _of_open_document(package: Package) -> dict[str, list[str]]:
    headers = []
    if "styles.xml" in package.names:
        headers = [text_under(header) for header in named(package.xml("styles.xml"), *_OPEN_DOCUMENT_HEADERS)]
    comments = [text_under(comment) for comment in named(package.xml("content.xml"), "annotation")]
    return {HEADERS: headers, COMMENTS: comments}


def _rtf_texts(data: bytes, start: bytes) -> Iterator[str]:
    """Yield the text of each group that starts so, read as a document of its own with the same fonts and code page."""
    setup = b"".join(re.findall(rb"\\ansicpg\d+", data)[:1] + list(_rtf_groups(data, rb"\{(?=\\fonttbl)")))
    for group in dict.fromkeys(_rtf_groups(data, start)):
        parsed = anydoc.to_document(b"{\\rtf1\\ansi" + setup + group + b"}", "rtf")
        yield as_text(Writer(parsed.notes).blocks(parsed.blocks))


def _rtf_groups(data: bytes, start: bytes) -> Iterator[bytes]:
    """Yield each group that starts so, with a plain brace in place of that start."""
    for opening in re.finditer(start, data):
        depth = 1
        for token in _RTF_TOKEN.finditer(data, opening.end()):
            depth += {b"{": 1, b"}": -1}.get(token[0], 0)
            if not depth:
                yield b"{" + data[opening.end() : token.end()]
                break


def of_old_word(file: OldWord) -> dict[str, list[str]]:
    """Return such texts of a DOC file under their titles."""
    return {
        HEADERS: list(file.paragraphs("headers", "text boxes in headers")),
        COMMENTS: list(file.paragraphs("comments")),
        TEXT_BOXES: list(file.paragraphs("text boxes")),
    }
