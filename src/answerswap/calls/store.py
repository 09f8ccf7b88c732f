"""All that a study's cache knows: its replies, its spending, and which replies are out of date."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from answerswap.calls.folder import FORMAT, Folder, Line
from answerswap.calls.ledger import Ledger
from answerswap.calls.reply import Reply, read_reply
from answerswap.calls.tasks import Record
from answerswap.settings.models import Price


@dataclass(slots=True)
class Entry:
    """A stored reply. It is read when it is first needed, since most belong to other models."""

    account: str
    line: Line | None
    _reply: Reply | None = None

    @property
    def reply(self) -> Reply:
        if not self._reply:
            assert self.line
            record = self.line.read()
            with self.line.blamed():
                self._reply = read_reply(record)
        return self._reply


class Store:
    """One index of every model's file, so that a reply serves whoever needs it.

    Args:
        folder: Holds `ROLE/NAME.jsonl` for each model. With None, nothing is read or written.
        budget: The most that all of them together may cost.
        prices: By account. A call that was stored with no cost is priced by these, once.
    """

    def __init__(
        self, folder: Path | None, budget: float | None = None, prices: Mapping[str, Price] = {}
    ) -> None:
        self.folder, self.budget, self.prices = Folder(folder), budget, prices
        self.ledger = Ledger()
        self.by_key: defaultdict[str, list[Entry]] = defaultdict(list)
        self.by_account: defaultdict[str, list[Entry]] = defaultdict(list)
        self.accounts_of: defaultdict[str, set[str]] = defaultdict(set)  # By a backend's source.
        self.reads: defaultdict[str, Record] = defaultdict(dict)  # By a function's run.
        # Each time that a source was asked afresh, with the account whose file says so.
        self.renewals: set[tuple[str, float, str]] = set()
        self.renewing = 0.0
        self.has_old_formats = False
        self._unpriced: dict[str, Entry] = {}
        self._read()
        for call, entry in list(self._unpriced.items()):
            if cost := entry.reply.usage.cost(prices.get(entry.account)):
                self.add(entry.account, {"id": call, "cost": cost})

    def _read(self) -> None:
        for account, record, line in self.folder.new_records():
            self.has_old_formats |= record["format"] != FORMAT
            with line.blamed():
                self.take(account, record, line)

    def take(self, account: str, record: Record, line: Line | None = None) -> None:
        """Index a record for this run, without storing it."""
        if "reads" in record:
            self.reads[record["run"]] |= record["reads"]
        elif "fresh" in record:
            self.renewals.add((record["source"], record["fresh"], account))
        else:
            self.ledger.enter(account, record)
        if "source" in record:
            self.accounts_of[record["source"]].add(account)
        if "key" in record:
            entry = Entry(account, line, None if line else read_reply(record))
            self.by_key[record["key"]].append(entry)
            self.by_account[account].append(entry)
            if "cost" not in record and (account in self.prices or "source" not in record):
                self._unpriced[record["id"]] = entry
        if "cost" in record:
            self._unpriced.pop(record["id"], None)

    def add(self, account: str, record: Record) -> None:
        """Store a record in an account's file, and index it."""
        self.folder.append(account, record)
        self.take(account, record)

    @contextmanager
    def up_to_date(self) -> Iterator[None]:
        """Take in what other runs have written, and keep them from writing meanwhile."""
        with self.folder.locked():
            self._read()
            yield

    def records(self, key: str) -> list[Record]:
        """Return the lines on disk under a key, from the last to the first."""
        return [entry.line.read() for entry in reversed(self.by_key.get(key, ())) if entry.line]

    def renew(self) -> None:
        """Have the callers that are made from now on use none of the replies so far."""
        self.renewing = max([time.time(), *(at + 1 for _, at, _ in self.renewals)])

    def renewed_at(self, source: str) -> float:
        """Return when a source was last asked afresh, or 0. Earlier replies are retired."""
        return max([self.renewing, *(at for own, at, _ in self.renewals if own == source)])

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the replies that are only in memory to a folder, for use as `cache`."""
        copy = Folder(Path(folder))
        copy.unwritten = list(self.folder.unwritten)
        with copy.writing({account for account, _ in copy.unwritten}):
            if copy.read_only:
                raise copy.read_only
