"""Each thread's requests, summed by all that bears on their price."""

import sqlite3
from collections import defaultdict
from typing import NamedTuple

from collab_tui.model.times import UNDATED
from collab_tui.sources.hosts import prices
from collab_tui.sources.hosts.index.database import Corrupt
from collab_tui.sources.hosts.index.reading import ThreadFacts


class Sum(NamedTuple):
    """Requests with one price. Their prompts are over `above` tokens, and under the next tier."""

    model: str
    speed: str
    day: str
    above: int
    reported_cost: float | None
    counts: tuple[int, ...]
    """Input, output, cache reads, 5-minute and 1-hour cache writes, and web searches."""


class ThreadTotals(NamedTuple):
    facts: ThreadFacts
    sums: list[Sum]


def since(
    connection: sqlite3.Connection, tick: int
) -> tuple[dict[tuple[str, str], ThreadTotals], int]:
    """The threads that any process has changed after a tick, and the tick now. Raises Corrupt."""
    execute = connection.execute
    execute("begin")
    with connection:
        (now,) = execute("select tick from clock").fetchone()
        models = {row[0]: row[1:] for row in execute("select id, name, speed from models")}
        sums: dict[int, list[Sum]] = defaultdict(list)
        starts = {start for name, _ in models.values() for start in prices.tier_starts(name)}
        for thread, model, day, above, cost, *counts in execute(_query(starts, tick)):
            if model not in models:
                raise Corrupt
            name, speed = models[model]
            sums[thread].append(
                Sum(
                    model=name,
                    speed=speed,
                    day=day,
                    above=above,
                    reported_cost=cost,
                    counts=tuple(counts),
                )
            )
        found = {}
        for thread, host, name, checksum, *facts in execute(
            f"select id, host, name, checksum, {', '.join(ThreadFacts._fields)}"
            " from threads where changed > ?",
            [tick],
        ):
            if checksum != sum(sum(each.counts[:5]) for each in sums[thread]):
                raise Corrupt
            found[host, name] = ThreadTotals(ThreadFacts(*facts), sums[thread])
    return found, now


def _query(tier_starts: set[int], tick: int) -> str:
    """Every time zone's days begin on a quarter of an hour, so only those are given a date."""
    prompt = "input + cache_read + cache_write + cache_write_1h"
    tiers = [f"when {prompt} > {it:d} then {it:d}" for it in sorted(tier_starts, reverse=True)]
    counts = ["input", "output", "cache_read", "cache_write", "cache_write_1h", "web_searches"]
    changed = f"where thread in (select id from threads where changed > {tick:d})"
    return f"""
        select thread, model,
            iif(quarter > 0, date(quarter * 900, 'unixepoch', 'localtime'), '{UNDATED}') as day,
            above, sum(cost), {", ".join(f"sum({name})" for name in counts)}
        from (
            select thread, model, at / 900 as quarter,
                case when 0 then 0 {" ".join(tiers)} else 0 end as above,
                sum(reported_cost) as cost, {", ".join(f"sum({name}) as {name}" for name in counts)}
            from requests {changed if tick >= 0 else ""}
            group by thread, model, quarter, above, reported_cost is null
        )
        group by thread, model, day, above, cost is null
    """
