"""Merging every source of labels into one reference standard."""

from dataclasses import dataclass, field

from answerswap.labels.annotations import read_annotations
from answerswap.labels.debate import read_debates
from answerswap.study.config import Config
from answerswap.traces.answers import same_answer
from answerswap.traces.trace import Label, Trace

MODEL_LABELLED = "debate (model-labelled)"


@dataclass
class Merge:
    disputes: dict[str, set[Label]] = field(default_factory=dict)  # Candidates, by trace id.
    unmatched: int = 0


def merge_labels(config: Config, traces: list[Trace]) -> Merge:
    """Give a label to each trace whose sources all agree, or that was adjudicated, and no other."""
    debated = read_debates() if config.debaters else {}
    people = read_annotations(config.annotation_files(), {t.item: t.n_steps for t in traces})
    merge = Merge(unmatched=people.unmatched)
    for trace in traces:
        votes = {
            f"person_{n}": label for n, label in people.labels["annotator", trace.item].items()
        }
        if trace.label:
            votes["supplied"] = trace.label
        sides = set(debated.get(trace.trace_id, ()))
        if len(sides) == 1 and (agreed := next(iter(sides))):
            votes["debate"] = agreed
        candidates = {*votes.values(), *(side for side in sides if side)}
        checked = same_answer(trace.final_answer, trace.reference_answer)
        if checked is not None:
            candidates |= {Label(checked, label.first_error_step) for label in candidates}
        rulings = people.labels["adjudicator", trace.item]
        names = {"debate": MODEL_LABELLED, "supplied": trace.label_source or "supplied"}
        trace.source_labels |= votes
        if len(set(rulings.values())) == 1:
            trace.label = next(iter(rulings.values()))
            trace.label_source = f"adjudicated by {', '.join(rulings)}"
        elif votes and len(candidates) == 1 and not rulings:
            trace.label = candidates.pop()
            trace.label_source = " + ".join(names.get(source, source) for source in votes)
        else:
            trace.label, trace.label_source = None, ""
            if candidates or rulings:
                merge.disputes[trace.trace_id] = candidates | set(rulings.values())
    return merge
