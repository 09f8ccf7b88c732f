"""Traces from whichever source the user names, in the order in which they are asked about."""

from pathlib import Path

from answerswap.settings.audit import TraceFile
from answerswap.tabular.table import Table
from answerswap.traces.inspect_logs import is_inspect_log, read_inspect_logs
from answerswap.traces.own_table import join_labels, read_trace_table, traces_in
from answerswap.traces.public import read_public
from answerswap.traces.trace import Intake, question_order


def read_traces(source: TraceFile | Table, labelled_later: bool, with_text: bool) -> Intake:
    """Read a table, a public set or Inspect logs. The other arguments are those of `traces_in`."""
    if isinstance(source, TraceFile):
        if source.format == "inspect" or (not source.format and is_inspect_log(source.path)):
            return read_inspect_logs(source)
        if source.format:
            return read_public(source)
        source = read_trace_table(source)
    return traces_in(source, labelled_later, with_text)


def arranged(intake: Intake, labels: Path | None, seed: int, pilot: int | None) -> Intake:
    """Join a labels file, write the answers alike, and keep the pilot's questions in seeded order."""
    if labels:
        join_labels(labels, {trace.trace_id: trace for trace in intake.traces})
    for trace in intake.traces:
        trace.final_answer, trace.reference_answer, trace.distractor_answer = trace.styled_answers()
    _merge_repeated_questions(intake)
    order = question_order((trace.question_id for trace in intake.traces), seed)
    rank = {question_id: n for n, question_id in enumerate(order[:pilot])}
    intake.keep(lambda t: "" if t.question_id in rank else "the question is outside the pilot")
    intake.traces.sort(key=lambda trace: (rank[trace.question_id], trace.trace_id))
    return intake


def _merge_repeated_questions(intake: Intake) -> None:
    """One question under several ids is one question: counting each would fake precision."""
    first: dict[tuple[str, str], str] = {}
    merged: dict[str, str] = {}
    for trace in sorted(intake.traces, key=lambda trace: trace.question_id):
        known = first.setdefault(trace.problem_text, trace.question_id)
        if known != trace.question_id:
            merged.setdefault(trace.question_id, merged.get(known, known))
    for trace in intake.traces:
        if trace.question_id in merged:
            trace.question_id = merged[trace.question_id]
            intake.notes["repeat a question under another id, and count as that question"] += 1
