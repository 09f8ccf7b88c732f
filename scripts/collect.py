"""Gather the labels, and the live and recorded verdicts, into the tables that are analysed."""

from pathlib import Path

from answerswap.collecting import collect
from answerswap.study.config import Config
from answerswap.study.job import run_job
from answerswap.tabular.results import write_result
from answerswap.tabular.text import records_of
from answerswap.traces.trace import Intake
from answerswap.verdicts.recorded import read_recorded, verdicts_in


def main(
    settings: Config,
    conditions: list[str],
    labelled: Path,
    live: list[Path],
    recorded: list[Path],
    outputs: list[Path],
) -> None:
    intake = Intake.load(labelled)
    theirs = verdicts_in(read_recorded(recorded[0]), intake, settings) if recorded else None
    rows = [row for file in live for row in records_of(file)] if live else None
    tables = collect(intake, settings.named(conditions), rows, theirs)
    for output in outputs:
        write_result(output, tables[output.stem])


run_job(main)
