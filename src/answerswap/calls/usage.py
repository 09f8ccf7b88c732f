"""What a call used, and what that costs."""

from dataclasses import dataclass
from typing import Any

from answerswap.settings.models import Price
from answerswap.tabular.text import dig

CHARS_PER_TOKEN = 3.5  # For estimates. A budget never relies on it.
_TIERS = {"flex": 0.5, "batch": 0.5, "priority": 2.0}
_TICKS_PER_DOLLAR = 1e10


@dataclass(frozen=True, slots=True)
class Usage:
    input: float = 0  # All of it, whether read from the provider's cache, written to it or neither.
    output: float = 0
    cached_input: float = 0
    cache_write: float = 0
    tier: str = ""
    charge: float | None = None  # The provider's own, in dollars.

    def cost(self, price: Price | None) -> float:
        """Return the provider's own charge if it gave one, else the tokens at this price."""
        if self.charge is not None or not price:
            return self.charge or 0
        read = price.input if price.cached_input is None else price.cached_input
        write = 1.25 * price.input if price.cache_write is None else price.cache_write
        fresh = max(0, self.input - self.cached_input - self.cache_write)
        tokens = fresh * price.input + self.cached_input * read + self.cache_write * write
        return (
            (tokens + self.output * price.output) * (_TIERS | price.tiers).get(self.tier, 1) / 1e6
        )


def reported_usage(body: Any, tier: str = "") -> Usage | None:
    """Return the usage that a response body states, or None if it states none."""

    def count(*path: str) -> float | None:
        value = dig(body, "usage", *path)
        return value if isinstance(value, int | float) and value >= 0 else None

    prompt, charge = count("prompt_tokens") or 0, count("cost")
    # xAI bills reasoning but counts it only in the total.
    output = max(count("completion_tokens") or 0, (count("total_tokens") or 0) - prompt)
    if ticks := count("cost_in_usd_ticks"):
        charge = ticks / _TICKS_PER_DOLLAR
    elif charge is not None and dig(body, "usage", "is_byok"):  # Then `cost` is only a fee.
        charge += count("cost_details", "upstream_inference_cost") or 0
    if not (prompt or output) and charge is None:
        return None
    details = "prompt_tokens_details"
    cached = count(details, "cached_tokens") or count("prompt_cache_hit_tokens")
    written = count(details, "cache_write_tokens") or count("cache_creation_input_tokens")
    served = tier or str(dig(body, "service_tier") or "")
    return Usage(
        prompt, output, cached or count("cached_tokens") or 0, written or 0, served, charge
    )
