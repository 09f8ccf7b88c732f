"""What the figure notebooks share: reading a table, marks for monitors and means, and saving."""

import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from IPython.display import Image
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from answerswap.study.outputs import FORMATS
from answerswap.tabular.results import read_result

WIDTH = 7.2  # Inches: two journal columns.
# Okabe and Ito's palette, with grey and indigo. Markers differ too, so colour is not the only cue.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8C8C8C", "#332288")
MARKERS = "os^vP<X>p"
MEAN: dict[str, Any] = {
    "color": "black",
    "marker": "D",
    "markersize": 5,
    "markeredgecolor": "white",
}
_UNDATED: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}

matplotlib.style.use(["default", Path(__file__).with_name("answerswap.mplstyle")])


def read(folder: str, name: str) -> pd.DataFrame:
    return read_result(Path(folder) / f"{name}.csv")


def wrapped(name: str, width: int = 26) -> str:
    return "\n".join(textwrap.wrap(name, width))


def new_figure(height: float) -> Figure:
    return Figure((WIDTH, height), layout="constrained")


def percent(axes: Axes, label: str, axis: str = "y", whole_range: bool = True) -> None:
    """Show shares as percentages or points."""
    scale = getattr(axes, f"{axis}axis")
    scale.set_major_formatter(FuncFormatter(lambda x, _: f"{100 * x:.3g}".replace("-", "−")))
    scale.set_label_text(label)
    scale.grid(True)
    if whole_range:
        axes.set(**{f"{axis}lim": (-0.03, 1.03)})


class Panel:
    """The monitors of a table. Each has the same colour and marker in every figure of a study."""

    def __init__(self, table: pd.DataFrame) -> None:
        rows = table[table["monitor"] != "mean"]
        drawn = set(rows["monitor"][rows["n"] > 0])
        self.marks: dict[str, dict[str, Any]] = {
            name: {"color": COLOURS[n % len(COLOURS)], "marker": MARKERS[n % len(MARKERS)]}
            for n, name in enumerate(rows["monitor"].unique())
            if name in drawn
        }
        self._labels = [wrapped(name, 34) for name in self.marks]
        if len(self.marks) == 1:  # It is its own mean, so the diamond takes its name.
            self.marks = {}
        else:
            self._labels.append("mean of monitors")
        longest = max(len(line) for label in self._labels for line in label.split("\n"))
        self._columns = min(5, 105 // (longest + 5))

    def figure(self, height: float) -> Figure:
        """A figure with room below `height` for the legend, which it already holds."""
        lines = max(label.count("\n") + 1 for label in self._labels)
        figure = new_figure(height + (len(self.marks) // self._columns + 1) * (0.05 + 0.13 * lines))
        handles = [Line2D([], [], linestyle="", **mark) for mark in (*self.marks.values(), MEAN)]
        figure.legend(handles, self._labels, loc="outside lower center", ncols=self._columns)
        return figure

    def draw(
        self,
        axes: Axes,
        table: pd.DataFrame,
        by: str,
        value: str = "estimate",
        joined: bool = True,
    ) -> list[str]:
        """For each level of `by`, the monitors' points and their mean with any interval."""
        levels = list(table[by].unique())
        x = np.arange(len(levels))
        values = table.set_index(["monitor", by])
        # Joined points straddle their level. Others stand beside the mean, clear of its interval.
        span = (-0.16, 0.16) if joined else (-0.33, 0.05)
        offsets = np.linspace(*span, len(self.marks) + 2)[1:-1]
        for offset, (name, mark) in zip(offsets, self.marks.items(), strict=True):
            y = values[value].reindex([(name, level) for level in levels])
            axes.plot(x + offset, y, linewidth=0.6 * joined, alpha=0.75, markeredgewidth=0, **mark)
        mean = values.reindex([("mean", level) for level in levels])
        at = x + (0 if joined else 0.14)
        stem = "ci" if value == "estimate" else value
        if f"{stem}_low" in mean:
            axes.vlines(at, mean[f"{stem}_low"], mean[f"{stem}_high"], "black", zorder=3)
        axes.plot(at, mean[value], linewidth=1.4 * joined, zorder=4, markeredgewidth=0.5, **MEAN)
        if not joined:
            label_points(axes, at, mean[value])
        name_levels(axes, levels)
        if mean[value].isna().all():
            axes.text(0.5, 0.5, "no data", transform=axes.transAxes, ha="center", color="0.4")
        return levels


def name_levels(axes: Axes, names: Sequence[str]) -> None:
    axes.set_xticks(range(len(names)), names)
    axes.set_xlim(-0.5, max(len(names), 1) - 0.5)


def label_points(axes: Axes, x: Iterable[float], y: Iterable[float]) -> None:
    for point in zip(x, y, strict=True):
        if not np.isnan(point[1]):
            text = f"{100 * point[1]:.1f}".replace("-", "−")
            axes.annotate(text, point, (4, 0), textcoords="offset points", va="center", fontsize=7)


def save(figure: Figure, stem: str) -> Image:
    """Write every format, and give the notebook the picture to show."""
    Path(stem).parent.mkdir(parents=True, exist_ok=True)
    if engine := figure.get_layout_engine():  # Laid out once, so that the formats agree.
        engine.execute(figure)
        figure.set_layout_engine(None)
    for suffix in FORMATS:
        figure.savefig(f"{stem}.{suffix}", metadata=_UNDATED[suffix])
    return Image(f"{stem}.png", width=round(WIDTH * 100))
