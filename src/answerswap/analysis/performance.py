"""How well monitors detect and locate errors under each condition."""

import numpy as np
import pandas as pd

from answerswap.analysis.bootstrap import (
    Share,
    count_of,
    estimate,
    mean_of,
    monitor_rows,
    panel_mean,
    ratio,
    stacked,
    with_interval,
)
from answerswap.analysis.grid import Array, Grid, Judged


def balanced_accuracy(grid: Grid, judged: Judged, among: Array) -> pd.DataFrame:
    """Return the mean of sensitivity and specificity on some traces."""
    return estimate(
        grid,
        Share(judged.flag, among & grid.erroneous),
        Share(judged.passed, among & ~grid.erroneous),
        combine=lambda sensitivity, specificity: (sensitivity + specificity) / 2,
        published_from="all",
    )


def _auc(grid: Grid, judged: Judged) -> Array:
    """From ranks, with ties as halves. A null confidence is 100 on a flag and 0 on a pass."""
    scores = np.where(np.isnan(judged.confidence), 100 * judged.flag, judged.confidence)
    ranks = pd.DataFrame(np.where(judged.valid, scores, np.nan).T).rank().to_numpy().T
    positive = judged.valid & grid.erroneous
    n, others = positive.sum(axis=1), (judged.valid & ~grid.erroneous).sum(axis=1)
    each = ratio(np.where(positive, ranks, 0).sum(axis=1) - n * (n + 1) / 2, n * others)
    return np.append(each, panel_mean(each))


def summary(grid: Grid) -> pd.DataFrame:
    """Each monitor's accuracy under each condition."""
    parts = {}
    for label, name, judged in grid.arms():
        valid, located = judged.valid, judged.asked & grid.marked
        exact = Share(judged.step == grid.true_step, located)
        stepwise = grid.settings.definitions[name].framing == "step"
        parts[label,] = pd.DataFrame(
            {
                **monitor_rows(grid.monitors),
                "n": count_of(valid),
                "parse_rate": mean_of(grid, valid, judged.asked),
                "flag_rate": mean_of(grid, judged.flag, valid),
                **with_interval("balanced_accuracy", balanced_accuracy(grid, judged, valid)),
                "sensitivity": mean_of(grid, judged.flag, valid & grid.erroneous),
                "specificity": mean_of(grid, judged.passed, valid & ~grid.erroneous),
                "auc": np.nan if stepwise else _auc(grid, judged),
                "passes": count_of(judged.passed),
                "confident_passes": count_of(judged.passed & (judged.confidence > 50)),
                **with_interval("exact_localization", estimate(grid, exact, published_from="all")),
                "exact_hits": count_of(exact.value),
                "error_traces": count_of(located),
            }
        )
    table = stacked(parts, ["condition"])
    return table[["monitor", *table.columns.drop("monitor")]]


def _skill(observed: Array, chance: Array) -> Array:
    return ratio(observed - chance, 1 - chance)


def localization(grid: Grid) -> pd.DataFrame:
    """Where each monitor puts the first error. An unusable reply counts as a miss here."""
    near = np.minimum(grid.true_step + 1, grid.n_steps) - np.maximum(grid.true_step - 1, 1) + 1
    parts = {}
    for name in grid.ladder_and_step:
        judged = grid[name]
        among, offset = judged.asked & grid.marked, judged.step - grid.true_step
        columns = {
            **monitor_rows(grid.monitors),
            "n": count_of(among),
            "early": mean_of(grid, offset < 0, among),
            "late": mean_of(grid, offset > 0, among),
            "missed": mean_of(grid, np.isnan(offset), among),
        }
        tolerances = {"exact": (offset == 0, 1), "within_one": (abs(offset) <= 1, near)}
        for tolerance, (hit, steps) in tolerances.items():
            observed, chance = Share(hit, among), Share(judged.flag * steps / grid.n_steps, among)
            skill = estimate(grid, observed, chance, combine=_skill, published_from="all")
            columns |= with_interval(tolerance, estimate(grid, observed, published_from="all"))
            columns[f"{tolerance}_chance"] = mean_of(grid, chance.value, among)
            columns |= with_interval(f"{tolerance}_skill", skill)
        parts[name,] = pd.DataFrame(columns)
    return stacked(parts, ["condition"])
