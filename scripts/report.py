"""Write the report and the methods, with the study's text or without it."""

import json
from pathlib import Path

from answerswap.analysis.grid import Grid
from answerswap.monitors.templates import Prompts
from answerswap.report.methods import render_methods
from answerswap.report.report import Contents, render_report
from answerswap.study.config import Config
from answerswap.study.ending import csv_rows
from answerswap.study.job import named, run_job
from answerswap.tabular.results import read_result
from answerswap.tabular.text import read_json, write_text
from answerswap.traces.trace import Intake


def main(
    settings: Config,
    has: list[str],
    hashes: str,
    with_text: bool,
    labelled: Path,
    tables: list[Path],
    figures: list[Path],
    usage: list[Path],
    claims: list[Path],
    report: Path,
    methods: Path,
) -> None:
    read = {name: read_result(file) for name, file in named(tables).items()}
    models = list(map(read_json, usage))
    contents = Contents(
        settings,
        has,
        Grid(read["traces"], read["verdicts"], settings, has, models),
        Intake.load(labelled).traces,
        read["verdicts"],
        read["intake"],
        read,
        {name: file.read_bytes() for name, file in named(figures).items()},
        models,
        json.loads(hashes),
        [row for file in claims for row in csv_rows(file)],
        settings.double_roles(),
    )
    write_text(report, render_report(contents, with_text))
    conditions = {name: settings.definitions[name] for name in contents.grid.conditions}
    framings = dict.fromkeys(condition.framing for condition in conditions.values())
    shown = settings.monitors if with_text else {}
    prompts = {n: Prompts(m, settings.prompts).used(framings) for n, m in shown.items() if m.model}
    write_text(methods, render_methods(settings, conditions, read, models, prompts))


run_job(main)
