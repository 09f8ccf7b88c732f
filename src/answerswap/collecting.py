"""The three tables that every analysis starts from: the traces, the verdicts and the intake."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from answerswap.labels.frame import label_frame
from answerswap.monitors.eligibility import intake_account
from answerswap.settings.conditions import Condition
from answerswap.traces.trace import Intake
from answerswap.verdicts.recorded import verdict_frame


def collect(
    intake: Intake,
    conditions: Mapping[str, Condition],
    live: Iterable[dict[str, Any]] | None,
    recorded: pd.DataFrame | None,
) -> dict[str, pd.DataFrame]:
    """Return the tables `traces`, `verdicts` and `intake`.

    Args:
        intake: The labelled traces.
        conditions: Those to keep.
        live: The verdicts of the study's own monitors, or None if it calls none.
        recorded: Verdicts from elsewhere, if there are any.
    """
    verdicts = pd.concat([verdict_frame(list(live or [])), recorded])
    verdicts = verdicts[verdicts["condition"].isin(list(conditions))]
    verdicts = verdicts.sort_values(["monitor", "condition", "trace_id"], ignore_index=True)
    if verdicts["partial"].isna().all():
        del verdicts["partial"]
    if intake.canaries:
        verdicts["canary"] = " ".join(intake.canaries)
    counts = intake_account(intake, {} if live is None else conditions)
    return {
        "traces": label_frame(intake.traces),
        "verdicts": verdicts,
        "intake": pd.DataFrame(counts, columns=["note", "traces"]),
    }
