"""Make the page on which people label traces."""

from pathlib import Path

from answerswap.labels.labelling import labelling_page
from answerswap.study.config import Config
from answerswap.study.job import run_job
from answerswap.tabular.text import write_text
from answerswap.traces.trace import Intake


def main(settings: Config, loaded: Path, page: Path) -> None:
    write_text(page, labelling_page(Intake.load(loaded).traces, assignments=settings.assignments))


run_job(main)
