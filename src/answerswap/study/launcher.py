"""Starting Snakemake on a study's folder."""

import fcntl
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from answerswap.errors import InputError, StudyError
from answerswap.study import paths
from answerswap.study.config_file import config_path

CORES = 8


def enter(folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(folder, "no such folder; `answerswap init DIR` starts a study")
    os.chdir(folder)
    config_path()


def run_snakemake(arguments: Sequence[str]) -> int:
    """Run in this process, holding a lock that the system drops however the process ends.

    Snakemake's own lock is a file that outlives `kill -9`.
    """
    from snakemake.cli import main

    root = paths.workflow_root()
    paths.STATE.mkdir(exist_ok=True)
    with (paths.STATE / "run.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StudyError(f"another run is working in {Path.cwd()}") from None
        given = [
            str(root / "profiles" / word) if (before, word) == ("--profile", "slurm") else word
            for before, word in zip(["", *arguments], arguments, strict=False)
        ]
        sys.argv = [
            *("snakemake", "--snakefile", str(root / "Snakefile"), "--cores", str(CORES)),
            *("--keep-going", "--rerun-incomplete", "--nolock", *given),
        ]
        try:
            main()
        except SystemExit as end:
            if isinstance(end.code, str):
                raise
            return end.code or 0
    return 0
