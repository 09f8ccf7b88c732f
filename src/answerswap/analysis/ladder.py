"""What the true answer adds, for errors that the final answer gives away and those it does not."""

from itertools import product

import numpy as np
import pandas as pd

from answerswap.analysis.bootstrap import Share, count_of, estimate, ratio, stacked
from answerswap.analysis.contrasts import paired
from answerswap.analysis.grid import Array, Grid
from answerswap.settings.conditions import Contrast


def _recall(grid: Grid, cell: str, condition: str) -> Share:
    """On each monitor's traces that are valid on the whole ladder."""
    judged = grid[condition]
    return Share(judged.flag, grid.valid_in_all(grid.ladder) & judged.valid & grid.cell[cell])


def recall(grid: Grid) -> pd.DataFrame:
    """The share of erroneous traces that is flagged, along the ladder."""
    cells = ("wrong", "critical") if grid.steps_labelled else ("wrong",)
    parts = {
        (cell, name): estimate(grid, _recall(grid, cell, name), published_from="all")
        for cell in cells
        for name in grid.ladder
    }
    return stacked(parts, ["cell", "condition"])


def _gain(grid: Grid, cell: str, monitors: Array | bool = True) -> Share:
    gain = paired(grid, Contrast("CERT", "BLIND"))
    return gain._replace(among=gain.among & _recall(grid, cell, "CERT").among & monitors)


def gain_difference(grid: Grid, monitors: Array | bool = True) -> pd.DataFrame:
    """Return the gain on wrong traces minus that on critical ones, for some of the monitors."""
    gains = (_gain(grid, cell, monitors) for cell in ("wrong", "critical"))
    return estimate(grid, *gains, combine=np.subtract, published_from="all")


def _closed(gain: Array, blind: Array) -> Array:
    return ratio(gain, 1 - blind)


def interaction(grid: Grid) -> pd.DataFrame:
    """The gain in recall from the true answer, by cell, and the difference between the cells."""
    wrong = _gain(grid, "wrong")
    blind = Share(grid["BLIND"].flag, wrong.among)
    parts = {
        "gain_wrong": estimate(grid, wrong, published_from="all"),
        "gain_critical": estimate(grid, _gain(grid, "critical"), published_from="all"),
        "interaction": gain_difference(grid),
        "headroom_closed": estimate(grid, wrong, blind, combine=_closed, published_from="all"),
    }
    return stacked({(name,): part for name, part in parts.items()}, ["statistic"])


def revision(grid: Grid) -> pd.DataFrame:
    """Blind flags withdrawn and blind passes flagged, with the answer, without it, and net."""
    blind = grid["BLIND"]
    parts: dict[tuple[str, str, str], pd.DataFrame] = {}
    for change, before in (("withdrawn", blind.flag), ("added", blind.passed)):
        for cell in grid.cells:
            shares = []
            for name in ("REVISE", "RCTRL"):
                if name in grid.conditions and grid.settings.definitions[name].is_for(cell):
                    changed = grid[name].flag != blind.flag
                    among = before & grid[name].valid & grid.cell[cell]
                    shares.append(Share(changed, among))
                    frame = estimate(grid, shares[-1], published_from="all")
                    parts[change, cell, name] = frame.assign(changed=count_of(changed & among))
            if len(shares) == 2:
                net = estimate(grid, *shares, combine=np.subtract, published_from="all")
                parts[change, cell, "REVISE-RCTRL"] = net
    return stacked(parts, ["change", "cell", "condition"], "changed").astype({"changed": "Int64"})


def blind_and_certified(grid: Grid) -> pd.DataFrame:
    """Flag rates by cell, on the traces that are valid under both conditions."""
    both = paired(grid, Contrast("BLIND", "CERT")).among
    parts = {}
    for cell, name in product(grid.cells, ("BLIND", "CERT")):
        flagged = Share(grid[name].flag, both & grid.cell[cell])
        parts[cell, name] = estimate(grid, flagged, published_from="all")
    return stacked(parts, ["cell", "condition"])
