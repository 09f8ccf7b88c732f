"""Compute a group of tables."""

from pathlib import Path

from answerswap.analysis.tables import Tables
from answerswap.study.config import Config
from answerswap.study.job import run_job
from answerswap.tabular.results import read_result, write_result
from answerswap.tabular.text import read_json


def main(
    settings: Config, has: list[str], collected: list[Path], usage: list[Path], outputs: list[Path]
) -> None:
    known = {file.stem: read_result(file) for file in collected}
    tables = Tables(settings, has, known, list(map(read_json, usage)))
    for output in outputs:
        write_result(output, tables[output.stem])


run_job(main)
