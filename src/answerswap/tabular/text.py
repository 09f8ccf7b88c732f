"""Text and JSON files, within the size limit. Nothing here needs pandas."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from answerswap.study.errors import InputError

MAX_FILE_BYTES = 2**30


def refuse_oversize(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(path, f"{size:,} bytes is over the limit of {MAX_FILE_BYTES:,}; split it")


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(path, "no such file (paths are relative to the study's folder)")
    refuse_oversize(path, path.stat().st_size)


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """UTF-8, UTF-16 or UTF-32, with any line ends. Other encodings cannot be told apart."""
    check_file(path)
    with path.open("rb") as file:
        try:
            yield io.TextIOWrapper(file, json.detect_encoding(file.peek()[:4]))
        except UnicodeError:
            raise InputError(path, "not UTF-8 or UTF-16 text; save it as UTF-8") from None


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return file.read()


def _parse(path: Path, text: str, first_line: int) -> Any:
    if text.startswith("version https://git-lfs"):
        raise InputError(path, "a Git LFS pointer, not the data; fetch it with `git lfs pull`")
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(path, f"not valid JSON: {error.msg}", f"line {line}") from None
    except (RecursionError, ValueError):
        raise InputError(path, "JSON too deep or too long to read", f"line {first_line}") from None


def read_json(path: Path) -> Any:
    return _parse(path, read_text(path), 1)


def read_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects in JSON Lines, by line number, or in one JSON array, by position."""
    with open_text(path) as file:
        is_array = file.read(4096).lstrip().startswith("[")
        file.seek(0)
        records = (
            enumerate(_parse(path, file.read(), 1), 1)
            if is_array
            else ((n, _parse(path, line, n)) for n, line in enumerate(file, 1) if line.strip())
        )
        for number, record in records:
            if not isinstance(record, dict):
                raise InputError(path, "expected a JSON object", f"row {number}")
            yield number, record


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="replace", newline="\n")


def write_records(path: Path, records: Iterable[Mapping[str, Any]]) -> None:
    write_text(path, "".join(json.dumps(record) + "\n" for record in records))
