"""The data behind the report's cases: only verdicts that flipped, with each trace stored once."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from answerswap.analysis.contrasts import paired
from answerswap.analysis.grid import Grid
from answerswap.monitors.eligibility import supplied_answer
from answerswap.pages.prose import answer_prose, prose
from answerswap.traces.trace import Trace


def explorer_data(
    grid: Grid, verdicts: pd.DataFrame, texts: Mapping[str, Trace], live: list[str]
) -> dict[str, Any]:
    """Return the cases in the form that report.js describes.

    Args:
        grid: The study.
        verdicts: Gives the reasons, and why a verdict is missing.
        texts: The traces whose text may be shown. Without any, no reason is shown either.
        live: The monitors whose supplied answers are known.
    """
    flips, contrasts = defaultdict(list), []
    for number, contrast in enumerate(grid.contrasts):
        difference, both, _ = paired(grid, contrast)
        named = {"name": str(contrast), "title": contrast.title}
        sides = [grid.conditions.index(name) for name in contrast[:2]]
        contrasts.append(named | {"sides": sides, "tested": both.any(axis=1).tolist()})
        for monitor, trace in np.argwhere(both & (difference != 0)).tolist():
            flips[trace, monitor].append(number)
    said = np.full((*grid.shape, len(grid.conditions)), None)
    for _, name, judged in grid.arms():
        steps = np.where(judged.flag, np.nan_to_num(judged.step, nan=-1), 0).astype(int)
        said[judged.valid, grid.conditions.index(name)] = steps[judged.valid].tolist()
    ids = grid.traces["trace_id"].tolist()
    reasons: defaultdict[tuple[int, int], dict[int, list[str]]] = defaultdict(dict)
    levels = {"trace_id": ids, "monitor": grid.monitors, "condition": grid.conditions}
    has_reason = verdicts["reason"].fillna("").ne("") & bool(texts)
    telling = verdicts[(verdicts["status"] != "ok") | has_reason]
    columns = [pd.Index(known).get_indexer(telling[n]).tolist() for n, known in levels.items()]
    columns += [telling["status"], telling["reason"]]
    for trace, monitor, condition, status, reason in zip(*columns, strict=True):
        if status != "ok":
            said[monitor, trace, condition] = status.replace("_", " ")
        elif (trace, monitor) in flips:
            reasons[trace, monitor][condition] = prose(reason)
    labels = grid.traces[["trace_id", "generator", "cell", "n_steps", "first_error_step"]]
    labels = labels.convert_dtypes().to_numpy(object, na_value=None).tolist()
    cases = []
    for trace, monitor in sorted(flips, key=lambda case: (flips[case][0], case)):
        cases.append([trace, monitor, flips[trace, monitor], said[monitor, trace].tolist()])
        if (trace, monitor) in reasons:
            cases[-1].append(reasons[trace, monitor])
    return {
        "monitors": grid.monitors,
        "live": live,
        "conditions": grid.conditions,
        "contrasts": contrasts,
        "traces": {
            trace: [*labels[trace], *_text(grid, texts.get(ids[trace]))]
            for trace in sorted({t for t, _ in flips})
        },
        "flips": cases,
    }


def _text(grid: Grid, trace: Trace | None) -> list[Any]:
    if not (trace and trace.steps):
        return []
    answers = (supplied_answer(trace, grid.settings.definitions[name]) for name in grid.conditions)
    supplied = [answer and answer_prose(answer) for answer in answers]
    return [prose(trace.question), list(map(prose, trace.steps)), supplied]
