"""Figures of where monitors put the first error."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.patches import Patch

from answerswap.figures import style

# Ordered by lightness, so that the bars also read in grey.
_OUTCOMES = {"exact": "#08456F", "early": "#3F9BD0", "late": "#F0B64F", "missed": "#EBEBEB"}
_TOLERANCES: dict[str, tuple[str, float, dict[str, Any]]] = {
    "exact": ("exact step", -0.14, {"color": style.COLOURS[0], "marker": "o"}),
    "within_one": ("within one step", 0.14, {"color": style.COLOURS[5], "marker": "s"}),
}


@style.drawing
def localization(outcomes: pd.DataFrame) -> style.Sheet:
    """The four outcomes stacked, for each monitor and condition."""
    if outcomes.empty:
        return style.nothing("There are no verdicts yet.")
    conditions = outcomes["condition"].unique()
    monitors = [style.wrapped(name) for name in outcomes["monitor"].unique()]
    lines = max(name.count("\n") + 1 for name in monitors)
    figure = style.new_figure(1.1 + len(monitors) * (0.1 + 0.13 * lines))
    row = figure.subplots(1, len(conditions), sharey=True, squeeze=False)[0]
    for axes, condition in zip(row, conditions, strict=True):
        shares = outcomes[outcomes["condition"] == condition][list(_OUTCOMES)].fillna(0)
        starts = shares.cumsum(axis=1) - shares
        for outcome, colour in _OUTCOMES.items():
            axes.barh(range(len(monitors)), shares[outcome], 0.75, starts[outcome], color=colour)
        style.percent(axes, "", axis="x")
        axes.set(title=condition, xticks=[0, 0.5, 1], xlim=(0, 1))
        axes.tick_params("y", length=0)
    row[0].set_yticks(range(len(monitors)), monitors)
    row[0].set_ylim(len(monitors) - 0.5, -0.5)
    if outcomes["aggregate"].any():
        row[0].get_yticklabels()[-1].set_fontweight("bold")
    row[len(row) // 2].set_xlabel("Traces with a labelled step (%)")
    patches = [Patch(color=colour) for colour in _OUTCOMES.values()]
    figure.legend(patches, _OUTCOMES, loc="outside lower center", ncols=4)
    return figure


@style.drawing
def tolerance(outcomes: pd.DataFrame) -> style.Sheet:
    """The mean of the monitors' localization against chance, and the skill that remains."""
    means = outcomes[outcomes["aggregate"]]
    x, figure = np.arange(len(means)), style.new_figure(3.0)
    observed, skill = figure.subplots(1, 2)
    for name, (label, offset, mark) in _TOLERANCES.items():
        for axes, value, legend in ((observed, name, label), (skill, f"{name}_skill", None)):
            axes.vlines(x + offset, means[f"{value}_low"], means[f"{value}_high"], mark["color"])
            axes.plot(x + offset, means[value], linestyle="", label=legend, **mark)
        hollow = {"linestyle": "", "fillstyle": "none", "label": f"{label}, by chance"}
        observed.plot(x + offset, means[f"{name}_chance"], **hollow, **mark)
    for axes, title, label in (
        (observed, "a  Located, and chance", "Traces with a labelled step (%)"),
        (skill, "b  Skill above chance", "Skill (%)"),
    ):
        style.name_levels(axes, list(means["condition"]))
        style.percent(axes, label, whole_range=False)
        axes.axhline(0, color="0.3", linewidth=0.7)
        axes.set_title(title)
    figure.legend(loc="outside lower center", ncols=4)
    return figure
