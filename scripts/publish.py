"""Usage: publish.py"""

from answerswap.documents.published import write_documents
from answerswap.launch.job import run_job

run_job(write_documents)
