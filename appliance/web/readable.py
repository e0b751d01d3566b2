"""A worker that turns a page into text. Parsing a stranger's bytes belongs far from the supervisor's secrets."""

import base64
import codecs
import io
import ipaddress
import re
from contextlib import suppress
from email.message import Message
from html.parser import HTMLParser
from urllib.parse import parse_qs, quote, urljoin, urlsplit

from publicsuffixlist import PublicSuffixList

from appliance.errors import OmegaError
from appliance.sandbox.serve import serve
from appliance.wire import Json

MAX_PDF_PAGES = 200
_UNREAD = ("script", "style", "template", "svg", "noscript", "nav", "footer", "select", "iframe")
_BLOCKS = {
    *("p", "div", "br", "tr", "table", "ul", "ol", "dl", "dt", "dd", "pre", "hr", "blockquote", "figure"),
    *("section", "article", "main", "header", "aside", "form", "title", "li", "h1", "h2", "h3", "h4", "h5", "h6"),
}
_MARKS = {"li": "- ", "td": " | ", "th": " | ", **{f"h{level}": "#" * level + " " for level in range(1, 7)}}
_META_CHARSET = re.compile(rb"<meta[^>]{0,200}charset=[\"']?([\w-]+)", re.IGNORECASE)
# Without the private section, so that two accounts on one hosting service are not two independent sources.
_SUFFIXES = PublicSuffixList(only_icann=True)


class _Page(HTMLParser):
    """The words in reading order, with each link's address after it as <URL>."""

    def __init__(self, url: str):
        super().__init__()
        self._base, self._link, self._preformatted = url, "", False
        self._skipped: list[str] = []
        self._parts: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNREAD:
            self._skipped.append(tag)
        href = (dict(attrs).get("href") or "#").strip()
        with suppress(ValueError):
            if tag == "base":
                self._base = urljoin(self._base, href)
            elif tag == "a":
                self._link = "" if href.startswith("#") else urljoin(self._base, href)
        self._preformatted |= tag == "pre"
        self._add("\n" * (tag in _BLOCKS) + _MARKS.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        if self._skipped[-1:] == [tag]:
            self._skipped.pop()
        if tag == "a":
            if self._link.startswith(("http://", "https://")):
                self._add(f" <{_whole(self._link)}>")
            self._link = ""
        self._preformatted &= tag != "pre"
        self._add("\n" * (tag in _BLOCKS and tag not in ("li", "tr")))

    def handle_data(self, data: str) -> None:
        at_start = not self._parts or self._parts[-1][-1] in " \n"
        self._add(data if self._preformatted else re.sub(r"\s+", " ", data.lstrip() if at_start else data))

    def text(self) -> str:
        lines = (line.rstrip() for line in "".join(self._parts).splitlines())
        return re.sub(r"\n{3,}", "\n\n", "\n".join(line for line in lines if line != "-")).strip()

    def _add(self, text: str) -> None:
        if text and not self._skipped:
            self._parts.append(text)


class _DuckDuckGo(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.hits: list[Json] = []
        self._field = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        classes, href = (dict(attrs).get(name) or "" for name in ("class", "href"))
        if "result__a" in classes.split():
            target = parse_qs(urlsplit(href).query).get("uddg", [href])[0]  # A link may go by way of their redirect.
            self.hits.append({"title": "", "url": target, "content": ""})
            self._field = "title"
        elif "result__snippet" in classes.split() and self.hits:
            self._field = "content"

    def handle_endtag(self, tag: str) -> None:
        if tag != "b":  # which marks the query's words within a title or a snippet
            self._field = ""

    def handle_data(self, data: str) -> None:
        if self._field:
            self.hits[-1][self._field] += data


def page(body: str, content_type: str, url: str) -> Json:
    """The text of a body in base64, and the registrable domain that answers for it."""
    host = urlsplit(url).hostname or ""
    try:
        site = str(ipaddress.ip_address(host))
    except ValueError:
        site = _SUFFIXES.privatesuffix(host) or host
    return {"text": _text(base64.b64decode(body), content_type, url), "site": site}


def duckduckgo(html: str) -> list[Json]:
    parser = _DuckDuckGo()
    parser.feed(html)
    return [hit for hit in parser.hits if "duckduckgo.com/y.js" not in hit["url"]]  # Those are advertisements.


def _whole(url: str) -> str:
    return quote(url, safe="%/:?#[]@!$&'()*+,;=~")


def _text(data: bytes, content_type: str, url: str) -> str:
    header = Message()
    header["Content-Type"] = content_type
    if data.startswith(b"%PDF-"):
        from pypdf import PdfReader

        pages = PdfReader(io.BytesIO(data)).pages
        more = f"\n[Only the first {MAX_PDF_PAGES} of {len(pages)} pages.]" * (len(pages) > MAX_PDF_PAGES)
        return "\n\n".join(found.extract_text() for found in pages[:MAX_PDF_PAGES]) + more
    declared = _META_CHARSET.search(data[:2048])
    try:
        charset = codecs.lookup(header.get_content_charset() or (declared[1].decode() if declared else "utf-8")).name
        text = data.decode({"iso8859-1": "cp1252", "utf-8": "utf-8-sig"}.get(charset, charset), errors="replace")
    except (LookupError, ValueError):
        text = data.decode(errors="replace")
    if "\0" in text[:8192]:
        raise OmegaError("That is neither text nor a PDF.")
    if "html" not in header.get_content_type():
        return text
    parser = _Page(url)
    parser.feed(text)
    parser.close()
    return parser.text()


def main() -> None:
    serve(page, duckduckgo)
