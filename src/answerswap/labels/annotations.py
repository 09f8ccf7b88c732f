"""People's labels, as the labelling pages save them. The workflow only ever reads these files."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from answerswap.errors import InputError
from answerswap.labels.people import person
from answerswap.tabular.names import snake_case
from answerswap.tabular.read import read_table
from answerswap.traces.own_table import LABEL_COLUMNS, labels_in
from answerswap.traces.trace import Label

ROLES = ("annotator", "adjudicator")
STATUSES = ("done", "unsure", "unfinished", "withdrawn")
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".jsonl", ".json", ".parquet")


class Entry(NamedTuple):
    """What one person last said of one trace."""

    role: str
    text_hash: str
    name: str
    status: str
    label: Label | None  # Only if the status is `done`.
    reference_wrong: bool
    remark: str
    at: float

    @property
    def doubts(self) -> bool:
        return self.status == "unsure" or self.reference_wrong


class Annotations(NamedTuple):
    """What people saved."""

    entries: list[Entry]
    notes: list[str]  # What was passed over, and why.


def read_annotations(files: Iterable[Path], n_steps: Mapping[str, int]) -> Annotations:
    """Return each person's latest entry on each trace. `n_steps` is by the traces' text hashes."""
    notes: list[str] = []
    latest: dict[tuple[str, str, str], tuple[Entry, str]] = {}
    spellings: defaultdict[str, set[str]] = defaultdict(set)
    for path in files:
        if not _holds_labels(path):
            notes.append(f"{path} is no file of labels, and was passed over.")
            continue
        for row, entry in _entries(path):
            step, steps = entry.label and entry.label.first_error_step, n_steps.get(entry.text_hash)
            if step is not None and steps and not 1 <= step <= steps:
                cause = f"first_error_step {step} is outside steps 1 to {steps}"
                raise InputError(path, cause, f"row {row}")
            key = (entry.role, entry.text_hash, person(entry.name))
            spellings[key[2]].add(snake_case(entry.name) or "unnamed")
            earlier, place = latest.get(key, (None, ""))
            if earlier and entry.at == earlier.at and entry.label != earlier.label:
                cause = f"contradicts {place}, and neither is the later one"
                raise InputError(path, cause, f"row {row}")
            if not earlier or entry.at > earlier.at:
                latest[key] = entry, f"{path}, row {row}"
    entries = [e._replace(name=min(spellings[key[2]])) for key, (e, _) in sorted(latest.items())]
    if unmatched := sum(entry.text_hash not in n_steps for entry in entries):
        notes.append(f"{unmatched} saved labels match the text of no trace, and are unused.")
    matched = [entry for entry in entries if entry.text_hash in n_steps]
    return Annotations(_without_copies(matched, notes), notes)


def _holds_labels(path: Path) -> bool:
    """A table must be one of labels. Anything else is, if it starts like one."""
    with path.open("rb") as file:
        start = file.read(4096).replace(b"\0", b"")
    return path.suffix.lower() in _TABLES or b"answer_correct" in start


def _entries(path: Path) -> Iterator[tuple[int, Entry]]:
    table = read_table(path, ("item", "name", "role", *LABEL_COLUMNS))
    roles, given = table.filled("role").str.lower(), table.text("status").str.lower()
    table.refuse(~roles.isin(ROLES), lambda _: f"role must be {' or '.join(ROLES)}")
    known = given.isin(("", *STATUSES))
    table.refuse(~known, lambda _: f"status must be one of {', '.join(STATUSES)}")
    hashes, names = table.filled("item").str.lower(), table.filled("name")
    remarks = table.text("remark")
    times, doubted = table.number("labelled_at").fillna(0), table.truth("reference_wrong").fillna(0)
    rows = table.cells.index
    table.cells = table.cells[given.isin(("", "done"))]
    labels = labels_in(table)
    for row in rows:
        status = "done" if row in labels else given[row].replace("done", "") or "unfinished"
        fields = status, labels.get(row), bool(doubted[row]), remarks[row], times[row]
        yield row, Entry(roles[row], hashes[row], names[row], *fields)


def _without_copies(entries: list[Entry], notes: list[str]) -> list[Entry]:
    """Labels made in the same millisecond are one person's, saved again under another name."""
    totals, by_moment = Counter(entry.name for entry in entries), defaultdict(list)
    for entry in entries:
        if entry.at % 1:
            by_moment[entry.text_hash, entry.at, entry.label].append(entry)
    copies = defaultdict(set)
    for same in by_moment.values():
        for first, copy in combinations(sorted(same, key=lambda e: (totals[e.name], e.name)), 2):
            copies[first.name, copy.name].add(copy)
    dropped: set[Entry] = set()
    for (first_name, other), found in copies.items():
        if len({entry.at for entry in found}) > 1:
            copied = f"{len(found)} labels of {other} are copies of those of {first_name}"
            notes.append(f"{copied}, and count once.")
            dropped |= found
    return [entry for entry in entries if entry not in dropped]
