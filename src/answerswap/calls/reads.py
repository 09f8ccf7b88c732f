"""The files that a function in a file reads or imports, which its stored verdicts depend on.

Python's audit hooks report them, in the function's own process. Names are relative, so that they
hold no user's name and still fit after a study has moved.
"""

import importlib.util
import os
import sys
import sysconfig
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from answerswap.hashing import digest, file_digest

WRITTEN = "written"  # In place of a hash: the function's own log or cache, and no input.
_EVENTS = ("open", "import", "os.listdir", "os.scandir", "sqlite3.connect")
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
            # The study's own folder gains folders as it is built.
            files = [file.name for file in path.iterdir() if file.is_file() or path != Path.cwd()]
            return digest(sorted(file for file in files if not file.startswith((".", "__pycache"))))
        if path.is_file():
            log = Path(f"{path}-wal")  # SQLite may keep a database's latest changes here.
            logged = log.is_file() and log.stat().st_size
            return digest(file_digest(path), file_digest(log)) if logged else file_digest(path)
    return None


def watch(report: Callable[[str, str | None], None]) -> None:
    """From now on, report each file's name and hash when it is first read, or overwritten."""
    written: dict[str, bool] = {}
    hashing = threading.local()  # The hook's own reads raise events too.

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or getattr(hashing, "now", False):
            return
        if event.startswith("os.") and "importlib" in sys._getframe(1).f_code.co_filename:
            return
        hashing.now = True
        with suppress(OSError, ValueError):  # No path at all, as the function will find out.
            path = _path_in(event, arguments)
            writes = event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL))
            if path and (path not in written or (writes and not written[path])):
                written[path], name = writes, name_of(Path(path))
                report(name, WRITTEN if writes else content_hash(name))
        hashing.now = False

    sys.addaudithook(hook)


def _path_in(event: str, arguments: tuple[Any, ...]) -> str:
    """The file that an event concerns, or an empty string for none or for one of the system's."""
    target = arguments[0]
    if event == "import":  # With no file yet, one beside the function would be the first choice.
        target = arguments[1] or Path(sys.path[0], target.partition(".")[0] + ".py")
    if not isinstance(target, str | bytes | os.PathLike):
        return ""
    path = os.fsdecode(target)
    if event == "sqlite3.connect" and path.startswith("file:"):
        path = unquote(urlsplit(path).path)
    path = str(Path(path).absolute())
    if "__pycache__" in path:
        path = importlib.util.source_from_cache(path) if path.endswith(".pyc") else ""
    return path if "-packages/" in path or not path.startswith(_SYSTEM) else ""
