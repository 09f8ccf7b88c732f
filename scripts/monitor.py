"""Ask one monitor about every trace under every condition."""

from pathlib import Path

from answerswap.monitors.monitor import every_pair, monitor, rows_of
from answerswap.study import calling
from answerswap.study.config import Config
from answerswap.study.job import run_job
from answerswap.tabular.text import write_records
from answerswap.traces.trace import Intake


def main(
    settings: Config,
    prices: str,
    conditions: list[str],
    labelled: Path,
    verdicts: Path,
    usage: Path,
) -> None:
    [(name, own)] = calling.with_secrets(settings).monitors.items()
    live = monitor(name, own, calling.shared_store(settings, prices), settings.prompts)
    chosen = {name: settings.definitions[name] for name in conditions}
    work = live.work(every_pair(Intake.load(labelled).traces, chosen))
    write_records(verdicts, rows_of(work, calling.do(work, [usage])))


run_job(main)
