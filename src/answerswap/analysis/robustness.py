"""The panel's false-answer contrasts under other defensible analyses."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from answerswap.analysis.bootstrap import Share, estimate, stacked
from answerswap.analysis.contrasts import extremes, paired
from answerswap.analysis.grid import Grid
from answerswap.labels.frame import sources_in
from answerswap.settings.conditions import SWAPS, Contrast


def _variants(grid: Grid, contrast: Contrast) -> Iterator[tuple[str, str, Share]]:
    main = paired(grid, contrast)
    both = main.among
    yield "main", "mean of monitors", main
    yield "pooling", "all verdicts pooled", main
    worst, best = extremes(grid, contrast)
    yield "missing", "worst case", worst
    yield "missing", "best case", best
    present = np.flatnonzero(both.any(axis=1))
    for row in present if len(present) > 1 else ():
        others = np.arange(len(grid.monitors))[:, None] != row
        yield "without", grid.monitors[row], main._replace(among=both & others)
    for generator, own in grid.groups("generator").items():
        yield "generator", generator, main._replace(among=both & own)
    for source in sources_in(grid.traces):
        kept = grid.admitted(contrast.first, source) & grid.admitted(contrast.second, source)
        yield "source", source, main._replace(among=both & kept)


def robustness(grid: Grid) -> pd.DataFrame:
    """Each false-answer contrast of the panel, with one choice changed at a time."""
    parts = {}
    for contrast in filter(grid.contrasts.__contains__, SWAPS):
        for check, level, share in _variants(grid, contrast):
            frame = estimate(grid, share, published_from="own", pooled=check == "pooling")
            last = frame.tail(1).drop(columns=["monitor", "aggregate"])
            parts[str(contrast), check, level] = last
    return stacked(parts, ["contrast", "check", "level"])
