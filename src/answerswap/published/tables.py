"""The tables that the published study singles out, and its monitors as a backdrop for others."""

from pathlib import Path

import numpy as np
import pandas as pd

from answerswap.analysis.bootstrap import Share, estimate, mean_of, stacked
from answerswap.analysis.contrasts import paired, sign_test
from answerswap.analysis.grid import Grid
from answerswap.analysis.ladder import gain_difference
from answerswap.settings.conditions import Contrast
from answerswap.tabular.results import read_result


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
    return pd.DataFrame(rows, columns=["condition", *numbers]).astype(
        dict.fromkeys(numbers, "Int64")
    )


def own_family(grid: Grid) -> pd.DataFrame:
    """Recall on the generator that the config pairs with a monitor, and on the others."""
    families, generators = grid.settings.families, grid.groups("generator")
    own, related = np.zeros(grid.shape, bool), np.zeros((len(grid.monitors), 1), bool)
    for row, monitor in enumerate(grid.monitors):
        own[row], related[row] = (
            generators.get(families.get(monitor, ""), False),
            monitor in families,
        )
    parts = {}
    for name in grid.ladder_and_step:
        among = grid[name].valid & grid.erroneous & related
        shares = Share(grid[name].flag, among & own), Share(grid[name].flag, among & ~own)
        frame = estimate(grid, *shares, combine=np.subtract, published_from="all")
        frame = frame.assign(
            own=mean_of(grid, *shares[0][:2]), others=mean_of(grid, *shares[1][:2])
        )
        parts[name,] = frame[frame["n"] > 0]
    return stacked(parts, ["condition"])


def interaction_panel(grid: Grid) -> pd.DataFrame:
    """The panel's interaction and its sign test, with every monitor and without each."""
    rows = []
    for without in ["nobody", *grid.monitors]:
        frame = gain_difference(
            grid, np.array([name != without for name in grid.monitors], bool)[:, None]
        )
        mean = frame.iloc[-1][["estimate", "ci_low", "ci_high"]].to_dict()
        rows.append({"without": without} | mean | sign_test(frame["estimate"].to_numpy()))
    return pd.DataFrame(rows)


def published_monitors(grid: Grid) -> pd.DataFrame:
    """The published monitors' sway and accuracy. The published study itself needs no backdrop.

    The file repeats rows of that study's `contrasts` and `summary`, as a test confirms.
    """
    monitors = read_result(Path(__file__).with_name("monitors.csv"))
    return monitors.iloc[:0] if grid.settings.bootstrap.percentile else monitors
