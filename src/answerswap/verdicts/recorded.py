"""The table of verdicts, whether they were asked for here or recorded elsewhere."""

from collections.abc import Collection
from pathlib import Path
from typing import get_args

import pandas as pd

from answerswap.errors import InputError, suggest
from answerswap.settings.audit import PANEL_ROWS, Analysis
from answerswap.settings.conditions import SOURCES
from answerswap.settings.models import Failure
from answerswap.tabular.names import folded
from answerswap.tabular.read import read_table
from answerswap.tabular.table import Table
from answerswap.traces.trace import Intake

FAILURES = (*get_args(Failure), "invalid")  # `invalid`: recorded elsewhere, with no cause given.
REQUIRED = ("trace_id", "monitor", "condition", "has_error")
MAX_MONITORS = 200
_TYPES = {
    **dict.fromkeys(("trace_id", "monitor", "condition"), "str"),
    **{"has_error": "Int64", "first_error_step": "Int64", "error_confidence": "float64"},
    **dict.fromkeys(("status", "answer_source", "model", "host", "reason"), "str"),
    "partial": "Int64",  # 1 where a budget stopped the monitor short of some questions.
}


def verdict_frame(rows: object) -> pd.DataFrame:
    """Return rows as a table with the columns and types of verdicts."""
    return pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)


def read_recorded(path: Path) -> Table:
    """Read the file of a table of verdicts."""
    return read_table(path, REQUIRED, ("first_error_step",))


def verdicts_in(
    table: Table, intake: Intake, settings: Analysis, live: Collection[str] = ()
) -> pd.DataFrame:
    """Return the checked verdicts in a user's table, on the traces in use.

    `live` names the monitors that the study calls itself.
    """
    ids, monitors = table.filled("trace_id"), table.names("monitor")
    conditions, known = table.filled("condition").str.upper(), list(settings.definitions)

    def unknown(row: int) -> str:
        hint = suggest(conditions[row], known) or f"; the conditions are {', '.join(known)}"
        return f"unknown condition {table.text('condition')[row]!r}{hint}"

    table.refuse(~conditions.isin(known), unknown)
    taken = {*PANEL_ROWS, *map(folded, live)}
    table.refuse(
        monitors.isin([m for m in monitors.unique() if folded(m) in taken]),
        lambda row: f"the name {monitors[row]} is taken by a live monitor or the panel's rows",
    )
    if monitors.nunique() > MAX_MONITORS:
        raise InputError(table.source, f"more monitors than the limit of {MAX_MONITORS}")
    n_steps = ids.map({trace.trace_id: trace.n_steps for trace in intake.traces})
    unused = ids[n_steps.isna()]
    table.refuse(~unused.isin(intake.set_aside), lambda row: f"unknown trace {ids[row]!r}")
    keys = pd.DataFrame({"trace_id": ids, "monitor": monitors, "condition": conditions})
    table.refuse_repeats(keys)

    if intake.steps_labelled:
        table.require("first_error_step")
    flags, steps = table.truth("has_error"), table.whole("first_error_step")
    table.refuse(
        (steps < 1) | (steps > n_steps),
        lambda row: (
            f"first_error_step {steps[row]} is outside trace {ids[row]!r}"
            f" (steps count from 1 to {n_steps[row]:.0f}; empty means none)"
        ),
    )
    confidence = table.number("error_confidence")
    outside = (confidence < 0) | (confidence > 100)
    table.refuse(outside, lambda row: f"error_confidence {confidence[row]:g} is outside 0 to 100")
    given = table.text("status")
    failed = given.isin(FAILURES)
    judged = failed & flags.notna()
    table.refuse(judged, lambda row: f"status is {given[row]}, yet has_error is set")
    source = table.text("answer_source").str.lower()
    other = ~source.isin(("", *SOURCES))
    table.refuse(other, lambda _: "answer_source must be sibling, distractor, generated or empty")
    status = given.where(failed, "invalid").mask(flags.notna(), "ok")
    status = status.mask(flags.eq(0).fillna(False) & steps.notna(), "contradictory")
    valid = status == "ok"
    columns = keys.assign(
        has_error=flags.where(valid),
        first_error_step=steps.where(valid),
        error_confidence=confidence.where(valid),
        status=status,
        answer_source=source,
        partial=table.truth("partial").replace(0, None),
        **{column: table.text(column) for column in ("model", "host", "reason")},
    )
    return verdict_frame(columns[n_steps.notna()])
