"""Content hashes, which decide what is rebuilt and what is remembered."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from answerswap.study import paths

# The subpackages in order. Each imports only from those before it.
STAGES = (
    "study",
    "tabular",
    "calls",
    "pages",
    "traces",
    "labels",
    "verdicts",
    "analysis",
    "figures",
    "documents",
    "archive",
    "launch",
)


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _code_digest(stage: str) -> str:
    index = STAGES.index(stage)
    lock = paths.workflow_root() / "envs" / "requirements.txt"
    earlier = _code_digest(STAGES[index - 1]) if index else file_digest(lock)
    return digest(earlier, [file_digest(p) for p in paths.files_under(paths.PACKAGE / stage)])


def fingerprint(stage: str, settings: object = None, files: Iterable[Path] = ()) -> str:
    """Changes with the code of a stage or of any before it, with settings, and with files."""
    contents = [file_digest(file) for path in files for file in paths.files_under(path)]
    return digest(_code_digest(stage), settings, contents)


def remembered(name: str, key: str, compute: Callable[[], Any]) -> Any:
    """The JSON value that `compute` gives, computed once for each key."""
    path = paths.STATE / f"{name}-{key}.json"
    if not path.exists():
        text = json.dumps(compute())
        paths.STATE.mkdir(exist_ok=True)
        for stale in set(paths.STATE.glob(f"{name}-*.json")) - {path}:
            stale.unlink(missing_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(text)
        draft.replace(path)
    return json.loads(path.read_bytes())
