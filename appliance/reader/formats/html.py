"""HTML: its words in reading order, with each link's address after it as <URL>."""

import re
from collections.abc import Iterator
from urllib.parse import quote, urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from appliance.reader.blocks import Block, Document, Heading, Table, as_text, numbered
from appliance.reader.formats import pasted, struck_text, style_sheets, text

MAX_COLUMN_SPAN = 1000  # as in the standard

_NEVER_SHOWN = {"script", "style", "template", "iframe", "noembed", "noframes"}
# Menus and the like, which repeat on each page of a site.
_BOILERPLATE = {"nav", "footer", "noscript", "select", "svg"}
# While one of these is open, HTML ignores the end tags of the elements around it.
_BLOCKS_END_TAGS = "table, object, applet, marquee, select, foreignObject"
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_HOLDS_BLOCKS = f"table, p, div, li, pre, {', '.join(_HEADINGS)}"
_MARKS_OF_LAYOUT = "table, h1, h2, pre"  # A table that holds one of these only places things on the page.
_LINES = {"li", "tr", "br", "option", "button", "textarea"}
_PARAGRAPHS = {
    "address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div", "dl", "dt", "fieldset",
    "figcaption", "figure", "footer", "form", "header", "hr", "legend", "main", "nav", "ol", "p", "pre", "section",
    "select", "summary", "table", "title", "ul", *_HEADINGS,
}  # fmt: skip
# XHTML may write these as `<script/>`, which HTML takes for the start of a script that runs to the end of the page.
_EMPTY_RAW_TEXT_ELEMENT = re.compile(r"<(script|style|title|textarea|iframe)\b[^<>]*/>")


def read(document: Document, css: str = "") -> Iterator[Block]:
    """Yield a page's blocks. One from the web loses its menus and its footer. `css` came in a file beside it."""
    source, doubts = text.decoded(document)
    page = LexborHTMLParser(_EMPTY_RAW_TEXT_ELEMENT.sub("", source.read()))
    url = document.url
    if base := page.css_first("base[href]"):
        url = _address(base, url) or url
    skipped_tags = set(_NEVER_SHOWN)
    if document.url:
        skipped_tags |= _closed_boilerplate(page)
    style_sheets.spell_out(page, css)
    if page.root:
        yield from _Writer(url, skipped_tags, document.with_addresses).blocks(page.root)
    yield from doubts


def _closed_boilerplate(page: LexborHTMLParser) -> set[str]:
    """Return the tags of boilerplate that is safe to leave out.

    An element that was left open takes in the text after it, which a browser still shows. The tree does not say
    which elements were closed, so a tag is kept unless the page has an effective end tag for each of them.
    """
    source = page.raw_html.lower()
    closed = set()
    for tag in _BOILERPLATE:
        has_all_end_tags = source.count(f"</{tag}>".encode()) >= len(page.tags(tag))
        if has_all_end_tags and not page.css_first(f"{tag} :is({_BLOCKS_END_TAGS})"):
            closed.add(tag)
    return closed


def _address(link: LexborNode, base: str) -> str:
    """Return the web address that an element's `href` leads to, or "" if it leads to no other page."""
    href = (link.attributes.get("href") or "").strip()
    if not href or href.startswith("#"):
        return ""
    try:
        address = urljoin(base, href)
    except ValueError:
        return ""
    if not address.startswith(("http://", "https://")):
        return ""
    return quote(address, safe="%/:?#[]@!$&'()*+,;=~")


def _holds(element: LexborNode, selector: str) -> bool:
    """Return whether something under an element, and not the element itself, matches."""
    return any(child.css_first(selector) for child in element.iter())


def _number(element: LexborNode, attribute: str, default: int) -> int:
    digits = re.match(r"\s*([0-9]{1,5})", element.attributes.get(attribute) or "")
    if not digits:
        return default
    return int(digits[1])


def _span(cell: LexborNode, attribute: str) -> int:
    return max(_number(cell, attribute, 1), 1)


