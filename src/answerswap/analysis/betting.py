"""An interval for a mean that holds however often one looks at it, and whenever one stops.

For each candidate mean, a gambler bets that the next value lies above it, and another that it lies
below. If the candidate were true, no gambler would reach 1 / alpha times their stake, except with
probability alpha (Ville's inequality; Waudby-Smith and Ramdas, 2024).
"""

import numpy as np

from answerswap.analysis.grid import Array

_STAKES = np.array([0.1, 0.3, 0.6, 0.85, 0.97])  # Of one's wealth. Each gambler spreads over these.
_CANDIDATES = 1001


class ConfidenceSequence:
    """The mean of values from `lowest` to 1. Each limit is ever wrong with probability `alpha`."""

    def __init__(self, lowest: float, alpha: float) -> None:
        self.lowest, self._goal = lowest, len(_STAKES) / alpha
        self._means = np.linspace(lowest, 1, _CANDIDATES)[1:-1]
        self._wealth: Array = np.zeros((2, len(_STAKES), len(self._means)))  # Logarithms.
        self.low, self.high = lowest, 1.0

    def add(self, least: float, most: float) -> None:
        """Take one more value, which is known to lie from `least` to `most`."""
        above = (least - self._means) / (self._means - self.lowest)
        below = (self._means - most) / (1 - self._means)
        self._wealth += np.log1p(_STAKES[:, None] * np.stack([above, below])[:, None])
        too_low, too_high = np.exp(self._wealth.clip(max=50)).sum(axis=1) >= self._goal
        self.low = float(self._means[too_low].max(initial=self.low))
        self.high = float(self._means[too_high].min(initial=self.high))
