"""Writing the archive. The same contents give the same bytes."""

import hashlib
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from answerswap.archive.contents import CHECKSUMS, FROZEN, project_files
from answerswap.documents.report import render_report
from answerswap.errors import StudyError
from answerswap.hashing import digest
from answerswap.study import paths
from answerswap.study.config import Analysis, Config
from answerswap.study.config_file import config_path
from answerswap.study.outputs import targets
from answerswap.tabular.results import csv_text, read_result

Members = dict[str, Path | bytes]

TOP = "answerswap-archive"
_SHOW_TEXT = (paths.ANNOTATE, paths.ADJUDICATE, paths.VERDICTS, paths.REPORT)
_README = b"""# A frozen answerswap study

`frozen/` holds the results; start with `frozen/results/report.html`. `code/` holds the software
that made them. To check the checksums, rebuild the study and compare the numbers, with Python 3.11
or newer and no key:

    make -C code setup
    code/.venv/bin/answerswap verify .

The licence in `code/` covers the software, not this study's data.
"""


def write_archive(config: Config, *conditions: str) -> None:
    if not config.has_verdicts:
        raise StudyError("an archive needs verdicts; add monitors or recorded to the config")
    # The published study is the project itself. Any other stands beside a copy of it.
    code = "" if config.claims else "code/"
    members: Members = {code + name: file for name, file in project_files().items()}
    if code:
        members["README.md"] = _README
    outputs = [f for f in targets(config, conditions) if config.share_text or f not in _SHOW_TEXT]
    outputs += [paths.usage(role, name) for role, models in config.roles.items() for name in models]
    members |= {f"{FROZEN}/{file}": file for file in outputs}
    members |= _whole_study(config) if config.share_text else _without_text(config, conditions)
    _write_zip(paths.ARCHIVE, members)


def _whole_study(config: Config) -> Members:
    """Inputs and cache. An input from outside the folder moves in, and the config follows."""

    def inside(path: Path) -> Path:
        if path.is_absolute() or ".." in path.parts:
            return Path("external", digest(path.resolve().parent.name)[:8], path.name)
        return path

    installed = {f for m in config.monitors.values() if not m.script for f in m.sources()}
    files = [file for file in config.input_files() if file not in installed]
    members: Members = {inside(file).as_posix(): file for file in files}
    moved = {file: inside(file) for file in files if file != inside(file)}
    if len(members) < len({file.resolve() for file in files}):
        raise StudyError("two inputs outside the study's folder share a name; copy them into it")
    if config.annotations and (
        strays := [moved[f] for f in config.annotation_files() if f in moved]
    ):
        moved[config.annotations] = strays[0].parent
    members[config_path().as_posix()] = (
        _yaml(_repointed(yaml.safe_load(config_path().read_bytes()), moved))
        if moved
        else config_path()
    )
    caches = (paths.cache(role, name) for role, models in config.roles.items() for name in models)
    return members | {file.as_posix(): file for file in caches if file.exists()}


def _repointed(setting: Any, moved: Mapping[Path, Path]) -> Any:
    if isinstance(setting, dict):
        return {key: _repointed(value, moved) for key, value in setting.items()}
    if isinstance(setting, str):
        path, colon, function = setting.partition(":")
        if Path(path) in moved:
            return f"{moved[Path(path)]}{colon}{function}"
    return setting


def _without_text(config: Config, conditions: Sequence[str]) -> Members:
    """The same study as labels and recorded verdicts, which rebuilds the same numbers."""
    verdicts = read_result(paths.VERDICTS).drop(columns=["reason", "canary"], errors="ignore")
    settings = config.model_dump(
        mode="json", include=set(Analysis.model_fields), exclude_defaults=True
    )
    recorded = {"traces": "labels.csv", "recorded": "verdicts.csv", "conditions": list(conditions)}
    report = render_report(config, conditions, with_text=False)
    return {
        "config.yaml": _yaml(settings | recorded),
        "labels.csv": paths.TRACES,
        "verdicts.csv": csv_text(verdicts.convert_dtypes()).encode(),
        f"{FROZEN}/config.yaml": config_path(),
        f"{FROZEN}/{paths.REPORT}": report.encode(errors="replace"),
    }


def _yaml(settings: object) -> bytes:
    return yaml.safe_dump(settings, sort_keys=False).encode()


def write_offline_archive(config: Config) -> None:
    lock = paths.workflow_root() / "envs" / "requirements.txt"
    with zipfile.ZipFile(paths.ARCHIVE) as archive:
        members: Members = {n.removeprefix(f"{TOP}/"): archive.read(n) for n in archive.namelist()}
    del members[CHECKSUMS]
    with tempfile.TemporaryDirectory() as folder:
        fetch = ["pip", "wheel", "--quiet", "--no-deps", "-r", str(lock), "--wheel-dir", folder]
        if subprocess.run([sys.executable, "-m", *fetch]).returncode:
            raise StudyError("pip could not fetch the locked wheels")
        wheels = "wheels" if config.claims else "code/wheels"
        members |= {f"{wheels}/{wheel.name}": wheel for wheel in Path(folder).iterdir()}
        _write_zip(paths.OFFLINE_ARCHIVE, members)


def _write_zip(path: Path, members: Members) -> None:
    with zipfile.ZipFile(path, "w") as archive:

        def add(name: str, content: bytes) -> None:
            entry = zipfile.ZipInfo(f"{TOP}/{name}")  # Dated 1980, whenever it is built.
            entry.external_attr = 0o100644 << 16
            packed = zipfile.ZIP_STORED if name.endswith(".whl") else zipfile.ZIP_DEFLATED
            archive.writestr(entry, content, packed)

        sums = []
        for name, member in sorted(members.items()):
            content = member if isinstance(member, bytes) else member.read_bytes()
            sums.append(f"{hashlib.sha256(content).hexdigest()}  {name}\n")
            add(name, content)
        add(CHECKSUMS, "".join(sums).encode())
