"""Ask one monitor about every trace under every condition."""

from pathlib import Path

from answerswap.monitors.monitor import every_pair, monitor, rows_of
from answerswap.settings.models import Price
from answerswap.study import calling
from answerswap.study.config import Config
from answerswap.study.job import run_job
from answerswap.tabular.text import write_records
from answerswap.traces.trace import Intake


def main(
    settings: Config,
    prices: dict[str, Price],
    conditions: list[str],
    labelled: Path,
    verdicts: Path,
    usage: Path,
) -> None:
    [name] = settings.monitors
    live = monitor(name, calling.with_secrets(settings), calling.shared_store(settings, prices))
    work = live.work(every_pair(Intake.load(labelled).traces, settings.named(conditions)))
    write_records(verdicts, rows_of(work, calling.do(work, [usage])))


run_job(main)
