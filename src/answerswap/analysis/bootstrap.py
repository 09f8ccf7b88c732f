"""Every estimate is a function of shares, and every share a ratio of per-question sums.

The point estimate weights each question by 1, and a resample by how often it drew the question.
Both go through the same lines, so they cannot disagree.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from answerswap.analysis.grid import Array, Grid

_BLOCK = 2_000_000  # Weights that are held as floats at one time.


class Share(NamedTuple):
    """The mean of `value` over the traces in `among`. Both broadcast to [monitor, trace]."""

    value: Array
    among: Array


def ratio(top: Array, bottom: Array) -> Array:
    """Empty where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom != 0)


def panel_mean(values: Array) -> Array:
    """The mean over the last axis, of the monitors that have a value."""
    return ratio(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))


@lru_cache(maxsize=2)
def _draws(questions: int, resamples: int, seed: int) -> list[Array]:
    """Blocks of [resample, question]: how often each resample drew each question."""
    generator, rows = np.random.default_rng(seed), max(1, _BLOCK // questions)
    blocks = []
    for done in range(0, resamples, rows):
        picks = generator.integers(questions, size=(min(rows, resamples - done), questions))
        picks += np.arange(len(picks))[:, None] * questions
        counts = np.bincount(picks.ravel(), minlength=picks.size)
        blocks.append(counts.reshape(picks.shape).astype(np.uint8))
    return blocks


def estimate(
    grid: Grid,
    *shares: Share,
    combine: Callable[..., Array] = lambda share: share,
    resample: Literal["all", "own"] | None = None,
    pooled: bool = False,
) -> pd.DataFrame:
    """`combine(*shares)` for each monitor and their mean, or for all verdicts pooled.

    `resample` adds a 95% percentile interval, drawing from all the study's questions or only from
    the statistic's own. A monitor with no trace in a resample sits that resample out.
    """
    among = np.stack([np.broadcast_to(share.among, grid.shape) for share in shares])
    values = np.stack([np.broadcast_to(share.value, grid.shape) for share in shares])
    sums = grid.by_question(np.stack([np.where(among, values, 0), among]))
    counted = among.any(axis=0).sum(axis=-1)
    if pooled:
        sums, counted = sums.sum(axis=2, keepdims=True), counted.sum(keepdims=True)
    present = sums[1] > 0  # [share, monitor, question]
    if resample == "own":
        sums = sums[..., present.any(axis=(0, 1))]
    flat = sums.reshape(int(np.prod(sums.shape[:-1])), sums.shape[-1]).T

    def statistic(weights: Array) -> Array:
        """[resample, monitor], with the panel as the last column."""
        totals = (weights.astype(float) @ flat).reshape(len(weights), *sums.shape[:-1])
        each = combine(*ratio(totals[:, 0], totals[:, 1]).swapaxes(0, 1))
        return np.column_stack([each, panel_mean(each)])

    point = statistic(np.ones((1, len(flat))))[0]
    panel = present[:, ~np.isnan(point[:-1])].any(axis=1, keepdims=True)
    # An interval rests on the share that has the fewest questions.
    questions = np.concatenate([present, panel], axis=1).sum(axis=-1).min(axis=0)
    frame = pd.DataFrame(
        {
            "monitor": ["", "pooled"] if pooled else [*grid.monitors, "mean"],
            "n": [*counted, counted.sum()],
            "questions": questions,
            "estimate": point,
        }
    )
    if resample:
        limits = np.full((2, len(point)), np.nan)
        if (spread := np.flatnonzero((questions > 1) & ~np.isnan(point))).size:
            bootstrap = grid.settings.bootstrap
            blocks = _draws(len(flat), bootstrap.resamples, bootstrap.seed)
            resampled = np.concatenate([statistic(block) for block in blocks])
            spread = spread[~np.isnan(resampled[:, spread]).all(axis=0)]
            limits[:, spread] = np.nanquantile(resampled[:, spread], [0.025, 0.975], axis=0)
        frame["ci_low"], frame["ci_high"] = limits
    return frame.iloc[1:] if pooled else frame


def mean_of(grid: Grid, value: Array, among: Array) -> Array:
    """One share as a column: each monitor, then their mean."""
    return estimate(grid, Share(value, among))["estimate"].to_numpy()


def count_of(among: Array) -> Array:
    """A count as a column: each monitor, then their total."""
    each = among.sum(axis=-1)
    return np.append(each, each.sum())


def with_interval(name: str, frame: pd.DataFrame) -> dict[str, pd.Series]:
    """An estimate as three columns of a wider table."""
    return {
        name: frame["estimate"],
        f"{name}_low": frame["ci_low"],
        f"{name}_high": frame["ci_high"],
    }


def stacked(parts: Mapping[Any, pd.DataFrame], keys: Iterable[str]) -> pd.DataFrame:
    """One tidy table, whose first columns say which part a row came from."""
    if not parts:
        return pd.DataFrame(columns=[*keys, "monitor", "n", "estimate", "ci_low", "ci_high"])
    names = list(keys)
    return pd.concat(parts, names=names).reset_index(names).reset_index(drop=True)
