"""Usage: annotate.py"""

from answerswap.labels.labelling import write_annotation_page
from answerswap.launch.job import run_job

run_job(write_annotation_page)
