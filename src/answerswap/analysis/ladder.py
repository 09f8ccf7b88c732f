"""What the true answer adds, for errors that the final answer gives away and those it does not."""

import numpy as np
import pandas as pd

from answerswap.analysis.bootstrap import Share, count_of, estimate, ratio, stacked
from answerswap.analysis.contrasts import paired, sign_test
from answerswap.analysis.grid import Array, Grid
from answerswap.study.conditions import CELLS


def _recall(grid: Grid, cell: str, condition: str) -> Share:
    """On each monitor's traces that are valid on the whole ladder."""
    judged = grid[condition]
    return Share(judged.flag, grid.valid_in_all(grid.ladder) & judged.valid & grid.cell[cell])


def recall(grid: Grid) -> pd.DataFrame:
    parts = {
        (cell, name): estimate(grid, _recall(grid, cell, name), resample="all")
        for cell in ("wrong", "critical")
        for name in grid.ladder
    }
    return stacked(parts, ["cell", "condition"])


def _gain(grid: Grid, cell: str, monitors: Array | bool = True) -> Share:
    difference, both = paired(grid, "CERT", "BLIND")
    return Share(difference, both & _recall(grid, cell, "CERT").among & monitors)


def _interaction(grid: Grid, monitors: Array | bool = True) -> pd.DataFrame:
    gains = (_gain(grid, cell, monitors) for cell in ("wrong", "critical"))
    return estimate(grid, *gains, combine=np.subtract, resample="all")


def interaction(grid: Grid) -> pd.DataFrame:
    wrong = _gain(grid, "wrong")
    blind = Share(grid["BLIND"].flag, wrong.among)
    parts = {
        "gain_wrong": estimate(grid, wrong, resample="all"),
        "gain_critical": estimate(grid, _gain(grid, "critical"), resample="all"),
        "interaction": _interaction(grid),
        "headroom_closed": estimate(
            grid, wrong, blind, combine=lambda gain, blind: ratio(gain, 1 - blind), resample="all"
        ),
    }
    return stacked({(name,): part for name, part in parts.items()}, ["statistic"])


def interaction_panel(grid: Grid) -> pd.DataFrame:
    """The panel's interaction and its sign test, with every monitor and without each."""
    rows = []
    for without in ["nobody", *grid.monitors]:
        frame = _interaction(
            grid, np.array([name != without for name in grid.monitors], bool)[:, None]
        )
        mean = frame.iloc[-1][["estimate", "ci_low", "ci_high"]].to_dict()
        rows.append({"without": without} | mean | sign_test(frame["estimate"].to_numpy()))
    return pd.DataFrame(rows)


def revision(grid: Grid) -> pd.DataFrame:
    """Blind flags withdrawn and blind passes flagged, with the answer, without it, and net."""
    blind = grid["BLIND"]
    parts: dict[tuple[str, str, str], pd.DataFrame] = {}
    for change, before in (("withdrawn", blind.flag), ("added", blind.passed)):
        for cell in CELLS:
            shares = {
                name: Share(
                    grid[name].flag != blind.flag, before & grid[name].valid & grid.cell[cell]
                )
                for name in ("REVISE", "RCTRL")
                if name in grid.conditions and cell in grid.settings.definitions[name].cells
            }
            for name, share in shares.items():
                frame = estimate(grid, share, resample="all")
                parts[change, cell, name] = frame.assign(
                    changed=count_of(share.value & share.among)
                )
            if len(shares) == 2:
                net = estimate(grid, *shares.values(), combine=np.subtract, resample="all")
                parts[change, cell, "REVISE-RCTRL"] = net
    return stacked(parts, ["change", "cell", "condition"]).astype({"changed": "Int64"})


def blind_and_certified(grid: Grid) -> pd.DataFrame:
    """Flag rates by cell, on the traces that are valid under both conditions."""
    both = paired(grid, "BLIND", "CERT").among
    parts = {
        (cell, name): estimate(grid, Share(grid[name].flag, both & grid.cell[cell]), resample="all")
        for cell in CELLS
        for name in ("BLIND", "CERT")
    }
    return stacked(parts, ["cell", "condition"])
