"""Usage: monitor.py MONITOR CONDITION..."""

from answerswap.launch.job import run_job
from answerswap.verdicts.monitor import write_monitored

run_job(write_monitored)