class _Writer:
    """Turns a tree into blocks."""

    def __init__(self, url: str, skipped_tags: set[str], with_addresses: bool):
        self._with_addresses = with_addresses
        self._url = url
        self._skipped_tags = skipped_tags
        self._parts = ["\n"]
        self._open_pre_tags = 0
        self._next_numbers: list[int | None] = []  # of the lists that are open. None: it has bullets

    def blocks(self, root: LexborNode) -> Iterator[Block]:
        """Yield all that lies under an element."""
        # A stack of our own, because a page may nest deeper than Python recurses.
        stack = [(root, root.iter(include_text=True))]
        while stack:
            element, children = stack[-1]
            child = next(children, None)
            if child is None:
                stack.pop()
                self._close(element)
            elif child.is_text_node:
                self._add_words(child.text_content or "")
            elif not child.is_element_node or child.tag in self._skipped_tags:
                continue
            elif child.tag in _HEADINGS and not _holds(child, _HOLDS_BLOCKS):
                yield self._take_text()
                yield Heading(_HEADINGS[child.tag], self._text_of(child))
            elif child.tag == "table" and len(child.css("tr")) > 1 and not _holds(child, _MARKS_OF_LAYOUT):
                yield self._take_text()
                yield from (self._text_of(caption) for caption in child.css("caption"))
                yield self._table(child)
            else:
                self._open(child)
                stack.append((child, child.iter(include_text=True)))
        yield self._take_text()

    def _text_of(self, element: LexborNode) -> str:
        writer = _Writer(self._url, self._skipped_tags, self._with_addresses)
        return as_text(writer.blocks(element))

    def _table(self, table: LexborNode) -> Table:
        """Return a table's cells in their columns. One that spans rows stands in each of them."""
        elements = table.css("tr")
        rows: list[dict[int, str]] = [{} for _ in elements]
        for index, element in enumerate(elements):
            column = 0
            for cell in element.iter():
                if cell.tag not in ("td", "th"):
                    continue
                while column in rows[index]:
                    column += 1
                width = min(_span(cell, "colspan"), MAX_COLUMN_SPAN)
                words = self._text_of(cell)
                for row in rows[index : index + _span(cell, "rowspan")]:
                    row.update(dict.fromkeys(range(column, column + width), ""))
                    row[column] = words
        filled = sorted({column for row in rows for column, words in row.items() if words})
        return numbered([row.get(column, "") for column in filled] for row in rows)

    def _take_text(self) -> str:
        """Return what was written since the last time."""
        lines = [line.rstrip() for line in struck_text.spelt_out("".join(self._parts)).splitlines()]
        self._parts = ["\n"]
        without_empty_bullets = "\n".join(line for line in lines if line != "-")
        return re.sub(r"\n{3,}", "\n\n", without_empty_bullets).strip("\n")

    def _open(self, element: LexborNode) -> None:
        tag = element.tag
        if tag in _PARAGRAPHS or tag in _LINES:
            self._parts.append("\n")
        if tag == "ol":
            self._next_numbers.append(_number(element, "start", 1))
        elif tag == "ul":
            self._next_numbers.append(None)
        elif tag == "li":
            self._parts.append(self._marker(element))
        elif tag in ("td", "th") and self._parts[-1] != "\n":
            self._parts.append(" | ")
        elif tag == "pre":
            self._open_pre_tags += 1
        elif tag == "img" and (description := element.attributes.get("alt")):
            self._parts.append(pasted.mark(description))

    def _close(self, element: LexborNode) -> None:
        tag = element.tag
        if tag == "a" and self._with_addresses:
            address = _address(element, self._url)
            if address:
                self._add_words(f" <{address}>")
        if tag in _PARAGRAPHS:
            self._parts.append("\n")
        if tag == "pre":
            self._open_pre_tags -= 1
        elif tag in ("ol", "ul"):
            self._next_numbers.pop()

    def _marker(self, item: LexborNode) -> str:
        """Return what stands before an item of a list, since people cite a step by its number."""
        if not self._next_numbers or self._next_numbers[-1] is None:
            return "- "
        number = _number(item, "value", self._next_numbers[-1])
        self._next_numbers[-1] = number + 1
        return f"{number}. "

    def _add_words(self, words: str) -> None:
        if not self._open_pre_tags:
            words = re.sub(r"\s+", " ", words)
            if self._parts[-1].endswith((" ", "\n")):
                words = words.lstrip()
        if words:
            self._parts.append(words)
