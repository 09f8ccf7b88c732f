"""Timing a whole process, and the memory of everything that it starts."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # For its helpers and loopback server.

from helpers import BIN


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # Peak resident memory, summed over the process tree.


def timed(*command, cwd=None, env=None):
    with tempfile.TemporaryFile("w+") as output:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(
            list(map(str, command)), cwd=cwd, env=env, stdout=output, stderr=output
        )
        while process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                tree = (process, *process.children(recursive=True))
                peak = max(peak, sum(member.memory_info().rss for member in tree))
                process.wait(0.1)
        seconds = time.perf_counter() - started
        if process.returncode not in (0, 3):  # `check` exits with 3 for a swayed monitor.
            output.seek(0)
            sys.exit(output.read()[-3000:])
    return Timing(seconds, peak / 1e6)


def answerswap(*arguments):
    return timed(BIN / "answerswap", *arguments)
