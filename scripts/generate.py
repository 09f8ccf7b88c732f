"""Have one model solve every question."""

from pathlib import Path

from answerswap.settings.models import Price
from answerswap.study import calling
from answerswap.study.config import Config
from answerswap.study.job import run_job
from answerswap.study.stages import generating
from answerswap.tabular.text import write_records


def main(settings: Config, prices: dict[str, Price], solutions: Path, usage: Path) -> None:
    [name] = settings.generators
    work = generating(calling.with_secrets(settings), name, calling.shared_store(settings, prices))
    write_records(solutions, calling.all_of(work, [usage]))


run_job(main)
