"""Usage: draw.py FIGURE"""

from answerswap.figures.execute import write_figure
from answerswap.launch.job import run_job

run_job(write_figure)
