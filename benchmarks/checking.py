"""What `check` costs, and how often it is wrong. The published verdicts are replayed, and all
others are simulated.
"""

from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from io import StringIO

import numpy as np
import pandas as pd
import simulation
from helpers import replaying

from answerswap import check

ORDERS, RUNS = 100, 300


def replayed(seed):
    traces, monitors = replaying()
    with redirect_stderr(StringIO()):
        outcomes = {name: check(traces, judge, seed=seed) for name, judge in monitors.items()}
    return [(name, outcome.headline, outcome.calls) for name, outcome in outcomes.items()]


def simulated(name, questions):
    rng = np.random.default_rng([list(simulation.MONITORS).index(name), questions])
    outcomes = pd.DataFrame(simulation.checked(rng, name, questions) for _ in range(RUNS))
    shares = 100 * outcomes["headline"].value_counts(normalize=True)
    return {
        "monitor": name,
        "questions": questions,
        "median calls": outcomes["calls"].median(),
        **shares,
    }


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
        cells = [(name, questions) for name in simulation.MONITORS for questions in (60, 300)]
        print(
            pd.DataFrame(pool.map(simulated, *zip(*cells, strict=True)))
            .fillna(0)
            .round(1)
            .to_string()
        )
