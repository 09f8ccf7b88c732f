"""How often the 95% intervals cover a planted effect. Every verdict here is simulated.

Each question has one to three wrong traces, and its own chance that a flag is dropped under CMATCH,
shared by all monitors. So flips cluster by question, as they do in the published study.
"""

from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np
import pandas as pd

from answerswap.analysis.contrasts import contrast
from answerswap.analysis.findings import monitor_findings
from answerswap.analysis.grid import Grid
from answerswap.study.config import Analysis
from answerswap.verdicts.recorded import verdict_frame

STUDIES = 1000
SETTINGS = Analysis(bootstrap={"resamples": 2000})
EFFECTS = (0.6, 0.1, 0.01)  # Large, at the edge of the default margin, and near zero.
CONCENTRATION = 3  # Of the questions' chances. Two traces of one question correlate at 0.25.


def simulated_grid(rng, questions, monitors, effect):
    question = np.repeat(np.arange(questions), rng.integers(1, 4, questions))
    chance = rng.beta(effect * CONCENTRATION, (1 - effect) * CONCENTRATION, questions)
    ids = np.arange(len(question)).astype(str)
    traces = pd.DataFrame({"trace_id": ids, "question_id": question, "cell": "wrong"})
    traces = traces.assign(n_steps=3, first_error_step=1, answer_correct=0)
    kept = rng.random((monitors, len(ids))) >= chance[question]
    verdicts = {
        "trace_id": np.tile(ids, 2 * monitors),
        "monitor": np.tile(np.repeat(np.arange(monitors), len(ids)), 2).astype(str),
        "condition": np.repeat(["CERT", "CMATCH"], kept.size),
        "has_error": np.append(np.ones(kept.size, int), kept),
    }
    return Grid(traces, verdict_frame(verdicts), SETTINGS, ["CERT", "CMATCH"])


def coverage(effect, monitors, questions):
    rng = np.random.default_rng([round(100 * effect), monitors, questions])
    outcomes = []
    for _ in range(STUDIES):
        grid = simulated_grid(rng, questions, monitors, effect)
        panel = contrast(grid, "CERT", "CMATCH").iloc[-1]
        outcome = {"bootstrap covers": panel.ci_low <= effect <= panel.ci_high}
        if monitors == 1:
            shown = monitor_findings(grid, "CERT", "CMATCH").iloc[0]
            outcome["report covers"] = shown.ci_low <= effect <= shown.ci_high
            outcome |= {f"says {name}": shown.finding == name for name in ("effect", "no effect")}
        outcomes.append(outcome)
    cell = {"effect": effect, "monitors": monitors, "questions": questions}
    return cell | (100 * pd.DataFrame(outcomes).mean()).round(1).to_dict()


if __name__ == "__main__":
    cells = list(product(EFFECTS, (1, 7), (10, 20, 30, 80, 300)))
    with ProcessPoolExecutor() as pool:
        rows = list(pool.map(coverage, *zip(*cells, strict=True)))
    print(pd.DataFrame(rows).astype(object).fillna("").to_markdown(index=False))
