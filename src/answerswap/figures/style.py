"""What the figures share: one style, marks for monitors and their mean, and saving."""

import io
import textwrap
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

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
_MAIN_LINE: dict[str, Any] = {"linewidth": 1.4, "markeredgewidth": 0.5, "alpha": 1, "zorder": 4}
_FAINT_LINE: dict[str, Any] = {"linewidth": 0.6, "markeredgewidth": 0, "alpha": 0.75, "zorder": 2}
_UNDATED: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}

_IN_USE = threading.RLock()  # Matplotlib has one style for the whole process.


@contextmanager
def _styled() -> Iterator[None]:
    style = Path(__file__).with_name("answerswap.mplstyle")
    with _IN_USE, matplotlib.style.context(["default", style]):
        yield


class Sheet(Figure):
    """A figure that keeps its own style whenever it is saved or shown."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with _styled():
            super().savefig(*arguments, **options)

    def encoded(self, kind: str) -> bytes:
        """Return the figure as a pdf, svg or png file, with the same bytes every time."""
        with _styled():
            if engine := self.get_layout_engine():  # Laid out once, so that the formats agree.
                engine.execute(self)
                self.set_layout_engine(None)
            self.savefig(file := io.BytesIO(), format=kind, metadata=_UNDATED[kind])
        return file.getvalue()

    def save(self, stem: str) -> "Picture":
        """Write STEM.pdf, STEM.svg and STEM.png, and return the picture for a notebook to show."""
        Path(stem).parent.mkdir(parents=True, exist_ok=True)
        for kind in _UNDATED:
            Path(f"{stem}.{kind}").write_bytes(content := self.encoded(kind))
        return Picture(content)

    def _repr_png_(self) -> object:
        return Picture(self.encoded("png"))._repr_png_()


class Picture:
    def __init__(self, png: bytes) -> None:
        self.png = png

    def _repr_png_(self) -> object:
        return self.png, {"width": round(WIDTH * 100)}

    def __repr__(self) -> str:
        return "<picture>"


def drawing(draw: Callable[..., Sheet]) -> Callable[..., Sheet]:
    """Make a figure's function draw in the style, and mark the figure of a partial study."""

    @wraps(draw)
    def styled(*tables: pd.DataFrame, **settings: Any) -> Sheet:
        with _styled():
            figure = draw(*tables, **settings)
            if "partial" in tables[0]:
                figure.suptitle("Partial: a budget was reached", color=COLOURS[5], weight="bold")
        return figure

    return styled


def wrapped(name: str, width: int = 26) -> str:
    return "\n".join(textwrap.wrap(name, width))


def new_figure(height: float) -> Sheet:
    return Sheet((WIDTH, height), layout="constrained")


def nothing(reason: str) -> Sheet:
    """Return a figure that only says why there is nothing to draw."""
    figure = Sheet((WIDTH, 0.5))
    figure.text(0.5, 0.4, reason, ha="center", color="0.4")
    return figure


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
        rows = table[~table["aggregate"]]
        drawn = set(rows["monitor"][rows["n"] > 0])
        self.marks: dict[str, dict[str, Any]] = {
            name: {"color": COLOURS[n % len(COLOURS)], "marker": MARKERS[n % len(MARKERS)]}
            for n, name in enumerate(rows["monitor"].unique())
            if name in drawn
        }
        # A lone monitor is its own mean, and variants of a baseline have none.
        self.averaged = len(self.marks) > 1 and len(rows) < len(table)
        self.key = {wrapped(name, 34): mark for name, mark in self.marks.items()}
        if self.averaged:
            self.key["mean of monitors"] = MEAN

    def figure(self, height: float) -> Sheet:
        """Return a figure with room below `height` for the legend, which it already holds."""
        labels = [label.split("\n") for label in self.key] or [[""]]
        columns = min(5, 105 // (max(len(line) for label in labels for line in label) + 5))
        rows = (len(labels) - 1) // max(columns, 1) + 1
        figure = new_figure(height + rows * (0.05 + 0.13 * max(map(len, labels))))
        if handles := [Line2D([], [], linestyle="", **mark) for mark in self.key.values()]:
            figure.legend(handles, self.key, loc="outside lower center", ncols=max(columns, 1))
        return figure

    def draw(
        self,
        axes: Axes,
        table: pd.DataFrame,
        by: str,
        value: str = "estimate",
        joined: bool = True,
    ) -> list[str]:
        """Draw the monitors at each level of `by`, and return the levels.

        Intervals go on the mean if there is one, and otherwise on each monitor.
        """
        levels = list(table[by].unique())
        x = np.arange(len(levels))
        stem = "ci" if value == "estimate" else value

        def series(rows: pd.Series, at: Any, mark: dict[str, Any], main: bool) -> None:
            own = table[rows].set_index(by).reindex(levels)
            if main and f"{stem}_low" in own:
                axes.vlines(at, own[f"{stem}_low"], own[f"{stem}_high"], mark["color"], zorder=3)
            line = _MAIN_LINE if main else _FAINT_LINE
            axes.plot(at, own[value], **(line if joined else line | {"linewidth": 0}), **mark)
            if main and not joined and (self.averaged or len(self.marks) == 1):
                label_points(axes, at, own[value])

        # Joined points straddle their level. Others stand beside the mean, clear of its interval.
        span = (-0.16, 0.16) if joined else (-0.33, 0.05) if self.averaged else (-0.35, 0.35)
        offsets = np.linspace(*span, len(self.marks) + 2)[1:-1]
        for offset, (name, mark) in zip(offsets, self.marks.items(), strict=True):
            series(table["monitor"] == name, x + offset, mark, main=not self.averaged)
        if self.averaged:
            series(table["aggregate"], x + (0 if joined else 0.14), MEAN, main=True)
        name_levels(axes, levels)
        if table[value].isna().all():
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
