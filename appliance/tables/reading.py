"""Reads a source as its declared table. It parses what others wrote, so it belongs in a confined worker.

A source that fails, is stale or has a bad cell raises nothing: it gives a table that is unknown, with the reason.
"""

import hashlib
import itertools
import math
import re
import stat
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime, tzinfo
from pathlib import Path, PurePath
from typing import cast

from appliance.base import zones
from appliance.base.errors import ConfigError, OmegaError
from appliance.base.text import printable, storable
from appliance.base.yaml_file import Entry
from appliance.reader import kinds
from appliance.tables import advisories, csv_file, json_file, log, repeated_hour
from appliance.tables.cells import CellReader, is_plain_text
from appliance.tables.declaration import Declaration, Spelling
from appliance.tables.raw import NOT_TEXT, RawCell, RawColumn, RawTable, SourceError
from appliance.tables.table import MAX_BYTES, Cell, Column, ColumnType, Number, Table
from appliance.tables.times import CLOCK_SKEW

STILL_GROWING = 60  # seconds after a file's last change in which its last line may yet be finished

_SPREADSHEET_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip archive, and the container of xls
_DOCUMENTS = (".docx", ".docm", ".doc", ".odt", ".rtf", ".pptx", ".odp")
_JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*["}]|\[\s*[]{])')
_JSON_LINES = (".jsonl", ".ndjson")


def read_file(declaration: Declaration, path: Path, *, zone: tzinfo, now: Number) -> Table:
    """Return the table in a file. `zone` is that of times which name none, and `now` is for its `max_age`."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return unknown_table(declaration, f"{path} is not a regular file.")
        if status.st_size > MAX_BYTES:
            return _too_large(declaration, str(path))
        data = path.read_bytes()
    except OSError as error:
        return unknown_table(declaration, f"{path}: {error.strerror}.")
    written = log.last_written(path, status)
    return read_bytes(declaration, data, source=str(path), written=written, zone=zone, now=now)


def read_output(declaration: Declaration, output: bytes, *, zone: tzinfo, now: Number) -> Table:
    """Return the table that a command, or a view of the host, has just given."""
    source = f"the output of the command for {declaration.name}"
    if declaration.host:
        source = f"the host's view for {declaration.name}"
    data = log.with_last_line_ended(output)
    return read_bytes(declaration, data, source=source, written=float(now), zone=zone, now=now)


def read_bytes(
    declaration: Declaration, data: bytes, *, source: str, written: float, zone: tzinfo, now: Number
) -> Table:
    """Return the table in the content of a file that is called `source`, and was last changed at `written`."""
    if len(data) > MAX_BYTES:
        return _too_large(declaration, source)
    sha256 = hashlib.sha256(data).hexdigest()
    today = None
    if declaration.pattern:  # Logs often leave out the year.
        today = datetime.fromtimestamp(written, zone).date()
    not_after = math.inf
    if declaration.pattern or declaration.max_age is not None:  # Other tables may hold plans.
        not_after = written + CLOCK_SKEW
    try:
        raw = _read_raw(declaration, data, PurePath(source).suffix.casefold(), written)
        if raw.half_written and min(now, time.time()) - written > STILL_GROWING:
            raise SourceError(
                "it seems cut short, and the file has not changed for a minute. If the line is whole, add a line break",
                raw.place(raw.half_written),
            )
        columns = _typed_columns(declaration, raw, zone, today, not_after)
        _refuse_stale(declaration, columns, written, zone, now)
    except SourceError as error:
        return replace(unknown_table(declaration, error.about(source)), sha256=sha256)
    rows = list(zip(*columns, strict=True))
    return Table(
        declaration.name,
        declaration.columns,
        rows,
        raw.lines,
        sha256=sha256,
        notes=raw.notes(),
        is_half_written=bool(raw.half_written),
    )


def read_inline(declaration: Declaration, rows: Entry, *, zone: tzinfo) -> Table:
    """Return the table that is a YAML list of mappings, or raise a `ConfigError` that names the line."""
    names = [column.name for column in declaration.columns]
    raw = RawTable(len(names))
    for row in rows:
        cells = dict.fromkeys(names, "")
        for name, cell in row.mapping().items():
            cell.require_known(name, names, "column")
            cells[name] = cell.value(str, "")
        assert row.node
        raw.add(row.node.start_mark.line + 1, list(cells.values()))
    # In YAML a number has a point, however the table's file writes it.
    declaration = replace(declaration, spelling=replace(declaration.spelling, decimal=None))
    try:
        columns = _typed_columns(declaration, raw, zone, today=None, not_after=math.inf)
    except SourceError as error:
        raise ConfigError(error.about(str(rows.path))) from error
    return Table(declaration.name, declaration.columns, list(zip(*columns, strict=True)), raw.lines)


def read_value(column_type: ColumnType, text: str, *, zone: tzinfo) -> Cell:
    """Return a lone value, or raise an `OmegaError` that says what is wrong with it."""
    if not text.strip():
        raise OmegaError("the value is empty.")
    reader = CellReader(Spelling(), zone)
    try:
        value = reader.for_column(Column("value", column_type))(text)
    except OmegaError as error:
        raise OmegaError(f"{error}.") from error
    if both := reader.as_repeated(text):
        choices = " or ".join(zones.iso(float(each), zone) for each in both)
        raise OmegaError(f"{text!r} {repeated_hour.REPEATED}. Write {choices}.")
    return value


def unknown_table(declaration: Declaration, why: str) -> Table:
    """Return the table for a source that cannot be relied on."""
    return Table(declaration.name, declaration.columns, unknown=printable(storable(why)))


def _too_large(declaration: Declaration, source: str) -> Table:
    return unknown_table(declaration, f"{source} is over {MAX_BYTES >> 20} MiB. Split it, or leave out old rows.")


def _read_raw(declaration: Declaration, data: bytes, suffix: str, written: float) -> RawTable:
    if declaration.format == "advisories":
        return advisories.read(declaration, data)
    is_lines = suffix in _JSON_LINES
    if not data or data.isspace():
        if not declaration.pattern and not is_lines:  # A log may be new, but an export has failed.
            raise SourceError("it is empty. Even a table with no rows has its header, or in JSON `[]`")
        return RawTable(len(declaration.columns))
    if declaration.pattern:
        return log.read(declaration, data)
    kind = kinds.kind_of(data, suffix)
    if kind in ("pdf", "picture"):
        raise SourceError("the cells of a PDF or a picture can only be guessed. Save the table as CSV or XLSX")
    if kind == "html" or (kind == "office" and suffix in _DOCUMENTS):
        from appliance.tables import document  # Its libraries are large.

        return document.read(declaration, data, suffix)
    if data.startswith(_SPREADSHEET_STARTS):
        from appliance.tables import spreadsheet  # Its library is large.

        return spreadsheet.read(declaration, data)
    if b"\0" in data:
        raise SourceError(NOT_TEXT)
    if is_lines or _JSON_START.match(data) or suffix == ".json":
        try:
            return json_file.read(declaration, data.decode("utf-8-sig", "surrogateescape"), is_lines=is_lines)
        except RecursionError as error:
            raise SourceError("it is nested too deeply") from error
    is_growing = declaration.max_age is not None and time.time() - written < STILL_GROWING
    return csv_file.read(declaration, data, is_growing=is_growing)


def _typed_columns(
    declaration: Declaration, raw: RawTable, zone: tzinfo, today: date | None, not_after: float
) -> list[list[Cell]]:
    """Return the cells' values. No time in the source is later than `not_after`."""
    pairs = list(zip(declaration.columns, raw.columns(), strict=True))
    reader = CellReader(
        declaration.spelling,
        zone,
        witnesses=pairs,
        point_is_usual=raw.point_is_usual,
        today=today,
    )
    columns = []
    for column, cells in pairs:
        if column.type == "text" and is_plain_text(list(cells)):
            values = cast(list[Cell], cells.cells)
        else:
            values = list(map(_distinct_values(reader, column, cells, raw).__getitem__, cells.cells))
        if column.type == "time" and reader.repeated:
            repeated = {row: both for row, cell in enumerate(cells.cells) if (both := reader.as_repeated(cell))}
            times = cast(list[Number | None], values)
            settled = repeated_hour.settle(times, repeated, not_after, declaration.repeated_hour)
            for row in repeated:
                if row not in settled:
                    place = f"{raw.place(raw.lines[row])}, column {column.name}"
                    raise SourceError(repeated_hour.why_unsettled(str(cells.cells[row])), place)
                values[row] = settled[row]
        if column.name in declaration.lower_case:
            values = [value and str(value).lower() for value in values]
        columns.append(values)
    return columns


def _distinct_values(reader: CellReader, column: Column, cells: RawColumn, raw: RawTable) -> dict[RawCell, Cell]:
    distinct = dict.fromkeys(cells)
    values = reader.read_plain(column, distinct)
    read = reader.for_column(column)
    for cell in itertools.filterfalse(values.__contains__, distinct):
        try:
            values[cell] = read(cell)
        except OmegaError as error:
            line = raw.lines[cells.cells.index(cell)]
            raise SourceError(str(error), f"{raw.place(line)}, column {column.name}") from error
    return values


def _refuse_stale(
    declaration: Declaration, columns: Sequence[Iterable[Cell]], written: float, zone: tzinfo, now: Number
) -> None:
    """Refuse a source whose newest time, or else its own, is older than `max_age`. A time ahead of now is no news."""
    if declaration.max_age is None:
        return
    times: set[Cell] = set()
    for column, cells in zip(declaration.columns, columns, strict=True):
        if column.type == "time":
            times.update(cells)
    horizon = now + CLOCK_SKEW
    past = [moment for moment in cast(set[Number], times - {None}) if moment <= horizon]
    newest = float(max(past, default=written))
    if now - newest > declaration.max_age:
        raise SourceError(f"it is stale. It dates from {zones.iso(max(newest, 0), zone)}, beyond the table's max_age")
