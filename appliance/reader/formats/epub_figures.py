"""Rewrites the raised figures of an EPUB. Its XHTML is only searched as HTML, which would not write it back whole."""

import html
import re
from functools import partial

from selectolax.lexbor import LexborHTMLParser

from appliance.reader.formats import signs, style_sheets
from appliance.reader.formats.package import Package

_SHORT_TEXT = re.compile(r"(?P<tag><\w[^<>]*)(?<!/)>(?P<text>[^<]{1,20})(?=<)")
_EMPTY_ELEMENT = re.compile(r"<\w[^<>]*/>")  # HTML would leave it open.
_OFFSET = "data-offset"


def in_package(package: Package) -> dict[str, bytes]:
    """Return the rewritten chapters. Each has the rules of the style sheets that it names, and its own."""
    sheets = {name: _text(package, name) for name in package.names if name.endswith(".css")}
    changed = {}
    for name in package.names:
        if not name.endswith(("html", ".htm")):
            continue
        chapter = _text(package, name)
        css = "".join(rules for sheet, rules in sheets.items() if sheet.rpartition("/")[2] in chapter)
        if offsets := _offsets_of_raised(chapter, css):
            changed[name] = _SHORT_TEXT.sub(partial(_spelt_out, offsets), chapter).encode(errors="surrogateescape")
    return changed


def _text(package: Package, name: str) -> str:
    return package.read(name).decode(errors="surrogateescape")


def _offsets_of_raised(chapter: str, css: str) -> set[int]:
    """Return where each element starts that has a short text and is raised."""
    labelled = _SHORT_TEXT.sub(lambda found: f'{found["tag"]} {_OFFSET}="{found.start()}">{found["text"]}', chapter)
    page = LexborHTMLParser(_EMPTY_ELEMENT.sub("", labelled).encode(errors="replace"))
    labels = [element.attributes.get(_OFFSET) or "" for element in style_sheets.raised_elements(page, css)]
    return {int(label) for label in labels if label.isdecimal()}


def _spelt_out(offsets: set[int], found: re.Match[str]) -> str:
    text = html.unescape(found["text"])
    if found.start() in offsets and signs.raised(text) != text:
        return f"{found['tag']}>{signs.raised(text)}"
    return found[0]
