"""An old result never passes for a new one, and nobody else's file is deleted.

Each job records the hash of what it wrote. Which of those files are out of date is for Snakemake
to say, from the rules' inputs and params.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

from answerswap.bundle import ROOT
from answerswap.calls.reads import content_hash
from answerswap.hashing import file_digest
from answerswap.study import paths
from answerswap.tabular.text import files_under, write_text

# Inside Snakemake's own folder, so that its records and these are copied and lost together.
_WRITTEN = Path(".snakemake/answerswap/written")
_CONFIRMED = Path(".snakemake/answerswap/state")  # The state that the outputs were last checked in.


def record(file: Path) -> None:
    """Note that a job wrote this file. A log is still growing, so it gets no hash."""
    write_text(_WRITTEN / file, "" if file.suffix == ".log" else file_digest(file))


def _is_ours(file: Path) -> bool:
    note = _WRITTEN / file
    return note.is_file() and file.is_file() and note.read_text() in ("", file_digest(file))


def _move(files: list[Path], folder: Path) -> None:
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, folder / file)


def set_aside_foreign() -> None:
    """Move whatever no job wrote out of the places that jobs write to, and say so."""
    if foreign := [file for file in paths.existing_outputs() if not _is_ours(file)]:
        folder = paths.SET_ASIDE / datetime.now().strftime("%Y-%m-%d-%H%M%S-%f")
        _move(foreign, folder)
        more = f" and {len(foreign) - 3} more" if foreign[3:] else ""
        named = ", ".join(map(str, foreign[:3])) + more
        print(f"Set aside in {folder}/, since no run here is known to have written them: {named}.")


def hide_results() -> bool:
    """Move the results out of sight, for input too bad to run on. Return whether there were any."""
    results = [f for f in paths.existing_outputs() if f.suffix != ".log" and _is_ours(f)]
    _move(results, paths.OUTDATED)
    return bool(results)


def remove_outdated(state: str) -> None:
    """Remove each result that a fresh build would not give, whatever this run's targets are.

    `state` is a hash of all that the rules' inputs and params come from.
    """
    for usage in paths.RESULTS.glob("usage/*/*.json"):
        if not _calls_still_hold(json.loads(usage.read_bytes())):
            usage.unlink()
    for note in files_under(_WRITTEN):
        if not note.relative_to(_WRITTEN).exists():  # What was made from it may be stale too.
            _CONFIRMED.unlink(missing_ok=True)
            note.unlink()
    if _CONFIRMED.exists() and _CONFIRMED.read_text() == state:
        return
    if results := {file for file in paths.existing_outputs() if file.suffix != ".log"}:
        for file in results - _up_to_date():
            file.unlink()
            (_WRITTEN / file).unlink()
    write_text(_CONFIRMED, state)


def _calls_still_hold(usage: dict[str, Any]) -> bool:
    """What only a job that calls a model can know: if it finished, and which files it rested on."""
    if usage["out_of_budget"] or usage["unstored"]:
        return False
    for file, (size, was) in usage["caches"].items():
        if not (Path(file).is_file() and file_digest(Path(file), size) == was):
            return False
    return all(content_hash(name) == was for name, was in usage["reads"].items())


def _up_to_date() -> set[Path]:
    """Ask Snakemake, in a dry run for every output, which files need no update."""
    command = [sys.executable, "-P", "-m", "snakemake", "every_output", "--summary", "--dry-run"]
    command += ["--snakefile", str(ROOT / "Snakefile"), "--nolock", "--rerun-incomplete"]
    command += ["--rerun-triggers", "mtime", "params", "input", "code"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("SNAKEMAKE_")}
    summary = subprocess.run(command, env=env, capture_output=True, text=True).stdout
    table = [line for line in summary.splitlines() if "\t" in line]  # Its log stands there too.
    rows = csv.DictReader(table, delimiter="\t")
    return {Path(row["output_file"]) for row in rows if row.get("plan") == "no update"}
