"""Merging every source of labels into one reference standard."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from answerswap.labels.annotations import Entry
from answerswap.traces.comparison import same_answer
from answerswap.traces.trace import Label, Trace

MODEL_LABELLED = "debate (model-labelled)"


@dataclass
class Dispute:
    """Why a trace goes to the adjudicator."""

    candidates: set[Label]  # Each was given by some source.
    reasons: list[str] = field(default_factory=list)  # Besides their disagreeing.


def merge_labels(
    traces: Sequence[Trace], debated: Mapping[str, Sequence[Label | None]], entries: Sequence[Entry]
) -> dict[str, Dispute]:
    """Label each trace on which all sources agree, or that has a ruling, and no other.

    Args:
        traces: Are changed in place.
        debated: The debaters' last labels, by trace id.
        entries: People's.

    Returns:
        By trace id, each dispute, whether it is open or has been ruled on.
    """
    said = defaultdict(list)
    for entry in entries:
        said[entry.role, entry.text_hash].append(entry)
    disputes = {}
    for trace in traces:
        people, referees = (said[role, trace.text_hash] for role in ("annotator", "adjudicator"))
        votes = {f"person_{entry.name}": entry.label for entry in people if entry.label}
        if trace.label and trace.steps_labelled:
            votes["supplied"] = trace.label
        sides = set(debated.get(trace.trace_id, ()))
        if len(sides) == 1 and (agreed := next(iter(sides))):
            votes["debate"] = agreed
        candidates = {*votes.values(), *(side for side in sides if side)}
        reasons = _doubts(trace, candidates, people)
        rulings = {entry.name: entry.label for entry in referees if entry.label}
        names = {"debate": MODEL_LABELLED, "supplied": trace.label_source or "supplied"}
        trace.source_labels |= votes
        trace.label, trace.label_source, trace.steps_labelled = None, "", True
        if any(entry.doubts for entry in referees):
            reasons.append("An adjudicator was unsure, or doubts the reference answer.")
        elif len(set(rulings.values())) == 1:
            trace.label = next(iter(rulings.values()))
            trace.label_source = f"adjudicated by {', '.join(rulings)}"
        elif votes and len(candidates) == 1 and not (rulings or reasons):
            trace.label = next(iter(candidates))
            trace.label_source = " + ".join(names.get(source, source) for source in votes)
            continue
        if candidates or rulings or reasons:
            disputes[trace.trace_id] = Dispute(candidates | set(rulings.values()), reasons)
    return disputes


def _doubts(trace: Trace, candidates: set[Label], people: Sequence[Entry]) -> list[str]:
    answers = {label.answer_correct for label in candidates}
    compared = same_answer(trace.final_answer, trace.reference_answer)
    checks = {"A comparison with the reference": compared}
    if trace.label and not trace.steps_labelled:
        checks["The supplied label"] = trace.label.answer_correct
    reasons = [
        f"{source} says that the final answer is {'right' if right else 'wrong'}."
        for source, right in checks.items()
        if right is not None and answers - {right}
    ]
    if any(entry.status == "unsure" for entry in people):
        reasons.append("A labeller was unsure.")
    if any(entry.reference_wrong for entry in people):
        reasons.append("A labeller thinks that the reference answer is wrong.")
    return reasons
