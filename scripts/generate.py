"""Usage: generate.py GENERATOR"""

from answerswap.launch.job import run_job
from answerswap.traces.generate import write_generated

run_job(write_generated)
