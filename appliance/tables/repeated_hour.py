"""Settles times with no zone in the hour that repeats when clocks go back, by the order of their rows."""

import itertools
from collections.abc import Mapping, Sequence
from typing import cast

from appliance.tables.declaration import RepeatedHour
from appliance.tables.table import Number
from appliance.tables.times import CLOCK_SKEW, Repeated

REPEATED = "is in the hour that repeats when clocks go back"

_HOUR = 3600
_DAY = 86400


def settle(
    column: Sequence[Number | None], repeated: Mapping[int, Repeated], not_after: float, declared: RepeatedHour | None
) -> dict[int, Number]:
    """Return, by row, the times in `repeated` that are settled. `column` has their earlier readings."""
    if not repeated:
        return {}
    settled = {row: both.earlier for row, both in repeated.items() if both.later > not_after}
    by_order = _by_order(column, repeated)
    if settled.items() <= by_order.items():
        settled = by_order
    if declared:
        return {row: getattr(both, declared) for row, both in repeated.items()} | settled
    return settled


def why_unsettled(text: str) -> str:
    return (
        f"{text.strip()!r} {REPEATED}, and the order of the rows does not tell which time is meant. "
        "Write its offset, or declare `repeated_hour: earlier` or `repeated_hour: later`"
    )


def _by_order(column: Sequence[Number | None], repeated: Mapping[int, Repeated]) -> dict[int, Number]:
    """Return the times that the order of the rows settles, which is none unless the whole column is in order."""
    rows = [row for row, time in enumerate(column) if time is not None]
    earlier = cast(Sequence[Number], column)
    later = {row: both.later for row, both in repeated.items()}
    if later.get(rows[-1], earlier[rows[-1]]) < earlier[rows[0]]:  # The newest is first.
        rows.reverse()
    if later.get(rows[0], earlier[rows[0]]) >= earlier[rows[-1]]:  # Nothing tells which end is the older.
        return {}

    times = [earlier[row] for row in rows]
    settled = {}
    for night in _nights(times, [index for index, row in enumerate(rows) if row in repeated]):
        if turn := _turn(times, night):
            for index in night:
                if index >= turn:
                    times[index] = later[rows[index]]
                settled[rows[index]] = times[index]
    if any(after < before and before - after > CLOCK_SKEW for before, after in itertools.pairwise(times)):
        return {}
    return settled


def _nights(times: Sequence[Number], doubtful: Sequence[int]) -> list[list[int]]:
    """Return the indexes of each night's doubtful times."""
    nights = [[doubtful[0]]]
    for before, index in itertools.pairwise(doubtful):
        if times[index] - times[before] > _DAY:
            nights.append([])
        nights[-1].append(index)
    return nights


def _turn(times: Sequence[Number], night: Sequence[int]) -> int | None:
    """Return the index of the first time after the clocks went back, if that can be told."""
    for before, index in itertools.pairwise(night):
        # A small step back may come from two writers whose lines crossed.
        if times[index] < times[before] - CLOCK_SKEW:
            return index
    # A row for each hour has no step back: 01:00, 02:00, 02:00, 03:00.
    first = night[0]
    offsets = [time - times[first] for time in times[first - 1 : first + 3]]
    if len(night) == 2 and offsets == [-_HOUR, 0, 0, 2 * _HOUR]:
        return night[1]
    return None
