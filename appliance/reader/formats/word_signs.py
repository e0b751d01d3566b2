"""Spells out the signs of a DOCX file that anydoc drops, which would make "P101" of P-101 and "605" of 60±5."""

import re

from appliance.reader.formats import signs
from appliance.reader.formats.package import Package

_NO_BREAK_HYPHEN = re.compile(rb"<w:noBreakHyphen\s*/>")
_SYMBOL = re.compile(rb'<w:sym\s(?=[^<>]*w:font="(?P<font>[^"]*)")[^<>]*w:char="(?P<code>[0-9A-Fa-f]{2,4})"[^<>]*/>')
_PRIVATE_BLOCK = 0xF000


def in_package(package: Package) -> dict[str, bytes]:
    """Return those of the body and the notes that have such signs, with the signs as text."""
    body = package.main_member()
    notes = [each.target for each in package.related(body, "footnotes", "endnotes")]
    return package.rewritten([body, *notes], _spelt_out)


def _spelt_out(member: bytes) -> bytes:
    return _SYMBOL.sub(_symbol, _NO_BREAK_HYPHEN.sub(b"<w:t>-</w:t>", member))


def _symbol(found: re.Match[bytes]) -> bytes:
    sign = signs.UNKNOWN
    if found["font"] == b"Symbol":
        sign = signs.SYMBOL_FONT.get(int(found["code"], 16) | _PRIVATE_BLOCK, signs.UNKNOWN)
    return f"<w:t>{sign}</w:t>".encode()
