"""Print the headlines and where to read on, and fail if a published claim differs."""

from pathlib import Path

from answerswap.study.config import Config
from answerswap.study.ending import closing_lines
from answerswap.study.job import named, run_job


def main(settings: Config, has: list[str], results: list[Path]) -> None:
    for line in (*closing_lines(named(results), has, settings.pilot), *settings.double_roles()):
        print(line)


run_job(main)
