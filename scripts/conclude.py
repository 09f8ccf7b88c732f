"""Usage: conclude.py CONDITION..."""

from answerswap.launch.ending import conclude
from answerswap.launch.job import run_job

run_job(conclude)
