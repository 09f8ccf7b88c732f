"""Checking an unpacked archive, in the working directory."""

import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from answerswap.errors import InputError, StudyError
from answerswap.hashing import file_digest
from answerswap.study.config_file import load_config
from answerswap.study.contents import CHECKSUMS, FROZEN
from answerswap.study.ending import csv_rows
from answerswap.tabular.text import read_json, read_text

# What installing or building in the archive's folder leaves there. No rebuild here reads any of it.
_BY_PRODUCTS = {".venv", "__pycache__", ".snakemake", ".answerswap", ".DS_Store", ".writer.lock"}
_BUILT = {"results", "figures", "logs", "set-aside"}


def verify_archive(verbose: bool) -> Iterator[str]:
    """Yield a line for each check that passes, and raise at the first that fails."""
    listed = _checked_files()
    yield f"All {len(listed)} checksums match, and no file is unlisted."
    # With no key, a cache that lacks a reply fails the rebuild, and nobody pays for it.
    keys = {model.api_key_env for model in load_config().accounts.values()}
    with tempfile.TemporaryDirectory() as name:
        for file in listed:
            if file.parts[0] not in (FROZEN, "code", "wheels", *_BUILT):
                (name / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, name / file)
        command = [sys.executable, "-P", "-m", "answerswap", "run", name]
        command += ["--verbose"] if verbose else []
        subprocess.run(command, env={k: v for k, v in os.environ.items() if k not in keys})
        frozen, rebuilt = Path(FROZEN, "results"), Path(name, "results")
        if not (rebuilt / "report.html").exists():
            raise StudyError("the archive could not be rebuilt")
        tables = {f.relative_to(top) for top in (frozen, rebuilt) for f in top.glob("tables/*")}
        tables |= {Path(name) for name in ("traces.csv", "claims.csv") if (rebuilt / name).exists()}
        for table in sorted(tables):
            _compare_table(frozen / table, rebuilt / table)
        if (frozen / "verdicts.csv").exists():
            _compare_table(frozen / "verdicts.csv", rebuilt / "verdicts.csv", skip="reason")
        old, new = read_json(frozen / "numbers.json"), read_json(rebuilt / "numbers.json")
    for key in old | new:
        if not _same(old.get(key), new.get(key)):
            cause = f"{key} is {old.get(key)}, but rebuilds as {new.get(key)}"
            raise InputError(frozen / "numbers.json", cause)
    counts = f"All {len(tables)} tables and all {len(old):,} numbers"
    yield f"Rebuilt from nothing. {counts} equal the frozen ones."


def _checked_files() -> list[Path]:
    listed = {}
    for line in read_text(Path(CHECKSUMS)).splitlines():
        expected, _, name = line.partition("  ")
        file = Path(name)
        inside = not file.is_absolute() and ".." not in file.parts
        if not (inside and file.is_file() and file_digest(file) == expected):
            raise InputError(file, f"missing, or not the file that {CHECKSUMS} lists")
        listed[file] = expected
    for folder, folders, files in os.walk("."):
        folders[:] = set(folders) - _BY_PRODUCTS - (_BUILT if folder == "." else set())
        for file in (Path(folder, name) for name in sorted(set(files) - _BY_PRODUCTS)):
            if file not in listed and file != Path(CHECKSUMS):
                raise InputError(file, f"not listed in {CHECKSUMS}, so no part of the archive")
    return list(listed)


def _same(old: object, new: object) -> bool:
    """Last digits may vary between platforms."""
    try:
        return old == new or math.isclose(float(str(old)), float(str(new)), abs_tol=1e-9)
    except ValueError:
        return False


def _compare_table(frozen: Path, rebuilt: Path, skip: str = "") -> None:
    if not frozen.exists():
        raise InputError(frozen, "missing from the archive, though the study gives this table")
    # Whether a monitor has scores is not known before it is called, so its table may be empty.
    old, new = (csv_rows(file) if file.exists() else [] for file in (frozen, rebuilt))
    for number, (before, after) in enumerate(zip_longest(old, new, fillvalue=dict[str, str]()), 2):
        for column in (before | after).keys() - {skip}:
            if not _same(before.get(column), after.get(column)):
                cause = f"{column} is {before.get(column)}, but rebuilds as {after.get(column)}"
                raise InputError(frozen, cause, f"row {number}")
