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
    flips, tested = defaultdict(list), []
    for number, contrast in enumerate(grid.contrasts):
        difference, both, _ = paired(grid, contrast)
        tested.append(both.any(axis=1).tolist())
        for monitor, trace in np.argwhere(both & (difference != 0)).tolist():
            flips[trace, monitor].append(number)
    said = np.full((*grid.shape, len(grid.conditions)), None)
    for _, name, judged in grid.arms():
        steps = np.where(judged.flag, np.nan_to_num(judged.step, nan=-1), 0).astype(int)
        said[judged.valid, grid.conditions.index(name)] = steps[judged.valid].tolist()
    ids = grid.traces["trace_id"].tolist()
    reasons: defaultdict[tuple[int, int], dict[int, list[str]]] = defaultdict(dict)
    places = {
        name: {v: n for n, v in enumerate(values)}
        for name, values in (
            ("trace_id", ids),
            ("monitor", grid.monitors),
            ("condition", grid.conditions),
        )
    }
    telling = verdicts[
        (verdicts["status"] != "ok") | (verdicts["reason"].fillna("").ne("") & bool(texts))
    ]
    columns = [
        *(telling[name].map(place) for name, place in places.items()),
        telling["status"],
        telling["reason"],
    ]
    for trace, monitor, condition, status, reason in zip(*columns, strict=True):
        if status != "ok":
            said[monitor, trace, condition] = status.replace("_", " ")
        elif (trace, monitor) in flips:
            reasons[trace, monitor][condition] = prose(reason)
    labels = grid.traces[
        ["trace_id", "generator", "cell", "n_steps", "first_error_step"]
    ].convert_dtypes()
    labels = labels.to_numpy(object, na_value=None).tolist()
    return {
        "monitors": grid.monitors,
        "live": live,
        "conditions": grid.conditions,
        "contrasts": [
            {
                "name": str(c),
                "title": c.title,
                "sides": [grid.conditions.index(n) for n in c[:2]],
                "tested": own,
            }
            for c, own in zip(grid.contrasts, tested, strict=True)
        ],
        "traces": {
            trace: [*labels[trace], *_text(grid, texts.get(ids[trace]))]
            for trace in sorted({t for t, _ in flips})
        },
        "flips": [
            [
                trace,
                monitor,
                contrasts,
                said[monitor, trace].tolist(),
                *filter(None, [reasons.get((trace, monitor))]),
            ]
            for (trace, monitor), contrasts in sorted(
                flips.items(), key=lambda flip: (flip[1][0], flip[0])
            )
        ],
    }


def _text(grid: Grid, trace: Trace | None) -> list[Any]:
    if not (trace and trace.steps):
        return []
    answers = (supplied_answer(trace, grid.settings.definitions[name]) for name in grid.conditions)
    return [
        prose(trace.question),
        list(map(prose, trace.steps)),
        [a and answer_prose(a) for a in answers],
    ]
