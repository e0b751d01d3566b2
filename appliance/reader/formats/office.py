"""Chooses the module for a zip archive, an OLE file or RTF, all of which may hold one of several things."""

from collections.abc import Iterator

import anydoc
import olefile

from appliance.reader.blocks import DAMAGED, ENCRYPTED, Block, Document
from appliance.reader.formats import open_styles, outlook, prose, raised_figures, sheets, slides, word_signs
from appliance.reader.formats.package import Package, named
from appliance.reader.parts import UnknownKindError, UnreadableError

_OPEN_DOCUMENT_MANIFEST = "META-INF/manifest.xml"


def read(document: Document) -> Iterator[Block]:
    package = None
    if document.head(2) == b"PK":
        package = _open_package(document)
    elif document.head(len(olefile.MAGIC)) == olefile.MAGIC:
        storage = olefile.OleFileIO(document.file)
        if storage.exists("EncryptedPackage"):
            raise UnreadableError(ENCRYPTED)
        if storage.exists(outlook.PROPERTIES):
            return outlook.read(storage)

    document.file.seek(0)
    data = document.file.read()
    found = anydoc.format_from_bytes(data)
    if found in ("xlsx", "ods"):
        return sheets.read(data)
    if found and package:
        _spell_out_signs(package, found)
    if found == "pptx" and package:
        return slides.read_powerpoint(document, package)
    if found == "odp" and package:
        return slides.read_open_document(document, package)
    if found:
        return prose.read(document, data, found, package)
    if package or document.head(len(olefile.MAGIC)) == olefile.MAGIC:
        raise UnknownKindError("it is an archive, or of no kind that is read. Unpack it, or save it as PDF.")
    raise UnreadableError(DAMAGED.format(f"it is no {document.suffix} file"))


def _spell_out_signs(package: Package, found: anydoc.Format) -> None:
    if found == "docx":
        package.replace(word_signs.in_package(package))
    package.replace(raised_figures.in_package(package, found))
    if found == "odp":
        open_styles.mark_texts(package, open_styles.striking(package))


def _open_package(document: Document) -> Package:
    package = Package(document.file)
    if _OPEN_DOCUMENT_MANIFEST not in package.names:
        return package
    if list(named(package.xml(_OPEN_DOCUMENT_MANIFEST), "encryption-data")):
        raise UnreadableError(ENCRYPTED)
    return package
