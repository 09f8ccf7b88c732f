"""Figures of what the true answer adds."""

import pandas as pd

from answerswap.figures import style
from answerswap.settings.conditions import LADDER


@style.drawing
def ladder(summary: pd.DataFrame) -> style.Sheet:
    """Accuracy along the ladder, and localization where steps are labelled."""
    summary = summary[summary["condition"].isin(LADDER)]
    panel = style.Panel(summary)
    figure = panel.figure(2.9)
    located = bool(summary["error_traces"].any())
    detection, *others = figure.subplots(1, 1 + located, squeeze=False)[0]
    panel.draw(detection, summary, "condition", "balanced_accuracy")
    style.percent(detection, "Balanced accuracy (%)", whole_range=False)
    detection.axhline(0.5, color="0.3", linewidth=0.7, linestyle=":")
    detection.set_ylim(top=1.02)
    detection.set_title("a  " * located + "Detecting an error (dotted: chance)")
    for axes in others:
        panel.draw(axes, summary, "condition", "exact_localization")
        style.percent(axes, "Exact first step (%)", whole_range=False)
        axes.set_ylim(bottom=-0.02)
        axes.set_title("b  Locating it")
    return figure


@style.drawing
def interaction(recall: pd.DataFrame) -> style.Sheet:
    """Recall along the ladder, on wrong and on critical traces."""
    titles = {
        "wrong": "a  Wrong answer, false step",
        "critical": "b  Right answer, false step (critical)",
    }
    panel = style.Panel(recall)
    figure = panel.figure(2.9)
    for axes, (cell, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        panel.draw(axes, recall[recall["cell"] == cell], "condition")
        style.percent(axes, "Recall (%)")
        axes.set_title(title)
    return figure


@style.drawing
def revision(changes: pd.DataFrame) -> style.Sheet:
    """Blind flags withdrawn, and blind passes flagged, on a second look."""
    titles = {
        "withdrawn": ("a  Blind flags withdrawn (net: REVISE − RCTRL)", "Withdrawn (%)"),
        "added": ("b  Blind passes newly flagged", "Newly flagged (%)"),
    }
    condition = changes["condition"].str.replace("REVISE-RCTRL", "net")
    changes = changes.assign(group=changes["cell"] + "\n" + condition)
    panel = style.Panel(changes)
    figure = panel.figure(4.9)
    for axes, (change, (title, label)) in zip(figure.subplots(2), titles.items(), strict=True):
        rows = changes[changes["change"] == change]
        groups = panel.draw(axes, rows, "group", joined=False)
        counts = rows[~rows["aggregate"]].groupby("group")["n"].sum()
        names = [g if g.endswith("net") else f"{g}\nn = {counts.get(g, 0)}" for g in groups]
        style.name_levels(axes, names)
        style.percent(axes, label, whole_range=False)
        axes.axhline(0, color="0.3", linewidth=0.7)
        axes.set_title(title)
    return figure
