"""The function behind each table, and the job that writes a group of them."""

from collections.abc import Callable

import pandas as pd

from answerswap.analysis import checks, contrasts, findings, ladder, performance, robustness
from answerswap.analysis.grid import Grid
from answerswap.labels.frame import agreement
from answerswap.study import paths
from answerswap.study.config import Analysis
from answerswap.study.outputs import TABLES, allowed
from answerswap.tabular.results import read_result, write_result

BUILDERS: dict[str, Callable[[Grid], pd.DataFrame]] = {
    "contrasts": contrasts.contrasts,
    "sign_tests": contrasts.sign_tests,
    "flag_rates": contrasts.flag_rates,
    "lost_diagnoses": contrasts.lost_diagnoses,
    "invented_errors": contrasts.invented_errors,
    "strong_monitors": contrasts.strong_monitors,
    "example": contrasts.example,
    "summary": performance.summary,
    "localization": performance.localization,
    "recall": ladder.recall,
    "interaction": ladder.interaction,
    "interaction_panel": ladder.interaction_panel,
    "revision": ladder.revision,
    "blind_and_certified": ladder.blind_and_certified,
    "robustness": robustness.robustness,
    "findings": findings.findings,
    "planning": findings.planning,
    "design": checks.design,
    "coverage": checks.coverage,
    "label_sources": checks.label_sources,
    "agreement": lambda grid: agreement(grid.traces),
    "consensus_localization": checks.consensus_localization,
    "own_family": checks.own_family,
    "length": checks.length,
    "categories": checks.categories,
    "right_answers": checks.right_answers,
    "oracle": checks.oracle,
}


def write_tables(settings: Analysis, job: str, *conditions: str) -> None:
    grid = Grid(read_result(paths.TRACES), read_result(paths.VERDICTS), settings, conditions)
    for name in allowed(TABLES, conditions):
        if TABLES[name].job == job:
            write_result(paths.table(name), BUILDERS[name](grid))
