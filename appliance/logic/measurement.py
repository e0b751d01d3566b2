"""Turns the lines that a probe has matched into beliefs."""

import hashlib
import operator
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from fractions import Fraction
from functools import cached_property
from typing import cast

from appliance.base.errors import OmegaError
from appliance.base.text import local_time, one_line
from appliance.logic import statements, terms
from appliance.logic.atoms import Atom
from appliance.logic.belief import Belief, Source, max_confidence
from appliance.logic.declared import TIME, VALUE, Probe
from appliance.logic.scanner import MAX_QUOTE, Match, Scan
from appliance.tables import repeated_hour, times
from appliance.tables.cells import CellReader
from appliance.tables.table import Column, Number

CONFIDENCE = max_confidence("tool", formal=True)

_TESTS = {"above": operator.gt, "at_least": operator.ge, "below": operator.lt, "at_most": operator.le}
_SYMBOL = re.compile(r"\w[\w.:/@+-]{0,99}")


@dataclass
class Measurement:
    """What one run of a probe has found."""

    beliefs: list[Belief] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # one for each subject that is unknown


class _Cells:
    """Reads the number and the time of a match, as a table reads its cells."""

    def __init__(self, probe: Probe, scan: Scan, zone: tzinfo | None):
        spelling = probe.table.spelling
        self._probe = probe
        self._scan = scan
        self._written = scan["time"]
        self._day = datetime.fromtimestamp(self._written, spelling.zone or zone).date()
        self._reader = CellReader(spelling, zone, today=self._day)

    def number_in(self, match: Match) -> Number:
        return self._read(Column(VALUE, "number"), match["groups"].get(VALUE, ""))

    def time_of(self, match: Match) -> float:
        """Return the line's own time, or else when its source was written."""
        taken = self._written
        if match["time"] is not None:
            taken = max(float(self._settled_time(match["line"], match["time"])), 0.0)
        if taken > min(self._written, time.time()) + times.CLOCK_SKEW:
            raise OmegaError(
                f"its time, {local_time(taken)}, lies ahead. Check the clock and the time zone of its writer."
            )
        return taken

    def _settled_time(self, line: int, text: str) -> Number:
        earlier, both = self._read_time(text)
        if not both:
            return earlier
        if (line, text) not in self._settled:
            raise OmegaError(f"{repeated_hour.why_unsettled(text)}.")
        return self._settled[line, text]

    @cached_property
    def _settled(self) -> dict[tuple[int, str], Number]:
        """The times in the repeated hour that can be told, by their line and text."""
        stamps = {(line, text) for line, text in self._scan["landmarks"]}
        stamps.update((match["line"], match["time"]) for match in self._scan["matches"] if match["time"])
        rows = sorted(stamps)
        column: list[Number | None] = [None] * len(rows)
        repeated = {}
        for row, (_, text) in enumerate(rows):
            with suppress(OmegaError):  # It tells nothing of the order.
                column[row], both = self._read_time(text)
                if both:
                    repeated[row] = both
        not_after = self._written + times.CLOCK_SKEW
        settled = repeated_hour.settle(column, repeated, not_after, self._probe.table.repeated_hour)
        return {rows[row]: taken for row, taken in settled.items()}

    def _read_time(self, text: str) -> tuple[Number, times.Repeated | None]:
        """Return a time, and both its readings if it has two."""
        if times.is_clock_alone(text.strip()):
            text = f"{self._day} {text}"
        return self._read(Column(TIME, "time"), text), self._reader.as_repeated(text)

    def _read(self, column: Column, text: str) -> Number:
        if not text.strip():
            raise OmegaError(f"its {column.name} is empty.")
        try:
            return cast(Number, self._reader.for_column(column)(text))
        except OmegaError as error:
            raise OmegaError(f"{error}.") from error


def from_scan(probe: Probe, scan: Scan, path: str, zone: tzinfo | None) -> Measurement:
    """Turn each subject's last match into a belief. A bad or stale one leaves just that subject unknown.

    A time that names no zone is in `zone`, or else in the host's.
    """
    source = Source("tool", path or f"probe:{probe.name}", formal=True, sha256=scan["sha256"], probe=probe.name)
    cells = _Cells(probe, scan, zone)
    measurement = Measurement()
    for match in scan["matches"]:
        where = f"line {match['line']}, “{one_line(match['quote'], 80)}”"
        try:
            belief = _from_match(probe, match, source, cells)
            taken = cells.time_of(match)
        except OmegaError as error:
            measurement.problems.append(f"{where}: {error}")
            continue
        belief = replace(belief, source=_dated(belief.source, probe, taken))
        if 0 < belief.source.expires <= time.time():
            belief = belief.as_stale()
            measurement.problems.append(
                f"{where}: it is stale. It dates from {local_time(taken)}, beyond the probe's max_age."
            )
        measurement.beliefs.append(belief)
    return measurement


def from_exit_code(probe: Probe, code: int, output: str) -> Measurement:
    """Believe the probe's statement if its command succeeded, and deny it if not."""
    source = Source(
        "tool",
        f"probe:{probe.name}",
        formal=True,
        quote=one_line(output, MAX_QUOTE),
        place=f"exit code {code}",
        sha256=hashlib.sha256(output.encode()).hexdigest(),
        probe=probe.name,
    )
    belief = Belief(statements.normal(probe.term), float(code == 0), CONFIDENCE, _dated(source, probe, source.time))
    return Measurement([belief])


def _from_match(probe: Probe, match: Match, source: Source, cells: _Cells) -> Belief:
    if match["is_cut"]:
        raise OmegaError("the line may be half written, since no line break ends it. Probe again, or add one.")
    term = _filled_in(probe.term, match)
    holds = all(_TESTS[test](cells.number_in(match), Fraction(str(bound))) for test, bound in probe.bounds.items())
    place = f"line {match['line']}, probe {probe.name}"
    for test, bound in probe.bounds.items():
        place += f", {test.replace('_', ' ')} {bound:g}"
    return Belief(term, float(holds), CONFIDENCE, replace(source, quote=match["quote"], place=place))


def _filled_in(term: Atom, match: Match) -> Atom:
    bindings: statements.Bindings = {}
    for variable in terms.variables(term):
        name = match["groups"].get(variable.removeprefix("$"), "")
        if not _SYMBOL.fullmatch(name):
            raise OmegaError(f"{one_line(name, 40)!r} is no name for a term.")
        bindings[variable] = name
    return statements.normal(statements.substituted(term, bindings))


def _dated(source: Source, probe: Probe, taken: float) -> Source:
    if probe.table.max_age is None:
        return replace(source, time=taken)
    return replace(source, time=taken, expires=taken + probe.table.max_age)
