"""Puts the engine's facts into a pack's own words. This runs in the worker."""

import re
from collections.abc import Iterator, Sequence

from appliance.base.errors import did_you_mean
from appliance.rules.engine import api as engine
from appliance.rules.origins import draft_reasons
from appliance.rules.pack import PLACEHOLDER, RULES, FindingKind, Pack
from appliance.rules.records import Argument, Finding, PackOrigin, RowView, Summary, TableView, Unknown
from appliance.tables.table import Cell, ColumnType, Row

MAX_ROWS_BEHIND = 20
_MIDNIGHT = re.compile(r"T00:00:00[+-][\d:]+$")
_EXACT_IN_JSON = re.compile(r"-?[\d.]{1,15}")  # Any decimal number of so many digits survives a double.


def read_program(pack: Pack, zone: str) -> engine.Program:
    """Return a pack's rules, once they agree with its `findings`."""
    schema = {name: declaration.columns for name, declaration in pack.tables.items()}
    program = engine.read(pack.rules, schema, str(pack.folder / RULES), zone)
    for name, kind in pack.findings.items():
        if name not in program.heads:
            raise kind.entry.error(f"no rule of {RULES} has the head {name}.{did_you_mean(name, program.heads)}")
        arity = program.heads[name]
        placeholders = re.findall(PLACEHOLDER, f"{kind.text} {kind.believe}")
        for number in [*placeholders, *(kind.key or ())]:
            if not 1 <= int(number) <= arity:
                raise kind.entry.error(f"{name} has no argument {{{number}}}. It has {arity}, counted from 1.")
    return program


def as_arguments(values: Row, types: Sequence[ColumnType], zone: str) -> list[Argument]:
    """Return values for JSON. A number that JSON's readers would round is given as text."""
    return [_as_argument(value, column_type, zone) for value, column_type in zip(values, types, strict=True)]


def _as_argument(value: Cell, column_type: ColumnType, zone: str) -> Argument:
    if isinstance(value, str | bool):
        return value
    shown = engine.show(value, column_type, zone)
    if column_type != "number" or not _EXACT_IN_JSON.fullmatch(shown):
        return shown
    if isinstance(value, int):
        return value
    return float(shown)


def _key_of(kind: FindingKind, types: Sequence[ColumnType]) -> Sequence[int]:
    """Return the numbers of the arguments that tell findings apart: by default the first, and all but the figures."""
    if kind.key is not None:
        return kind.key
    return [number for number, type_ in enumerate(types, 1) if number == 1 or type_ not in ("number", "time")]


class Findings:
    """One evaluation of a pack."""

    def __init__(self, pack: Pack, result: engine.Result, zone: str):
        self._pack = pack
        self._result = result
        self._zone = zone
        self._explainer = engine.Explainer(result)

    def summary(self, origin: PackOrigin, tables: list[TableView]) -> Summary:
        pack = self._pack
        result = self._result
        return Summary(
            unknown=[Unknown(rule=name, why=result.unknown[name]) for name in pack.findings if name in result.unknown],
            counts={name: len(result.unsorted(name)) for name in pack.findings},
            draft=draft_reasons(origin, {table["name"]: table["origin"] for table in tables}),
            at=engine.show(result.now, "time", self._zone),
            pack=pack.view(origin),
            tables=tables,
        )

    def each(self, *, with_rows: bool = False, with_keys: bool = False, limit: int | None = None) -> Iterator[Finding]:
        """Yield the findings, up to `limit` of each kind."""
        for name, kind in self._pack.findings.items():
            template = re.split(PLACEHOLDER, kind.text)
            for fact in self._result.holding(name)[:limit]:
                finding = self._finding(fact, template)
                if with_rows:
                    self._add_rows(finding, fact)
                if with_keys:
                    finding["key"] = [finding["args"][number - 1] for number in _key_of(kind, fact.types)]
                yield finding

    def with_rows(self, name: str, position: int) -> Finding:
        """Return the finding that `each` gives at this place among those of its kind."""
        fact = self._result.holding(name)[position]
        finding = self._finding(fact, re.split(PLACEHOLDER, self._pack.findings[name].text))
        self._add_rows(finding, fact)
        return finding

    def _add_rows(self, finding: Finding, fact: engine.Fact) -> None:
        behind = self._explainer.rows_behind(fact, MAX_ROWS_BEHIND)
        finding["rows"] = [self._row(table, index) for table, index in sorted(behind.rows)]
        finding["more_rows"] = behind.more

    def _finding(self, fact: engine.Fact, template: list[str]) -> Finding:
        """`template` has words and the numbers of arguments by turns."""
        args = as_arguments(fact.args, fact.types, self._zone)
        shown = [self._plain(value, kind) for value, kind in zip(fact.args, fact.types, strict=True)]
        parts = template.copy()
        parts[1::2] = [shown[int(number) - 1] for number in template[1::2]]
        return Finding(rule=fact.name, args=args, text="".join(parts))

    def _row(self, name: str, index: int) -> RowView:
        table = self._result.tables[name]
        cells = {}
        for column, value in zip(table.columns, table.rows[index], strict=True):
            if value is not None:
                cells[column.name] = self._plain(value, column.type)
        return RowView(table=name, line=table.lines[index], cells=cells)

    def _plain(self, value: Cell, column_type: ColumnType) -> str:
        """Return a value for a reader, to whom the start of a day is that day."""
        if isinstance(value, str):
            return value
        shown = engine.show(value, column_type, self._zone)
        if column_type == "time":
            return _MIDNIGHT.sub("", shown)
        return shown
