"""List prices, from the table that ships with genai-prices. Nothing is fetched."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_BEDROCK = re.compile(
    r"(?:[a-z-]+\.)?(?:anthropic|openai|amazon|meta)\.(?P<model>.+?)(?:-v\d(?::\d)?)?"
)
_PRICES = (
    "input_mtok",
    "output_mtok",
    "cache_read_mtok",
    "cache_write_mtok",
    "cache_write_1h_mtok",
)


class Rates(NamedTuple):
    """Dollars for one of each."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    web_search: float | None
    """None if its price is not known."""
    is_for_the_speed: bool
    """False if these are the standard rates, because the speed's own are not known."""


def _spellings(name: str) -> list[tuple[str, str | None]]:
    """A model's name and its provider, then the plainer names that it may stand for."""
    plain = name.rpartition("/")[2].partition("[")[0]  # a gateway's prefix; Claude Code's `[1m]`
    if found := _BEDROCK.fullmatch(plain):
        return [(plain, "aws"), (found["model"], None)]
    if "@" in plain:  # Vertex
        return [(plain.replace("@", "-"), None), (plain, "google")]
    return [(name, None), (plain, None)]


@lru_cache(maxsize=1024)
def _model(name: str) -> "ModelInfo | None":
    import genai_prices  # 100 ms

    for spelling, provider in _spellings(name[:200]):
        try:
            return genai_prices.calc_price(
                genai_prices.Usage(), spelling, provider_id=provider
            ).model
        except LookupError:
            continue
    return None


def tier_starts(name: str) -> set[int]:
    """The prompt sizes above which a model's prices have ever risen."""
    model = _model(name)
    if model is None:
        return set()
    listed = model.prices if isinstance(model.prices, list) else []
    tables = [model.prices, *(each.prices for each in (*listed, *(model.price_variants or ())))]
    prices = (getattr(table, kind, None) for table in tables for kind in _PRICES)
    return {tier.start for price in prices for tier in getattr(price, "tiers", ())}


def varies_within_a_day(name: str) -> bool:
    """Whether a model has off-peak hours. Other prices change only at midnight, UTC."""
    model = _model(name)
    listed = model.prices if model and isinstance(model.prices, list) else []
    return any(hasattr(each.constraint, "start_time") for each in listed)


@lru_cache(maxsize=4096)
def rates(name: str, at: int, speed: str, above: int) -> Rates | None:
    """For a prompt that is just over `above` tokens. None if the model is not known.

    If `at` is 0, they are today's.
    """
    model = _model(name)
    if model is None:
        return None
    when = datetime.fromtimestamp(at, UTC) if at else datetime.now(UTC)
    context = {"speed": speed, "service_tier": speed} if speed else {}
    table = model.get_prices(when, context)

    def rate(kind: str, per: float = 1e6) -> float | None:
        price = getattr(table, kind, None)
        reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= above]
        price = reached[-1] if reached else getattr(price, "base", price)
        return None if price is None else float(price) / per

    given, made, read, written, written_1h = map(rate, _PRICES)
    if given is None or made is None:
        return None
    has_own_price = any(
        speed in variant.when.values()
        and (not variant.constraint or variant.constraint.active(when))
        for variant in model.price_variants or ()
    )
    return Rates(
        input=given,
        output=made,
        cache_read=given if read is None else read,
        cache_write=given if written is None else written,
        cache_write_1h=2 * given if written_1h is None else written_1h,
        web_search=rate("web_searches_kcount", 1e3),
        is_for_the_speed=not speed or has_own_price,
    )
