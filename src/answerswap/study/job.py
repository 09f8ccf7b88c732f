"""The frame around every script that a rule runs."""

import gc
import sys
from collections.abc import Callable

from answerswap.errors import plain_errors
from answerswap.study.config_file import load_config


def run_job(work: Callable[..., None]) -> None:
    """Call `work` with the study's config and the command's arguments."""
    gc.freeze()  # No collection need search the imported libraries, not even the one at exit.
    with plain_errors():
        work(load_config(), *sys.argv[1:])
