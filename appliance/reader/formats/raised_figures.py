"""Rewrites a file's raised figures as superscript characters. The libraries drop the style, and 10³ would read 103."""

import re
from collections import defaultdict
from functools import partial

import anydoc

from appliance.reader.formats import signs
from appliance.reader.formats.package import Package, attribute, local_name, named

# Text is raised as a superscript, or by so many half-points. A rise of under five only lines it up with other text.
_RISE = rb"(?:[5-9]|[1-9][0-9])"
_RAISED_POSITION = re.compile("super|[1-9][0-9]")  # OpenDocument's rise is in percent.

# Each pattern matches the markup that raises a text, and then that text.
_TEXT = rb"(?P<text>[^<]*)"
_REST_OF_RUN = rb"\s*/>(?:\s*<[^<>]*/>){0,20}\s*</(?:w:)?rPr>\s*<(?:w:)?t(?: [^<>]*)?>"
_IN_WORKBOOK = re.compile(rb'(?P<markup><vertAlign val="superscript"%b)%b' % (_REST_OF_RUN, _TEXT))
_RAISED_IN_WORD = rb'vertAlign w:val="superscript"|position w:val="%b"' % _RISE
_NOT_LOWERED_AGAIN = rb"(?!\s*/>(?:\s*<[^<>]*/>){0,20}\s*<w:vertAlign)"
_IN_RTF = re.compile(
    rb"(?P<markup>\\(?:super|up%b)(?:\s*\\[a-z]+-?[0-9]*){0,40}\s+)(?P<text>[-+]?[0-9]+)(?=[\\}])" % _RISE
)


def in_package(package: Package, found: anydoc.Format) -> dict[str, bytes]:
    """Return the members that have such figures, rewritten."""
    if found == "epub":
        from appliance.reader.formats import epub_figures  # It loads the parser of HTML.

        return epub_figures.in_package(package)
    pattern = None
    names = []
    if found == "docx":
        pattern = _raised_runs(package)
        body = package.main_member()
        related = package.related(body, "footnotes", "endnotes", "header", "footer", "comments")
        names = [body, *(each.target for each in related)]
    elif found in ("odt", "ods", "odp"):
        pattern = _raised_spans(package)
        names = ["content.xml", "styles.xml"]
    if not pattern:
        return {}
    return package.rewritten(names, partial(pattern.sub, _as_utf8))


def in_workbook(member: bytes) -> bytes:
    """Return a sheet of an XLSX file, or its table of strings, with its raised runs rewritten."""
    return _IN_WORKBOOK.sub(_as_utf8, member)


def in_rtf(data: bytes) -> bytes:
    return _IN_RTF.sub(_as_rtf, data)


def _raised_runs(package: Package) -> re.Pattern[bytes]:
    """Return the pattern for a DOCX file, where a run is raised by itself or names a style that raises it."""
    causes = [_RAISED_IN_WORD]
    for style in _raising_word_styles(package):
        causes.append(rb'rStyle w:val="%b"%b' % (re.escape(style.encode()), _NOT_LOWERED_AGAIN))
    return re.compile(rb"(?P<markup><w:(?:%b)%b)%b" % (b"|".join(causes), _REST_OF_RUN, _TEXT))


def _raising_word_styles(package: Package) -> list[str]:
    related = package.related(package.main_member(), "styles")
    raising = []
    heirs = defaultdict(list)  # by the style whose alignment they take
    for name in package.names.intersection(each.target for each in related):
        for style in named(package.xml(name), "style"):
            values = {local_name(each): attribute(each, "val") for each in style.iter()}
            if values.get("vertAlign") == "superscript" or re.fullmatch(_RISE.decode(), values.get("position", "")):
                raising.append(attribute(style, "styleId"))
            elif "vertAlign" not in values:
                heirs[values.get("basedOn")].append(attribute(style, "styleId"))
    for style_id in raising:  # The list grows meanwhile.
        raising += heirs.pop(style_id, [])
    return raising


def _raised_spans(package: Package) -> re.Pattern[bytes] | None:
    """Return the pattern for an OpenDocument file, where a span names a style that raises it."""
    styles = []
    for name in package.names.intersection(["content.xml", "styles.xml"]):
        if b":text-position=" not in package.read(name):
            continue
        for style in package.open_document_styles(name):
            positions = [attribute(each, "text-position") for each in named(style, "text-properties")]
            if any(map(_RAISED_POSITION.match, positions)):
                styles.append(re.escape(attribute(style, "name").encode()))
    if not styles:
        return None
    return re.compile(rb'(?P<markup><text:span text:style-name="(?:' + b"|".join(styles) + rb')">)' + _TEXT)


def _as_utf8(found: re.Match[bytes]) -> bytes:
    text = found["text"].decode(errors="surrogateescape")
    return found["markup"] + signs.raised(text).encode(errors="surrogateescape")


def _as_rtf(found: re.Match[bytes]) -> bytes:
    escapes = "".join(f"\\u{ord(sign)}" for sign in signs.raised(found["text"].decode()))
    return found["markup"] + f"{{\\uc0{escapes}}}".encode()
