"""Adding up tokens and cost. What is unknown is never counted as zero."""

from collections.abc import Iterable

from collab_tui.model.records import Tokens
from collab_tui.model.text import compact_number

DOLLARS = "USD"
ESTIMATE = "USD at list price"
CREDITS = "credits"


def total_tokens(parts: Iterable[Tokens | None]) -> Tokens | None:
    known = [part for part in parts if part is not None]
    return Tokens(*map(sum, zip(*known, strict=True))) if known else None


def total_cost(parts: Iterable[float | None]) -> float | None:
    known = [part for part in parts if part is not None]
    return sum(known) if known else None


def price(cost: float | None, unit: str, partial: bool = False) -> str:
    if cost is None:
        return "unknown"
    figure = f"{cost:,.4f}" if 0 < cost < 0.1 and unit != CREDITS else f"{cost:,.2f}"
    text = {DOLLARS: f"${figure}", ESTIMATE: f"~${figure}"}.get(unit, f"{figure} {unit}")
    return f"≥ {text}" if partial else text


def token_text(tokens: Tokens | None) -> str:
    if tokens is None:
        return "unknown"
    names = ("in", "out", "cache read", "cache write")
    return ", ".join(
        f"{compact_number(n)} {name}"
        for n, name in zip(tokens, names, strict=True)
        if n or name == "in"
    )
