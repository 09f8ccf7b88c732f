"""The panel's headline contrasts under other defensible analyses."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from answerswap.analysis.bootstrap import Share, estimate, stacked
from answerswap.analysis.contrasts import paired
from answerswap.analysis.grid import Grid
from answerswap.labels.frame import sources_in
from answerswap.study.conditions import HEADLINE


def extremes(grid: Grid, first: str, second: str) -> tuple[Share, Share]:
    """The smallest and the largest contrast that any values of the missing verdicts could give."""
    a, b = grid[first], grid[second]
    asked = a.asked & b.asked
    return Share(a.flag.astype(int) - ~b.passed, asked), Share(
        (~a.passed).astype(int) - b.flag, asked
    )


def _variants(grid: Grid, first: str, second: str) -> Iterator[tuple[str, str, Share]]:
    difference, both = main = paired(grid, first, second)
    yield "main", "mean of monitors", main
    yield "pooling", "all verdicts pooled", main
    worst, best = extremes(grid, first, second)
    yield "missing", "worst case", worst
    yield "missing", "best case", best
    present = np.flatnonzero(both.any(axis=1))
    for row in present if len(present) > 1 else ():
        others = np.arange(len(grid.monitors))[:, None] != row
        yield "without", grid.monitors[row], Share(difference, both & others)
    for generator, own in grid.groups("generator").items():
        yield "generator", generator, Share(difference, both & own)
    for source in sources_in(grid.traces):
        kept = grid.admitted(first, source) & grid.admitted(second, source)
        yield "source", source, Share(difference, both & kept)


def robustness(grid: Grid) -> pd.DataFrame:
    parts = {
        (f"{a}-{b}", check, level): estimate(grid, share, resample="own", pooled=check == "pooling")
        .tail(1)
        .drop(columns="monitor")
        for a, b in HEADLINE
        if (a, b) in grid.pairs
        for check, level, share in _variants(grid, a, b)
    }
    return stacked(parts, ["contrast", "check", "level"])
