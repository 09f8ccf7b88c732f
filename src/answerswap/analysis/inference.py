"""Exact tests, which hold at any size."""

from math import lgamma, log

import numpy as np

from answerswap.analysis.grid import Array

ALPHA = 0.05


def sign_flip_p(differences: Array) -> float:
    """Exact two-sided p for the sum of whole numbers whose signs are each a coin toss.

    With per-question sums, this flips whole questions. With ones and minus ones, it is a sign test.
    """
    if not len(differences):
        return np.nan
    distribution = np.ones(1)  # Symmetric about a sum of 0.
    sizes, counts = np.unique(np.abs(differences[differences != 0]).astype(int), return_counts=True)
    for size, n in zip(sizes, counts, strict=True):
        logs = [lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) for k in range(n + 1)]
        spaced = np.zeros(2 * size * n + 1)
        spaced[:: 2 * size] = np.exp(np.array(logs) - n * log(2))
        distribution = _without_far_tails(np.convolve(distribution, _without_far_tails(spaced)))
    sums = np.arange(len(distribution)) - len(distribution) // 2
    return float(np.clip(distribution[np.abs(sums) >= abs(differences.sum())].sum(), 1e-100, 1))


def _without_far_tails(distribution: Array) -> Array:
    cut = int(np.argmax(distribution > 1e-120))
    return distribution[cut : len(distribution) - cut]


def holm(p: Array) -> Array:
    """Holm's step-down adjustment, over the values that are not empty."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
