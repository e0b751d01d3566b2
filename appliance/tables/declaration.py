"""A table's declaration: its columns, where its rows come from, and the keys that settle what is ambiguous there."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Literal, TypeAlias, cast, get_args

from appliance.base import zones
from appliance.base.errors import UsageError
from appliance.base.yaml_file import Entry
from appliance.tables.table import Column, ColumnType

DecimalMark: TypeAlias = Literal["point", "comma"]
DateOrder: TypeAlias = Literal["day-first", "month-first", "year-first"]
Totals: TypeAlias = Literal["skip", "keep"]
NoMatch: TypeAlias = Literal["unknown", "empty"]
RepeatedHour: TypeAlias = Literal["earlier", "later"]
Format: TypeAlias = Literal["advisories"]

MAX_COLUMNS = 200
# The keys that a probe has too.
SOURCE_KEYS = ("file", "command", "pattern", "max_age", "decimal", "dates", "timezone", "repeated_hour")

_AGE = re.compile(r"(\d{1,6}(?:\.\d+)?) ?([smhd])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True, kw_only=True)
class Spelling:
    """How a source writes numbers and times. What is None is not declared."""

    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    zone: tzinfo | None = None


@dataclass(frozen=True)
class HostSource:
    """A view of the host, as a table names it."""

    query: Mapping[str, str]  # `view`, and that view's arguments
    where: str  # its file and line


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """What an operator says of one table. With no source, its rows are given when it is used."""

    name: str
    columns: tuple[Column, ...] = ()
    file: str = ""
    command: tuple[str, ...] = ()
    host: HostSource | None = None
    pattern: str = ""
    if_no_match: NoMatch | None = None  # what a log is if none of its lines matches. None: unknown
    max_age: float | None = None  # seconds; None: it never goes stale
    spelling: Spelling = Spelling()
    headers: Mapping[str, str] = field(default_factory=dict)  # what the source calls a column, if not by its name
    lower_case: tuple[str, ...] = ()  # columns of text
    totals: Totals | None = None  # what to do with a row that is labelled as one of totals
    repeated_hour: RepeatedHour | None = None  # which of its two readings a time has, if nothing else settles it
    sheet: str = ""  # of a spreadsheet
    rows: str = ""  # the path to them in a JSON document
    format: Format | None = None  # None: it is told by the content

    def header_of(self, column: Column) -> str:
        """Return what the source calls a column."""
        return self.headers.get(column.name, column.name)


def parse_declaration(name: str, entry: Entry) -> Declaration:
    """Return the table that an entry declares, or raise a `ConfigError` that names the line."""
    keys = entry.fields(
        "columns",
        *SOURCE_KEYS,
        "host",
        "headers",
        "lower_case",
        "totals",
        "sheet",
        "rows",
        "format",
        "if_no_match",
    )
    source = parse_source(name, keys)
    if keys["host"].node and (source.file or source.command or source.pattern):
        raise keys["host"].error(f"{name} reads a view of the host, so it takes no file, command or pattern.")
    columns = {column: _parse_column(column, kind) for column, kind in keys["columns"].mapping().items()}
    if not columns:
        raise entry.error(f"{name} needs columns, as in `columns: {{id: text, amount: number}}`.")
    if len(columns) > MAX_COLUMNS:
        raise keys["columns"].error(f"{name} has over {MAX_COLUMNS} columns. Declare only those that rules use.")

    headers = {}
    for column, header in keys["headers"].mapping().items():
        header.require_known(column, columns, "column")
        headers[column] = header.value(str, column)
    texts = [column.name for column in columns.values() if column.type == "text"]
    for column in keys["lower_case"].texts():
        keys["lower_case"].require_known(column, texts, "column of text")

    declaration = replace(
        source,
        columns=tuple(columns.values()),
        host=_parse_host(keys["host"]),
        headers=headers,
        lower_case=keys["lower_case"].texts(),
        totals=cast(Totals | None, _choice(keys["totals"], get_args(Totals))),
        if_no_match=cast(NoMatch | None, _choice(keys["if_no_match"], get_args(NoMatch))),
        sheet=keys["sheet"].value(str, ""),
        rows=keys["rows"].value(str, ""),
        format=cast(Format | None, _choice(keys["format"], get_args(Format))),
    )
    if declaration.pattern:
        _require_groups(declaration, keys["pattern"])
    return declaration


def parse_source(name: str, keys: Mapping[str, Entry], max_age: float | None = None) -> Declaration:
    """Return what the `SOURCE_KEYS` say, as a table with no columns yet. `max_age` is the default for that key."""
    file = keys["file"].value(str, "")
    command = _parse_command(keys["command"])
    if file and command:
        raise keys["command"].error(f"{name} needs either a file or a command, not both.")
    if keys["max_age"].node:
        max_age = _parse_max_age(keys["max_age"])
    return Declaration(
        name=name,
        file=file,
        command=command,
        pattern=_parse_pattern(keys["pattern"]),
        max_age=max_age,
        repeated_hour=cast(RepeatedHour | None, _choice(keys["repeated_hour"], get_args(RepeatedHour))),
        spelling=Spelling(
            decimal=cast(DecimalMark | None, _choice(keys["decimal"], get_args(DecimalMark))),
            dates=cast(DateOrder | None, _choice(keys["dates"], get_args(DateOrder))),
            zone=_parse_zone(keys["timezone"]),
        ),
    )


def _parse_column(name: str, entry: Entry) -> Column:
    text = entry.value(str, "").strip().casefold()
    kind = text.removesuffix("?").strip()
    if kind not in get_args(ColumnType):
        raise entry.error(
            f"the type of {name} must be one of: {', '.join(get_args(ColumnType))}. Add `?` if a cell may be empty."
        )
    return Column(name, cast(ColumnType, kind), optional=text.endswith("?"))


def _parse_command(entry: Entry) -> tuple[str, ...]:
    """Return a command's words. One that is not a list is a line for the shell."""
    if isinstance(entry.raw(), list):
        return tuple(word.value(str, "") for word in entry)
    if line := entry.value(str, ""):
        return ("/bin/sh", "-c", line)
    return ()


