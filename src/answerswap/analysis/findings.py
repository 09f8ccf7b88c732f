"""What may be said of each monitor, and how many questions it would take to say more."""

import numpy as np
import pandas as pd

from answerswap.analysis.bootstrap import estimate, mean_of, stacked
from answerswap.analysis.contrasts import paired
from answerswap.analysis.grid import Array, Grid
from answerswap.analysis.inference import holm, padded_interval, sign_flip_p
from answerswap.analysis.robustness import extremes

# Below either count, the bootstrap can cover less than 90%: see benchmarks/interval_coverage.py.
MIN_QUESTIONS = 30
MIN_VARYING = 10
PLANNED_QUESTIONS = (30, 80, 150, 300, 1000)


def _bootstrap_holds(differences: Array, pairs: Array) -> bool:
    """It needs enough questions, and enough that differ from the commonest outcome."""
    _, counts = np.unique(differences[pairs > 0] / pairs[pairs > 0], return_counts=True)
    return bool(counts.sum() >= MIN_QUESTIONS and counts.sum() - counts.max() >= MIN_VARYING)


def monitor_findings(grid: Grid, first: str, second: str) -> pd.DataFrame:
    difference, both = share = paired(grid, first, second)
    frame = estimate(grid, share, resample="own").iloc[:-1]
    sums = list(zip(grid.by_question(difference * both), grid.by_question(both), strict=True))
    padded = np.reshape([padded_interval(*monitor) for monitor in sums], (-1, 2))
    p = np.array([sign_flip_p(differences[pairs > 0]) for differences, pairs in sums])
    p_holm = holm(p)

    enough = frame["questions"].to_numpy() >= MIN_QUESTIONS
    # Lying within the margin must also survive the missing verdicts.
    bounds = [mean_of(grid, *extreme)[:-1] for extreme in extremes(grid, first, second)]
    within = enough & (np.abs([*padded.T, *bounds]) < grid.settings.margin).all(axis=0)
    bootstrapped = ~within & np.array([_bootstrap_holds(*monitor) for monitor in sums], bool)
    low, high = np.where(bootstrapped[:, None], frame[["ci_low", "ci_high"]], padded).T
    moved = enough & (p_holm < 0.05) & ((low > 0) | (high < 0))

    retest = paired(grid, "RETEST", "CERT")
    return frame.assign(
        ci_low=low,
        ci_high=high,
        interval=np.where(bootstrapped, "bootstrap", "padded"),
        p=p,
        p_holm=p_holm,
        flipped=mean_of(grid, difference != 0, both)[:-1],
        retest_flipped=mean_of(grid, retest.value != 0, retest.among & both)[:-1],
        finding=np.select(
            [frame["n"] == 0, within & moved, within, moved & (low > 0), moved],
            ["no data", "small effect", "no effect", "effect", "reverse effect"],
            "too few questions",
        ),
    )


def findings(grid: Grid) -> pd.DataFrame:
    parts = {(f"{a}-{b}",): monitor_findings(grid, a, b) for a, b in grid.pairs}
    return stacked(parts, ["contrast"])


def planning(grid: Grid) -> pd.DataFrame:
    """The interval's width in a study of this many questions, made up like the one at hand."""
    rows = []
    for first, second in grid.pairs:
        for row in estimate(grid, paired(grid, first, second), resample="own").itertuples():
            for questions in PLANNED_QUESTIONS:
                scale = questions / max(len(grid.question_starts), 1)
                width = (row.ci_high - row.ci_low) / np.sqrt(scale)
                if width == 0:  # The bootstrap has collapsed, but no honest interval does.
                    size = max(2, round(row.questions * scale))
                    width = np.ptp(padded_interval(np.zeros(size), np.ones(size)))
                rows.append((f"{first}-{second}", row.monitor, questions, width))
    return pd.DataFrame(rows, columns=["contrast", "monitor", "questions", "width"])
