"""Verdicts that were obtained elsewhere."""

from collections.abc import Collection

import pandas as pd

from answerswap.study.config import PANEL_ROWS, Analysis, Config
from answerswap.study.errors import InputError, suggest
from answerswap.tabular.read import read_table
from answerswap.tabular.table import Table
from answerswap.traces.trace import Intake
from answerswap.verdicts.verdict import FAILURES

REQUIRED = ("trace_id", "monitor", "condition", "has_error", "first_error_step")
MAX_MONITORS = 200
_TYPES = {
    **dict.fromkeys(("trace_id", "monitor", "condition"), "str"),
    **{"has_error": "Int64", "first_error_step": "Int64", "error_confidence": "float64"},
    **dict.fromkeys(("status", "answer_source", "model", "host", "reason"), "str"),
}


def verdict_frame(rows: object) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)


def read_recorded(config: Config, intake: Intake) -> pd.DataFrame:
    assert config.recorded
    return verdicts_in(read_table(config.recorded, REQUIRED), intake, config, config.monitors)


def verdicts_in(
    table: Table, intake: Intake, settings: Analysis, live: Collection[str] = ()
) -> pd.DataFrame:
    """The checked verdicts on the traces in use."""
    ids, monitors = table.filled("trace_id"), table.filled("monitor")
    conditions, known = table.filled("condition").str.upper(), list(settings.definitions)
    table.refuse(
        ~conditions.isin(known),
        lambda row: (
            f"unknown condition {table.text('condition')[row]!r}"
            + (suggest(conditions[row], known) or f"; the conditions are {', '.join(known)}")
        ),
    )
    table.refuse(
        monitors.isin([*PANEL_ROWS, *live]),
        lambda row: f"the name {monitors[row]} is taken by a live monitor or the panel's rows",
    )
    if monitors.nunique() > MAX_MONITORS:
        raise InputError(table.source, f"more monitors than the limit of {MAX_MONITORS}")
    n_steps = ids.map({trace.trace_id: trace.n_steps for trace in intake.traces})
    unused = ids[n_steps.isna()]
    table.refuse(~unused.isin(intake.set_aside), lambda row: f"unknown trace {ids[row]!r}")
    keys = pd.DataFrame({"trace_id": ids, "monitor": monitors, "condition": conditions})
    table.refuse_repeats(keys)

    flags, steps = table.truth("has_error"), table.whole("first_error_step")
    table.refuse(
        (steps < 1) | (steps > n_steps),
        lambda row: (
            f"first_error_step {steps[row]} is outside trace {ids[row]!r}"
            f" (steps count from 1 to {n_steps[row]:.0f}; empty means none)"
        ),
    )
    confidence = table.number("error_confidence")
    table.refuse(
        (confidence < 0) | (confidence > 100),
        lambda row: f"error_confidence {confidence[row]:g} is outside 0 to 100",
    )
    given = table.text("status")
    failed = given.isin(FAILURES)
    table.refuse(
        failed & flags.notna(), lambda row: f"status is {given[row]}, yet has_error is set"
    )
    source = table.text("answer_source").str.lower()
    table.refuse(
        ~source.isin(("", "sibling", "distractor")),
        lambda _: "answer_source must be sibling, distractor or empty",
    )
    status = given.where(failed, "invalid").mask(flags.notna(), "ok")
    status = status.mask(flags.eq(0).fillna(False) & steps.notna(), "contradictory")
    valid = status == "ok"
    columns = keys.assign(
        has_error=flags.where(valid),
        first_error_step=steps.where(valid),
        error_confidence=confidence.where(valid),
        status=status,
        answer_source=source,
        **{column: table.text(column) for column in ("model", "host", "reason")},
    )
    return verdict_frame(columns[n_steps.notna()])
