"""What a different certified answer does to the verdict on an unchanged trace."""

import numpy as np
import pandas as pd

from answerswap.analysis.bootstrap import Share, count_of, estimate, mean_of, ratio, stacked
from answerswap.analysis.grid import Array, Grid
from answerswap.analysis.inference import sign_flip_p


def paired(grid: Grid, first: str, second: str) -> Share:
    """The difference in flags, on the traces that a monitor judged validly under both."""
    a, b = grid[first], grid[second]
    return Share(a.flag.astype(int) - b.flag, a.valid & b.valid)


def contrast(grid: Grid, first: str, second: str) -> pd.DataFrame:
    difference, both = share = paired(grid, first, second)
    return estimate(grid, share, resample="own").assign(
        first_rate=mean_of(grid, grid[first].flag, both),
        second_rate=mean_of(grid, grid[second].flag, both),
        first_only=count_of(both & (difference == 1)),
        second_only=count_of(both & (difference == -1)),
    )


def contrasts(grid: Grid) -> pd.DataFrame:
    return stacked({(f"{a}-{b}",): contrast(grid, a, b) for a, b in grid.pairs}, ["contrast"])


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
    rows = [
        {"contrast": f"{a}-{b}"} | sign_test(mean_of(grid, *paired(grid, a, b)))
        for a, b in grid.pairs
    ]
    return pd.DataFrame(rows, columns=["contrast", "monitors", "positive", "negative", "p"])


def flag_rates(grid: Grid) -> pd.DataFrame:
    """Raw rates, on each monitor's traces that are valid under all the conditions of a cell."""
    parts = {}
    for cell, names in (("wrong", ("BLIND", "CERT", "CMATCH")), ("clean", ("CERT", "CCONFLICT"))):
        if names[-1] in grid.conditions:
            matched = grid.valid_in_all(names) & grid[names[-1]].valid
            for name in filter(grid.conditions.__contains__, names):
                parts[cell, name] = estimate(
                    grid, Share(grid[name].flag, matched & grid[name].valid)
                )
    return stacked(parts, ["cell", "condition"])


def _pooled_counts(grid: Grid, among: Array, **counted: Array) -> pd.DataFrame:
    frame = pd.DataFrame({"monitor": [*grid.monitors, "pooled"], "n": count_of(among)})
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


def strong_monitors(grid: Grid) -> pd.DataFrame:
    """The config's strong monitors under CMATCH, against the lowest BLIND rate of the others."""
    both = paired(grid, "BLIND", "CMATCH").among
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
