"""A study as the rules see it: inputs, outputs, fingerprints and commands."""

import atexit
import re
import shlex
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from answerswap.archive.contents import project_files
from answerswap.errors import StudyError
from answerswap.hashing import digest, fingerprint
from answerswap.labels.standard import label_inputs
from answerswap.launch.outline import checked_conditions
from answerswap.study import paths
from answerswap.study.config import Analysis, Config
from answerswap.study.config_file import config_path, load_config
from answerswap.study.outputs import (
    FIGURES,
    TABLES,
    allowed,
    figure_files,
    lacking,
    targets,
)
from answerswap.traces.load import trace_inputs, trace_settings


class Study:
    """Made while the Snakefile is parsed, so bad input stops a run before any job starts."""

    def __init__(self, overrides: object, deployment: Iterable[object]) -> None:
        if overrides:
            raise StudyError("--config and --configfile are not used; edit the study's config.yaml")
        self.started = time.time()
        self.root = paths.workflow_root()
        self.config = config = load_config()
        self.conditions = checked_conditions(config)
        self.tables = allowed(TABLES, self.conditions)
        self.trace_inputs, self.label_inputs = trace_inputs(config), label_inputs(config)
        self.recorded = [config.recorded] if config.recorded else []
        self.claims = [config.claims] if config.claims else []
        in_conda = "conda" in map(str, deployment)
        self._python = _conda_python() if in_conda else f"exec {shlex.quote(sys.executable)}"

    def targets(self) -> list[Path]:
        return targets(self.config, self.conditions)

    def table_jobs(self) -> list[str]:
        return sorted({TABLES[name].job for name in self.tables})

    def table_files(self, job: str | None = None) -> list[Path]:
        return [paths.table(name) for name in self.tables if job in (None, TABLES[name].job)]

    def figure_files(self) -> list[Path]:
        return figure_files(self.conditions)

    def figure_tables(self, name: str) -> list[Path]:
        if gap := lacking(FIGURES, self.conditions).get(name):
            sys.exit(f"error: the {name} figure needs {gap}, which this study lacks")
        return [paths.table(table) for table in FIGURES[name].tables]

    def usage_files(self, *roles: str) -> list[Path]:
        return [paths.usage(role, name) for role in roles for name in self.config.roles[role]]

    def depends(self, stage: str, *keys: str, files: Sequence[Path] = ()) -> str:
        """A hash of a stage's code, some config keys and some files. A job reruns if it changes."""
        settings = self.config.model_dump(include=set(keys))
        return fingerprint(stage, settings, [self.root / "scripts", *files])

    def depends_on_traces(self, stage: str, *keys: str, files: Sequence[Path] = ()) -> str:
        own = self.depends(stage, *keys, files=[*self.config.trace_files(), *files])
        return digest(own, trace_settings(self.config))

    def depends_on_labels(self, stage: str, *keys: str, files: Sequence[Path] = ()) -> str:
        return self.depends_on_traces(stage, *keys, files=[*self.config.annotation_files(), *files])

    def depends_on_monitor(self, name: str) -> str:
        files = self.config.monitor_files(name)
        shared = self.depends_on_labels("verdicts", "extra_conditions", "prompts", files=files)
        return digest(shared, self.config.monitors[name].model_dump(), self.conditions)

    def depends_on_analysis(self) -> str:
        return digest(self.depends("analysis", *Analysis.model_fields), self.conditions)

    def depends_on_notebook(self, name: str) -> str:
        return self.depends("figures", files=[self.root / "notebooks" / f"{name}.ipynb"])

    def depends_on_everything(self, stage: str) -> str:
        files = [config_path(), *self.config.input_files()]
        return self.depends(stage, *Config.model_fields, files=files)

    def depends_on_project(self) -> str:
        files = [*project_files().values(), paths.CACHE]
        return digest(self.depends_on_everything("archive"), self.depends("archive", files=files))

    def script(self, name: str, *arguments: str) -> str:
        """The shell command for a script. `arguments` may hold Snakemake's placeholders."""
        script = shlex.quote(str(self.root / "scripts" / f"{name}.py"))
        command = f"ANSWERSWAP_LAUNCHER_PID=$PPID {self._python} -P {script}"
        escaped = command.replace("{", "{{").replace("}", "}}")
        return " ".join([escaped, *arguments, "2> >(tee -i {log} >&2)"])


def _conda_python() -> str:
    """The conda environment holds the libraries. A link adds this package, and nothing else."""
    link = paths.STATE / "lib" / "answerswap"
    if link.resolve() != paths.PACKAGE:
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(paths.PACKAGE)
    return f"PYTHONPATH={shlex.quote(str(link.parent.absolute()))} exec python"


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint."""
    return "|".join(map(re.escape, names)) or "(?!)"


def repeat_errors_at_exit(since: float) -> None:
    """Put the failed jobs' own messages below Snakemake's account of them."""

    @atexit.register
    def repeat() -> None:
        logs = (log for log in paths.files_under(Path("logs")) if log.stat().st_mtime >= since)
        for log in logs:
            for message in re.findall("^error: .*", log.read_text(errors="replace"), re.M):
                print(f"\n{message}", file=sys.stderr)
