"""Running Snakemake on a study's folder, and showing its progress in place of its log."""

import importlib.util
import os
import re
import shutil
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import pairwise
from pathlib import Path
from typing import TextIO

from answerswap.bundle import ROOT
from answerswap.errors import InputError, StudyError
from answerswap.study.config_file import config_path
from answerswap.study.job import INTERRUPTED

CORES = 8
LOGGED_PROGRESS = 10  # Seconds between lines of progress, where they cannot be rewritten.
_RAISED = re.compile(r"^(?:snakemake: error: .*|\S*(?:Error|Exception)\b.*(?:(?<=:)\n.*)?)", re.M)
_WANT_THE_LOG = {"-n", "--dry-run", "--dryrun", "-p", "--printshellcmds", "--lint"}


def enter(folder: Path) -> None:
    """Make a study's folder the working directory."""
    if not folder.is_dir():
        raise InputError(folder, "no such folder; `answerswap init DIR` starts a study")
    os.chdir(folder)
    config_path()


def _with_profile(arguments: Sequence[str]) -> list[str]:
    words = []
    for word in arguments:
        words += word.split("=", 1) if word.startswith("--profile=") else [word]
    for n, pair in enumerate(pairwise(words)):
        if pair == ("--profile", "slurm"):
            if not importlib.util.find_spec("snakemake_executor_plugin_slurm"):
                raise StudyError('--profile slurm needs the extra `slurm`: pip install ".[slurm]"')
            words[n + 1] = str(ROOT / "profiles" / "slurm")
    return words


def run_snakemake(arguments: Sequence[str], verbose: bool) -> int:
    """Run the workflow in this process, and return its exit status."""
    from snakemake.cli import main  # Slow to import, and only this command needs it.

    sys.argv = [
        *("snakemake", "--snakefile", str(ROOT / "Snakefile"), "--cores", str(CORES)),
        *("--keep-going", "--rerun-incomplete", "--nolock", *_with_profile(arguments)),
    ]
    screen = _Screen()
    quiet = not (verbose or _WANT_THE_LOG.intersection(arguments))
    with screen.filtering() if quiet else nullcontext():
        try:
            status = main()
        except SystemExit as end:
            status = end.code
    if isinstance(status, str):
        screen.errors[status] = None
    elif status and quiet and not screen.errors:
        screen.errors[screen.unexplained()] = None
    for error in screen.errors:
        print(error, file=sys.stderr)
    return 1 if isinstance(status, str) else status or 0


class _Screen:
    """Reads what Snakemake and its jobs write to standard error."""

    def __init__(self) -> None:
        self.errors: dict[str, None] = {}
        self._last: deque[str] = deque(maxlen=200)
        self._progress: dict[str, str] = {}
        self._shown = time.monotonic() - LOGGED_PROGRESS + 2

    @contextmanager
    def filtering(self) -> Iterator[None]:
        terminal, (reading, writing) = os.fdopen(os.dup(2), "w"), os.pipe()
        os.dup2(writing, 2)
        os.close(writing)
        reader = threading.Thread(target=self._read, args=[reading, terminal], daemon=True)
        reader.start()
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(terminal.fileno(), 2)
            reader.join(5)
            print("\033[K" * terminal.isatty(), end="", file=terminal, flush=True)

    def _read(self, pipe: int, terminal: TextIO) -> None:
        for line in map(str.rstrip, os.fdopen(pipe, errors="replace")):
            self._last.append(line)
            if line.startswith("error: "):
                self.errors[line] = None
            elif line.startswith("Nothing to be done"):
                print("Nothing to be done: the results are up to date.", file=terminal, flush=True)
            elif steps := re.match(r"\d+ of \d+ steps", line):
                going = {name: p for name, p in self._progress.items() if name and not _is_done(p)}
                self._progress = {"": steps[0]} | going
                self._show(terminal)
            elif line.startswith("progress: "):
                self._progress[line.split(":")[1]] = line.removeprefix("progress: ")
                self._show(terminal)

    def _show(self, terminal: TextIO) -> None:
        line = "; ".join(self._progress.values())
        if terminal.isatty():  # The cursor goes back, so that any other output overwrites the line.
            line = line[: shutil.get_terminal_size().columns - 1]
            print(f"\033[K{line}\r", end="", file=terminal, flush=True)
        elif time.monotonic() - self._shown > LOGGED_PROGRESS:
            self._shown = time.monotonic()
            print(line, file=terminal, flush=True)

    def unexplained(self) -> str:
        """The cause of a failure that no job has put into words."""
        log = "\n".join(self._last)
        if "on user request" in log or "KeyboardInterrupt" in log:
            return f"error: {INTERRUPTED}"
        for file in re.findall(r"^\s*log: (\S+)", log, re.M) if "RuleException" in log else ():
            said = Path(file).read_text(errors="replace").splitlines() or ["the job was killed"]
            return f"error: {said[-1][:500]} (see {file})"
        raised = _RAISED.findall(log)
        cause = " ".join((raised or list(self._last)[-1:] or ["the run failed"])[0].split())
        return f"error: {cause} (--verbose shows Snakemake's log)"


def _is_done(progress: str) -> bool:
    return bool(re.search(r": ([\d,]+) of \1 done", progress))
