"""A study as the rules see it. Its files are read once, so all of a run's jobs share one config."""

import json
import re
import shlex
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from answerswap.analysis.catalogue import FIGURES, TABLES, allowed, lacking
from answerswap.bundle import PACKAGE, ROOT, versions
from answerswap.calls.folder import renewals_in
from answerswap.errors import StudyError
from answerswap.hashing import digest, file_digest
from answerswap.study import paths
from answerswap.study.config import Config
from answerswap.study.config_file import config_path
from answerswap.study.contents import project_files
from answerswap.study.secrets import sealed
from answerswap.tabular.text import check_file, files_under, write_text


class Study:
    """A config and the hashes of its files. `in_conda`: its jobs run in a conda environment."""

    def __init__(self, config: Config, in_conda: bool) -> None:
        self.config, self._in_conda = config, in_conda
        inputs = config.input_files()
        for file in inputs:
            if file.resolve().is_relative_to(paths.RESULTS.resolve()):  # And nothing is touched.
                raise StudyError(f"{file}: runs overwrite results/, so copy this input elsewhere")
        for file in inputs:
            check_file(file)
        self.hashes = {file: file_digest(file) for file in (*inputs, config_path())}
        self._code = _code_hash()
        self.identity = self.content(*self.hashes)
        self.renewals = renewals_in(paths.CACHE)
        self.has = self._features()
        self.conditions = [name for name in config.definitions if name in self.has]
        self.tables = allowed(TABLES, self.has) if config.has_verdicts else []
        self.figures = allowed(FIGURES, self.has) if config.has_verdicts else []

    def _features(self) -> list[str]:
        """Check all input. The result is remembered, so that an idle run imports no pandas."""
        memo = paths.STATE / "features.json"
        with suppress(OSError, ValueError, KeyError):
            return json.loads(memo.read_bytes())[self.identity]
        from answerswap.study.stages import prepared_outline

        has = prepared_outline(self.config).features
        write_text(memo, json.dumps({self.identity: has}))
        return has

    def refuse_skipped(self, targets: Iterable[str]) -> None:
        """Raise for a target that is a figure or a table which the study goes without."""
        gaps = {"figures": lacking(FIGURES, self.has), "tables": lacking(TABLES, self.has)}
        for target in map(Path, targets):
            if gap := gaps.get(target.parent.name, {}).get(target.stem):
                kind = target.parent.name.removesuffix("s")
                raise StudyError(f"the {target.stem} {kind} needs {gap}, which this study lacks")

    def state(self) -> str:
        """Return a hash of all that any rule's inputs and params come from."""
        times = [file.stat().st_mtime_ns for file in self.hashes]
        return digest(self.identity, times, self.content(*project_files().values()), self.renewals)

    def content(self, *files: Path | None) -> str:
        """Return a param: one hash of the code and of these files."""
        return digest(self._code, [self.hashes.get(f) or file_digest(f) for f in files if f])

    def given(self, *keys: str, role: str = "", **values: object) -> Callable[[Any], str]:
        """Return a param: a script's arguments as JSON, with the code's hash.

        Args:
            keys: Those of the config that make up its `settings`. It sees no others.
            role: Of its models, `settings` has only the one that the wildcard names.
            values: Its other arguments.
        """

        def as_json(wildcards: Any) -> str:
            settings = self.config.model_dump(mode="json", include=set(keys), exclude_unset=True)
            for each, models in self.config.roles.items():
                if each == role:
                    settings[each] = {wildcards.name: sealed(models[wildcards.name])}
                elif each in keys:
                    settings[each] = {name: sealed(model) for name, model in models.items()}
            return json.dumps({"settings": settings, "code": self._code} | values)

        return as_json

    def command(self, wildcards: Any, input: Any, output: Any) -> str:
        """A param: the start of the command that runs a rule's script on its named files."""
        files = dict(input.items()) | dict(output.items())
        files["outputs"] = list(output)
        python = _conda_python() if self._in_conda else f"exec {shlex.quote(sys.executable)}"
        arguments = shlex.join([files.pop("script"), json.dumps(files)])
        return f"ANSWERSWAP_LAUNCHER=$PPID {python} -P {arguments}"

    @property
    def prices(self) -> dict[str, Any]:
        """Every model's price, which a job needs only if there is a budget."""
        budgets = [self.config.budget, *(model.budget for model in self.config.accounts.values())]
        prices = self.config.prices if any(budgets) else {}
        return {account: price.model_dump() for account, price in prices.items()}

    @property
    def inputs(self) -> dict[str, str]:
        """Each input's hash as the run began, by a name that holds no user's name."""
        return {
            file.name if file.is_absolute() or ".." in file.parts else str(file): self.hashes[file]
            for file in self.config.input_files()
        }

    def usage(self, *roles: str) -> list[str]:
        """Return the record of usage of each model in these roles."""
        names = [f"{role}/{name}" for role in roles for name in self.config.roles[role]]
        return [f"results/usage/{name}.json" for name in names]


def _code_hash() -> str:
    parts = sorted(set(PACKAGE.iterdir()) - {PACKAGE / "bundled", PACKAGE / "__pycache__"})
    files = [file for part in (*parts, ROOT / "scripts") for file in files_under(part)]
    return digest(versions(), list(map(file_digest, files)))


def _linked(link: Path, target: Path) -> Path:
    if link.resolve() != target.resolve():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(target.resolve())
    return link


def declared(*files: Path | None) -> list[str]:
    """Return files as a rule's input. Snakemake reads braces as wildcards, so those get a link."""
    names = []
    for file in filter(None, files):
        if "{" in str(file):
            file = _linked(paths.STATE / "inputs" / f"{digest(file)[:16]}{file.suffix}", file)
        names.append(str(file))
    return names


def script(name: str) -> str:
    """Return the file of a script."""
    return declared(ROOT / "scripts" / f"{name}.py")[0]


def _conda_python() -> str:
    """The conda environment holds the libraries. A link adds this package, and nothing else."""
    folder = _linked(paths.STATE / "lib" / "answerswap", PACKAGE).parent.absolute()
    return f"PYTHONPATH={shlex.quote(str(folder))} exec python"


def one_of(names: Iterable[str]) -> str:
    """Return a wildcard constraint."""
    return "|".join(map(re.escape, names)) or "(?!)"
