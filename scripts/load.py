"""Read the traces, from the user's file or from the generators' solutions."""

from pathlib import Path

from answerswap.study.config import Config
from answerswap.study.job import run_job
from answerswap.study.stages import Records, loading
from answerswap.tabular.text import records_of


def main(
    settings: Config, generated: list[Path], with_text: bool, labelled_later: bool, loaded: Path
) -> None:
    solutions: list[Records] = [records_of(file) for file in generated]
    loading(settings, solutions, with_text, labelled_later).save(loaded)


run_job(main)
