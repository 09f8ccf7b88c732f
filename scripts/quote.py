"""Usage: quote.py CONDITION..."""

from answerswap.documents.numbers import write_numbers
from answerswap.launch.job import run_job

run_job(write_numbers)
