"""Traces from whichever source the user names, in the order in which they are asked about."""

from answerswap.errors import InputError
from answerswap.settings.audit import Settings, TraceFile
from answerswap.tabular.table import Table
from answerswap.traces.inspect_logs import is_inspect_log, read_inspect_logs
from answerswap.traces.own_table import join_labels, read_trace_table, traces_in
from answerswap.traces.public import read_public
from answerswap.traces.trace import NO_ANSWER, UNJUDGED, Intake, question_order


def load_traces(
    source: TraceFile | Table | Intake,
    settings: Settings,
    with_text: bool,
    labelled_later: bool = False,
) -> Intake:
    """Return the traces in use, in seeded order and with their answers written alike.

    Args:
        source: A file of any kind, a table, or traces that were generated.
        settings: Give `labels`, `seed` and `pilot`.
        with_text: Every trace must have its question and its solution.
        labelled_later: A debate or people will label the traces, so no label is derived.
    """
    if isinstance(source, Intake):
        intake = source
    else:
        intake = _read(source, labelled_later or bool(settings.labels), with_text)
    if settings.labels:
        join_labels(settings.labels, {trace.trace_id: trace for trace in intake.traces})
    if not isinstance(source, Intake):
        _require_some(intake, source.source if isinstance(source, Table) else source.path)
    if settings.labels and not (labelled_later or any(trace.label for trace in intake.traces)):
        raise InputError(
            settings.labels, "no usable trace, since answer_correct is empty throughout"
        )
    for trace in intake.traces:
        trace.final_answer, trace.reference_answer, trace.distractor_answer = trace.styled_answers()
    _merge_repeated_questions(intake)
    order = question_order((trace.question_id for trace in intake.traces), settings.seed)
    rank = {question_id: n for n, question_id in enumerate(order[: settings.pilot])}
    intake.keep(lambda t: "" if t.question_id in rank else "the question is outside the pilot")
    intake.traces.sort(key=lambda trace: (rank[trace.question_id], trace.trace_id))
    return intake


def _read(source: TraceFile | Table, labelled_later: bool, with_text: bool) -> Intake:
    if isinstance(source, TraceFile):
        if source.format == "inspect" or (not source.format and is_inspect_log(source.path)):
            return read_inspect_logs(source)
        if source.format:
            return read_public(source)
        source = read_trace_table(source)
    return traces_in(source, labelled_later, with_text)


def _require_some(intake: Intake, source: object) -> None:
    if intake.traces:
        return
    causes = "; ".join(f"{n} left out since {why}" for why, n in intake.left_out.most_common())
    if NO_ANSWER in intake.left_out:
        causes += ". Add the column final_answer, or answer_correct"
    elif UNJUDGED in intake.left_out:
        causes += ". Add the column answer_correct, since comparing these answers takes judgement"
    raise InputError(source, f"no usable trace: {causes or 'the file holds none'}")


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
