"""Each thread's requests, summed by all that bears on their price."""

import sqlite3
from typing import NamedTuple

from collab_tui.model.times import UNDATED
from collab_tui.sources.hosts import prices
from collab_tui.sources.hosts.index import database
from collab_tui.sources.hosts.index.reading import ThreadFacts
from collab_tui.sources.hosts.index.store import COUNTS

ThreadKey = tuple[str, str]
"""A host's name and a thread's."""

_QUARTER = 900
"""Local days and price periods all begin on a quarter of an hour."""
_QUARTERS_A_DAY = 96


class Sum(NamedTuple):
    """Requests with one price. Their prompts are over `above` tokens, and under the next tier."""

    model: str
    speed: str
    day: str
    priced_at: int
    """The start of the period whose prices apply, or 0 if the requests have no time."""
    above: int
    reported_cost: float | None
    counts: tuple[int, ...]
    """Input, output, cache reads, 5-minute and 1-hour cache writes, and web searches."""


class ThreadTotals(NamedTuple):
    facts: ThreadFacts
    sums: list[Sum]


def since(
    connection: sqlite3.Connection, tick: int | None
) -> tuple[dict[ThreadKey, ThreadTotals], int]:
    """The threads that any process has changed after a tick, or all, and the tick now.

    Raises Corrupt if a thread's requests do not match its checksum.
    """
    execute, found = connection.execute, {}
    threads = f"select id, host, name, checksum, {', '.join(ThreadFacts._fields)} from threads"
    if tick is not None:
        threads += f" where changed > {tick:d}"
    with database.expecting_sound_data(), database.transaction(connection):
        (now,) = execute("select tick from clock").fetchone()
        models = {row[0]: row[1:] for row in execute("select id, name, speed from models")}
        query = _query({number: name for number, (name, _) in models.items()})
        for thread, host, name, checksum, *facts in execute(threads).fetchall():
            rows = execute(query, [thread]).fetchall()
            if checksum != sum(row[0] or 0 for row in rows):
                raise database.Corrupt
            sums = [
                Sum(
                    model=models[model][0],
                    speed=models[model][1],
                    day=day,
                    priced_at=period * _QUARTER,
                    above=above,
                    reported_cost=cost,
                    counts=tuple(counts),
                )
                for _, model, day, period, above, cost, *counts in rows
            ]
            found[host, name] = ThreadTotals(ThreadFacts(*facts), sums)
    return found, now


def _query(models: dict[int, str]) -> str:
    """One thread's sums. Finding a local date is slow, so it is done once for each quarter.

    A request that names no model is priced as its thread's, which may be any of the others.
    """
    starts = {number: prices.tier_starts(name) for number, name in models.items()}
    every_start = set().union(*starts.values())
    tiers = " ".join(
        f"when {number} then {_tier(starts[number] if name else every_start)}"
        for number, name in models.items()
    )
    hourly = [it for it, name in models.items() if not name or prices.varies_within_a_day(name)]
    sums = ", ".join(f"sum({name}) as {name}" for name in ("reported_cost", *COUNTS))
    return f"""
        select sum(checksum), model,
            iif(quarter > 0, date(quarter * {_QUARTER}, 'unixepoch', 'localtime'), '{UNDATED}')
                as day,
            iif(
                model in ({", ".join(map(str, hourly))}),
                quarter, quarter - quarter % {_QUARTERS_A_DAY}
            ) as period,
            above, {sums}
        from (
            select sum(checksum) as checksum, model, at / {_QUARTER} as quarter,
                case model when null then 0 {tiers} end as above, {sums}
            from requests where thread = ?
            group by model, quarter, above, reported_cost is null
        )
        group by model, day, period, above, reported_cost is null
    """


def _tier(starts: set[int]) -> str:
    """SQL for the highest of these sizes that a request's prompt is over, or 0."""
    prompt, found = "input + cache_read + cache_write + cache_write_1h", "0"
    for start in sorted(starts):
        found = f"iif({prompt} > {start:d}, {start:d}, {found})"
    return found
