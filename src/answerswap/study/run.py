"""One run of the workflow in a study's folder, from its lock to its last words."""

import fcntl
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from answerswap.errors import InputError, StudyError
from answerswap.hashing import file_digest
from answerswap.study import freshness, paths
from answerswap.study.config_file import load_config
from answerswap.study.secrets import keep_keys_back
from answerswap.study.workflow import Study
from answerswap.tabular.text import read_json

_STARTED_WITH = "ANSWERSWAP_STUDY"


def begin(workflow: Any) -> Study:
    """Return the study, with its folder locked and holding no stale result.

    It is called while the Snakefile is parsed, so bad input stops a run before any job starts.
    """
    if workflow.config:
        raise StudyError("--config and --configfile are not used; edit the study's config.yaml")
    building = workflow.is_main_process and not workflow.output_settings.dryrun
    if building:
        _lock_folder()
    try:
        in_conda = "conda" in map(str, workflow.deployment_settings.deployment_method)
        study = Study(load_config(), in_conda)
    except InputError as error:
        if building and freshness.hide_results():
            moved = f"The last run's results were moved to {paths.OUTDATED}/."
            raise StudyError(f"{error}\n{moved}") from None
        raise
    study.refuse_skipped(sys.argv[1:])  # Snakemake has not parsed its targets yet.
    if workflow.is_main_process:
        os.environ[_STARTED_WITH] = study.identity
    elif os.environ.get(_STARTED_WITH, study.identity) != study.identity:  # A job on a cluster.
        raise StudyError("the config or an input was edited during the run; run again")
    if building:
        freshness.set_aside_foreign()
        freshness.remove_outdated(study.state())
    return study


def _lock_folder() -> None:
    """The system drops this lock however the process ends. Snakemake's outlives `kill -9`."""
    paths.STATE.mkdir(exist_ok=True)
    lock = os.open(paths.STATE / "run.lock", os.O_WRONLY | os.O_CREAT, 0o666)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise StudyError(f"another run is working in {Path.cwd()}") from None


def start(workflow: Any, study: Study) -> None:
    """Get ready for the first job. Snakemake alone would let jobs go on calling after SIGTERM."""
    if workflow.non_local_exec:
        keep_keys_back(study.config)
    stopping = False

    def stop(number: int, _: object) -> None:
        nonlocal stopping
        if stopping and number != signal.SIGINT:
            return
        for job in psutil.Process().children():
            with suppress(psutil.Error):
                job.send_signal(signal.SIGKILL if stopping else signal.SIGTERM)
        if not stopping:
            stopping = True
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, stop)


def finish(study: Study) -> None:
    """Fail a run whose results are partial, and say if its input changed under it."""
    usages = map(read_json, sorted(paths.RESULTS.glob("usage/*/*.json")))
    if stops := [usage["out_of_budget"] for usage in usages if usage["out_of_budget"]]:
        sys.exit(
            f"error: {'; '.join(stops)}. The results are partial: they cover the complete"
            " questions. Raise budget, or lower max_tokens, and the same command goes on."
        )
    for file, content in study.hashes.items():
        if not file.exists() or file_digest(file) != content:
            print(f"{file} was edited during the run. Run again for results that follow it.")
