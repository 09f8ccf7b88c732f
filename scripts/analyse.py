"""Usage: analyse.py GROUP CONDITION..."""

from answerswap.analysis.tables import write_tables
from answerswap.launch.job import run_job

run_job(write_tables)
