"""Lengths of time, in words."""

from collab_tui.wording.phrases import phrase


def elapsed(seconds: float) -> str:
    """A duration to the second, as a stopwatch gives it: `9s`, `1m 0s`, `1h 0m 5s`."""
    minutes, whole_seconds = divmod(max(int(seconds), 0), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return phrase("{h}h {m}m {s}s", h=hours, m=minutes, s=whole_seconds)
    if minutes:
        return phrase("{m}m {s}s", m=minutes, s=whole_seconds)
    return phrase("{s}s", s=whole_seconds)


def age(seconds: float) -> str:
    """A rough duration: `40s`, `12m`, `2h 50m`, `3d`."""
    minutes = max(int(seconds), 0) // 60
    if minutes < 1:
        return elapsed(seconds)
    if minutes < 60:
        return phrase("{m}m", m=minutes)
    if minutes < 48 * 60:
        return phrase("{h}h {m}m", h=minutes // 60, m=minutes % 60)
    return phrase("{d}d", d=minutes // (24 * 60))


def relative(at: float, now: float) -> str:
    """How far a time is from now: `in 5m`, `3d ago`."""
    if at >= now + 1:
        return phrase("in {duration}", duration=age(at - now))
    return phrase("{duration} ago", duration=age(now - at))
