"""Finds what is struck out in an OpenDocument file, where a span, a paragraph or a cell names its style."""

import re
from collections import defaultdict
from collections.abc import Mapping

from appliance.reader.formats import struck_text
from appliance.reader.formats.package import Package, attribute, named

CONTENT = "content.xml"

_STRIKES = re.compile(rb':text-line-through-(?:style|type)="(?!none")')
_TAG = re.compile(
    rb'<(?P<is_end>/)?text:(?:span|p|h)(?=[\s>])(?:[^<>]*? text:style-name="(?P<style>[^"]*)"|)[^<>]*(?<!/)>'
)


def striking(package: Package) -> dict[str, bool]:
    """Return whether each style strikes out, for those that say. It is empty if none does."""
    members = [name for name in ("styles.xml", CONTENT) if name in package.names]
    if not any(_STRIKES.search(package.read(name)) for name in members):
        return {}
    strikes = {}
    heirs = defaultdict(list)  # by the style that says it for them
    for name in members:
        for style in package.open_document_styles(name):
            values = set()
            for properties in named(style, "text-properties"):
                values = {attribute(properties, f"text-line-through-{part}") for part in ("style", "type")} - {""}
            if values:
                strikes[attribute(style, "name")] = "none" not in values
            else:
                heirs[attribute(style, "parent-style-name")].append(attribute(style, "name"))
    parents = list(strikes)
    for parent in parents:  # The list grows meanwhile.
        for heir in heirs.pop(parent, []):
            strikes.setdefault(heir, strikes[parent])
            parents.append(heir)
    return strikes


def mark_texts(package: Package, strikes: Mapping[str, bool]) -> None:
    """Rewrite the content with the marks of `struck_text`."""
    open_marks = [struck_text.AS_AROUND]

    def with_mark(tag: re.Match[bytes]) -> bytes:
        before = open_marks[-1]
        if tag["is_end"]:
            if len(open_marks) > 1:  # or else the file is damaged, which its parser will say
                open_marks.pop()
            return _change(before, open_marks[-1]) + tag[0]
        style = (tag["style"] or b"").decode(errors="replace")
        mark = before
        if style in strikes:
            mark = struck_text.mark(strikes[style])
        open_marks.append(mark)
        return tag[0] + _change(before, mark)

    if strikes:
        package.replace({CONTENT: _TAG.sub(with_mark, package.read(CONTENT))})


def _change(before: str, after: str) -> bytes:
    if before == after:
        return b""
    return after.encode()
