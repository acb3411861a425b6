"""From the index's sums to rows of tokens and cost."""

from collections.abc import Iterable
from typing import NamedTuple

from collab_tui.model.records import Tokens, Usage
from collab_tui.model.usage import ESTIMATE, total_cost, total_tokens
from collab_tui.sources.hosts import prices
from collab_tui.sources.hosts.index.totals import Sum

UNREAD = "part of a transcript cannot be read"


class Spend(NamedTuple):
    """Tokens and their cost. `gaps` say why the cost is less than the truth."""

    tokens: Tokens
    cost: float | None
    gaps: frozenset[str] = frozenset()


def priced(total: Sum, model: str) -> Spend:
    given, made, read, written, written_1h, searches = total.counts
    tokens = Tokens(given, made, read, written + written_1h)
    if total.reported_cost is not None:
        return Spend(tokens, total.reported_cost)
    rates = prices.rates(model, total.priced_at, total.speed, total.above)
    if rates is None:
        return Spend(
            tokens, None, frozenset([f"no price is known for {model or 'an unnamed model'}"])
        )
    cost = (
        given * rates.input
        + made * rates.output
        + read * rates.cache_read
        + written * rates.cache_write
        + written_1h * rates.cache_write_1h
        + searches * (rates.web_search or 0)
    )
    gaps = set()
    if not rates.is_for_the_speed:
        gaps.add(f"no {total.speed} price is known for {model}")
    if searches and rates.web_search is None:
        gaps.add(f"no web search price is known for {model}")
    return Spend(tokens, cost, frozenset(gaps))


def added(spends: Iterable[Spend]) -> Spend:
    listed = list(spends)
    if len(listed) == 1:
        return listed[0]
    return Spend(
        total_tokens(each.tokens for each in listed) or Tokens(),
        total_cost(each.cost for each in listed),
        frozenset().union(*(each.gaps for each in listed)),
    )


def row(row_id: str, name: str, group: str, spend: Spend, at: float | None = None) -> Usage:
    return Usage(
        id=row_id,
        name=name,
        group=group,
        tokens=spend.tokens,
        cost=spend.cost,
        unit=ESTIMATE,
        partial="; ".join(sorted(spend.gaps)[:4]),
        counted=group == "session",
        at=at,
    )
