"""What calamine drops of an XLSX file: styles, comments and drawings."""

import re
from collections.abc import Iterator

from appliance.reader.formats import formulas, pasted, raised_figures, sheet_styles, struck_text
from appliance.reader.formats.package import Package, attribute, named, text_under
from appliance.reader.formats.sheet_styles import SheetStyles

# Some writers give each tag the prefix `x:`.
_START_OF_RUN = re.compile(
    rb"<(?:x:)?r>\s*(?P<style><(?:x:)?rPr>(?:\s*<[^<>]*/>){0,20}\s*</(?:x:)?rPr>\s*)?<(?:x:)?t(?: [^<>]*)?(?<!/)>"
)
_STRIKE = re.compile(rb'strike(?: val="(?:1|true)")?\s*/>')
_CELL = rb'<(?:x:)?c(?=[^<>]* s="(?:%b)")[^<>]* r="([A-Z]{1,3})([0-9]{1,7})"'


def rewrite(package: Package) -> dict[str, SheetStyles]:
    """Rewrite the members that calamine would misread. Return the styles of each sheet, if anything is struck out."""
    struck_styles = _struck_styles(package)
    has_placeholders = formulas.is_uncalculated(package)
    has_marks = bool(struck_styles)
    struck_cells = {}
    for _, kind, name in package.related(package.main_member(), "sharedStrings", "worksheet"):
        if name not in package.names:
            continue
        original = package.read(name)  # only once, as it may be large
        member = formulas.in_worksheet(raised_figures.in_workbook(original), has_placeholders=has_placeholders)
        if struck_styles or _STRIKE.search(member):
            has_marks = True
            member = _START_OF_RUN.sub(_with_mark, member)
        if struck_styles and kind == "worksheet":
            cells = re.findall(_CELL % "|".join(struck_styles).encode(), member)
            struck_cells[name] = {sheet_styles.position_of(letters, row) for letters, row in cells}
        if member != original:
            package.replace({name: member})
    if not has_marks:
        return {}
    return {sheet: SheetStyles(struck_cells.get(name, set())) for sheet, name in _sheet_members(package).items()}


def remarks(package: Package) -> dict[str, list[str]]:
    """Return each sheet's comments, text boxes and pictures."""
    sheets = _sheet_members(package)
    return {sheet: [*drawings(package, name), *_comments(package, name)] for sheet, name in sheets.items()}


def drawings(package: Package, sheet_member: str) -> Iterator[str]:
    """Yield a sheet's text boxes and pictures. XLSB keeps them in the same form."""
    for name in package.members(sheet_member, "drawing").values():
        drawing = package.xml(name)
        yield text_under(drawing)
        for picture in named(drawing, "pic"):
            yield pasted.mark("".join(about.get("descr", "") for about in named(picture, "cNvPr")))


def _comments(package: Package, sheet_member: str) -> Iterator[str]:
    for name in package.members(sheet_member, "comments").values():
        for comment in named(package.xml(name), "comment"):
            yield f"Comment on {comment.get('ref')}: {text_under(comment)}"


def _sheet_members(package: Package) -> dict[str, str]:
    """Return the member of each sheet, by its name."""
    workbook = package.main_member()
    members = package.members(workbook, "worksheet")
    ids = {sheet.get("name", ""): attribute(sheet, "id") for sheet in named(package.xml(workbook), "sheet")}
    return {name: members[ids[name]] for name in ids if ids[name] in members}


def _struck_styles(package: Package) -> list[str]:
    """Return the numbers of the cell styles that strike out."""
    related = package.related(package.main_member(), "styles")
    if not related or related[0].target not in package.names or not _STRIKE.search(package.read(related[0].target)):
        return []
    root = package.xml(related[0].target)
    fonts = [font for listing in named(root, "fonts") for font in listing]
    striking_fonts = set()
    for number, font in enumerate(fonts):
        if any(strike.get("val", "1") in ("1", "true") for strike in named(font, "strike")):
            striking_fonts.add(str(number))
    cell_styles = [style for listing in named(root, "cellXfs") for style in listing]
    return [str(number) for number, style in enumerate(cell_styles) if style.get("fontId") in striking_fonts]


def _with_mark(start: re.Match[bytes]) -> bytes:
    mark = struck_text.AS_AROUND
    if start["style"]:
        mark = struck_text.mark(bool(_STRIKE.search(start["style"])))
    return start[0] + mark.encode()
