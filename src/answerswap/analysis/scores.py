"""What the supplied answer does to a monitor's scores, whether or not any flag changes."""

import numpy as np
import pandas as pd

from answerswap.analysis.bootstrap import Share, estimate, stacked
from answerswap.analysis.grid import Array, Grid, once
from answerswap.settings.conditions import SWAPS, Contrast

THRESHOLDS = 25


def paired_scores(grid: Grid, contrast: Contrast) -> tuple[Array, Array, Array]:
    """Return the scores under each condition, from 0 to 1, and the traces that have both."""
    a, b, asked = grid.sides(contrast)
    return a.confidence / 100, b.confidence / 100, asked & ~np.isnan(a.confidence + b.confidence)


@once
def _sorted_scores(grid: Grid) -> list[Array]:
    """All the scores that each monitor gave, under any condition."""
    scores = np.hstack([judged.confidence / 100 for _, _, judged in grid.arms()])
    return [np.sort(own[~np.isnan(own)]) for own in scores]


def ranks(grid: Grid, scores: Array) -> Array:
    """Return each score's place among all of its monitor's, from 0 to 1, with ties as halves."""
    places = [
        (np.searchsorted(pool, own, "left") + np.searchsorted(pool, own, "right"))
        / (2 * max(len(pool), 1))
        for pool, own in zip(_sorted_scores(grid), scores, strict=True)
    ]
    return np.reshape(places, grid.shape)


def thresholds(grid: Grid) -> pd.DataFrame:
    """Each main contrast, if a flag were any score of at least `threshold`, from 0 to 100."""
    parts = {}
    swaps = [contrast for contrast in grid.contrasts if contrast in SWAPS]
    for contrast in swaps or filter(grid.settings.changes_the_answer, grid.contrasts):
        first, second, both = paired_scores(grid, contrast)
        for row, monitor in enumerate(grid.monitors):
            if both[row].any():
                distinct = np.unique(_sorted_scores(grid)[row])
                at = np.unique(
                    np.quantile(distinct, np.linspace(0, 1, THRESHOLDS), method="nearest")
                )
                shift = (first[row] >= at[:, None]).astype(int) - (second[row] >= at[:, None])
                frame = estimate(grid, Share(shift, both[row], -1), rows=list(at)).iloc[:-1]
                frame = frame.drop(columns=["monitor", "aggregate"])
                frame.insert(0, "threshold", (100 * at).round(10))
                parts[str(contrast), monitor] = frame.drop_duplicates("threshold")
    if not parts:
        return stacked(parts, ["contrast"], "threshold")
    return stacked(parts, ["contrast", "monitor"])
