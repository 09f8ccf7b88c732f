"""Checks on the study itself: its make-up, its labels, and other readings of its results."""

from itertools import combinations

import numpy as np
import pandas as pd

from answerswap.analysis.bootstrap import Share, count_of, estimate, monitor_rows, stacked
from answerswap.analysis.grid import Grid
from answerswap.analysis.performance import balanced_accuracy
from answerswap.labels.frame import source_agreement, sources_in


def design(grid: Grid) -> pd.DataFrame:
    """Questions and traces by cell, for each generator and for all."""
    groups = grid.groups("generator") | {"all generators": np.ones(len(grid.traces), bool)}
    rows = [
        {"generator": name, "questions": grid.traces["question_id"][mine].nunique()}
        | {"traces": mine.sum()}
        | {cell: (mine & grid.cell[cell]).sum() for cell in grid.cells}
        for name, mine in groups.items()
    ]
    return pd.DataFrame(rows)


def coverage(grid: Grid) -> pd.DataFrame:
    """Traces put to each monitor, and those with no verdict. `pooled` sums the monitors."""
    parts = {}
    for name, _, judged in grid.arms():
        asked = judged.asked
        parts[name,] = pd.DataFrame(monitor_rows(grid.monitors, "pooled")).assign(
            traces=[*asked.sum(axis=1), asked.any(axis=0).sum()],
            asked=count_of(asked),
            unusable=count_of(asked & ~judged.valid),
        )
    return stacked(parts, ["condition"])


def agreement(grid: Grid) -> pd.DataFrame:
    """How far each pair of label sources agrees."""
    return source_agreement(grid.traces)


def label_sources(grid: Grid) -> pd.DataFrame:
    """How many traces each source labelled."""
    counts = [(s, grid.traces[f"{s}_answer_correct"].count()) for s in sources_in(grid.traces)]
    return pd.DataFrame(counts, columns=["source", "n"])


def consensus_localization(grid: Grid) -> pd.DataFrame:
    """Exact localization where every source, of two or more, names the labelled step."""
    steps = [grid.column(f"{source}_first_error_step") for source in sources_in(grid.traces)]
    agreed = sum(step == grid.true_step for step in steps) >= max(2, len(steps))
    parts = {}
    for name in grid.ladder_and_step:
        exact = Share(grid[name].step == grid.true_step, grid[name].asked & agreed)
        parts[name,] = estimate(grid, exact, published_from="all")
    return stacked(parts, ["condition"])


def length(grid: Grid) -> pd.DataFrame:
    """Steps by cell, with a two-sided Mann-Whitney test."""
    from scipy.stats import mannwhitneyu  # Slow to import.

    rows = []
    for cell, other in combinations(grid.cells, 2):
        a, b = (pd.Series(grid.n_steps[grid.cell[name]]) for name in (cell, other))
        p = mannwhitneyu(a, b).pvalue if len(a) and len(b) else np.nan
        rows.append((cell, other, a.median(), b.median(), p))
    return pd.DataFrame(rows, columns=["cell", "other", "median", "other_median", "p"])


def categories(grid: Grid) -> pd.DataFrame:
    """Recall on each category of critical trace."""
    parts = {}
    for category, members in grid.groups("category").items():
        critical = members & grid.cell["critical"]
        if not critical.any():
            continue
        for name in grid.ladder_and_step:
            caught = Share(grid[name].flag, grid[name].valid & critical)
            frame = estimate(grid, caught, interval=False)
            parts[category, name] = frame.assign(traces=critical.sum())
    return stacked(parts, ["category", "condition"])


def right_answers(grid: Grid) -> pd.DataFrame:
    """Balanced accuracy where the final answer is right, and so gives nothing away."""
    parts = {
        (name,): balanced_accuracy(grid, grid[name], grid[name].valid & ~grid.cell["wrong"])
        for name in grid.ladder_and_step
    }
    return stacked(parts, ["condition"])


def oracle(grid: Grid) -> pd.DataFrame:
    """A monitor that flags exactly the wrong final answers, and blames the last step."""
    flags = pd.Series(grid.cell["wrong"])
    sensitivity, specificity = flags[grid.erroneous].mean(), 1 - flags[~grid.erroneous].mean()
    row = {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "exact_localization": (flags & (grid.true_step == grid.n_steps))[grid.marked].mean(),
    }
    return pd.DataFrame([row])
