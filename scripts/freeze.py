"""Usage: freeze.py CONDITION..."""

from answerswap.archive.freeze import write_archive
from answerswap.launch.job import run_job

run_job(write_archive)
