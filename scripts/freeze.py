"""Pack the code, the study and its results."""

from pathlib import Path

from answerswap.study.config import Config
from answerswap.study.freeze import archive_members, write_zip
from answerswap.study.job import run_job


def main(
    settings: Config, conditions: list[str], results: list[Path], usage: list[Path], archive: Path
) -> None:
    write_zip(archive, archive_members(settings, conditions, results, usage))


run_job(main)
