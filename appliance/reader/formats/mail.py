"""E-mail with its attachments, a mailbox of many, and a web page that was saved as one file."""

import codecs
import email
import email.policy
import io
import re
from collections.abc import Iterator
from email.headerregistry import BaseHeader, HeaderRegistry
from email.message import EmailMessage
from typing import BinaryIO, cast

from appliance.reader.blocks import Attached, Block, Document
from appliance.reader.formats import html, text
from appliance.reader.parts import Place, Unread

HEADERS = ("Subject", "From", "To", "Cc", "Bcc", "Date")
ENCRYPTED = "it is encrypted, or sealed with a signature. Save it from your mail program as text or PDF."

_SEALED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")
_AS_TEXT = HeaderRegistry(use_default_map=False)
_WHOLE_PARAMETER = re.compile(r'^[\w/+.-]+|\b(?:boundary|charset|filename|name)=(?:"[^"]*"|[\w.-]+)', re.IGNORECASE)


class _Headers(HeaderRegistry):
    """Reads a mail's headers, however they are written."""

    def __call__(self, name: str, value: str) -> BaseHeader:
        if not name.lower().startswith("content-"):  # The library's parser of addresses drops what it does not expect.
            return _AS_TEXT(name, value)
        try:
            return super().__call__(name, value)
        except (IndexError, ValueError):  # It fails so on a broken parameter.
            return super().__call__(name, ";".join(_WHOLE_PARAMETER.findall(value)))


_POLICY = email.policy.default.clone(header_factory=_Headers(), refold_source="none")


def read(document: Document) -> Iterator[Block]:
    if document.suffix == ".mbox":
        for number, data in enumerate(_split_mailbox(document.file), 1):
            yield Attached(Document(io.BytesIO(data), f"message {number}", "message/rfc822"))
        return
    data = document.file.read()
    if b"\0" in data[:4]:  # An editor has saved it as UTF-16.
        data = text.decoded(document).text.read().encode()
    message = email.message_from_bytes(data.removeprefix(codecs.BOM_UTF8).lstrip(), policy=_POLICY)
    yield "\n".join(f"{name}: {message[name]}" for name in HEADERS if message[name])
    yield from _content(message, _style_sheets(message))


def body(data: bytes, media_type: str, charset: str, css: str = "") -> Iterator[Block]:
    """Yield the blocks of a message's own text."""
    document = Document(io.BytesIO(data), "", media_type, charset)
    if media_type == "text/html":
        yield from html.read(document, css)
    else:
        source, doubts = text.decoded(document)
        yield source.read().strip()
        yield from doubts


def _split_mailbox(file: BinaryIO) -> Iterator[bytes]:
    lines: list[bytes] = []
    for line in file:
        if not line.startswith(b"From "):
            lines.append(line)
        elif lines:
            yield b"".join(lines)
            lines = []
    yield b"".join(lines)


def _style_sheets(message: EmailMessage) -> str:
    """Return the CSS that a saved web page keeps in parts of its own."""
    sheets = [part for part in message.walk() if part.get_content_type() == "text/css"]
    return "".join(cast(bytes, part.get_payload(decode=True)).decode(errors="replace") for part in sheets)


def _content(part: EmailMessage, css: str) -> Iterator[Block]:
    media_type = part.get_content_type()
    name = part.get_filename("")
    if media_type in _SEALED:
        yield Unread(Place(), ENCRYPTED)
    elif media_type == "message/rfc822":
        inner = cast(EmailMessage, part.get_payload(0))
        yield Attached(Document(io.BytesIO(inner.as_bytes()), name or inner.get("Subject", "message"), media_type))
    elif part.is_multipart():
        for child in _children(part):
            yield from _content(child, css)
    elif media_type not in _SIGNATURES:
        data = cast(bytes, part.get_payload(decode=True))
        charset = part.get_content_charset("").removeprefix("us-ascii")  # That is often claimed of other text.
        if media_type in ("text/plain", "text/html", "multipart/mixed") and not name:
            yield from body(data, media_type, charset, css)
        else:
            yield Attached(Document(io.BytesIO(data), name or media_type, _telling(media_type, name), charset))


def _children(part: EmailMessage) -> list[EmailMessage]:
    """Return the parts to read. Of several forms of one text that is the richest, which has the tables."""
    children = cast(list[EmailMessage], part.get_payload())
    if part.get_content_type() != "multipart/alternative":
        return children
    forms = [child for child in children if child.get_body(("html", "plain")) is not None]
    richest = [child for child in forms if child.get_body(("html",)) is not None] or forms
    return [child for child in children if child not in forms or child is richest[-1]]


def _telling(media_type: str, name: str) -> str:
    """Return an attachment's media type, unless its name says more. Mail programs call a CSV file plain text."""
    if "." in name:
        return ""
    return media_type
