"""Usage: add_wheels.py"""

from answerswap.archive.freeze import write_offline_archive
from answerswap.launch.job import run_job

run_job(write_offline_archive)
