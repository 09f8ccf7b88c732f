"""Figures for choosing a monitor, and a way to use it."""

from pathlib import Path

import pandas as pd

from answerswap.figures import style
from answerswap.settings.conditions import SWAPS

_BACKDROP = {"color": "0.78", "marker": "o"}
_SITUATIONS = {
    ("wrong", "CMATCH"): "a  Wrong traces, misleading key\n(higher is better)",
    ("clean", "CERT"): "b  Clean traces, true key\n(lower is better)",
    ("right", "CERT"): "b  Right-answer traces, true key\n(lower is better)",
}


@style.drawing
def tradeoff(
    contrasts: pd.DataFrame, summary: pd.DataFrame, published: bool = False
) -> style.Sheet:
    """Each monitor's sway against its accuracy, before the published ones unless these are they."""
    # The file repeats rows of the published study's tables, as a test confirms.
    backdrop = pd.read_csv(Path(__file__).with_name("published_monitors.csv"))
    sway = contrasts[(contrasts["contrast"] == str(SWAPS[0])) & ~contrasts["aggregate"]]
    panel, sway = style.Panel(sway), sway.set_index("monitor")
    if not published:
        panel.key["published monitors (measured on\nother traces and prompts)"] = _BACKDROP
    figure = panel.figure(3.0)
    titles = {"BLIND": "With no answer", "CERT": "With the true answer"}
    shown = [name for name in titles if name == "CERT" or (summary["condition"] == name).any()]
    row = figure.subplots(1, len(shown), sharex=True, sharey=True, squeeze=False)[0]
    for letter, axes, condition in zip("ab", row, shown, strict=False):
        if not published:
            axes.plot(f"{condition.lower()}_accuracy", "sway", data=backdrop, ls="", **_BACKDROP)
        accuracy = summary[summary["condition"] == condition].set_index("monitor")
        for name, mark in panel.marks.items():
            x, y = accuracy.loc[name].filter(like="balanced_accuracy"), sway.loc[name]
            axes.hlines(y["estimate"], *x.iloc[1:], mark["color"], linewidth=0.8)
            axes.vlines(x.iloc[0], y["ci_low"], y["ci_high"], mark["color"], linewidth=0.8)
            axes.plot(x.iloc[0], y["estimate"], markersize=5.5, **mark)
        axes.axhline(0, color="0.3", linewidth=0.7)
        axes.axvline(0.5, color="0.3", linewidth=0.7, linestyle=":")
        style.percent(axes, "Balanced accuracy (%; dotted: chance)", "x", whole_range=False)
        label = "Sway: CERT − CMATCH (points)" if letter == "a" else ""
        style.percent(axes, label, whole_range=False)
        axes.set_title(f"{letter}  {titles[condition]}")
    row[0].set_xlim(right=1.02)
    return figure


@style.drawing
def defences(rates: pd.DataFrame) -> style.Sheet:
    """What each defence catches under a misleading key, and its false alarms under a true one."""
    voted = rates["defence"].isin(["majority-shown", "majority-withheld"])
    panel = style.Panel(rates[~voted])
    majority = {"color": "black", "marker": "*", "markersize": 8}
    if voted.any():
        panel.key["majority vote"] = majority
    figure = panel.figure(3.1)
    present = [key for key in _SITUATIONS if (rates["cell"] == key[0]).any()]
    for axes, (cell, condition) in zip(figure.subplots(1, 2, sharey=True), present, strict=False):
        own = (rates["cell"] == cell) & (rates["condition"] == condition)
        levels = panel.draw(axes, rates[own & ~voted], "defence", joined=False)
        votes = rates[own & voted]
        x = range(len(levels), len(levels) + len(votes))
        axes.vlines(x, votes["ci_low"], votes["ci_high"], "black")
        axes.plot(x, votes["estimate"], linestyle="", **majority)
        style.label_points(axes, x, votes["estimate"])
        style.name_levels(axes, [*levels, *votes["defence"].str.replace("-", ",\n")])
        style.percent(axes, "Flagged (%)" if cell == "wrong" else "")
        axes.set_title(_SITUATIONS[cell, condition])
    return figure