def _parse_host(entry: Entry) -> HostSource | None:
    """Read `VIEW`, or a mapping such as `{view: journal, since: 1h}`."""
    if not entry.node:
        return None
    if isinstance(entry.raw(), dict):
        return HostSource({key: value.value(str, "") for key, value in entry.mapping().items()}, entry.where)
    return HostSource({"view": entry.value(str, "")}, entry.where)


def _parse_pattern(entry: Entry) -> str:
    pattern = entry.value(str, "")
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise entry.error(f"this is not a regular expression: {error}.") from error
    return pattern


def _require_groups(declaration: Declaration, pattern: Entry) -> None:
    groups = re.compile(declaration.pattern).groupindex
    for column in declaration.columns:
        group = declaration.header_of(column)
        if group not in groups:
            raise pattern.error(f"the pattern needs a group for the column {column.name}, as in (?P<{group}>\\S+).")


def _parse_max_age(entry: Entry) -> float | None:
    text = entry.value(str, "").strip().casefold()
    if text == "never":
        return None
    age = _AGE.fullmatch(text)
    if not age or not float(age[1]):
        raise entry.error("max_age must be a length of time, such as 90s, 15m, 2h or 7d, or else never.")
    return float(age[1]) * _SECONDS[age[2]]


def _parse_zone(entry: Entry) -> tzinfo | None:
    if entry.empty:
        return None
    name = entry.value(str, "")
    try:
        return zones.zone(name)
    except UsageError as error:
        raise entry.error(str(error)) from error


def _choice(entry: Entry, options: tuple[str, ...]) -> str | None:
    if entry.empty:
        return None
    return entry.choice(*options)
