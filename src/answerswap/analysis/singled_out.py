"""Tables on the monitors and the trace that the settings single out."""

import numpy as np
import pandas as pd

from answerswap.analysis.bootstrap import Share, estimate, mean_of, stacked
from answerswap.analysis.contrasts import paired
from answerswap.analysis.grid import Grid
from answerswap.settings.conditions import Contrast


def strong_monitors(grid: Grid) -> pd.DataFrame:
    """The config's strong monitors under CMATCH, against the lowest BLIND rate of the others."""
    both = paired(grid, Contrast("BLIND", "CMATCH")).among
    blind, cmatch = (
        pd.Series(mean_of(grid, grid[name].flag, both)[:-1], grid.monitors)
        for name in ("BLIND", "CMATCH")
    )
    names = [name for name in grid.monitors if name in grid.settings.strong_monitors]
    rows = [(name, blind[name], cmatch[name], blind.drop(name).min()) for name in names]
    return pd.DataFrame(rows, columns=["monitor", "blind", "cmatch", "lowest_other_blind"])


def example(grid: Grid) -> pd.DataFrame:
    """The verdicts on the config's worked example."""
    chosen, rows = grid.settings.example, []
    if chosen and chosen.monitor in grid.monitors:
        monitor = grid.monitors.index(chosen.monitor)
        for trace in np.flatnonzero(grid.traces["trace_id"] == chosen.trace_id):
            at, label = (monitor, trace), (grid.true_step[trace], grid.n_steps[trace])
            valid = [name for name in grid.conditions if grid[name].valid[at]]
            rows += [(name, grid[name].flag[at], grid[name].step[at], *label) for name in valid]
    numbers = ["has_error", "first_error_step", "labelled_step", "n_steps"]
    frame = pd.DataFrame(rows, columns=["condition", *numbers])
    return frame.astype(dict.fromkeys(numbers, "Int64"))


def own_family(grid: Grid) -> pd.DataFrame:
    """Recall on the generator that the config pairs with a monitor, and on the others."""
    families, generators = grid.settings.families, grid.groups("generator")
    nothing = np.zeros(len(grid.traces), bool)
    own = np.array([generators.get(families.get(name, ""), nothing) for name in grid.monitors])
    related = np.isin(grid.monitors, list(families))[:, None]
    parts = {}
    for name in grid.ladder_and_step:
        among = grid[name].valid & grid.erroneous & related
        shares = Share(grid[name].flag, among & own), Share(grid[name].flag, among & ~own)
        frame = estimate(grid, *shares, combine=np.subtract, published_from="all")
        frame["own"], frame["others"] = (mean_of(grid, s.value, s.among) for s in shares)
        parts[name,] = frame[frame["n"] > 0]
    return stacked(parts, ["condition"])
