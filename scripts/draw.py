"""Run one figure's notebook."""

from pathlib import Path

from answerswap.analysis.catalogue import FIGURES
from answerswap.study.config import Config
from answerswap.study.job import run_job
from answerswap.study.notebook import run_notebook


def main(
    settings: Config, notebook: Path, tables: list[Path], figure: list[Path], executed: Path
) -> None:
    parameters = {key: getattr(settings, key) for key in FIGURES[executed.stem].settings}
    parameters |= {f"{table.stem}_csv": str(table) for table in tables}
    run_notebook(notebook, parameters | {"figure": str(figure[0].with_suffix(""))}, executed)


run_job(main)
