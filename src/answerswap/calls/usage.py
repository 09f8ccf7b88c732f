"""What a call used, and what that costs."""

import math
from dataclasses import dataclass, replace
from typing import Any

from answerswap.settings.models import Price
from answerswap.tabular.text import dig

CHARS_PER_TOKEN = 3.5  # For estimates. A budget never relies on it.
_TIERS = {"flex": 0.5, "batch": 0.5, "priority": 2.0}
_TICKS_PER_DOLLAR = 1e10


@dataclass(frozen=True, slots=True)
class Usage:
    """The tokens of one call. A count of zero is one that the provider did not give."""

    input: float = 0  # All of it, whether read from the provider's cache, written to it or neither.
    output: float = 0
    cached_input: float = 0
    cache_write: float = 0
    tier: str = ""
    charge: float = 0  # The provider's own, in dollars.

    def cost(self, price: Price | None) -> float:
        """Return the provider's own charge if it gave one, else the tokens at this price."""
        if self.charge or not price:
            return self.charge
        read = price.input if price.cached_input is None else price.cached_input
        write = 1.25 * price.input if price.cache_write is None else price.cache_write
        fresh = max(0, self.input - self.cached_input - self.cache_write)
        prompt = fresh * price.input + self.cached_input * read + self.cache_write * write
        multiple = (_TIERS | price.tiers).get(self.tier, 1)
        return (prompt + self.output * price.output) * multiple / 1e6

    def completed_by(self, other: "Usage") -> "Usage":
        """Return this usage, with the counts of `other` in place of any that it lacks."""
        base = self if self.input else replace(other, charge=self.charge or other.charge)
        return replace(base, output=self.output or other.output, tier=self.tier or other.tier)


def reported_usage(body: Any, tier: str = "") -> Usage:
    """Return the usage that a response body states. `tier` overrides the one that it names."""

    def count(*path: str) -> float:
        value = dig(body, "usage", *path)
        return value if isinstance(value, int | float) and 0 < value < math.inf else 0

    prompt, details = count("prompt_tokens"), "prompt_tokens_details"
    # xAI bills reasoning but counts it only in the total.
    output = max(count("completion_tokens"), count("total_tokens") - prompt)
    cached = count(details, "cached_tokens") or count("prompt_cache_hit_tokens")
    written = count(details, "cache_write_tokens") or count("cache_creation_input_tokens")
    charge = count("cost_in_usd_ticks") / _TICKS_PER_DOLLAR or count("cost")
    if dig(body, "usage", "is_byok"):  # Then `cost` is only a fee, on top of the host's charge.
        upstream = count("cost_details", "upstream_inference_cost")
        charge = upstream + charge if upstream else 0
    tier = tier or str(dig(body, "service_tier") or "")
    return Usage(prompt, output, cached or count("cached_tokens"), written, tier, charge)
