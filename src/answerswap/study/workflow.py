"""A study as the rules see it. The config is read once, so all of a run's jobs share one."""

import atexit
import fcntl
import json
import os
import re
import shlex
import signal
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from answerswap.analysis.catalogue import FIGURES, TABLES, allowed, features, lacking
from answerswap.bundle import PACKAGE, ROOT, versions
from answerswap.errors import InputError, StudyError
from answerswap.hashing import digest, file_digest
from answerswap.settings.audit import Analysis
from answerswap.study import freshness, paths
from answerswap.study.config_file import config_path, load_config
from answerswap.study.secrets import keep_keys_back, sealed
from answerswap.tabular.text import check_file, files_under

ANALYSIS = tuple(Analysis.model_fields)
_STARTED_WITH = "ANSWERSWAP_STUDY"


class Study:
    """Made while the Snakefile is parsed, so bad input stops a run before any job starts."""

    def __init__(self, workflow: Any) -> None:
        if workflow.config:
            raise StudyError("--config and --configfile are not used; edit the study's config.yaml")
        self._workflow, path = workflow, config_path()
        building = workflow.is_main_process and not workflow.output_settings.dryrun
        if building:
            self._lock = _locked()
            freshness.remove_unvouched()
            atexit.register(freshness.record_outputs, workflow)
        try:
            self.config = config = load_config()
            self.hashes = {file: _checked_hash(file) for file in config.input_files()}
            self._config_hash = file_digest(path)
            self._code = _code_hash()
            state = digest(self._config_hash, self.content(*self.hashes))
            self.has = self._features(state)
        except InputError as error:
            moved = f"\nThe last run's results were moved to {freshness.SET_ASIDE}/."
            raise StudyError(f"{error}{moved * (building and freshness.set_aside())}") from None
        # On a cluster, each job parses the Snakefile again.
        if workflow.is_main_process:
            os.environ[_STARTED_WITH] = state
        elif os.environ.get(_STARTED_WITH, state) != state:
            raise StudyError("the config or an input was edited during the run; run again")
        self.conditions = [name for name in config.definitions if name in self.has]
        self.tables = allowed(TABLES, self.has) if config.has_verdicts else []
        self.figures = allowed(FIGURES, self.has) if config.has_verdicts else []
        for target in sys.argv[1:]:  # Snakemake has not parsed its targets yet.
            self._refuse_if_skipped(Path(target))
        in_conda = "conda" in map(str, workflow.deployment_settings.deployment_method)
        python = _conda_python() if in_conda else f"exec {shlex.quote(sys.executable)}"
        self.python = lambda _: f"ANSWERSWAP_LAUNCHER=$PPID {python} -P"

    def content(self, *files: Path | None) -> str:
        """Return a param: one hash of the code and of these files."""
        return digest(self._code, [self.hashes.get(f) or file_digest(f) for f in files if f])

    def _features(self, key: str) -> list[str]:
        """Check all input. The result is remembered, so that an idle run imports no pandas."""
        memo = paths.STATE / "checked.json"
        with suppress(OSError, ValueError, KeyError):
            return json.loads(memo.read_bytes())[key]
        from answerswap.published.claims import read_claims
        from answerswap.study.stages import prepared_outline

        prepared = prepared_outline(self.config)
        if self.config.claims:
            read_claims(self.config.claims)
        steps = prepared.intake.steps_labelled
        has = features(self.config, prepared.conditions, steps, prepared.recorded_scores)
        paths.STATE.mkdir(exist_ok=True)
        memo.write_text(json.dumps({key: has}))
        return has

    def _refuse_if_skipped(self, target: Path) -> None:
        gaps = {"figures": lacking(FIGURES, self.has), "tables": lacking(TABLES, self.has)}
        if gap := gaps.get(target.parent.name, {}).get(target.stem):
            kind = target.parent.name[:-1]
            raise StudyError(f"the {target.stem} {kind} needs {gap}, which this study lacks")

    def settings(self, *keys: str, model: str = "") -> Callable[[Any], str]:
        """Return a param: these keys of the config, as JSON. A job sees no others.

        `model` is a role. Of its models, the job gets only the one that its wildcard names.
        """

        def handed(wildcards: Any) -> str:
            chosen = self.config.model_dump(mode="json", include=set(keys), exclude_unset=True)
            for role, models in self.config.roles.items():
                if role in (*keys, model):
                    chosen[role] = {
                        n: sealed(m)
                        for n, m in models.items()
                        if role in keys or n == wildcards.name
                    }
            return json.dumps(chosen)

        return handed

    def prices(self, _: Any) -> str:
        """A param: every model's price, which a job needs only under a budget for the study."""
        models = (
            (f"{role}/{n}", m) for role, own in self.config.roles.items() for n, m in own.items()
        )
        return json.dumps(
            {n: m.price.model_dump() for n, m in models if m.price and self.config.budget}
        )

    def inputs(self, _: Any) -> str:
        """A param: each input's hash as the run began, by a name that holds no user's name."""
        names = {
            file: file.name if file.is_absolute() or ".." in file.parts else str(file)
            for file in self.hashes
        }
        return json.dumps({names[file]: content for file, content in self.hashes.items()})

    def usage(self, *roles: str) -> list[str]:
        """Return the record of usage of each model in these roles."""
        return [
            f"results/usage/{role}/{name}.json"
            for role in roles
            for name in self.config.roles[role]
        ]

    def start(self) -> None:
        """Get ready for the first job."""
        freshness.remove_outdated(self._workflow)
        if self._workflow.non_local_exec:
            keep_keys_back(self.config)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, _Stopper.stop)

    def finish(self) -> None:
        """Fail a run whose results are partial, or whose input changed under it."""
        if stops := freshness.budget_stops():
            sys.exit(
                f"error: {'; '.join(stops)}. The results are partial: they cover the complete"
                " questions. Raise budget, or lower max_tokens, and the same command goes on."
            )
        for file, content in {config_path(): self._config_hash, **self.hashes}.items():
            if not file.exists() or file_digest(file) != content:
                print(f"{file} was edited during the run. Run again for results that follow it.")


