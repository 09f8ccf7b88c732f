"""Labels and verdicts as arrays: one row for each monitor, one column for each trace."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from itertools import product
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from answerswap.settings.audit import Analysis
from answerswap.settings.conditions import CELLS, LADDER, RIGHT, SOURCES, Contrast, arm_name

Array = NDArray[Any]
T = TypeVar("T")


@dataclass(frozen=True)
class Judged:
    """One condition's verdicts, as [monitor, trace]. An invalid one is neither flag nor pass."""

    asked: Array
    flag: Array
    passed: Array
    step: Array  # NaN where none is named.
    confidence: Array

    @property
    def valid(self) -> Array:
        return self.flag | self.passed

    @property
    def ran(self) -> Array:
        """[monitor, 1]: whether the monitor was run under this condition at all."""
        return self.asked.sum(axis=1, keepdims=True) > 0


class Grid:
    """Sorted by question, trace and monitor, so that the order of input rows cannot matter.

    Args:
        traces: As `label_frame` gives them.
        verdicts: As `collect` gives them.
        settings: Decide the contrasts and the intervals.
        conditions: Those to analyse. Anything else in it is passed over.
        models: As `Tally.provenance` gives them. A monitor gets a row even with no verdict.
    """

    def __init__(
        self,
        traces: pd.DataFrame,
        verdicts: pd.DataFrame,
        settings: Analysis,
        conditions: Collection[str],
        models: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        self.settings, self.shared = settings, dict[Any, Any]()
        self.traces = traces.sort_values(["question_id", "trace_id"], ignore_index=True)
        live = {m["name"]: m["out_of_budget"] for m in models if m["role"] == "monitors"}
        self.monitors: list[str] = sorted({*verdicts["monitor"].unique(), *live})
        marked = verdicts["monitor"][verdicts["partial"].notna()] if "partial" in verdicts else ()
        self.partial = {*filter(live.get, live), *marked}  # The monitors that a budget stopped.
        self.shape = (len(self.monitors), len(self.traces))
        self.question_starts = np.flatnonzero(~self.traces["question_id"].duplicated())
        self.n_steps = self.column("n_steps")
        self.true_step = self.column("first_error_step")
        self.marked = ~np.isnan(self.true_step)
        self.cell = {c: (self.traces["cell"] == c).to_numpy() for c in (*CELLS, RIGHT)}
        self.erroneous = self.cell["wrong"] | self.cell["critical"]
        has_step_labels = bool((self.marked | self.cell["clean"]).any())
        self.steps_labelled = has_step_labels and not self.cell[RIGHT].any()
        self.sound_cell = "clean" if self.steps_labelled else RIGHT
        expected = CELLS if self.steps_labelled else ()
        self.cells = [name for name in self.cell if self.cell[name].any() or name in expected]
        self.conditions = [name for name in settings.definitions if name in conditions]
        self.ladder = [name for name in LADDER if name in conditions]
        self.ladder_and_step = [name for name in (*LADDER, "STEP") if name in conditions]
        self._nobody = self._arrays(verdicts.iloc[:0], "BLIND")
        # False answers from different sources are never mixed. The best source is the main one.
        self._judged: dict[tuple[str, str], Judged] = {}
        for name in self.conditions:
            rows = verdicts[verdicts["condition"] == name]
            source = rows["answer_source"].fillna("").replace("", SOURCES[0])
            for n, kind in enumerate([s for s in SOURCES if (source == s).any()] or [""]):
                self._judged[name, kind if n else ""] = self._arrays(rows[source == kind], name)
        present = [cell for cell in self.cells if self.cell[cell].any()]
        self.contrasts = [
            contrast._replace(sources=(first, second))
            for contrast in settings.contrasts_among(self.conditions, present)
            for first, second in product(*map(self._sources, contrast[:2]))
            if first == second or min(len(self._sources(name)) for name in contrast[:2]) == 1
        ]

    def _sources(self, condition: str) -> list[str]:
        return [source for name, source in self._judged if name == condition]

    def __getitem__(self, condition: str) -> Judged:
        return self._judged.get((condition, ""), self._nobody)

    def arms(self) -> Iterator[tuple[str, str, Judged]]:
        """Yield each condition once for each source of its answer: its label, name and verdicts."""
        return ((arm_name(*key), key[0], judged) for key, judged in self._judged.items())

    def sides(self, contrast: Contrast) -> tuple[Judged, Judged, Array]:
        """Return a contrast's two conditions, and the traces that were asked under both."""
        keys = zip(contrast[:2], contrast.sources, strict=True)
        a, b = (self._judged.get(key, self._nobody) for key in keys)
        return a, b, a.asked & b.asked & self.cell.get(contrast.cell, True)

    def column(self, name: str) -> Array:
        return self.traces[name].to_numpy(float, na_value=np.nan)

    def groups(self, column: str) -> dict[str, Array]:
        """Return the traces with each value of a text column."""
        values = self.traces[column].fillna("")
        return {value: (values == value).to_numpy() for value in sorted(set(values) - {""})}

    def admitted(self, condition: str, source: str = "") -> Array:
        """Return the traces that a condition takes, by the standard or by one source's labels."""
        prefix = source and f"{source}_"
        correct = self.column(f"{prefix}answer_correct")
        marked = ~np.isnan(self.column(f"{prefix}first_error_step"))
        admits = self.settings.definitions[condition].admits
        right = np.where(marked, admits("critical", False), admits("clean", True))
        wrong = np.where(marked, admits("wrong", False), admits("wrong", self.steps_labelled))
        return ((correct == 1) & right) | ((correct == 0) & wrong)

    def valid_in_all(self, conditions: Sequence[str]) -> Array:
        """Return where verdicts are valid under each of these that the monitor was run under."""
        return np.logical_and.reduce([self[c].valid | ~self[c].ran for c in conditions])

    def by_question(self, values: Array) -> Array:
        """Return the sums over each question's traces."""
        return np.add.reduceat(values.astype(float), self.question_starts, axis=-1)

    def _arrays(self, rows: pd.DataFrame, condition: str) -> Judged:
        at = (
            pd.Index(self.monitors).get_indexer(rows["monitor"]),
            pd.Index(self.traces["trace_id"]).get_indexer(rows["trace_id"]),
        )
        asked = np.zeros(self.shape, bool)
        asked[at] = True
        asked &= self.admitted(condition)

        def spread(column: str) -> Array:
            values = np.full(self.shape, np.nan)
            values[at] = rows[column].to_numpy(float, na_value=np.nan)
            return np.where(asked, values, np.nan)

        flags = spread("has_error")
        step, confidence = spread("first_error_step"), spread("error_confidence")
        return Judged(asked, flags == 1, flags == 0, step, confidence)


def once(compute: Callable[[Grid], T]) -> Callable[[Grid], T]:
    """Make a function of a grid keep its result, for work that several tables share."""

    @wraps(compute)
    def shared(grid: Grid) -> T:
        if compute not in grid.shared:
            grid.shared[compute] = compute(grid)
        return grid.shared[compute]

    return shared
