"""Usage: adjudicate.py"""

from answerswap.labels.labelling import write_merge
from answerswap.launch.job import run_job

run_job(write_merge)
