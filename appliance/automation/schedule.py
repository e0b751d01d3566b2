"""When a job is due: once, at an interval of real time, or by a cron line in a named zone."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from typing import Literal, TypeAlias

from appliance.errors import UsageError

Kind: TypeAlias = Literal["once", "interval", "cron"]

MAX_SPEC = 1000
LAST_TIME = 32_503_680_000  # the year 3000
_UNITS = {
    name: seconds
    for names, seconds in {
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": 86_400,
        "w week weeks": 604_800,
    }.items()
    for name in names.split()
}
_NUMBER = r"\d+(?:\.\d+)?"
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@dataclass(frozen=True)
class Schedule:
    kind: Kind
    spec: str  # seconds since the epoch; seconds; five fields
    zone: tzinfo

    @classmethod
    def read(cls, kind: Kind | None, spec: str, zone: tzinfo, now: float) -> "Schedule":
        """From what a person or a model wrote. With no kind, the spelling tells it."""
        if len(spec) > MAX_SPEC:
            raise UsageError(f"A schedule holds at most {MAX_SPEC} characters.")
        spec = " ".join(spec.split())
        kind = kind or _kind(spec)
        if kind == "cron":
            schedule = cls(kind, _NICKNAMES.get(spec.lower(), spec), zone)
            if schedule.after(now) is None:
                raise UsageError(f"The cron line {spec} names no day that exists.")
            return schedule
        seconds = moment(spec, zone, now) if kind == "once" else duration(spec.lower().removeprefix("every "))
        return cls(kind, f"{seconds:.3f}".rstrip("0").rstrip("."), zone)

    def first(self, now: float) -> float | None:
        return float(self.spec) if self.kind == "once" else self.after(now)

    def after(self, now: float, due: float | None = None) -> float | None:
        """The next time, for a job that fires at `now`. All that it has missed collapse into that firing."""
        if self.kind == "once":
            return None
        if self.kind == "cron":
            return next(_cron_times(self.spec, self.zone, now), None)
        step = float(self.spec)
        return due + step if due is not None and now - due < step / 2 else now + step  # on time, it does not drift

    def upcoming(self, now: float, count: int) -> Iterator[float]:
        due = self.first(now)
        for _ in range(count):
            if due is not None and now < due < LAST_TIME:
                yield due
                due = self.after(due, due)


def duration(text: str) -> float:
    """Seconds, from `90`, `15m`, `1h30m`, `2 hours` or `hour`."""
    text = text.strip().lower()
    parts = re.findall(rf"({_NUMBER})?\s*([a-z]+)", text)
    if re.fullmatch(_NUMBER, text):
        seconds = float(text)
    elif (text in _UNITS or re.fullmatch(rf"({_NUMBER} ?[a-z]+ ?)+", text)) and all(u in _UNITS for _, u in parts):
        seconds = sum(float(count or 1) * _UNITS[unit] for count, unit in parts)
    else:
        raise UsageError(f"{text} is not a length of time. Write seconds, 15m, 2h or 1d; or cron, as in 0 9 * * MON.")
    if not 0.001 <= seconds <= LAST_TIME / 10:
        raise UsageError(f"{text} is out of range: a length of time is above zero, and at most a century.")
    return seconds


def moment(text: str, zone: tzinfo, now: float) -> float:
    """Seconds since the epoch, from those, ISO 8601, `in 5m`, or a time of day, which means the next one."""
    text = re.sub(r"(?i)^at ", "", text.strip())
    if text.lower().startswith("in "):
        return now + duration(text[3:])
    if clock := time_of_day(text):
        return next_time_of_day(clock, zone, now)
    if (day := re.fullmatch(r"(today|tomorrow)(?: at)? (.+)", text.lower())) and (clock := time_of_day(day[2])):
        today = datetime.fromtimestamp(now, zone).replace(hour=clock[0], minute=clock[1], second=0, microsecond=0)
        return (today + timedelta(days=day[1] == "tomorrow")).timestamp()
    with suppress(ValueError, OverflowError):
        if re.fullmatch(_NUMBER, text):
            seconds = float(text)
        else:
            written = datetime.fromisoformat(text.upper())
            seconds = written.replace(tzinfo=written.tzinfo or zone).timestamp()
        if 0 <= seconds < LAST_TIME:
            return seconds
    raise UsageError(f"{text} is not a time. Write 2027-03-01T09:00, 09:00, `in 15m`, or seconds since the epoch.")


def time_of_day(text: str) -> tuple[int, int] | None:
    """The hour and the minute of `9:00`, `21:30` or `9pm`."""
    if found := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", text.strip()):
        return int(found[1]), int(found[2])
    if found := re.fullmatch(r"(0?[1-9]|1[0-2])(?::([0-5]\d))? ?([ap])m", text.strip().lower()):
        return int(found[1]) % 12 + 12 * (found[3] == "p"), int(found[2] or 0)
    return None


def next_time_of_day(clock: tuple[int, int], zone: tzinfo, now: float) -> float:
    return next(_cron_times(f"{clock[1]} {clock[0]} * * *", zone, now))


def _kind(spec: str) -> Kind:
    if spec.lower().startswith("every "):
        return "interval"
    if re.fullmatch(_NUMBER, spec):
        raise UsageError(
            f"{spec} could be a time or an interval. Write `in {spec}s` or `every {spec}s`, or give a kind."
        )
    return "cron" if spec.startswith("@") or re.match(r"[\d*,/-]+ [\d*,/-]+( |$)", spec) else "once"


def _cron_times(line: str, zone: tzinfo, now: float) -> Iterator[float]:
    from cronsim import CronSim, CronSimError

    fields = line.split()
    if len(fields) != 5:
        raise UsageError(f"A cron line has five fields (minute hour day month weekday), and {line} has {len(fields)}.")
    try:
        times = CronSim(" ".join([*fields[:4], fields[4].removeprefix("+")]), datetime.fromtimestamp(now, zone))
    except (CronSimError, AssertionError, TypeError) as error:  # The last two are its answer to `1#2/3`.
        raise UsageError(f"The cron line {line} is wrong: {str(error).lower() or 'bad step'}.") from error
    times.day_and |= fields[4].startswith("+")
    # Asked during the hour that is repeated in autumn, cronsim answers with a time in the first of the two.
    return (seconds for found in times if (seconds := found.timestamp()) > now)
