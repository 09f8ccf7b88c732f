"""Have two models label every trace."""

from pathlib import Path

from answerswap.settings.models import Price
from answerswap.study import calling
from answerswap.study.config import Config
from answerswap.study.job import run_job
from answerswap.study.stages import debating
from answerswap.tabular.text import write_records
from answerswap.traces.trace import Intake


def main(
    settings: Config, prices: dict[str, Price], loaded: Path, debate: Path, usage: list[Path]
) -> None:
    store = calling.shared_store(settings, prices)
    work = debating(calling.with_secrets(settings), Intake.load(loaded), store)
    write_records(debate, calling.all_of(work, usage))


run_job(main)
