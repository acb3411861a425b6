"""Costs and token counts, in words."""

from collab_tui.model.records import Tokens
from collab_tui.model.text import compact_number
from collab_tui.model.usage import CREDITS, DOLLARS, ESTIMATE
from collab_tui.wording.phrases import clauses, phrase

_PRICES = {DOLLARS: "${amount}", ESTIMATE: "~${amount}", CREDITS: "{amount} credits"}


def price(cost: float | None, unit: str, partial: bool = False, *, is_rounded: bool = False) -> str:
    """A cost with its unit, such as `~$1.20`. A partial one is marked as a lower bound."""
    if cost is None:
        return "unknown"
    needs_digits = 0 < cost < 0.1 and unit != CREDITS and not is_rounded
    amount = f"{cost:,.4f}" if needs_digits else f"{cost:,.2f}"
    text = phrase(_PRICES.get(unit, "{amount} {unit}"), amount=amount, unit=unit)
    return f"≥ {text}" if partial else text


def token_text(tokens: Tokens | None) -> str:
    """Token counts, such as `61.2k in, 950 out`. Of the zeros, only the input's is shown."""
    if tokens is None:
        return "unknown"
    counts = [("{count} in", tokens.input)]
    for template, count in (
        ("{count} out", tokens.output),
        ("{count} cache read", tokens.cache_read),
        ("{count} cache write", tokens.cache_write),
    ):
        if count:
            counts.append((template, count))
    return clauses(phrase(template, count=compact_number(count)) for template, count in counts)