class _Stopper:
    """Snakemake would let its jobs go on calling after SIGTERM."""

    stopping = False

    @classmethod
    def stop(cls, number: int, _: object) -> None:
        if cls.stopping and number != signal.SIGINT:
            return
        for job in psutil.Process().children():
            with suppress(psutil.Error):
                job.send_signal(signal.SIGKILL if cls.stopping else signal.SIGTERM)
        if not cls.stopping:
            cls.stopping = True
            raise KeyboardInterrupt


def _locked() -> Any:
    """A lock that the system drops however the process ends. Snakemake's outlives `kill -9`."""
    paths.STATE.mkdir(exist_ok=True)
    lock = (paths.STATE / "run.lock").open("w")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise StudyError(f"another run is working in {Path.cwd()}") from None
    return lock


def _checked_hash(file: Path) -> str:
    check_file(file)
    if file.resolve().is_relative_to(paths.RESULTS.resolve()):
        raise InputError(file, f"runs overwrite {paths.RESULTS}/, so copy this input elsewhere")
    return file_digest(file)


def _code_hash() -> str:
    folders = [
        *(p for p in sorted(PACKAGE.iterdir()) if p.name not in ("bundled", "__pycache__")),
        ROOT / "scripts",
    ]
    return digest(versions(), [file_digest(file) for path in folders for file in files_under(path)])


def declared(*files: Path | None) -> list[str]:
    """Return files as a rule's input. Snakemake reads braces as wildcards, so those get a link."""
    names = []
    for file in filter(None, files):
        if "{" in str(file):
            link = paths.STATE / "inputs" / f"{digest(file)[:16]}{file.suffix}"
            link.parent.mkdir(parents=True, exist_ok=True)
            if link.resolve() != file.resolve():
                link.unlink(missing_ok=True)
                link.symlink_to(file.resolve())
            file = link
        names.append(str(file))
    return names


def script(name: str) -> str:
    """Return the file of a script."""
    return declared(ROOT / "scripts" / f"{name}.py")[0]


def _conda_python() -> str:
    """The conda environment holds the libraries. A link adds this package, and nothing else."""
    link = paths.STATE / "lib" / "answerswap"
    if link.resolve() != PACKAGE:
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(PACKAGE)
    return f"PYTHONPATH={shlex.quote(str(link.parent.absolute()))} exec python"


def one_of(names: Iterable[str]) -> str:
    """Return a wildcard constraint."""
    return "|".join(map(re.escape, names)) or "(?!)"
