"""Usage: debate.py"""

from answerswap.labels.debate import write_debates
from answerswap.launch.job import run_job

run_job(write_debates)
