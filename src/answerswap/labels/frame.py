"""Labels as a table without text, and how far their sources agree."""

from itertools import combinations

import pandas as pd

from answerswap.traces.trace import Label, Trace


def label_frame(traces: list[Trace]) -> pd.DataFrame:
    """In the columns of a traces table, so that it can serve as one."""
    traces = sorted(traces, key=lambda trace: (trace.question_id, trace.trace_id))
    columns = {
        name: pd.array([getattr(trace, name) for trace in traces], "str")
        for name in ("trace_id", "question_id", "generator", "category", "label_source")
    }
    columns["n_steps"] = pd.array([trace.n_steps for trace in traces], "Int64")
    columns["cell"] = pd.array([trace.cell for trace in traces], "str")
    labels = {"": [trace.label for trace in traces]}
    for source in sorted({source for trace in traces for source in trace.source_labels}):
        labels[f"{source}_"] = [trace.source_labels.get(source) for trace in traces]
    for prefix, column in labels.items():
        for position, name in enumerate(Label._fields):
            values = [label and label[position] for label in column]
            columns[prefix + name] = pd.array(values, "Int64")
    first = ["trace_id", "question_id", "n_steps", "first_error_step", "cell"]
    return pd.DataFrame({name: columns[name] for name in dict.fromkeys([*first, *columns])})


def sources_in(traces: pd.DataFrame) -> list[str]:
    return [c.removesuffix("_answer_correct") for c in traces if c.endswith("_answer_correct")]


def source_agreement(traces: pd.DataFrame) -> pd.DataFrame:
    """For each pair of sources, on the traces that both labelled."""
    rows = []
    for pair in combinations(sources_in(traces), 2):
        both = traces.dropna(subset=[f"{source}_answer_correct" for source in pair])
        answers = [both[f"{source}_answer_correct"] for source in pair]
        steps = [both[f"{source}_first_error_step"].astype(float) for source in pair]
        named = steps[0].notna() & steps[1].notna()
        shares = (
            answers[0] == answers[1],
            steps[0].notna() == steps[1].notna(),
            (steps[0] == steps[1])[named],
            1 / both["n_steps"][named],
        )
        rows.append([*pair, len(both), named.sum(), *(s.astype(float).mean() for s in shares)])
    shares_of = ["same_answer", "same_presence", "same_step", "same_step_chance"]
    return pd.DataFrame(rows, columns=["first", "second", "n", "both_name_a_step", *shares_of])
