"""List prices, from the table that ships with genai-prices. Nothing is fetched."""

from bisect import bisect_left
from datetime import UTC, datetime
from functools import lru_cache

_BANDS = (128_000, 200_000, 256_000, 272_000, 512_000)
"""Prompt sizes above which some model's prices rise."""


def band_of(prompt_tokens: int) -> int:
    return bisect_left(_BANDS, prompt_tokens)


@lru_cache(maxsize=1024)
def _prices(model: str, day: str) -> object | None:
    import genai_prices  # 100 ms

    noon = datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC) if day[:1].isdigit() else None
    try:
        found = genai_prices.calc_price(genai_prices.Usage(), model, genai_request_timestamp=noon)
    except LookupError:
        return None
    return found.model_price


@lru_cache(maxsize=4096)
def rates(model: str, day: str, band: int) -> tuple[float, ...] | None:
    """Dollars a token for input, output, cache reads, and 5-minute and 1-hour cache writes."""
    prices = _prices(model, day)

    def rate(name: str) -> float | None:
        price = getattr(prices, f"{name}_mtok", None)
        reached = [
            tier.price
            for tier in getattr(price, "tiers", ())
            if band and tier.start <= _BANDS[band - 1]
        ]
        price = reached[-1] if reached else getattr(price, "base", price)
        return None if price is None else float(price) / 1e6

    given, made = rate("input"), rate("output")
    if given is None or made is None:
        return None
    return (
        given,
        made,
        rate("cache_read") or given,
        rate("cache_write") or given,
        rate("cache_write_1h") or 2 * given,
    )
