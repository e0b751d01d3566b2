"""Finds a probe's latest matches. It is a job of its own, so that a slow pattern or a huge log costs one probe."""

import hashlib
import io
import json
import os
import re
import time
from collections import deque
from pathlib import Path
from typing import Any, BinaryIO, TypedDict, final

from appliance.base import wire
from appliance.base.text import storable
from appliance.tables import log
from appliance.tables.raw import SourceError

MAX_SUBJECTS = 10_000
MAX_QUOTE = 300
MAX_LANDMARKS = 200

_LEADING_TIME = re.compile(
    r"""\W*(?:\w+"\s*:\s*")?  # a bracket, or the first key of a line of JSON
        (\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|\ ?[+-]\d\d:?\d\d\b)?)?)""",
    re.VERBOSE,
)


class ScanRequest(TypedDict):
    """What to search: a file, or else a command's output."""

    file: str
    text: str
    pattern: str
    subject: list[str]  # the groups that tell one subject from another


class Match(TypedDict):
    """The last line about one subject."""

    line: int
    quote: str
    groups: dict[str, str]
    time: str | None  # the group of that name, or else the date with which the line begins
    is_cut: bool  # the line has no end yet, and the match may go on


@final
class Scan(TypedDict):
    """What was found in a file or an output."""

    sha256: str
    time: float  # when the source was last written
    matches: list[Match]
    # Lines with their times, which show the order of them all: the first, and the last ones between which time may run
    # backwards. They tell where the clocks went back.
    landmarks: list[tuple[int, str]]


class _Landmarks:
    """Finds those lines by comparing times as text, since reading each would be slow."""

    def __init__(self) -> None:
        self._first: list[tuple[int, str]] = []
        self._steps_back: deque[tuple[int, str]] = deque(maxlen=MAX_LANDMARKS)
        self._last = (0, "")

    def see(self, line: int, text: str) -> None:
        if not self._first:
            self._first.append((line, text))
        elif text < self._last[1]:
            self._steps_back += (self._last, (line, text))
        self._last = (line, text)

    def found(self) -> list[tuple[int, str]]:
        return [(line, storable(text)) for line, text in (*self._first, *self._steps_back, self._last) if text]


class _Hashing(io.RawIOBase):
    """Hashes just the bytes that are read through it, since a log may grow meanwhile."""

    def __init__(self, source: BinaryIO):
        self.digest = hashlib.sha256()
        self._source = source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._source.read(len(buffer))
        self.digest.update(data)
        buffer[: len(data)] = data
        return len(data)


def scan(source: BinaryIO, pattern: str, subject: list[str], written: float) -> Scan:
    """Return the last match for each combination of the `subject` groups. A log of any size takes little memory."""
    hashing = _Hashing(source)
    latest: dict[tuple[str, ...], tuple[log.Line, re.Match[str]]] = {}
    landmarks = _Landmarks()
    for line in log.lines(io.BufferedReader(hashing), pattern):
        for match in line.matches:
            latest[tuple(match[group] for group in subject)] = (line, match)
            if stamp := _time_of(line, match):
                landmarks.see(line.number, stamp)
        if len(latest) > MAX_SUBJECTS:
            raise SourceError(f"the pattern finds more than {MAX_SUBJECTS} subjects")
    matches = [_as_match(line, match) for line, match in latest.values()]
    matches.sort(key=lambda match: match["line"])
    return Scan(sha256=hashing.digest.hexdigest(), time=written, matches=matches, landmarks=landmarks.found())


def _time_of(line: log.Line, match: re.Match[str]) -> str | None:
    if "time" in match.re.groupindex and match["time"] is not None:
        return match["time"]
    if stamp := _LEADING_TIME.match(line.text):
        return stamp[1]
    return None


def _as_match(line: log.Line, match: re.Match[str]) -> Match:
    text = storable(line.text)
    start = max(0, match.end() - MAX_QUOTE)
    stamp = _time_of(line, match)
    groups = match.groupdict()
    if not groups and match.groups():  # A pattern's one group, with no name, is its number.
        groups = {"value": match[1]}
    return Match(
        line=line.number,
        quote=text[start : start + MAX_QUOTE].strip(),
        groups={name: storable(found) for name, found in groups.items() if found is not None},
        time=stamp and storable(stamp),
        is_cut=line.is_cut(match),
    )


def _scan_request(request: ScanRequest) -> Scan:
    if not request["file"]:
        output = log.with_last_line_ended(request["text"].encode())
        return scan(io.BytesIO(output), request["pattern"], request["subject"], time.time())
    path = Path(request["file"])
    with path.open("rb") as file:
        return scan(file, request["pattern"], request["subject"], log.last_written(path, os.fstat(file.fileno())))


def main() -> None:
    """Answer the one request on stdin."""
    request = json.load(os.fdopen(0, "rb"))
    try:
        answer = dict(_scan_request(request))
    except OSError as error:
        answer = {"error": f"{request['file']}: {error.strerror}."}
    except SourceError as error:
        answer = {"error": error.about(request["file"] or "its output")}
    with os.fdopen(1, "wb") as output:
        output.write(wire.encode(answer))
