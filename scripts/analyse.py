"""Compute a group of tables."""

from pathlib import Path

from answerswap.analysis.grid import Grid
from answerswap.analysis.tables import Tables
from answerswap.study.config import Config
from answerswap.study.job import run_job
from answerswap.tabular.results import read_result, write_result
from answerswap.tabular.text import read_json


def main(
    settings: Config,
    has: list[str],
    traces: Path,
    verdicts: Path,
    usage: list[Path],
    outputs: list[Path],
) -> None:
    grid = Grid(
        read_result(traces), read_result(verdicts), settings, has, list(map(read_json, usage))
    )
    tables = Tables(grid, has)
    for output in outputs:
        write_result(output, tables[output.stem])


run_job(main)
