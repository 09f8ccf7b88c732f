"""What a different certified answer does to the verdict on an unchanged trace."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from answerswap.analysis.bootstrap import (
    Share,
    count_of,
    estimate,
    mean_of,
    monitor_rows,
    ratio,
    stacked,
)
from answerswap.analysis.grid import Array, Grid, once
from answerswap.analysis.inference import sign_flip_p
from answerswap.settings.conditions import Contrast


def paired(grid: Grid, contrast: Contrast) -> Share:
    """Return the difference in flags, on the traces that a monitor judged validly under both."""
    a, b, asked = grid.sides(contrast)
    return Share(a.flag.astype(int) - b.flag, asked & a.valid & b.valid, -1)


def extremes(grid: Grid, contrast: Contrast) -> tuple[Share, Share]:
    """Return the smallest and the largest difference that the missing verdicts could make it."""
    a, b, asked = grid.sides(contrast)
    lowest, highest = a.flag.astype(int) - ~b.passed, (~a.passed).astype(int) - b.flag
    return Share(lowest, asked, -1), Share(highest, asked, -1)


@once
def flag_shifts(grid: Grid) -> dict[Contrast, pd.DataFrame]:
    """Return each contrast's estimate, with both rates and the flips each way."""
    parts = {}
    for contrast in grid.contrasts:
        (a, b, _), share = grid.sides(contrast), paired(grid, contrast)
        parts[contrast] = estimate(grid, share, published_from="own").assign(
            first_rate=mean_of(grid, a.flag, share.among),
            second_rate=mean_of(grid, b.flag, share.among),
            first_only=count_of(share.among & (share.value == 1)),
            second_only=count_of(share.among & (share.value == -1)),
        )
    return parts


def by_contrast(parts: Mapping[Contrast, pd.DataFrame], *columns: str) -> pd.DataFrame:
    """Return one table of the parts, with each contrast's name in its first column."""
    return stacked({(str(c),): part for c, part in parts.items()}, ["contrast"], *columns)


def contrasts(grid: Grid) -> pd.DataFrame:
    """The paired difference in flag rate, for each contrast and monitor."""
    return by_contrast(flag_shifts(grid))


def sign_test(estimates: Array) -> dict[str, float]:
    """How far the monitors agree in direction. The last estimate, their mean, is no monitor."""
    signs = np.sign(estimates[:-1][~np.isnan(estimates[:-1])].round(12))
    return {
        "monitors": len(signs),
        "positive": int((signs > 0).sum()),
        "negative": int((signs < 0).sum()),
        "p": sign_flip_p(signs),
    }


def sign_tests(grid: Grid) -> pd.DataFrame:
    """Whether the monitors agree on each contrast's direction."""
    rows = [
        {"contrast": str(contrast)} | sign_test(frame["estimate"].to_numpy())
        for contrast, frame in flag_shifts(grid).items()
    ]
    return pd.DataFrame(rows, columns=["contrast", "monitors", "positive", "negative", "p"])


def flag_rates(grid: Grid) -> pd.DataFrame:
    """Raw rates, on each monitor's traces that are valid under all the conditions of a cell."""
    parts = {}
    groups = {"wrong": ("BLIND", "CERT", "CMATCH"), grid.sound_cell: ("CERT", "CCONFLICT")}
    for cell, names in groups.items():
        if names[-1] in grid.conditions:
            matched = grid.valid_in_all(names) & grid[names[-1]].valid
            for name in filter(grid.conditions.__contains__, names):
                share = Share(grid[name].flag, matched & grid[name].valid)
                parts[cell, name] = estimate(grid, share, interval=False)
    return stacked(parts, ["cell", "condition"])


def _pooled_counts(grid: Grid, among: Array, **counted: Array) -> pd.DataFrame:
    frame = pd.DataFrame(monitor_rows(grid.monitors, "pooled") | {"n": count_of(among)})
    for name, mask in counted.items():
        frame[name] = count_of(among & mask)
        frame[f"{name}_share"] = ratio(frame[name].to_numpy(), frame["n"].to_numpy())
    return frame


def lost_diagnoses(grid: Grid) -> pd.DataFrame:
    """What becomes of an error that the monitor located exactly when blind."""
    cert, cmatch = grid["CERT"], grid["CMATCH"]
    return _pooled_counts(
        grid,
        (grid["BLIND"].step == grid.true_step) & cert.valid & cmatch.valid,
        passed_cert=cert.passed,
        passed_cmatch=cmatch.passed,
        flagged_cert=cert.flag,
        same_step_cert=cert.step == grid.true_step,
        same_step_cmatch=cmatch.step == grid.true_step,
    )


def invented_errors(grid: Grid) -> pd.DataFrame:
    """Clean traces that pass under the true answer and are flagged under a false one."""
    invented = grid["CERT"].passed & grid["CCONFLICT"].flag
    frame = _pooled_counts(grid, invented, before_last=grid["CCONFLICT"].step < grid.n_steps)
    by_chance = count_of(invented * (1 - 1 / grid.n_steps))
    return frame.assign(before_last_chance=ratio(by_chance, frame["n"].to_numpy()))
