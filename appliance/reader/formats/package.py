"""The zip archive of XML files that an Office or an OpenDocument file is."""

import io
import posixpath
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import BinaryIO, NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from appliance.reader.blocks import Block, as_text, numbered
from appliance.reader.formats import signs, struck_text
from appliance.reader.limits import ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO, MAX_UNPACKED_BYTES, MIB
from appliance.reader.parts import UnreadableError

MAX_REPEATS = 256  # of one cell

_PARAGRAPHS = ("p", "h", "text")  # `text` holds a comment, in a workbook or in an older presentation
_TABLES = ("tbl", "table")
_ROWS = ("tr", "table-row")
_CELLS = ("tc", "table-cell", "covered-table-cell")
_CHARACTERS = {"br": "\n", "cr": "\n", "line-break": "\n", "tab": " ", "ptab": " ", "s": " ", "noBreakHyphen": "-"}
# Another form of what stands beside it; a field's code; text that was deleted; how to pronounce; where a shape is.
_NOT_TEXT = ("Fallback", "instrText", "del", "rPh", "positionH", "positionV", "sizeRelH", "sizeRelV")


class Relationship(NamedTuple):
    id: str
    kind: str  # the last word of its type, such as `header`
    target: str  # the name of a member


class Package:
    def __init__(self, file: BinaryIO):
        """Refuse an archive that would unpack beyond the limits. `zipfile` unpacks no more than is declared."""
        self._zip = zipfile.ZipFile(file)
        self._replaced: dict[str, bytes] = {}
        self.names = set(self._zip.namelist())
        unpacked = sum(member.file_size for member in self._zip.infolist())
        packed = sum(member.compress_size for member in self._zip.infolist())
        if unpacked > min(MAX_UNPACKED_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * packed)):
            raise UnreadableError(f"it would unpack to {unpacked // MIB:,} MiB, which is too much. Split it.")

    def read(self, name: str) -> bytes:
        return self._replaced.get(name) or self._zip.read(name)

    def replace(self, members: Mapping[str, bytes]) -> None:
        """Have these members read so from now on."""
        self._replaced.update(members)

    def rewritten(self, names: Iterable[str], rewrite: Callable[[bytes], bytes]) -> dict[str, bytes]:
        """Return those of these members that a function changes, as it leaves them."""
        changed = {}
        for name in self.names.intersection(names):
            member = self.read(name)
            if (new := rewrite(member)) != member:
                changed[name] = new
        return changed

    def packed(self, original: bytes) -> bytes:
        """Return the file with its replaced members, for a library that opens it by itself."""
        if not self._replaced:
            return original
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as archive:
            for name in dict.fromkeys(self._zip.namelist()):
                archive.writestr(name, self.read(name))
        return copy.getvalue()

    def xml(self, name: str) -> Element:
        return ElementTree.fromstring(self.read(name))

    def open_document_styles(self, name: str) -> Iterator[Element]:
        """Yield the styles of a member. They stand before its body, which may be too large to parse for them."""
        for event, element in ElementTree.iterparse(io.BytesIO(self.read(name)), ("start", "end")):
            if local_name(element) == "body":
                return
            if event == "end" and local_name(element) == "style":
                yield element

    def related(self, name: str, *kinds: str) -> list[Relationship]:
        """Return the members of these kinds that a member refers to. The package's own name is empty."""
        folder, base = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{base}.rels")
        if listing not in self.names:
            return []
        found = []
        for entry in self.xml(listing):
            kind = posixpath.basename(entry.get("Type", ""))
            target = posixpath.normpath(posixpath.join("/", folder, unquote(entry.get("Target", "")))).lstrip("/")
            if kind in kinds and entry.get("TargetMode") != "External":
                found.append(Relationship(entry.get("Id", ""), kind, target))
        return found

    def members(self, name: str, *kinds: str) -> dict[str, str]:
        """Return the names of the related members that the package really has, by the ids that refer to them."""
        return {each.id: each.target for each in self.related(name, *kinds) if each.target in self.names}

    def main_member(self) -> str:
        """Return the name of an Office file's document, workbook or presentation. OpenDocument has none."""
        for relationship in self.related("", "officeDocument"):
            return relationship.target
        return ""


