"""Usage: collect.py CONDITION..."""

from answerswap.launch.job import run_job
from answerswap.verdicts.collect import write_collected

run_job(write_collected)
