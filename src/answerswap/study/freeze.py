"""Writing the archive. The same contents give the same bytes."""

import hashlib
import json
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from answerswap.calls.reads import path_of
from answerswap.errors import StudyError
from answerswap.hashing import digest
from answerswap.settings.audit import Analysis
from answerswap.study import paths
from answerswap.study.config import Config
from answerswap.study.contents import CHECKSUMS, FROZEN, project_files
from answerswap.study.pins import pinned_environment
from answerswap.tabular.results import csv_text, read_result

Members = dict[str, Path | bytes]

TOP = "answerswap-archive"
_SHOW_TEXT = ("annotate.html", "adjudicate.html", "remarks.csv", "verdicts.csv")
_NOT_CODE = ("config/", "data/", "tests/", "benchmarks/", "examples/smollm2/")
_README = b"""# A frozen answerswap study

`frozen/` holds the results; start with `frozen/results/report.html`. `code/` holds the software
that made them. To check the checksums, rebuild the study and compare the numbers, with Python 3.11
or newer and no key:

    make -C code setup
    code/.venv/bin/answerswap verify .

The licence in `code/` covers the software, not this study's data.
"""


def archive_members(
    config: Config, conditions: Sequence[str], results: Sequence[Path], usage: Sequence[Path]
) -> Members:
    """Return the archive's files by name.

    Args:
        config: The study's, with any settings that could hold a secret sealed.
        conditions: Those that it analysed.
        results: Its outputs, with the pages that have no text in them unless `share_text` is set.
        usage: What each model used.
    """
    members: Members = {**project_files(), **pinned_environment()}
    if not config.published:  # That study is the project itself. Any other stands beside it.
        inputs = {file.resolve() for file in config.input_files()}
        own = {name for name, file in project_files().items() if file.resolve() in inputs}
        code = {n: f for n, f in members.items() if n not in own and not n.startswith(_NOT_CODE)}
        for folder in ("config", "data"):  # The package cannot be built without these.
            code[f"{folder}/README.md"] = b"Left out of this archive.\n"
        members = {f"code/{name}": file for name, file in code.items()} | {"README.md": _README}
    for file in results:
        if config.share_text or file.name not in _SHOW_TEXT:
            members[f"{FROZEN}/{file}".replace("without_text/", "")] = file
    read, caches, unstored = set[str](), set[str](), False
    for file in usage:
        record = json.loads(file.read_bytes())
        read |= {name for name, was in record.pop("reads").items() if was and name[0] != "<"}
        caches.update(record.pop("caches"))
        unstored |= record.pop("unstored")
        members[f"{FROZEN}/{file}"] = json.dumps(record).encode()
    if not config.share_text:
        return members | _as_verdicts(config, conditions)
    modules = {name for name in read if name.startswith("./") and name.endswith(".py")}
    members |= _inputs(config, modules) | {name: Path(name) for name in caches}
    # A cache replays only under the very settings, and a function only beside all that it read.
    sealed = any("sealed" in model.extra_body for model in config.accounts.values())
    if sealed or unstored or read != modules:
        return members | _as_verdicts(config, conditions)
    settings = _moved_inside(config.model_dump(mode="json", exclude_unset=True), config)
    return members | {"config/config.yaml" if config.published else "config.yaml": _yaml(settings)}


def _inside(path: Path) -> Path:
    """An input from outside the study's folder moves in."""
    if path.resolve().is_relative_to(Path.cwd()) and (path.is_absolute() or ".." in path.parts):
        return path.resolve().relative_to(Path.cwd())
    if path.is_absolute() or ".." in path.parts:
        return Path("external", digest(path.resolve().parent.name)[:8], path.name)
    return path


def _inputs(config: Config, modules: set[str]) -> Members:
    files = [*config.input_files(), *(path_of(name).relative_to(Path.cwd()) for name in modules)]
    members: Members = {_inside(file).as_posix(): file for file in files}
    if len(members) < len({file.resolve() for file in files}):
        raise StudyError("two inputs outside the study's folder share a name; copy them into it")
    return members


def _moved_inside(settings: Mapping[str, Any], config: Config) -> Any:
    moved = {file: _inside(file) for file in config.input_files()}
    for folder in filter(None, (config.annotations, config.traces.path if config.traces else None)):
        moved.setdefault(folder, _inside(folder / "file").parent)

    def repointed(setting: Any) -> Any:
        if isinstance(setting, dict):
            return {key: repointed(value) for key, value in setting.items()}
        if isinstance(setting, str) and setting:
            file, _, function = setting.rpartition(":")
            if Path(setting) in moved:
                return str(moved[Path(setting)])
            if Path(file) in moved and file:
                return f"{moved[Path(file)]}:{function}"
        return setting

    return repointed(settings)


def _as_verdicts(config: Config, conditions: Sequence[str]) -> Members:
    """The same study as labels and recorded verdicts, which rebuilds the same numbers."""
    verdicts = read_result(paths.RESULTS / "verdicts.csv")
    verdicts = verdicts.drop(columns=["reason", "canary"], errors="ignore")
    prefix = "frozen-" if config.share_text else ""  # Apart from the user's own inputs.
    labels, recorded = f"{prefix}labels.csv", f"{prefix}verdicts.csv"
    keys = set(Analysis.model_fields)
    settings = config.model_dump(mode="json", include=keys, exclude_defaults=True)
    settings |= {"traces": labels, "recorded": recorded, "conditions": list(conditions)}
    return {
        "config.yaml": _yaml(settings),
        labels: paths.RESULTS / "traces.csv",
        recorded: csv_text(verdicts.convert_dtypes()).encode(),
    }


def _yaml(settings: object) -> bytes:
    return yaml.safe_dump(settings, sort_keys=False).encode()


def add_wheels(source: Path, target: Path) -> None:
    """Copy an archive, adding a wheel of each package that it pins."""
    with zipfile.ZipFile(source) as archive:
        contents = {name.removeprefix(f"{TOP}/"): archive.read(name) for name in archive.namelist()}
    del contents[CHECKSUMS]
    code = "" if "envs/requirements.txt" in contents else "code/"
    with tempfile.TemporaryDirectory() as folder:
        lock = Path(folder, "requirements.txt")
        lock.write_bytes(contents[f"{code}envs/requirements.txt"])
        fetch = ["pip", "wheel", "--quiet", "--no-deps", "-r", str(lock), "--wheel-dir", folder]
        pip = subprocess.run([sys.executable, "-m", *fetch], capture_output=True, text=True)
        if pip.returncode:
            cause = pip.stderr.strip().rpartition("\n")[2]
            raise StudyError(f"pip could not fetch the pinned wheels: {cause}")
        wheels = {f"{code}wheels/{wheel.name}": wheel for wheel in Path(folder).glob("*.whl")}
        write_zip(target, {**contents, **wheels})


def write_zip(path: Path, members: Members) -> None:
    """Write the members under one top folder, with their checksums."""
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
