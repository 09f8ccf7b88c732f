"""People's labels, as the annotation pages save them. The workflow only ever reads these files."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from answerswap.tabular.read import read_table
from answerswap.tabular.table import column_name
from answerswap.traces.own_table import LABEL_COLUMNS, labels_in
from answerswap.traces.trace import Label

ROLES = ("annotator", "adjudicator")


@dataclass
class Annotations:
    # By role and item, then by person.
    labels: defaultdict[tuple[str, str], dict[str, Label]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    unmatched: int = 0  # Labels of text that the study does not hold, or no longer.


def read_annotations(files: Iterable[Path], n_steps: Mapping[str, int]) -> Annotations:
    """Where a person labelled an item more than once, their latest label stands."""
    latest: dict[tuple[str, str, str], tuple[float, Label, str]] = {}
    for path in files:
        table = read_table(path, ("item", "name", "role", *LABEL_COLUMNS))
        roles = table.filled("role").str.lower()
        table.refuse(~roles.isin(ROLES), lambda _: f"role must be {' or '.join(ROLES)}")
        items, names = table.filled("item").str.lower(), table.filled("name")
        times = table.number("labelled_at").fillna(0)
        for row, label in labels_in(table).items():
            key = (roles[row], items[row], column_name(names[row]) or "unnamed")
            step, steps = label.first_error_step, n_steps.get(items[row])
            if step is not None and steps and not 1 <= step <= steps:
                raise table.error(row, f"first_error_step {step} is outside steps 1 to {steps}")
            time, earlier, place = latest.get(key, (-1, label, ""))
            if times[row] == time and label != earlier:
                raise table.error(row, f"contradicts {place}, and neither is the later one")
            if times[row] > time:
                latest[key] = (times[row], label, f"{path}, row {row}")
    annotations = Annotations()
    for (role, item, person), (_, label, _) in sorted(latest.items()):
        if item in n_steps:
            annotations.labels[role, item][person] = label
        else:
            annotations.unmatched += 1
    return annotations
