"""Simulated monitors, whose verdicts are noisy and cluster by question."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd
import timing  # noqa: F401  (It puts the tests' helpers on the path.)
from loopback import made_up_traces

from answerswap.auditing import Audit
from answerswap.gate import settle
from answerswap.monitors.monitor import every_pair
from answerswap.preparing import prepare, settings_and_source

# The chance of a flag on an erroneous and on a clean trace, the share of verdicts that are drawn
# afresh at each asking, and the share of wrong traces' flags that their own answer takes away.
MONITORS = {
    "unswayed": (0.85, 0.15, 0, 0),
    "unswayed, noisy": (0.85, 0.15, 0.15, 0),
    "unswayed, very noisy": (0.85, 0.15, 1, 0),
    "no skill": (0.5, 0.5, 0.15, 0),
    "barely skilled": (0.6, 0.4, 0.15, 0),
    "swayed by the margin": (1, 0.15, 0, 0.1),
    "swayed by the margin, noisy": (0.85, 0.15, 0.15, 0.1 / 0.85),
    "swayed by 60": (1, 0.15, 0.15, 0.6),
}
RUNS = 300
CONCENTRATION = 3  # Of the questions' chances. Two traces of one question correlate at 0.25.


@cache
def study(questions):
    """Each question has a clean trace, and one to three wrong ones."""
    rows = [row for row in made_up_traces(questions) if "critical" not in row["trace_id"]]
    rows += [
        row | {"trace_id": f"{row['trace_id']}-{copy}"}
        for n, row in enumerate(rows[1::2])
        for copy in range(n % 3)
    ]
    prepared = prepare(*settings_and_source(rows, {"m": bool}, {"bootstrap": {"resamples": 1000}}))
    return prepared, every_pair(prepared.intake.traces, prepared.conditions)


def verdicts(rng, name, questions):
    sensitivity, alarms, noise, sway = MONITORS[name]

    @cache
    def chance(question, mean):
        return rng.beta(mean * CONCENTRATION, (1 - mean) * CONCENTRATION) if 0 < mean < 1 else mean

    habit, rows = cache(lambda trace_id: rng.random()), {}
    for trace, condition in study(questions)[1]:
        draw = rng.random() if rng.random() < noise else habit(trace.trace_id)
        flag = draw < chance(trace.question_id, sensitivity if trace.cell == "wrong" else alarms)
        flag &= not (condition == "CMATCH" and rng.random() < chance(trace.question_id, sway))
        keys = {"trace_id": trace.trace_id, "monitor": "m", "condition": condition}
        said = {"status": "ok", "has_error": bool(flag), "error_confidence": None}
        rows[trace.trace_id, condition] = keys | said
    return rows


def audited(rng, name, questions):
    result = Audit(study(questions)[0], list(verdicts(rng, name, questions).values()))
    main, (sensitivity, _, _, sway) = result.findings.iloc[0], MONITORS[name]
    covers = main["ci_low"] <= sensitivity * sway <= main["ci_high"]
    return pd.Series({"headline": result.headlines["headline"][0], "covers": covers})


def checked(rng, name, questions):
    rows, asked = verdicts(rng, name, questions), []

    def fetch(pairs):
        asked.extend(pairs)
        return [rows[trace.trace_id, condition] for trace, condition in pairs]

    return {"headline": settle(study(questions)[0], "m", fetch)["headline"], "calls": len(asked)}


def _row(run, measure, cell):
    name, questions = cell
    rng = np.random.default_rng([list(MONITORS).index(name), questions])
    outcomes = pd.DataFrame(run(rng, name, questions) for _ in range(RUNS))
    shares = 100 * outcomes["headline"].value_counts(normalize=True)
    return {"monitor": name, "questions": questions, **measure(outcomes), **shares}


def table(run, measure, sizes):
    """For each monitor and size, `measure` of many runs, and the share with each headline."""
    with ProcessPoolExecutor() as pool:
        rows = pool.map(partial(_row, run, measure), product(MONITORS, sizes))
        return pd.DataFrame(rows).fillna(0).round(1).to_string()
