"""The analysis as a function of DataFrames."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from answerswap.analysis.grid import Grid
from answerswap.analysis.tables import BUILDERS
from answerswap.errors import InputError, suggest
from answerswap.labels.frame import label_frame
from answerswap.study.config import Analysis
from answerswap.study.outputs import TABLES, allowed, lacking
from answerswap.tabular.table import Table
from answerswap.traces.own_table import traces_in
from answerswap.traces.trace import Intake
from answerswap.verdicts.recorded import REQUIRED, verdicts_in


def analyse(
    traces: pd.DataFrame,
    verdicts: pd.DataFrame,
    tables: Sequence[str] | None = None,
    **settings: Any,
) -> dict[str, pd.DataFrame]:
    """The tables that the workflow would write, by name.

    Args:
        traces: The columns of a traces file, with labels.
        verdicts: The columns of a recorded verdicts file.
        tables: Which to compute. By default, all that the conditions allow.
        settings: The config's analysis keys, such as `bootstrap={"seed": 1}`.

    Raises:
        InputError: For bad input, naming the frame, the row's position from 0 and the cause.
    """
    chosen = Analysis(**settings)
    trace_table = Table("traces", traces.reset_index(drop=True), ("trace_id", "question_id"))
    intake = Intake(traces_in(trace_table, labelled=True))
    checked = verdicts_in(
        Table("verdicts", verdicts.reset_index(drop=True), REQUIRED), intake, chosen
    )
    conditions = chosen.chosen(set(checked["condition"].unique()))
    gaps = lacking(TABLES, conditions)
    for name in tables or ():
        if name not in TABLES:
            raise InputError("tables", f"no table named {name}{suggest(name, TABLES)}")
        if name in gaps:
            raise InputError("verdicts", f"the {name} table needs {gaps[name]}")
    grid = Grid(label_frame(intake.traces), checked, chosen, conditions)
    return {name: BUILDERS[name](grid) for name in tables or allowed(TABLES, conditions)}
