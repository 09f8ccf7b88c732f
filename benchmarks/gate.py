"""What `check` costs, and how often it is wrong. The published verdicts are replayed, and all
others are simulated.
"""

from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from io import StringIO

import pandas as pd
import simulation
from helpers import replaying

from answerswap import check

ORDERS = 100


def replayed(seed):
    traces, monitors = replaying()
    with redirect_stderr(StringIO()):
        outcomes = {name: check(traces, judge, seed=seed) for name, judge in monitors.items()}
    return [(name, outcome.headline, outcome.calls) for name, outcome in outcomes.items()]


def median_calls(outcomes):
    return {"median calls": outcomes["calls"].median()}


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        rows = [row for rows in pool.map(replayed, range(ORDERS)) for row in rows]
        runs = pd.DataFrame(rows, columns=["monitor", "headline", "calls"])
        calls = runs.groupby("monitor")["calls"].quantile([0.5, 0.9]).unstack()
        print(
            calls,
            f"median monitor: {calls[0.5].median()}",
            runs["headline"].value_counts(),
            sep="\n",
        )
    print(simulation.table(simulation.checked, median_calls, (60, 300)))
