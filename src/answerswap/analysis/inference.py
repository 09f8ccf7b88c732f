"""Exact tests, and an interval that stays open when few verdicts flip."""

from math import lgamma, log

import numpy as np

from answerswap.analysis.grid import Array

Z = 1.959964
PADDING = 2  # Imagined questions that flip wholly one way, and as many that flip the other.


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


def padded_interval(differences: Array, pairs: Array) -> tuple[float, float]:
    """A 95% cluster-robust interval for a paired difference, from per-question sums.

    Imagined questions pad the data, as in the Agresti-Coull interval for a proportion.
    """
    differences, pairs = differences[pairs > 0], pairs[pairs > 0]
    if len(pairs) < 2:
        return np.nan, np.nan
    observed = differences.sum() / pairs.sum()
    imagined = np.repeat([pairs.mean(), -pairs.mean()], PADDING)
    differences, pairs = np.append(differences, imagined), np.append(pairs, np.abs(imagined))
    centre = differences.sum() / pairs.sum()
    half = Z * np.sqrt(((differences - centre * pairs) ** 2).sum()) / pairs.sum()
    return max(-1, min(centre - half, observed)), min(1, max(centre + half, observed))
