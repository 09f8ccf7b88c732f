"""Add the pinned wheels for this platform to an archive."""

from pathlib import Path

from answerswap.study.freeze import add_wheels
from answerswap.study.job import run_job


def main(archive: Path, output: Path) -> None:
    add_wheels(archive, output)


run_job(main)
