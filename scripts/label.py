"""Keep the traces that came with a label, and choose their false answers."""

from pathlib import Path

from answerswap.labels.standard import labelled
from answerswap.study.config import Config
from answerswap.study.job import run_job
from answerswap.traces.trace import Intake


def main(settings: Config, loaded: Path, output: Path) -> None:
    labelled(Intake.load(loaded), settings.seed).save(output)


run_job(main)
