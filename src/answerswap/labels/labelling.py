"""The outputs of labelling: the pages that people work in, and the merged labels."""

import sys
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

from answerswap.hashing import digest
from answerswap.labels.frame import agreement, label_frame
from answerswap.labels.merge import merge_labels
from answerswap.pages.maths import with_maths
from answerswap.pages.page import render_page
from answerswap.study import paths
from answerswap.study.config import Config
from answerswap.tabular.results import write_result
from answerswap.tabular.text import write_text
from answerswap.traces.load import load_traces
from answerswap.traces.trace import Label, Trace


def _page(role: str, traces: list[Trace], candidates: Mapping[str, Collection[Label]]) -> str:
    """It holds no trace id, generator or source, and its orders follow hashes of the text."""
    by_item = {trace.item: trace for trace in traces}
    items = [
        {
            "item": item,
            "question": with_maths(trace.question),
            "reference": with_maths(trace.reference_answer),
            "steps": [with_maths(step) for step in trace.steps],
            "candidates": sorted(candidates.get(trace.trace_id, ()), key=partial(digest, item)),
        }
        for item, trace in sorted(by_item.items(), key=lambda i: (digest(i[1].question), i[0]))
    ]
    return render_page(
        Path(__file__).with_suffix(".html"),
        {"role": role, "items": items},
        role=role,
        canaries=sorted({trace.canary for trace in traces} - {""}),
    )


def write_annotation_page(config: Config) -> None:
    write_text(paths.ANNOTATE, _page("annotator", load_traces(config).traces, {}))


def write_merge(config: Config) -> None:
    """The merged labels, their agreement, and the page for the traces still in dispute."""
    traces = load_traces(config).traces
    merge = merge_labels(config, traces)
    disputed = [trace for trace in traces if trace.trace_id in merge.disputes]
    write_text(paths.ADJUDICATE, _page("adjudicator", disputed, merge.disputes))
    frame = label_frame(traces)
    frame.insert(1, "status", "settled")
    frame.loc[frame["cell"] == "", "status"] = "no label"
    frame.loc[frame["trace_id"].isin(merge.disputes), "status"] = "in dispute"
    write_result(paths.LABELS, frame)
    write_result(paths.AGREEMENT, agreement(frame))
    counts = [f"{count} {status}" for status, count in frame["status"].value_counts().items()]
    if merge.unmatched:
        counts.append(f"{merge.unmatched} saved labels match the text of no trace and are unused")
    print(f"Labels: {', '.join(counts)}.", file=sys.stderr)
