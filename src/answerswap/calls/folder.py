"""The cache on disk: an append-only JSON Lines file for each model, which any runs may share.

A run holds the folder's lock only while it writes a line. It also keeps a file of its own, locked
for as long as it lives, for the lines that matter no longer than that.
"""

import fcntl
import json
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple
from weakref import WeakSet

from answerswap.calls.old_formats import OLD_FORMATS, upgraded
from answerswap.calls.tasks import Record
from answerswap.errors import InputError, StudyError

FORMAT = 3
ROLES = ("generators", "debaters", "monitors")
THIS_RUN = ""  # In place of an account: the run's own file.
_TORN = re.compile(rb'\0|\s*$|\{(?:"(?:f(?:o(?:r(?:m(?:at?)?)?)?)?)?)?\s*$|\{"format"')
_LOCKED = WeakSet[BinaryIO]()


def _drop_locks() -> None:
    """A fork would keep its parent's locks, and so a run that was killed would seem alive."""
    for file in _LOCKED:
        file.close()


os.register_at_fork(after_in_child=_drop_locks)


class Line(NamedTuple):
    """Where a record lies."""

    path: Path
    number: int
    offset: int

    def read(self) -> Record:
        """Return the record again."""
        with self.path.open("rb") as file:
            file.seek(self.offset)
            return self.parse(file.readline()) or {}

    def parse(self, text: bytes) -> Record | None:
        """Return the record in this line's text, or None if a crash tore it."""
        try:
            record = json.loads(text)
        except ValueError:
            if _TORN.match(text) and (self.number, text) != (1, b"{\n"):
                return None
            record = None
        if text.startswith(b"version https://git-lfs"):
            raise self.error("a Git LFS pointer, not the cache; fetch it with `git lfs pull`")
        if not (isinstance(record, dict) and "format" in record):
            raise self.error("not a record on a line of its own; restore the file")
        if record["format"] not in (*OLD_FORMATS, FORMAT):
            raise self.error(f"not cache format 1 to {FORMAT}; is it from a newer answerswap?")
        with self.blamed():
            return record if record["format"] == FORMAT else upgraded(record)

    def error(self, cause: str) -> InputError:
        return InputError(self.path, cause, f"line {self.number}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Blame this line for a field that is missing, or of the wrong kind."""
        try:
            yield
        except (AttributeError, KeyError, TypeError, ValueError):
            raise self.error("a damaged record; restore the file, or delete the line") from None


def _files_in(folder: Path) -> list[Path]:
    return [file for role in ROLES for file in sorted(folder.glob(f"{role}/[!.]*.jsonl"))]


def renewals_in(folder: Path) -> list[str]:
    """Return the lines that retire a model's replies. It parses no other, to save time."""
    found = set()
    for path in _files_in(folder):
        with path.open("rb") as file:
            found |= {line.strip().decode() for line in file if b'"fresh":' in line[:30]}
    return sorted(found)


class Folder:
    """The files under `path`, which is None for a cache that stays in memory.

    An account is a file's name without its suffix, such as `monitors/judge`.
    """

    def __init__(self, path: Path | None) -> None:
        self.path, self.run = path, uuid.uuid4().hex
        self.unwritten: list[tuple[str, Record]] = []  # Lines that wait for `writing`.
        self.read_only: OSError | None = None
        self._lock: BinaryIO | None = None
        self._is_locked, self._is_behind = False, True
        self._read: dict[Path, tuple[int, int]] = {}  # Each file's lines and bytes so far.
        self._unsynced: set[Path] = set()

    def file_of(self, account: str, run: str = "") -> Path:
        """Return an account's file, or that of a run."""
        assert self.path
        return self.path / (f"{account}.jsonl" if account else f".{run or self.run}.run")

    def new_records(self) -> Iterator[tuple[str, Record, Line]]:
        """Yield each record that this run has neither read nor written, with its account."""
        if self.path and self._is_behind:
            self._is_behind = False
            for file in _files_in(self.path):
                yield from self._new_in(file, f"{file.parent.name}/{file.stem}")
            for file in self.path.glob(".*.run") if self._is_locked else []:
                yield from self._new_in(file, THIS_RUN)

    def _new_in(self, path: Path, account: str) -> Iterator[tuple[str, Record, Line]]:
        number, offset = self._read.get(path, (0, 0))
        with path.open("rb") as file:
            file.seek(offset)
            for text in file:
                line = Line(path, number + 1, offset)
                if record := line.parse(text):
                    yield account, record, line
                elif not text.endswith(b"\n"):  # Its writer may still finish it.
                    return
                number, offset = self._read[path] = line.number, offset + len(text)

    @contextmanager
    def writing(self, accounts: Iterable[str]) -> Iterator[None]:
        """Get ready to append for these accounts. A folder that is read-only still replays."""
        with ExitStack() as stack:
            try:
                self._open(accounts, stack)
            except OSError as error:
                self.read_only = error
                stack.close()
            yield

    def _open(self, accounts: Iterable[str], stack: ExitStack) -> None:
        if not self.path:
            return
        self.path.mkdir(parents=True, exist_ok=True)
        for file in map(self.file_of, accounts):
            file.parent.mkdir(exist_ok=True)
            file.open("a+b").close()
        lock = os.open(self.path / ".writer.lock", os.O_RDWR | os.O_CREAT, 0o666)
        self._lock = stack.enter_context(os.fdopen(lock, "rb"))
        stack.callback(self._close)
        with self.locked():
            self._is_behind = True
            own = stack.enter_context(self.file_of(THIS_RUN).open("ab"))
            fcntl.flock(own, fcntl.LOCK_EX)
            _LOCKED.update([own, self._lock])
            lines, self.unwritten = self.unwritten, []
            for line in lines:
                self.append(*line)

    def _close(self) -> None:
        """Remove this run's file, which is no longer locked, and those of runs that were killed."""
        assert self.path
        self.sync()
        with self.locked():
            for file in self.path.glob(".*.run"):
                if file == self.file_of(THIS_RUN) or not self.is_alive(file.stem.lstrip(".")):
                    file.unlink()
                    self._read.pop(file, None)
        self._lock = None

    def is_alive(self, run: str) -> bool:
        """Return whether a run, in this process or another, is still going."""
        if run == self.run or not (run and self.path):
            return run == self.run
        try:
            with self.file_of(THIS_RUN, run).open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs from writing. The lock's file says who had it last."""
        if not self._lock or self._is_locked:
            yield
            return
        lock, run = self._lock.fileno(), self.run.encode()
        fcntl.flock(lock, fcntl.LOCK_EX)
        self._is_locked = True
        try:
            if os.pread(lock, len(run), 0) != run:
                self._is_behind = True
                os.pwrite(lock, run, 0)
            yield
        finally:
            self._is_locked = False
            fcntl.flock(lock, fcntl.LOCK_UN)

    def append(self, account: str, record: Record) -> None:
        """Add a line to an account's file. It reaches the operating system at once."""
        if not self._lock:
            self.unwritten += [(account, record)] if account else []
            return
        path = self.file_of(account)
        text = json.dumps({"format": FORMAT} | record).encode() + b"\n"
        try:
            with self.locked(), path.open("a+b") as file:
                end = file.tell()
                if end and os.pread(file.fileno(), 1, end - 1) != b"\n":
                    text = b"\n" + text
                file.write(text)
        except OSError as error:
            raise StudyError(f"{path}: {error.strerror}; make room, and run again") from None
        number, offset = self._read.get(path, (0, 0))
        if offset == end:  # Else it is read again after the lines before it, which does no harm.
            self._read[path] = number + 1, end + len(text)
        if account:
            self._unsynced.add(path)

    def sync(self) -> None:
        """Make sure that what was appended is on the disk."""
        while self._unsynced:
            with self._unsynced.pop().open("ab") as file:
                os.fsync(file)
