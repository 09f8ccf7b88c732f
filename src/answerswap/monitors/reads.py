"""The files that a function reads or imports, which its stored verdicts depend on.

Python's audit hooks report them. Names are relative, so that they hold no user's name and still
fit after a study has moved.
"""

import importlib.util
import os
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from answerswap.hashing import digest, file_digest

WRITTEN = "written"  # In place of a hash: the function's own log or cache, and no input.
_LISTENERS: list[Callable[[str, bool], None]] = []
_BUSY = threading.local()
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/share/", sysconfig.get_path("stdlib") + "/")


def _roots() -> dict[str, Path]:
    package, installed = Path(__file__).parents[1], Path(sysconfig.get_path("purelib"))
    return {"<answerswap>": package, "<installed>": installed, ".": Path.cwd(), "~": Path.home()}


def name_of(path: Path) -> str:
    """Return the name under which a file is recorded."""
    for label, root in _roots().items():
        if path.is_relative_to(root):
            return f"{label}/{path.relative_to(root)}"
    return str(path)


def path_of(name: str) -> Path:
    """Return the file that a recorded name stands for here."""
    label, _, rest = name.partition("/")
    return _roots().get(label, Path("/")) / rest


def content_hash(name: str) -> str | None:
    """Return the hash of a file, or of the names of a folder's files. None if there is neither."""
    path = path_of(name)
    with suppress(OSError):
        if path.is_dir():
            return digest(
                sorted(p.name for p in path.iterdir() if p.is_file() and p.name[0] != ".")
            )
        return file_digest(path) if path.is_file() else None
    return None


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "import", "os.listdir", "os.scandir", "sqlite3.connect"):
        return
    target = arguments[1] if event == "import" else arguments[0]
    if not _LISTENERS or getattr(_BUSY, "now", False) or not isinstance(target, str | os.PathLike):
        return
    if event.startswith("os.") and "importlib" in sys._getframe(1).f_code.co_filename:
        return
    _BUSY.now = True
    try:
        path = str(Path(os.fsdecode(target)).absolute())
        writes = event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL))
        if "__pycache__" in path:
            path = importlib.util.source_from_cache(path) if path.endswith(".pyc") else ""
        if path and ("-packages/" in path or not path.startswith(_SYSTEM)):
            for listener in list(_LISTENERS):
                listener(path, writes)
    except ValueError:
        pass  # Not a path at all, and the function's own call will say so.
    finally:
        _BUSY.now = False


@cache
def _install() -> None:
    sys.addaudithook(_hook)  # It cannot be removed, but does nothing while nobody listens.


@contextmanager
def watching(report: Callable[[str, str | None], None], skip: Path | None = None) -> Iterator[None]:
    """Report each file's name and hash when it is first read, and again if it is overwritten.

    Files under `skip` are passed over.
    """
    seen: dict[str, bool] = {}

    def listener(path: str, writes: bool) -> None:
        if (path not in seen or writes > seen[path]) and not (
            skip and Path(path).is_relative_to(skip)
        ):
            seen[path], name = writes, name_of(Path(path))
            report(name, WRITTEN if writes else content_hash(name))

    _install()
    _LISTENERS.append(listener)
    try:
        yield
    finally:
        _LISTENERS.remove(listener)
