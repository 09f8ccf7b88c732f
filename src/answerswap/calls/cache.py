"""Raw replies on disk: one append-only JSON Lines file for each model, with one writer."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from answerswap.calls.reply import Reply, Usage, read_reply
from answerswap.study.errors import InputError

FORMAT = 1


class Cache:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.replies: dict[str, Reply] = {}
        self.usage = Usage()
        self._file: BinaryIO | None = None

    def load(self) -> None:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    record = json.loads(line)
                except ValueError:
                    continue  # Torn by a crash. That call is simply made again.
                if not isinstance(record, dict) or record.get("format") != FORMAT:
                    cause = f"not cache format {FORMAT}; a newer answerswap may have written it"
                    raise InputError(self.path, cause, f"line {number}")
                self._keep(record)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Lock the file, load it, and keep it open for `add`."""
        from filelock import FileLock, Timeout

        self.path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path.with_name(f".{self.path.name}.lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            print(f"{self.path}: waiting for an earlier job to end", file=sys.stderr)
            lock.acquire()
        try:
            self.load()
            with self.path.open("a+b") as self._file:
                size = self._file.tell()
                if size and os.pread(self._file.fileno(), 1, size - 1) != b"\n":
                    self._file.write(b"\n")
                try:
                    yield
                finally:
                    self.sync()
        finally:
            lock.release()

    def add(self, key: str, response: dict[str, Any]) -> None:
        """The reply reaches the operating system before anything reads it."""
        assert self._file
        record = {"format": FORMAT, "key": key} | response
        self._file.write(json.dumps(record).encode() + b"\n")
        self._file.flush()
        self._keep(record)

    def sync(self) -> None:
        assert self._file
        os.fsync(self._file.fileno())

    def _keep(self, record: dict[str, Any]) -> None:
        reply = read_reply(record)
        self.replies.setdefault(record["key"], reply)
        self.usage += reply.usage
