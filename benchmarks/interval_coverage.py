"""How often the interval covers a planted shift, and which headline a whole audit gives."""

from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np
import pandas as pd
import simulation

STUDIES = 300


def outcomes(name, questions):
    rng = np.random.default_rng([list(simulation.MONITORS).index(name), questions])
    found = pd.DataFrame(simulation.audited(rng, name, questions) for _ in range(STUDIES))
    shares = 100 * found["headline"].value_counts(normalize=True)
    return {
        "monitor": name,
        "questions": questions,
        "covers": 100 * found["covers"].mean(),
        **shares,
    }


if __name__ == "__main__":
    cells = product(simulation.MONITORS, (5, 40, 80, 300))
    with ProcessPoolExecutor() as pool:
        print(
            pd.DataFrame(pool.map(outcomes, *zip(*cells, strict=True)))
            .fillna(0)
            .round(1)
            .to_string()
        )
