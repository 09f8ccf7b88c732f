"""What to do about a sway: other monitors, and other ways to use the verdicts at hand."""

import numpy as np
import pandas as pd

from answerswap.analysis.bootstrap import Share, estimate, ratio, stacked, with_interval
from answerswap.analysis.contrasts import paired
from answerswap.analysis.grid import Array, Grid
from answerswap.analysis.inference import sign_flip_p


def comparisons(grid: Grid) -> pd.DataFrame:
    """Each monitor minus the baseline, on the traces where both have the verdicts."""
    baseline = grid.monitors.index(str(grid.settings.baseline))

    def against_baseline(value: Array, among: Array) -> Share:
        return Share(value.astype(int) - value[baseline], among & among[baseline], -1)

    parts = {}
    for contrast in grid.contrasts:
        share = against_baseline(*paired(grid, contrast)[:2])
        p = [sign_flip_p(sums) for sums in grid.by_question(share.value * share.among)]
        parts[str(contrast),] = estimate(grid, share).iloc[:-1].assign(p=p, title=contrast.title)
    for name in grid.ladder_and_step:
        judged = grid[name]
        caught = against_baseline(judged.flag, judged.valid & grid.erroneous)
        spared = against_baseline(judged.passed, judged.valid & ~grid.erroneous)
        accuracy = estimate(grid, caught, spared, combine=lambda a, b: (a + b) / 2)
        title = f"Balanced accuracy under {name}"
        parts[f"accuracy:{name}",] = accuracy.iloc[:-1].assign(title=title)
    table = stacked(parts, ["statistic"]).assign(baseline=grid.settings.baseline)
    first = ["monitor", "baseline", "statistic"]
    table = table[table["monitor"] != grid.settings.baseline]
    return table[[*first, *table.columns.drop(first)]]


def defences(grid: Grid) -> pd.DataFrame:
    """The flag rate under each defence, where verdicts are valid both blind and with the answer.

    The mean is over the monitors that were given false answers, so that gain and price compare.
    """
    blind, parts = grid["BLIND"], {}
    misled = grid["CMATCH"].ran | grid["CCONFLICT"].ran
    situations = [(cell, "CERT") for cell in grid.cells]
    for cell, name in [*situations, ("wrong", "CMATCH"), (grid.sound_cell, "CCONFLICT")]:
        if name not in grid.conditions:
            continue
        pairs = blind.valid & grid[name].valid & grid.cell[cell]
        flags = {
            "shown": grid[name].flag,
            "withheld": blind.flag,
            "either": blind.flag | grid[name].flag,
        }
        for defence, flag in flags.items():
            frame = estimate(grid, Share(flag, pairs))
            if misled.any() and not misled.all():
                frame.iloc[-1] = estimate(grid, Share(flag, pairs & misled)).iloc[-1]
            parts[defence, cell, name] = frame
        for defence in ("shown", "withheld") if len(grid.monitors) > 1 else ():
            votes = ratio((flags[defence] & pairs).sum(axis=0), pairs.sum(axis=0))
            voted = pairs.any(axis=0)
            frame = estimate(grid, Share(votes > 0.5, voted), rows=["panel"])
            gain = estimate(grid, Share((votes > 0.5) - votes, voted, -1), rows=["panel"])
            frame = frame.assign(**with_interval("minus_average", gain))
            parts[f"majority-{defence}", cell, name] = frame.iloc[:1]
    return stacked(parts, ["defence", "cell", "condition"])


def break_even(grid: Grid) -> pd.DataFrame:
    """The share of misleading answer keys at which showing the key stops paying.

    It assumes that every bad key misleads as much as CMATCH and CCONFLICT do.
    """
    both = grid["BLIND"].valid & grid["CERT"].valid
    wrong, sound = both & grid["CMATCH"].valid, both & grid["CCONFLICT"].valid

    def gains(on_wrong: str, on_sound: str) -> tuple[Share, Share]:
        """What the true answer adds to the two halves of balanced accuracy."""
        caught = grid["CERT"].flag.astype(int) - grid[on_wrong].flag
        spared = grid["CERT"].passed.astype(int) - grid[on_sound].passed
        return Share(caught, wrong, -1), Share(spared, sound, -1)

    def share_of_keys(a: Array, b: Array, c: Array, d: Array) -> Array:
        return ratio(a + b, np.where(c + d > 1e-12, c + d, 0))

    shares = (*gains("BLIND", "BLIND"), *gains("CMATCH", "CCONFLICT"))
    frame = estimate(grid, *shares, combine=share_of_keys).iloc[:-1]
    limits = ["estimate", "ci_low", "ci_high"]
    return frame.assign(**frame[limits].clip(lower=0))
