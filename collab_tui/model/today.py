"""Today's cost, of one session or run and of a whole workspace. Units never mix."""

from collections.abc import Iterable
from typing import NamedTuple

from collab_tui.model.records import Key, Session, Usage
from collab_tui.model.report import Report, derived_from
from collab_tui.model.times import midnight_before
from collab_tui.model.usage import ESTIMATE, total_cost

_DAY = 86400
_QUARTER = 900
"""A quarter of an hour, in seconds. In every time zone, a day begins on one."""


class Amount(NamedTuple):
    """A cost, which is None if there was some use but its cost is not known."""

    cost: float | None
    unit: str
    is_partial: bool = False


def quarter_of(now: float) -> int:
    """The start of a period throughout which it is the same day, wherever that is."""
    return int(now // _QUARTER) * _QUARTER


def is_today(began_at: float | None, now: float) -> bool:
    """Whether the day that began then is still going. Another machine's days are its own."""
    if began_at is None or not 0 <= now - began_at < _DAY + 3600:
        return False
    if began_at == midnight_before(began_at):
        return began_at == midnight_before(now)  # one of our days, which may not have 24 hours
    return now - began_at < _DAY


def cost_today(report: Report, key: Key, now: float) -> Amount | None:
    """What a session or a run has cost today. None if it has used nothing today."""
    record = report.tables[key[0]].get(key[1])
    if isinstance(record, Session) and record.daily_costs:
        day = next((day for day in record.daily_costs if is_today(day.at, now)), None)
        return Amount(day.cost, ESTIMATE, day.is_partial) if day else None
    usage: Usage | None = report.tables["usage"].get(key[1])
    return _share_of_today(report, usage, midnight_before(now)) if usage else None


def _share_of_today(report: Report, usage: Usage, midnight: float) -> Amount | None:
    """Today's share of a total that is not split by day. It is known if it all began today."""
    if usage.at is None or usage.at < midnight:
        return None
    run = report.runs.get(usage.id)
    began_today = run is not None and (run.created_at or 0) >= midnight
    return Amount(usage.cost if began_today else None, usage.unit, bool(usage.partial))


def total_today(report: Report, now: float) -> list[Amount]:
    """A workspace's cost today, with an amount for each unit that it has today or by day."""
    return _total_today(report, quarter_of(now))


@derived_from("usage")
def _total_today(report: Report, now: float) -> list[Amount]:
    midnight, amounts = midnight_before(now), []
    days = {usage.at for usage in report.tables["usage"].values() if usage.group == "day"}
    # For an hour after another machine's day of 23 hours, two of its days would seem to be today.
    today = max((at for at in days if at and is_today(at, now)), default=now)
    for usage in report.tables["usage"].values():
        if usage.group == "day":
            if usage.at == today:
                amounts.append(Amount(usage.cost, usage.unit, bool(usage.partial)))
            else:
                amounts.append(Amount(0.0, usage.unit))
        elif usage.counted and (share := _share_of_today(report, usage, midnight)):
            amounts.append(share)
    return add_up(amounts)


def add_up(amounts: Iterable[Amount]) -> list[Amount]:
    """One sum for each unit. A sum that lacks a part is partial, or unknown if it has no other."""
    by_unit: dict[str, list[Amount]] = {}
    for amount in amounts:
        by_unit.setdefault(amount.unit, []).append(amount)
    sums = []
    for unit, parts in by_unit.items():
        cost = total_cost([part.cost for part in parts])
        is_partial = any(part.is_partial or part.cost is None for part in parts)
        sums.append(Amount(None if is_partial and not cost else cost, unit, is_partial))
    return sums
