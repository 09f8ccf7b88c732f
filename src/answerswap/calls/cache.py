"""Raw replies and what they cost: one append-only JSON Lines file for each model.

A line is a reply, a hold on the budget, the end of a hold, or the files that a function read.
"""

import json
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from answerswap.calls.reply import Reply, read_reply
from answerswap.calls.usage import Usage
from answerswap.errors import InputError, StudyError
from answerswap.hashing import digest
from answerswap.settings.models import Price

FORMAT = 2
Record = dict[str, Any]
_UNKNOWN = f"not cache format 1 or {FORMAT}; a newer answerswap may have written it"
_TORN = re.compile(rb'\0|\s*$|\{(?:"(?:f(?:o(?:r(?:m(?:at?)?)?)?)?)?)?\s*$|\{"format"')


class Ledger:
    """Money spent or held. Each call counts once, however many lines and files tell of it."""

    def __init__(self) -> None:
        self.total = 0.0
        self.holds: dict[str, float] = {}
        self._settled: dict[str, float] = {}

    def hold(self, call: str, worst: float) -> None:
        if call not in self._settled and call not in self.holds:
            self.holds[call] = worst
            self.total += worst

    def settle(self, call: str, cost: float) -> None:
        before = self._settled.get(call, 0)
        self._settled[call] = max(cost, before)
        self.total += self._settled[call] - before - self.holds.pop(call, 0)

    def __contains__(self, call: str) -> bool:
        return call in self._settled


def records_in(path: Path, file: BinaryIO, first_line: int = 1) -> Iterator[Record]:
    """Yield the records from a file's position on. A line torn by a crash is skipped."""
    for number, line in enumerate(file, first_line):
        try:
            record = json.loads(line)
        except ValueError:
            if not line.endswith(b"\n") and _TORN.match(line):  # Its writer may still finish it.
                file.seek(-len(line), os.SEEK_CUR)
                return
            if _TORN.match(line) and not (number == 1 and line.strip() == b"{"):
                continue
            record = None
        if line.startswith(b"version https://git-lfs"):
            raise InputError(path, "a Git LFS pointer, not the cache; fetch it with `git lfs pull`")
        if not (isinstance(record, dict) and record.keys() & {"key", "id", "run"}):
            newer = isinstance(record, dict) and "format" in record
            cause = _UNKNOWN if newer else "not a record on a line of its own; restore the file"
            raise InputError(path, cause, f"line {number}")
        if record.get("format") not in (1, FORMAT):
            raise InputError(path, _UNKNOWN, f"line {number}")
        if "key" in record:
            record.setdefault("id", digest(record["key"], record.get("body")))
        yield record


class Cache:
    """One model's records. With no `path`, they are kept in memory only."""

    def __init__(self, path: Path | None, price: Price | None, study: Ledger) -> None:
        self.path, self.price = path, price
        self.replies: defaultdict[str, list[Reply]] = defaultdict(list)
        self.ledger, self._study = Ledger(), study
        self.holds: dict[str, Record] = {}
        self.reads: defaultdict[str, dict[str, Any]] = defaultdict(dict)  # By a function's run.
        self.format_1: defaultdict[str, list[Record]] = defaultdict(list)  # As stored, by key.
        self.largest = Usage()  # The most that any call has used, beyond the bytes of its prompt.
        self._file: BinaryIO | None = None
        self._read_only: OSError | None = None
        self._position = self._lines = 0
        self._unsynced = False

    def load(self) -> None:
        """Read what has been added to the file since the last time."""
        if self._file or not (self.path and self.path.exists()):
            return
        with self.path.open("rb") as file:
            file.seek(self._position)
            for record in records_in(self.path, file, self._lines + 1):
                self._lines += 1
                try:
                    self._keep(record)
                except (AttributeError, KeyError, TypeError, ValueError):
                    cause = "a damaged record; restore the file, or delete the line"
                    raise InputError(self.path, cause, f"line {self._lines}") from None
            self._position = file.tell()

    def _lock(self) -> FileLock:
        assert self.path
        return FileLock(self.path.with_name(f".{self.path.name}.lock"), thread_local=False)

    def is_being_written(self) -> bool:
        """Whether a live process, this or another, is this cache's writer."""
        try:
            with self._lock().acquire(blocking=False) if self.path else ExitStack():
                return not self.path
        except Timeout:
            return True

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Become the one writer, and load the file. One that is read-only still replays."""
        with ExitStack() as stack:
            try:
                file = self._opened(self.path, stack) if self.path else None
            except OSError as error:
                file, self._read_only = None, error
            self.load()
            self._file = file
            stack.callback(self._close)
            for call, hold in list(self.holds.items()):
                if file and "batch" not in hold:  # Its process died, and it may have been billed.
                    self.add({"id": call, "usage": hold["hold"]})
            yield

    def _opened(self, path: Path, stack: ExitStack) -> BinaryIO:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = self._lock()
        try:
            stack.enter_context(lock.acquire(timeout=0.2))
        except Timeout:
            print(f"progress: waiting for another run to release {path}", file=sys.stderr)
            stack.enter_context(lock)
        return stack.enter_context(path.open("a+b", buffering=0))

    def _close(self) -> None:
        self.sync()
        self._file = None

    def require_writable(self) -> None:
        """Raise before a call is paid for whose reply could not be kept."""
        if self._read_only:
            raise StudyError(f"{self.path} lacks replies, and cannot take them: {self._read_only}")

    def add(self, record: Record) -> None:
        """Append a record. It reaches the operating system before anything reads it."""
        record = {"format": FORMAT} | record
        cost = self._keep(record)
        if self._file:
            # The cost stands in the line for when the model's price has left the config.
            line = json.dumps(record | {"cost": cost} if cost else record).encode() + b"\n"
            try:
                end = self._file.seek(0, os.SEEK_END)
                if end and os.pread(self._file.fileno(), 1, end - 1) != b"\n":
                    line = b"\n" + line
                while line:
                    line = line[self._file.write(line) :]
                self._unsynced = True
            except OSError as error:
                raise StudyError(
                    f"{self.path}: {error.strerror}; make room, and run again"
                ) from None

    def sync(self) -> None:
        if self._file and self._unsynced:
            self._unsynced = False
            os.fsync(self._file.fileno())

    def _keep(self, record: Record) -> float:
        if "reads" in record:
            self.reads[record["run"]] |= record["reads"]
            return 0
        call, usage = record["id"], Usage(**record.get("hold") or record.get("usage") or {})
        if "key" in record:
            reply = read_reply(record)
            if record["format"] == 1:
                self.format_1[record["key"]].append(record)
            if reply not in self.replies[record["key"]]:
                self.replies[record["key"]].append(reply)
            if reply.counted or "usage" not in record:  # Else the worst case stands.
                usage = reply.usage
            if reply.counted:
                self.largest = Usage(
                    max(usage.input - reply.prompt_size, self.largest.input),
                    max(usage.output, self.largest.output),
                    charge=max(usage.charge or 0, self.largest.charge or 0),
                )
        cost = usage.cost(self.price) if self.price else record.get("cost", usage.cost(None))
        if "hold" not in record:
            self.holds.pop(call, None)
        elif call not in self.ledger:
            self.holds[call] = record
        for ledger in (self.ledger, self._study):
            (ledger.hold if "hold" in record else ledger.settle)(call, cost)
        return cost
