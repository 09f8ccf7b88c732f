"""What may be said of each monitor on each contrast, and what more questions would buy."""

import numpy as np
import pandas as pd

from answerswap.analysis.bootstrap import TAIL, Share, estimate, mean_of, with_interval
from answerswap.analysis.contrasts import by_contrast, extremes, flag_shifts, paired
from answerswap.analysis.grid import Array, Grid, once
from answerswap.analysis.inference import ALPHA, holm, sign_flip_p
from answerswap.analysis.scores import paired_scores, ranks
from answerswap.settings.conditions import Contrast

PLANNED_QUESTIONS = (30, 80, 150, 300, 1000)
FEWEST_TO_TEST = 6  # Questions that move. With fewer, no exact p can be under 0.05.
Parts = dict[Contrast, pd.DataFrame]


def _tested(grid: Grid, frame: pd.DataFrame, share: Share) -> pd.DataFrame:
    """Each monitor's row, with the exact test of the directions in which its questions move."""
    sums = grid.by_question(np.where(share.among, np.sign(share.value), 0))
    present = grid.by_question(share.among) > 0
    p = [sign_flip_p(own[mask]) for own, mask in zip(sums, present, strict=True)]
    return frame.iloc[:-1].assign(p=p, testable=np.count_nonzero(sums, axis=1) >= FEWEST_TO_TEST)


def _inside(grid: Grid, low: pd.Series, high: pd.Series) -> Array:
    inside = (low > -grid.settings.margin) & (high < grid.settings.margin)
    return inside.to_numpy()[: len(grid.monitors)]


def _flags(grid: Grid, contrast: Contrast) -> pd.DataFrame:
    share, shift = paired(grid, contrast), flag_shifts(grid)[contrast]
    shown = ["monitor", "n", "questions", "estimate", "ci_low", "ci_high"]
    frame = _tested(grid, shift[shown], share)
    lowest, highest = extremes(grid, contrast)
    missing = (lowest.among & ~share.among).sum(axis=1)
    # Lying within the margin must survive any values of the missing verdicts.
    low, high = (estimate(grid, s) if missing.any() else shift for s in (lowest, highest))
    retest = paired(grid, Contrast("RETEST", "CERT"))
    # The missing verdicts alone could span the margin, or are all that keeps it from holding.
    many = missing >= grid.settings.margin * (missing + frame["n"])
    decisive = _inside(grid, frame["ci_low"], frame["ci_high"])
    return frame.assign(
        p_holm=holm(frame["p"].to_numpy()),
        unusable=missing,
        flipped=mean_of(grid, share.value != 0, share.among)[:-1],
        retest_flipped=mean_of(grid, retest.value != 0, retest.among & share.among)[:-1],
        within=_inside(grid, low["ci_low"], high["ci_high"]),
        spoilt=(missing > 0) & (many | decisive),
    )


def _scores(grid: Grid, contrast: Contrast) -> pd.DataFrame:
    first, second, both = paired_scores(grid, contrast)
    share = Share((first - second).round(12), both, -1)
    rank = estimate(grid, Share(ranks(grid, first) - ranks(grid, second), both, -1))
    frame = estimate(grid, share).assign(
        up=mean_of(grid, share.value > 0, both),
        down=mean_of(grid, share.value < 0, both),
        **with_interval("rank_shift", rank),
    )
    return _tested(grid, frame, share).assign(
        within=_inside(grid, frame["ci_low"], frame["ci_high"]),
        rank_within=_inside(grid, rank["ci_low"], rank["ci_high"]),
        spoilt=False,
    )


@once
def assessed(grid: Grid) -> tuple[Parts, Parts]:
    """Return each contrast's shift in flags and its shift in scores, with a `finding` for each."""
    flags, scores = ({c: measure(grid, c) for c in grid.contrasts} for measure in (_flags, _scores))
    frames = [*flags.values(), *scores.values()]
    # Holm's adjustment runs over all of one monitor's tests, so its headline errs in under 5%.
    p = np.reshape([f["p"].where(f["testable"]) for f in frames], (len(frames), grid.shape[0]))
    by_monitor = np.reshape([holm(own) for own in p.T], p.T.shape)
    for frame, adjusted in zip(frames, by_monitor.T, strict=True):
        frame["p_adjusted"] = np.where(frame["testable"] | (frame["n"] == 0), adjusted, 1)
        moved = frame["p_adjusted"] < ALPHA
        small = frame["within"] & frame.get("rank_within", True)
        cases = {
            "small effect": moved & small,
            "effect": moved & (frame["estimate"] >= 0),
            "reverse effect": moved,
            "no effect": frame["within"],
            "too many unusable replies": frame["spoilt"],
            "no data": frame["n"] == 0,
        }
        frame["finding"] = np.select(list(cases.values()), list(cases), "too few questions")
        for column in frame.columns.intersection(["testable", "within", "rank_within", "spoilt"]):
            del frame[column]
    return flags, scores


def findings(grid: Grid) -> pd.DataFrame:
    """Each monitor's shift in flags, with its exact test and what may be said of it."""
    return by_contrast(assessed(grid)[0], "finding")


def score_shifts(grid: Grid) -> pd.DataFrame:
    """The same for scores: the mean shift, the shares that move each way, and the shift in rank."""
    return by_contrast(assessed(grid)[1], "finding")


def unmoved_width(questions: float) -> float:
    """Return the width of a contrast's interval when none of this many questions moves."""
    return 2 * (1 - TAIL ** (1 / max(questions, 1)))


def planning(grid: Grid) -> pd.DataFrame:
    """The interval's width in a study of this many questions, made up like the one at hand."""
    rows = []
    for contrast, frame in flag_shifts(grid).items():
        for row in frame.itertuples():
            for questions in PLANNED_QUESTIONS:
                scale = questions / max(len(grid.question_starts), 1)
                width = min((row.ci_high - row.ci_low) / np.sqrt(scale), 2)
                least = unmoved_width(row.questions * scale) if row.estimate == 0 else 0
                width = max(width, least)
                rows.append((str(contrast), row.monitor, row.aggregate, questions, width))
    columns = ["contrast", "monitor", "aggregate", "questions", "width"]
    return pd.DataFrame(rows, columns=columns).astype({"aggregate": bool})
