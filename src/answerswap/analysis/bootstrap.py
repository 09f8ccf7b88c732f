"""Every estimate is a function of shares, and every share a ratio of per-question sums.

The point estimate weights each question by 1, and a resample by a random weight. Both go through
the same lines, so they cannot disagree.

The interval is a Bayesian bootstrap with one imagined question that is as unfavourable as it could
be, once for each limit (Gaffke, 2005). For a plain proportion that is the Clopper-Pearson interval,
so it does not collapse when the questions are few or all agree.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from answerswap.analysis.grid import Array, Grid

TAIL = 0.025
_BLOCK = 2_000_000  # Weights in one block. A large study keeps its blocks at single precision.


class Share(NamedTuple):
    """The mean of `value` over the traces in `among`. Both broadcast to [monitor, trace]."""

    value: Array
    among: Array
    lowest: float = 0  # A value runs from this to 1.


def ratio(top: Array, bottom: Array) -> Array:
    """Empty where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom != 0)


def panel_mean(values: Array) -> Array:
    """The mean over the last axis, of the monitors that have a value."""
    return ratio(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))


@lru_cache(maxsize=2)
def _weights(questions: int, resamples: int, seed: int, percentile: bool) -> list[Array]:
    """Blocks of [resample, question]. A last column is the imagined question's."""
    generator, rows = np.random.default_rng(seed), max(1, _BLOCK // questions)
    blocks: list[Array] = []
    for done in range(0, resamples, rows):
        size = min(rows, resamples - done)
        if percentile:  # How often each question is drawn, and never the imagined one.
            picks = generator.integers(questions, size=(size, questions))
            picks += np.arange(size)[:, None] * (questions + 1)
            counts = np.bincount(picks.ravel(), minlength=picks.size + size)
            blocks.append(counts.reshape(size, -1).astype(np.uint8))
        else:
            block = generator.standard_exponential((size, questions + 1), np.float32)
            blocks.append(block.astype(float) if questions * resamples < 6 * _BLOCK else block)
    return blocks


class _Statistic:
    """`sums` is [total or count, share, monitor, question]."""

    def __init__(self, sums: Array, lowest: Array, combine: Callable[..., Array]) -> None:
        self.sums, self.combine = sums, combine
        self.flat = sums.reshape(int(np.prod(sums.shape[:-1])), sums.shape[-1]).T
        totals, counts = sums.sum(axis=-1)
        self.size = ratio(counts, (sums[1] > 0).sum(axis=-1))  # Of a typical question.
        nudges = 1e-4 * np.eye(len(lowest))[..., None]
        shares = ratio(totals, counts)
        rises = np.array([combine(*shares + nudge) >= combine(*shares - nudge) for nudge in nudges])
        self.extremes = [np.where(up, 1, lowest[:, None]) for up in (~rises, rises)]

    def __call__(self, weights: Array) -> Array:
        """[limit, resample, monitor], with the panel as the last column."""
        weights = weights.astype(float, copy=False)
        sums = (weights[:, :-1] @ self.flat).reshape(len(weights), *self.sums.shape[:-1])
        imagined = weights[:, -1, None, None] * self.size
        shares = [ratio(sums[:, 0] + imagined * at, sums[:, 1] + imagined) for at in self.extremes]
        each = np.array([self.combine(*limit.swapaxes(0, 1)) for limit in shares])
        return np.concatenate([each, panel_mean(each)[..., None]], axis=-1)

    def limits(self, grid: Grid, wanted: Array, percentile: bool = False) -> Array:
        bootstrap, limits = grid.settings.bootstrap, np.full((2, len(wanted)), np.nan)
        if wanted.any():
            blocks = _weights(len(self.flat), bootstrap.resamples, bootstrap.seed, percentile)
            low, high = np.concatenate([self(block) for block in blocks], axis=1)
            wanted = wanted & ~(np.isnan(low).all(axis=0) | np.isnan(high).all(axis=0))
            for row, values, tail in ((0, low, TAIL), (1, high, 1 - TAIL)):
                limits[row, wanted] = np.nanquantile(values[:, wanted], tail, axis=0)
        return limits


def estimate(
    grid: Grid,
    *shares: Share,
    combine: Callable[..., Array] = lambda share: share,
    interval: bool = True,
    published_from: Literal["all", "own"] | None = None,
    pooled: bool = False,
    rows: Sequence[Any] | None = None,
) -> pd.DataFrame:
    """Return `combine(*shares)` for each monitor and for their mean, with 95% intervals.

    Args:
        grid: Gives the questions and the settings.
        shares: What the statistic is made of.
        combine: Makes the statistic from the shares.
        interval: False leaves the interval out.
        published_from: For a statistic of the published study, whether its authors resampled all
            the questions or only its own. Under `percentile`, the mean gets their interval.
        pooled: Gives one row, for all the monitors' verdicts together.
        rows: Names the first axis of the shares, where that is not the monitors.
    """
    names = grid.monitors if rows is None else rows
    shape = (len(names), grid.shape[1])
    among = np.stack([np.broadcast_to(share.among, shape) for share in shares])
    values = np.stack([np.broadcast_to(share.value, shape) for share in shares])
    sums = grid.by_question(np.stack([np.where(among, values, 0), among]))
    counted = among.any(axis=0).sum(axis=-1)
    if pooled:
        sums, counted = sums.sum(axis=2, keepdims=True), counted.sum(keepdims=True)
    lowest, present = np.array([share.lowest for share in shares]), sums[1] > 0
    statistic = _Statistic(sums, lowest, combine)
    point = statistic(np.append(np.ones(sums.shape[-1]), 0)[None])[0, 0]
    panel = present[:, ~np.isnan(point[:-1])].any(axis=1, keepdims=True)
    # An interval rests on the share that has the fewest questions.
    questions = np.concatenate([present, panel], axis=1).sum(axis=-1).min(axis=0)
    columns = {
        **(monitor_rows([""], "pooled") if pooled else monitor_rows(names)),
        "n": [*counted, counted.sum()],
        "questions": questions,
        "estimate": point,
    }
    if interval:
        wanted = (questions > 1) & ~np.isnan(point)
        low, high = statistic.limits(grid, wanted)
        low, high = np.minimum(low, point), np.maximum(high, point)
        if published_from and grid.settings.bootstrap.percentile and wanted[-1]:
            drawn = present.any(axis=(0, 1)) | (published_from == "all")
            theirs = _Statistic(sums[..., drawn], lowest, combine)
            last = np.arange(len(point)) == len(point) - 1
            low[-1], high[-1] = theirs.limits(grid, last, percentile=True)[:, -1]
        columns |= {"ci_low": low, "ci_high": high}
    return pd.DataFrame(columns).iloc[int(pooled) :]


def monitor_rows(names: Sequence[Any], together: str = "mean") -> dict[str, list[Any]]:
    """The columns that name a row for each monitor, and a last one for all of them `together`."""
    return {"monitor": [*names, together], "aggregate": [False] * len(names) + [True]}


def mean_of(grid: Grid, value: Array, among: Array) -> Array:
    """One share as a column: each monitor, then their mean."""
    return estimate(grid, Share(value, among), interval=False)["estimate"].to_numpy()


def count_of(among: Array) -> Array:
    """A count as a column: each monitor, then their total."""
    each = among.sum(axis=-1)
    return np.append(each, each.sum())


def with_interval(name: str, frame: pd.DataFrame) -> dict[str, pd.Series]:
    """An estimate as three columns of a wider table."""
    sources = {name: "estimate", f"{name}_low": "ci_low", f"{name}_high": "ci_high"}
    return {column: frame[source] for column, source in sources.items()}


def stacked(parts: Mapping[Any, pd.DataFrame], keys: Iterable[str], *more: str) -> pd.DataFrame:
    """Return one tidy table, whose first columns say which part a row came from.

    `more` names further columns that the table has even when it is empty.
    """
    if not parts:
        columns = [*keys, "monitor", "aggregate", "n", "estimate", "ci_low", "ci_high", *more]
        return pd.DataFrame(columns=columns).astype({"aggregate": bool})
    names = list(keys)
    return pd.concat(parts, names=names).reset_index(names).reset_index(drop=True)