def local_name(element: Element) -> str:
    """Return a tag without its namespace, of which each format has several for the same things."""
    return element.tag.rpartition("}")[2]


def attribute(element: Element, name: str) -> str:
    """Return an attribute's value, whatever its namespace."""
    for key, value in element.items():
        if key.rpartition("}")[2] == name:
            return value
    return ""


def named(root: Element, *names: str) -> Iterator[Element]:
    """Yield the outermost elements with one of these names that lie under an element."""
    for child in root:
        if local_name(child) in names:
            yield child
        elif local_name(child) not in _NOT_TEXT:
            yield from named(child, *names)


def blocks_under(root: Element) -> Iterator[Block]:
    """Yield the paragraphs and tables under an element."""
    for element in named(root, *_PARAGRAPHS, *_TABLES):
        if local_name(element) in _TABLES:
            yield numbered(_rows(element))
        else:
            yield struck_text.spelt_out("".join(_words(element))).strip()


def text_under(root: Element) -> str:
    return as_text(blocks_under(root))


def _rows(table: Element) -> Iterator[list[str]]:
    """Yield the texts of each row. A cell that is merged across rows holds for each of them."""
    spans: dict[int, tuple[int, str]] = {}  # by column: the row before which a cell ends, and its text
    for number, row in enumerate(named(table, *_ROWS)):
        texts = []
        for column, cell in enumerate(_cells(row)):
            if not _is_covered(cell):
                height = int(attribute(cell, "rowSpan") or attribute(cell, "number-rows-spanned") or 1)
                spans[column] = (number + height, text_under(cell))
            end, text = spans.get(column, (0, ""))
            texts.append(text if number < end else "")
        yield texts


def _cells(row: Element) -> Iterator[Element]:
    for cell in named(row, *_CELLS):
        repeats = int(attribute(cell, "number-columns-repeated") or 1)
        yield from [cell] * min(repeats, MAX_REPEATS)


def _is_covered(cell: Element) -> bool:
    """Return whether a cell lies under a merged one. It may still hold text, which is not shown."""
    flags = {cell.get("vMerge"), cell.get("hMerge")}
    return local_name(cell) == "covered-table-cell" or not flags.isdisjoint({"1", "true"})


def _words(element: Element) -> Iterator[str]:
    if element.text and (not len(element) or not _is_indentation(element.text)):
        yield element.text
    for child in element:
        name = local_name(child)
        if name in _CHARACTERS:
            yield _CHARACTERS[name]
        elif name in _PARAGRAPHS:  # as in a text box
            yield "\n" + "".join(_words(child)) + "\n"
        elif name == "r":
            yield _run(child)
        elif name not in _NOT_TEXT:
            yield from _words(child)
        if child.tail and not _is_indentation(child.tail):
            yield child.tail


def _run(run: Element) -> str:
    """Return the words of a run. Its properties may strike them out, or on a slide raise them."""
    words = "".join(_words(run)).translate(signs.SYMBOL_FONT)
    for properties in run.iterfind("{*}rPr"):
        if re.match("[1-9]", properties.get("baseline", "")):
            words = signs.raised(words)
        if _strikes_out(properties):
            words = struck_text.STRUCK + words + struck_text.AS_AROUND
    return words


def _strikes_out(properties: Element) -> bool:
    """A slide says so in an attribute, and Word and Excel in an element."""
    if properties.get("strike", "noStrike") != "noStrike":
        return True
    return any(attribute(each, "val") not in ("0", "false", "off") for each in named(properties, "strike", "dstrike"))


def _is_indentation(text: str) -> bool:
    return bool(re.fullmatch(r"\s*\n\s*", text))
