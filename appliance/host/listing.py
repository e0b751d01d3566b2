"""Cuts a reading down to what a prompt or a terminal has room for, and says what was left out."""

from dataclasses import asdict, dataclass
from typing import TypedDict

from appliance.base.errors import UsageError, did_you_mean
from appliance.host.catalogue import VIEWS, View
from appliance.host.reading import MAX_WORD, Cell, Reading, Row

_DIGITS = b"0123456789"


class Listing(TypedDict):
    """The chosen rows of a view."""

    view: str
    rows: list[Row]
    sorted_by: str  # a column, or "" for the view's own order
    total: int  # rows in the whole view
    matching: int  # of those, before the limit
    complete: bool  # whether the view could see everything
    unseen: list[str]  # if not, why
    notes: list[str]


@dataclass(frozen=True)
class Choice:
    """Which rows are wanted."""

    match: str = ""  # words that must all be in a row, in any letter case
    sort: str = ""  # a column. Numbers and times come largest first
    limit: int = 0  # 0: all
    fold_alike: bool = False  # a log's messages that differ only in their numbers are one row

    @classmethod
    def from_json(cls, sent: object) -> "Choice":
        """Return the choice that a peer has sent, or raise a `UsageError`."""
        match sent:
            case {"match": str(words), "sort": str(column), "limit": int(limit), "fold_alike": bool(fold_alike)}:
                if len(words) > MAX_WORD or len(column) > MAX_WORD:
                    raise UsageError(f"`match` and `sort` are at most {MAX_WORD} characters.")
                return cls(words, column, limit, fold_alike)
        raise UsageError(f"A choice has these fields: {', '.join(asdict(cls()))}.")


def choose(name: str, reading: Reading, choice: Choice) -> Listing:
    """Return a view's rows as they were asked for."""
    if choice.limit < 0:
        raise UsageError("`limit` must not be negative.")
    view = VIEWS[name]
    notes = list(reading.notes)
    rows = reading.rows
    if words := choice.match.casefold().split():
        rows = [row for row in rows if _has_all(row, words)]
    total = len(reading.rows)
    if view.is_log and choice.fold_alike:
        folded = _fold_alike(rows)
        if len(folded) < len(rows):
            notes.append("A count includes messages that differ only in numbers.")
        total -= len(rows) - len(folded)
        rows = folded
    if sorted_by := choice.sort.strip().lower():
        rows = _sorted(rows, view, sorted_by)
    return Listing(
        view=name,
        rows=rows[: choice.limit or None],
        sorted_by=sorted_by,
        total=total,
        matching=len(rows),
        complete=not reading.gaps,
        unseen=[gap.why for gap in reading.gaps],
        notes=notes,
    )


def _has_all(row: Row, words: list[str]) -> bool:
    text = " ".join(str(cell) for cell in row.values() if cell is not None).casefold()
    return all(word in text for word in words)


def _fold_alike(rows: list[Row]) -> list[Row]:
    """Return the first of each kind of message, with the count of them all."""
    alike: dict[tuple[Cell, Cell, bytes], list[Row]] = {}
    for row in rows:
        shape = str(row["message"]).encode(errors="replace").translate(None, _DIGITS)  # far quicker than on text
        alike.setdefault((row.get("level"), row.get("source"), shape), []).append(row)
    return [same[0] | {"count": sum(int(row["count"] or 0) for row in same)} for same in alike.values()]


def _sorted(rows: list[Row], view: View, column: str) -> list[Row]:
    if column not in view.columns:
        known = ", ".join(view.columns)
        raise UsageError(f"There is no column {column}.{did_you_mean(column, view.columns)} Sort by one of: {known}.")
    filled = [row for row in rows if row[column] is not None]
    empty = [row for row in rows if row[column] is None]
    if view.columns[column] in ("text", "version"):
        return sorted(filled, key=lambda row: str(row[column]).casefold()) + empty
    return sorted(filled, key=lambda row: row[column] or 0, reverse=True) + empty
