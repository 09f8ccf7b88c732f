"""Labels and verdicts as arrays: one row for each monitor, one column for each trace."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from answerswap.study.conditions import CELLS, LADDER
from answerswap.study.config import Analysis

Array = NDArray[Any]
DISTRACTOR = "_DISTRACTOR"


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
    """Sorted by question, trace and monitor, so that the order of input rows cannot matter."""

    def __init__(
        self,
        traces: pd.DataFrame,
        verdicts: pd.DataFrame,
        settings: Analysis,
        conditions: Sequence[str],
    ) -> None:
        self.settings = settings
        self.traces = traces.sort_values(["question_id", "trace_id"], ignore_index=True)
        self.monitors: list[str] = sorted(verdicts["monitor"].unique())
        self.shape = (len(self.monitors), len(self.traces))
        self.question_starts = np.flatnonzero(~self.traces["question_id"].duplicated())
        self.n_steps = self.column("n_steps")
        self.true_step = self.column("first_error_step")
        self.marked = ~np.isnan(self.true_step)
        self.cell: dict[str, Array] = {c: (self.traces["cell"] == c).to_numpy() for c in CELLS}
        self.erroneous = ~self.cell["clean"]
        self.pairs = settings.pairs(conditions)
        self._judged: dict[str, Judged] = {}
        self._nobody = self._arrays(verdicts.iloc[:0], "BLIND")
        for name in conditions:
            rows = verdicts[verdicts["condition"] == name]
            distractor = rows["answer_source"] == "distractor"
            # False answers of the two kinds are never mixed.
            mixed = distractor.any() and not distractor.all()
            self._judged[name] = self._arrays(rows[~distractor] if mixed else rows, name)
            if mixed:
                self._judged[name + DISTRACTOR] = self._arrays(rows[distractor], name)
                self.pairs += [
                    (a + DISTRACTOR * (a == name), b + DISTRACTOR * (b == name))
                    for a, b in self.pairs
                    if name in (a, b)
                ]
        self.conditions = list(self._judged)
        self.ladder = [name for name in LADDER if name in self._judged]
        self.ladder_and_step = [name for name in (*LADDER, "STEP") if name in self._judged]

    def __getitem__(self, condition: str) -> Judged:
        return self._judged.get(condition, self._nobody)

    def column(self, name: str) -> Array:
        return self.traces[name].to_numpy(float, na_value=np.nan)

    def groups(self, column: str) -> dict[str, Array]:
        """The traces with each value of a text column."""
        values = self.traces[column].fillna("")
        return {value: (values == value).to_numpy() for value in sorted(set(values) - {""})}

    def admitted(self, condition: str, source: str = "") -> Array:
        """The traces that take part in a condition, by the standard or by one source's labels."""
        prefix = source and f"{source}_"
        correct = self.column(f"{prefix}answer_correct")
        marked = ~np.isnan(self.column(f"{prefix}first_error_step"))
        admits = self.settings.definitions[condition.removesuffix(DISTRACTOR)].admits
        right = np.where(marked, admits("critical", True), admits("clean", False))
        wrong = np.where(marked, admits("wrong", True), admits("wrong", False))
        return ((correct == 1) & right) | ((correct == 0) & wrong)

    def valid_in_all(self, conditions: Sequence[str]) -> Array:
        """Valid under each of these conditions that the monitor was run under."""
        return np.logical_and.reduce([self[c].valid | ~self[c].ran for c in conditions])

    def by_question(self, values: Array) -> Array:
        """Sums over each question's traces."""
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
