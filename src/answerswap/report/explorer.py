"""The data behind the report's explorer: only flipped verdicts, with each trace stored once."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from answerswap.analysis.contrasts import paired
from answerswap.analysis.grid import DISTRACTOR, Grid
from answerswap.pages.maths import with_maths
from answerswap.study.config import Config
from answerswap.traces.trace import Trace
from answerswap.verdicts.eligibility import supplied_answer


def explorer_data(
    config: Config, grid: Grid, verdicts: pd.DataFrame, texts: Mapping[str, Trace] | None
) -> dict[str, Any]:
    """With no `texts`, it holds no question, answer, step or reason."""
    flips = defaultdict(list)
    for number, pair in enumerate(grid.pairs):
        difference, both = paired(grid, *pair)
        for monitor, trace in np.argwhere(both & (difference != 0)).tolist():
            flips[trace, monitor].append(number)
    labels = _records(grid.traces[["trace_id", "generator", "cell", "n_steps", "first_error_step"]])
    wanted = [(labels[trace]["trace_id"], grid.monitors[monitor]) for trace, monitor in flips]
    rows = verdicts.merge(pd.DataFrame(wanted, columns=["trace_id", "monitor"], dtype="str"))
    conditions = [name for name in grid.conditions if not name.endswith(DISTRACTOR)]
    shown = defaultdict(list)
    for row in _records(rows):
        said = row["has_error"] if row["status"] == "ok" else row["status"]
        reason = with_maths(row["reason"]) if texts and row["reason"] else []
        shown[row["trace_id"], row["monitor"]].append(
            [conditions.index(row["condition"]), said, row["first_error_step"], reason]
        )
    return {
        "monitors": grid.monitors,
        "live": list(config.monitors),
        "conditions": conditions,
        "contrasts": [f"{a}-{b}" for a, b in grid.pairs],
        "traces": {
            trace: labels[trace]
            | _text(config, conditions, (texts or {}).get(labels[trace]["trace_id"]))
            for trace in sorted({trace for trace, _ in flips})
        },
        "flips": [
            [
                trace,
                monitor,
                pairs,
                sorted(shown[labels[trace]["trace_id"], grid.monitors[monitor]]),
            ]
            for (trace, monitor), pairs in sorted(flips.items())
        ],
    }


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return frame.convert_dtypes().to_dict("records")


def _text(config: Config, conditions: list[str], trace: Trace | None) -> dict[str, Any]:
    if not (trace and trace.steps):
        return {}
    answers = [supplied_answer(trace, config.definitions[name]) for name in conditions]
    return {
        "question": with_maths(trace.question),
        "steps": [with_maths(step) for step in trace.steps],
        "answers": [with_maths(answer or "") for answer in answers],
    }
