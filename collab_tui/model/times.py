"""Moments are epoch seconds inside the program and ISO 8601 outside it."""

from datetime import UTC, datetime
from functools import lru_cache

UNDATED = "undated"
_LATEST = 32_503_680_000  # the year 3000, beyond which Windows cannot format a time


def parse_time(value: object, *, per_second: int = 1) -> float | None:
    """Read an epoch number or ISO text, which is local time if it has no zone. None if invalid."""
    try:
        if isinstance(value, str):
            seconds = datetime.fromisoformat(value.strip()).timestamp()
        elif isinstance(value, int | float) and not isinstance(value, bool):
            seconds = value / per_second
        else:
            return None
    except (ValueError, OverflowError, OSError):
        return None
    return seconds if 0 < seconds < _LATEST else None


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def local(seconds: float, form: str = "%Y-%m-%d %H:%M:%S") -> str:
    return datetime.fromtimestamp(seconds).strftime(form)


def _day(timestamp: str) -> str:
    at = parse_time(timestamp)
    return UNDATED if at is None else local(at, "%Y-%m-%d")


@lru_cache(maxsize=16_384)
def _day_of_hour(utc_hour: str) -> str | None:
    """None if midnight falls within it, as it can in a zone that is off by half an hour."""
    first, last = _day(f"{utc_hour}:00:00Z"), _day(f"{utc_hour}:59:59Z")
    return first if first == last != UNDATED else None


def day_of(timestamp: str) -> str:
    """The local day, or `UNDATED`. It is quick enough for every line of a log."""
    return (timestamp[-1:] == "Z" and _day_of_hour(timestamp[:13])) or _day(timestamp)


def elapsed(seconds: float) -> str:
    """A stopwatch, as the OmO engine prints it: `9s`, `1m 0s`, `1h 0m 5s`."""
    minutes, secs = divmod(max(int(seconds), 0), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h {minutes}m {secs}s"
    return f"{minutes}m {secs}s" if minutes else f"{secs}s"


def age(seconds: float) -> str:
    """A span at a glance: `40s`, `12m`, `2h 50m`, `3d`."""
    minutes = max(int(seconds), 0) // 60
    if minutes < 1:
        return elapsed(seconds)
    if minutes < 60:
        return f"{minutes}m"
    return f"{minutes // 60}h {minutes % 60}m" if minutes < 48 * 60 else f"{minutes // 1440}d"


def relative(at: float, now: float) -> str:
    return f"in {age(at - now)}" if at >= now + 1 else f"{age(now - at)} ago"
