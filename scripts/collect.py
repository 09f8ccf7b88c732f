"""Gather the labels, and the live and recorded verdicts, into the tables that are analysed."""

from pathlib import Path

import pandas as pd

from answerswap.labels.frame import label_frame
from answerswap.monitors.eligibility import intake_account
from answerswap.study.config import Config
from answerswap.study.job import named, run_job
from answerswap.tabular.results import write_result
from answerswap.tabular.text import records_of
from answerswap.traces.trace import Intake
from answerswap.verdicts.recorded import collected, read_recorded, verdicts_in


def main(
    settings: Config,
    conditions: list[str],
    labelled: Path,
    live: list[Path],
    recorded: list[Path],
    outputs: list[Path],
) -> None:
    intake, out = Intake.load(labelled), named(outputs)
    theirs = verdicts_in(read_recorded(recorded[0]), intake, settings) if recorded else None
    verdicts = collected([row for file in live for row in records_of(file)], theirs, conditions)
    if canaries := sorted({trace.canary for trace in intake.traces} - {""}):
        verdicts["canary"] = " ".join(canaries)
    account = intake_account(
        intake, {name: settings.definitions[name] for name in conditions if live}
    )
    write_result(out["traces"], label_frame(intake.traces))
    write_result(out["verdicts"], verdicts)
    write_result(out["intake"], pd.DataFrame(account, columns=["note", "traces"]))


run_job(main)
