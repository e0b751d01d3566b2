"""Rewrites the figures that a web page raises as superscript characters, and marks the text that it strikes out."""

import re
from collections.abc import Iterator
from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from appliance.reader.formats import signs, struck_text

# On a block or a cell, `vertical-align` places the content and raises nothing.
_INLINE_TAGS = ("sup", "span", "a", "b", "i", "em", "strong", "small", "font")

# A rise of under a fifth of a line only lines the text up with other text.
_RISE = r"([2-9][0-9]%|0?\.[2-9][0-9]*em)"
_RAISES = re.compile(
    rf"(vertical-align|font-variant-position)\s*:\s*(super|{_RISE})|(?<!-)top\s*:\s*-{_RISE}", re.IGNORECASE
)
_STRIKES = re.compile(r"text-decoration(-line)?\s*:[^;}]*line-through", re.IGNORECASE)
_WORDS = re.compile(r"\S(?:.*\S)?", re.DOTALL)
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)

# What a style sheet that we cannot see is taken to raise, and what it may. In code, classes only give colours.
_USUAL_RULES = ".sup, .super, .superscript { vertical-align: super }"
_MAY_BE_RAISED = f":is({', '.join(_INLINE_TAGS)}):is([class], [id], span, small):not(pre *, code *)"
_BASE = re.compile(r"[0-9]{1,20}\Z")


def spell_out(page: LexborHTMLParser, css: str) -> None:
    """Rewrite a page that has these rules besides its own."""
    lacks_rules = not css and ("@import" in _own_css(page) or bool(page.css_first('link[rel~="stylesheet" i]')))
    if lacks_rules:
        css = _USUAL_RULES
    for element in raised_elements(page, css):
        for node in list(element.iter(include_text=True)):
            text = node.text_content or ""
            if node.is_text_node and signs.raised(text) != text:
                node.replace_with(signs.raised(text))
    if lacks_rules:
        for element in page.css(_MAY_BE_RAISED):
            _note_other_reading(element)
    _mark_struck_text(_styled(page, css, _STRIKES, "del, s, strike"))


def raised_elements(page: LexborHTMLParser, css: str) -> list[LexborNode]:
    """Return the elements whose text is raised, in a page that has these rules besides its own."""
    unseen = _styled(page, css, _RAISES, "sup")
    raised = {}
    while unseen:
        element = unseen.pop()
        if element.tag in _INLINE_TAGS and element.mem_id not in raised:
            raised[element.mem_id] = element
            unseen += element.iter()
    return list(raised.values())


def _styled(page: LexborHTMLParser, css: str, style: re.Pattern[str], tags: str) -> list[LexborNode]:
    """Return the elements that have a style: by an attribute, by a rule, or by being one of these tags."""
    elements = [each for each in page.css("[style]") if style.search(each.attributes["style"] or "")]
    for selector in {tags, *_selectors_of(style, css + _own_css(page))}:
        with suppress(SelectolaxError):  # A browser too passes over a selector that it does not know.
            elements += page.css(selector)
    return elements


def _mark_struck_text(unseen: list[LexborNode]) -> None:
    """Mark each text under these elements by itself, since they may hold whole paragraphs or rows."""
    seen = set()
    texts = []
    while unseen:
        node = unseen.pop()
        if node.mem_id not in seen:
            seen.add(node.mem_id)
            unseen += node.iter(include_text=True)
            if node.is_text_node:
                texts.append(node)
    for node in texts:
        node.replace_with(_WORDS.sub(rf"{struck_text.STRUCK}\g<0>{struck_text.AS_AROUND}", node.text_content or ""))


def _own_css(page: LexborHTMLParser) -> str:
    return "".join(style.text() for style in page.tags("style"))


def _selectors_of(style: re.Pattern[str], css: str) -> Iterator[str]:
    for rule in _COMMENT.sub("", css).split("}"):
        before, _, declarations = rule.rpartition("{")
        if style.search(declarations):
            yield from re.split("[;{]", before)[-1].split(",")  # An `@import` or an `@media` may stand before them.


def _note_other_reading(element: LexborNode) -> None:
    """If an element holds just the last figures of a number, add how that reads if they are raised."""
    base = _BASE.search(_text_of(element.prev)[-20:])
    if not base:
        return
    figures = element.text()
    raised = signs.raised(figures)
    if raised != figures and not figures[0].isspace() and not _text_of(element.next)[:1].isdigit():
        element.insert_after(f" [or {base[0]}{raised.strip()}: the page's style sheet is not at hand]")


def _text_of(node: LexborNode | None) -> str:
    if node is None or not (node.is_text_node or node.tag in _INLINE_TAGS):
        return ""
    return node.text()
