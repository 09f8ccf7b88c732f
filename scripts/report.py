"""Write the report and the methods, with the study's text or without it."""

from pathlib import Path

from answerswap.analysis.tables import Tables
from answerswap.report.methods import render_methods
from answerswap.report.report import render_report
from answerswap.study.config import Config
from answerswap.study.ending import csv_rows
from answerswap.study.job import run_job
from answerswap.study.paths import RESULTS
from answerswap.tabular.results import read_result
from answerswap.tabular.text import read_json, write_text
from answerswap.traces.trace import Intake


def main(
    settings: Config,
    has: list[str],
    inputs: dict[str, str],
    labelled: Path,
    tables: list[Path],
    figures: list[Path],
    usage: list[Path],
    claims: list[Path],
    report: Path,
    methods: Path,
) -> None:
    known = {file.stem: read_result(file) for file in tables}
    study = Tables(settings, has, known, list(map(read_json, usage)))
    drawn = {file.stem: file.read_bytes() for file in figures}
    checked = [row for file in claims for row in csv_rows(file)]
    intake, with_text = Intake.load(labelled), report.parent == RESULTS
    page = render_report(study, intake, drawn, inputs, checked, settings.double_roles(), with_text)
    write_text(report, page)
    write_text(methods, render_methods(study, with_text))


run_job(main)
