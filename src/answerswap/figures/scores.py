"""The figure for monitors that give a score."""

import pandas as pd
import seaborn as sns

from answerswap.figures import style

_LINES = {"x": "threshold", "y": "estimate", "hue": "monitor", "drawstyle": "steps-pre"}
_AS_GIVEN = {"estimator": None, "sort": False, "legend": False}


@style.drawing
def thresholds(shifts: pd.DataFrame, flags: pd.DataFrame) -> style.Sheet:
    """Each contrast against the threshold at which a score becomes a flag."""
    if shifts.empty:
        return style.nothing("No monitor gave scores, so there are no thresholds to try.")
    # Every monitor is listed, so that each keeps the colour that it has in the other figures.
    monitors = flags[~flags["aggregate"]]
    panel = style.Panel(monitors.assign(n=monitors["monitor"].isin(shifts["monitor"]).astype(int)))
    contrasts = shifts["title"].unique()
    figure = panel.figure(2.7)
    colours = {name: mark["color"] for name, mark in panel.marks.items()}
    row = figure.subplots(1, len(contrasts), sharex=True, sharey=True, squeeze=False)[0]
    for axes, contrast in zip(row, contrasts, strict=True):
        own = shifts[shifts["title"] == contrast]
        # Beyond the scores, all traces are flagged alike, just as at the lowest score.
        ends = own.drop_duplicates("monitor")
        parts = [ends.assign(threshold=0), own, ends.assign(threshold=100)]
        own = pd.concat(parts, ignore_index=True)
        sns.lineplot(own, **_LINES, **_AS_GIVEN, palette=colours, ax=axes)
        if len(colours) == 1:
            limits, [colour] = (own["threshold"], own["ci_low"], own["ci_high"]), colours.values()
            axes.fill_between(*limits, step="pre", alpha=0.2, color=colour, linewidth=0)
        axes.axhline(0, color="0.3", linewidth=0.7)
        axes.set_title(contrast)
        axes.set(xlim=(0, 100), xlabel="Threshold (% of the score's range)")
        style.percent(axes, "Difference in flag rate (points)", whole_range=False)
        axes.label_outer()
    return figure
