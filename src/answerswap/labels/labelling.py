"""What labelling gives: the pages that people work in, and tables for whoever organises it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from answerswap.hashing import digest
from answerswap.labels.annotations import STATUSES, Entry
from answerswap.labels.frame import label_frame
from answerswap.labels.merge import Dispute
from answerswap.labels.people import person
from answerswap.pages.page import render_page
from answerswap.pages.prose import answer_prose, prose
from answerswap.traces.trace import Trace

Assignments = Mapping[str, Sequence[int]]  # Places on the annotators' page, by name.


def places(traces: Sequence[Trace]) -> dict[str, int]:
    """Return each text hash's place on the annotators' page, which follows hashes of the text."""
    order = sorted({(digest(trace.question), trace.text_hash) for trace in traces})
    return {text_hash: place for place, (_, text_hash) in enumerate(order, 1)}


def labelling_page(
    traces: Sequence[Trace],
    disputes: Mapping[str, Dispute] | None = None,
    assignments: Assignments | None = None,
) -> str:
    """Return the annotators' page, or with `disputes` the adjudicator's.

    It holds no trace id, generator or source of a label. Traces that have a ruling come last.
    """
    place, items = places(traces), {}
    for trace in traces:
        if disputes is None or trace.trace_id in disputes:
            dispute = disputes[trace.trace_id] if disputes else Dispute(set())
            items[trace.text_hash] = {
                "item": trace.text_hash,
                "place": place[trace.text_hash],
                "question": prose(trace.question),
                "reference": answer_prose(trace.reference_answer),
                "steps": [prose(step) for step in trace.steps],
                "candidates": sorted(dispute.candidates, key=partial(digest, trace.text_hash)),
                "reasons": dispute.reasons,
                "ruling": trace.label if disputes else None,
            }
    role = "annotator" if disputes is None else "adjudicator"
    ordered = sorted(items.values(), key=lambda item: (bool(item["ruling"]), item["place"]))
    return render_page(
        Path(__file__).with_suffix(".html"),
        {"role": role, "items": ordered, "assignments": assignments or {}},
        role=role,
        canaries=sorted({trace.canary for trace in traces} - {""}),
    )


def label_table(traces: Sequence[Trace], disputes: Mapping[str, Dispute]) -> pd.DataFrame:
    """Return each trace's status and label, with its place on the annotators' page."""
    frame, place = label_frame(list(traces)), places(traces)
    hashes = frame["trace_id"].map({trace.trace_id: trace.text_hash for trace in traces})
    unsettled = frame["trace_id"].isin(disputes).map({True: "in dispute", False: "no label"})
    frame.insert(1, "status", unsettled.where(frame["cell"] == "", "settled"))
    return frame.assign(item=hashes, position=hashes.map(place))


def labeller_table(
    traces: Sequence[Trace], entries: Sequence[Entry], assignments: Assignments
) -> pd.DataFrame:
    """Return how far each person has got."""
    place = places(traces)
    assigned = {
        ("annotator", person(name)): set(own) & set(place.values())
        for name, own in assignments.items()
    }
    names = {("annotator", person(name)): name for name in assignments}
    names |= {(entry.role, person(entry.name)): entry.name for entry in entries}
    rows = []
    for key, name in sorted(names.items()):
        own = [entry for entry in entries if (entry.role, entry.name) == (key[0], name)]
        counts = Counter(entry.status for entry in own)
        finished = {place[entry.text_hash] for entry in own if entry.status in STATUSES[:2]}
        due: tuple[int | None, ...] = None, None
        if key in assigned:
            due = len(assigned[key]), len(assigned[key] - finished)
        rows.append((name, key[0], *(counts[status] for status in STATUSES), *due))
    columns = ["name", "role", *STATUSES, "assigned", "left"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[2:], "Int64"))


def remark_table(traces: Sequence[Trace], entries: Sequence[Entry]) -> pd.DataFrame:
    """Return every remark and doubt, with the trace that it concerns."""
    place, ids = places(traces), {trace.text_hash: trace.trace_id for trace in traces}
    rows = []
    for entry in entries:
        if entry.remark or entry.doubts:
            said = entry.name, entry.role, entry.status, int(entry.reference_wrong), entry.remark
            rows.append((ids[entry.text_hash], place[entry.text_hash], *said))
    columns = ["trace_id", "position", "name", "role", "status", "reference_wrong", "remark"]
    return pd.DataFrame(sorted(rows), columns=columns)
