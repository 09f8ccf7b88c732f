"""The table that only the published study reports."""

import numpy as np
import pandas as pd

from answerswap.analysis.contrasts import sign_test
from answerswap.analysis.grid import Grid
from answerswap.analysis.ladder import gain_difference


def interaction_panel(grid: Grid) -> pd.DataFrame:
    """The panel's interaction and its sign test, with every monitor and without each."""
    rows = []
    for without in ["nobody", *grid.monitors]:
        frame = gain_difference(grid, np.array(grid.monitors)[:, None] != without)
        mean = frame.iloc[-1][["estimate", "ci_low", "ci_high"]].to_dict()
        rows.append({"without": without} | mean | sign_test(frame["estimate"].to_numpy()))
    return pd.DataFrame(rows)
