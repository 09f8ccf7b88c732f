"""Text and JSON files, within the size limit. Nothing here needs pandas."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from answerswap.errors import InputError

MAX_FILE_BYTES = 2**30


def refuse_oversize(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(path, f"{size:,} bytes is over the limit of {MAX_FILE_BYTES:,}; split it")


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(path, "no such file")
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
    """Yield the objects in JSON Lines by line number, or those in one JSON value by position."""
    with open_text(path) as file:
        first = next((line for line in file if line.strip()), "").strip()
        file.seek(0)
        in_lines = path.suffix.lower() != ".json" and first != "{"
        records: Iterable[tuple[int, Any]]
        if not first or (first.startswith("{") and (first.endswith("}") or in_lines)):
            records = ((n, _parse(path, line, n)) for n, line in enumerate(file, 1) if line.strip())
        else:
            whole = _parse(path, file.read(), 1)
            records = enumerate(whole if isinstance(whole, list) else [whole], 1)
        for number, record in records:
            if not isinstance(record, dict):
                raise InputError(path, "expected a JSON object", f"row {number}")
            yield number, record


def records_of(path: Path) -> list[dict[str, Any]]:
    """Return what `write_records` wrote."""
    with path.open("rb") as file:
        return [json.loads(line) for line in file]


def dig(value: Any, *path: str | int) -> Any:
    """Return a nested value of JSON, or None where any part of the path is missing."""
    for key in path:
        try:
            value = value[key]
        except (KeyError, IndexError, TypeError):
            return None
    return value


def files_under(path: Path) -> list[Path]:
    """Return a file, or the files in a folder, without hidden ones, bytecode and Office locks."""
    if not path.is_dir():
        return [path] if path.exists() else []
    children = (p for p in sorted(path.iterdir()) if not p.name.startswith((".", "~$", "__pyc")))
    return [file for child in children for file in files_under(child)]


def well_formed(text: str) -> str:
    """Return text with a `?` for each lone surrogate, which JSON can carry and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def write_text(path: Path, text: str) -> None:
    """Write UTF-8, and make the folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(well_formed(text).encode())


def write_records(path: Path, records: Iterable[Mapping[str, Any]]) -> None:
    """Write JSON Lines."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
