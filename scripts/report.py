"""Usage: report.py CONDITION..."""

from answerswap.documents.report import write_report
from answerswap.launch.job import run_job

run_job(write_report)
