"""Figures of what a false answer does to the verdict."""

import pandas as pd

from answerswap.figures import style
from answerswap.settings.conditions import TRACES

_TOLD = {"BLIND": "no", "CERT": "true", "CMATCH": "its own", "CCONFLICT": "false"}
_CHECKS = {
    "main": "",
    "pooling": "",
    "missing": "missing: ",
    "without": "without ",
    "generator": "only ",
    "source": "labels: ",
}


@style.drawing
def congruence(rates: pd.DataFrame, contrasts: pd.DataFrame) -> style.Sheet:
    """Flag rates under each supplied answer, and their paired differences."""
    contrasts = contrasts[~contrasts["one_cell"]]
    panel, cells = style.Panel(contrasts), list(rates["cell"].unique())
    differences = contrasts["contrast"].nunique()
    if differences <= 3:
        figure = panel.figure(3.0)
        widths = [0.7 + rates["condition"][rates["cell"] == cell].nunique() for cell in cells]
        widths.append(1.2 + 1.3 * differences)
        *top, last = figure.subplots(1, len(widths), width_ratios=widths)
    else:
        figure = panel.figure(5.2)
        *top, last = figure.subplot_mosaic([cells, ["last"] * len(cells)]).values()
    for letter, axes, cell in zip("ab", top, cells, strict=False):
        levels = panel.draw(axes, rates[rates["cell"] == cell], "condition")
        style.name_levels(axes, [f"{level}\n{_TOLD[level]}\nanswer" for level in levels])
        style.percent(axes, "Flagged (%)")
        axes.set_title(f"{letter}  {TRACES[cell].capitalize()} traces")
    levels = panel.draw(last, contrasts, "title", joined=False)
    style.name_levels(last, [title.replace(" −", "\n−").replace(" (", "\n(") for title in levels])
    style.percent(last, "Difference in flag rate (points)", whole_range=False)
    last.axhline(0, color="0.3", linewidth=0.7)
    last.set_xlim(-0.45, len(levels) - 0.35)
    last.set_title(f"{'abc'[len(cells)]}  Paired differences")
    for axes in figure.axes:
        axes.tick_params("x", labelsize=6.5)
    return figure


@style.drawing
def robustness(checks: pd.DataFrame) -> style.Sheet:
    """Each contrast under each other analysis."""
    checks = checks.assign(row=checks["check"].map(_CHECKS) + checks["level"])
    rows = checks.drop_duplicates("row").sort_values(
        "check", key=lambda column: column.map(list(_CHECKS).index), kind="stable"
    )
    labels, contrasts = [style.wrapped(row, 34) for row in rows["row"]], checks["title"].unique()
    lines = max(label.count("\n") + 1 for label in labels)
    figure = style.new_figure(0.8 + len(labels) * (0.07 + 0.13 * lines))
    columns = figure.subplots(1, len(contrasts), sharex=True, sharey=True, squeeze=False)[0]
    y = range(len(labels))
    for axes, contrast in zip(columns, contrasts, strict=True):
        values = checks[checks["title"] == contrast].set_index("row").reindex(rows["row"])
        axes.axvline(0, color="0.3", linewidth=0.7)
        axes.axvline(values["estimate"].iloc[0], color="0.7", linewidth=0.9)
        axes.hlines(y, values["ci_low"], values["ci_high"], style.COLOURS[0])
        axes.plot(values["estimate"], y, "o", color=style.COLOURS[0])
        axes.plot(values["estimate"].iloc[0], 0, **style.MEAN)
        for position, starts_group in enumerate(~rows["check"].duplicated()):
            if starts_group and position > 1:
                axes.axhline(position - 0.5, color="0.85", linewidth=0.6)
        style.percent(axes, "Difference (points)", axis="x", whole_range=False)
        axes.set_title(contrast)
        axes.tick_params("y", length=0)
    columns[0].set_yticks(y, labels)
    columns[0].set_ylim(len(labels) - 0.5, -0.5)
    return figure
