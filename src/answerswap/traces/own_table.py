"""Traces and labels from a user's own table."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

import pandas as pd

from answerswap.errors import InputError
from answerswap.hashing import digest
from answerswap.settings.audit import Column, TraceFile
from answerswap.tabular.read import read_table
from answerswap.tabular.table import Table
from answerswap.traces.answers import final_answer
from answerswap.traces.comparison import is_placeholder, same_answer
from answerswap.traces.notation import plain
from answerswap.traces.step_lists import listed_steps
from answerswap.traces.steps import Unnumbered, paragraphs, split_steps, without_numbers
from answerswap.traces.trace import (
    MAX_TRACE_CHARS,
    NO_ANSWER,
    UNJUDGED,
    Intake,
    Label,
    Trace,
    id_of_question,
)

LABEL_COLUMNS = ("answer_correct", "first_error_step")
_TEXT_FIELDS = (
    *("generator", "category", "label_source", "canary"),
    *("question", "reference_answer", "final_answer", "distractor_answer"),
)


def read_trace_table(file: TraceFile) -> Table:
    """Read the file of a table of traces."""
    return read_table(file.path, (), get_args(Column), file.columns)


def traces_in(table: Table, labelled_later: bool = False, with_text: bool = False) -> Intake:
    """Return the traces in a table, deriving the ids, final answers and labels that it lacks.

    Args:
        table: A row for each trace.
        labelled_later: Labels come from another file, a debate or people, so none is derived.
        with_text: Every trace must have its question and its solution.
    """
    has_text = "steps" in table or "solution" in table
    if with_text or not (has_text or "n_steps" in table):
        table.require("question", "solution" if "steps" not in table else "steps")
        table.filled("question")
    if not has_text:
        table.require("trace_id")
    if "trace_id" in table:
        table.refuse_repeats(table.names("trace_id").to_frame())
    question_ids = (
        table.names("question_id")
        if "question_id" in table or "question" not in table
        else table.filled("question").map(id_of_question)
    )
    correct, marked = table.truth("answer_correct"), table.whole("first_error_step")
    if not labelled_later and not (has_text and "reference_answer" in table):
        table.require("reference_answer" if has_text and correct.isna().all() else "answer_correct")
        table.refuse(correct.isna(), lambda _: "answer_correct is empty")
    _refuse_misspelt_steps(table)
    sources, intake = _source_labels(table), Intake()
    text = pd.DataFrame({name: table.text(name) for name in (*_TEXT_FIELDS, "steps", "solution")})
    rows = zip(
        table.cells.index,
        table.text("trace_id"),
        question_ids,
        table.whole("n_steps").fillna(0).tolist(),
        correct.to_numpy(object, na_value=None),
        marked.to_numpy(object, na_value=None),
        text.to_dict("records"),
        strict=True,
    )
    traces: dict[str, Trace] = {}
    first_rows: dict[str, int] = {}
    for row, trace_id, question_id, n_steps, right, step, fields in rows:
        try:
            written = fields.pop("steps") or fields["solution"]
            fields["steps"], fields["solution"] = _steps(written, labelled=step is not None)
        except ValueError as error:
            raise table.error(row, str(error)) from None
        trace_id = trace_id or f"{question_id}-{digest(fields['generator'], written)[:8]}"
        trace = Trace(trace_id, question_id, n_steps, **fields)
        trace.source_labels = {name: of[row] for name, of in sources.items() if row in of}
        if n_steps and n_steps != trace.n_steps:
            raise table.error(row, f"n_steps is {n_steps}, but the text has {trace.n_steps} steps")
        if not written and has_text and "trace_id" not in table:
            intake.left_out["the solution is empty"] += 1
            continue
        said = trace.solution or "\n\n".join(trace.steps)
        find_answers(trace, said, closing="final_answer" not in table)
        if right is None and not labelled_later:
            right = judged_by_comparison(trace)
        elif right is None and step is not None:
            raise table.error(row, "first_error_step is given, but not answer_correct")
        trace.label = None if right is None else Label(bool(right), step)
        if fault := trace.fault():
            raise table.error(row, fault)
        if traces.setdefault(trace_id, trace) is not trace:
            _refuse_disagreement(table, (first_rows[trace_id], row), (traces[trace_id], trace))
            intake.left_out["the same solution stands earlier in the table"] += 1
        first_rows.setdefault(trace_id, row)
    intake.traces = list(traces.values())
    if not labelled_later:
        intake.keep(lambda t: "" if t.label or t.final_answer else NO_ANSWER)
        intake.keep(lambda t: "" if t.label else UNJUDGED)
    _note_step_labels(intake.traces, table)
    return intake


def _refuse_disagreement(table: Table, rows: tuple[int, int], traces: tuple[Trace, Trace]) -> None:
    """Of two rows with one solution, nothing says which is to be believed."""
    first, second = (
        vars(trace) | (trace.label._asdict() if trace.label else {}) for trace in traces
    )
    for column in ("final_answer", "reference_answer", *LABEL_COLUMNS):
        if (there := first.get(column)) != (here := second.get(column)):
            cause = f"it repeats row {rows[0]}, but its {column} is {here!r} and not {there!r}"
            advice = "Delete one (lm-evaluation-harness writes a row for each filter)"
            raise table.error(rows[1], f"{cause}. {advice}, or leave that column out")


def find_answers(trace: Trace, said: str, closing: bool = True) -> None:
    """Fill in a trace's final answer from what it said, and cut a GSM8K-style key to its answer."""
    if "\n#### " in trace.reference_answer:
        trace.reference_answer = trace.reference_answer.rpartition("#### ")[2]
    if not trace.final_answer:
        reference = plain(trace.reference_answer)
        trace.final_answer = final_answer(said, trace.question, reference, closing)


def judged_by_comparison(trace: Trace) -> bool | None:
    """Return whether the trace's answer is the reference, or None where that is in doubt."""
    final, reference = trace.styled_answers()[:2]
    same = None if is_placeholder(final) else same_answer(final, reference)
    if same is not None:
        trace.label_source = trace.label_source or "comparison with the reference answer"
    return same


def _refuse_misspelt_steps(table: Table) -> None:
    """Read as "no step labels", a misspelt header would pass unnoticed."""
    if "first_error_step" not in table:
        others = [name for name in table.cells if not name.endswith("_first_error_step")]
        for close in difflib.get_close_matches("first_error_step", others, 1, 0.7):
            cause = f"no column named first_error_step; is it {close}? Rename it, or drop it"
            raise InputError(table.source, cause, "header")


def _note_step_labels(traces: list[Trace], table: Table) -> None:
    """A step column that is absent, or empty on every wrong trace, means no step labels."""
    wrong = [t.label.first_error_step for t in traces if t.label and not t.label.answer_correct]
    labelled = "first_error_step" in table and (any(wrong) or not wrong)
    if (cells := set(table.text("cell"))) & {"clean", "right"}:  # A table that an audit wrote.
        labelled = "right" not in cells
    for trace in traces:
        trace.steps_labelled = labelled


def join_labels(path: Path, traces: Mapping[str, Trace]) -> None:
    """Put the labels in a labels file on their traces, in place of any that they carry."""
    table = read_table(path, ("trace_id", "answer_correct"), LABEL_COLUMNS)
    _refuse_misspelt_steps(table)
    ids = table.filled("trace_id")
    table.refuse_repeats(ids.to_frame())
    table.refuse(~ids.isin(list(traces)), lambda row: f"unknown trace {ids[row]!r}")
    sources = _source_labels(table)
    trace_ids, categories, origins = (
        table.text(column).to_dict() for column in ("trace_id", "category", "label_source")
    )
    for row, label in labels_in(table).items():
        trace = traces[trace_ids[row]]
        trace.label, trace.label_source = label, origins[row]
        trace.category = categories[row] or trace.category
        trace.source_labels |= {name: of[row] for name, of in sources.items() if row in of}
        if fault := trace.fault():
            raise table.error(row, fault)
    _note_step_labels(list(traces.values()), table)


def labels_in(table: Table, prefix: str = "") -> dict[int, Label]:
    """Return the label of each row that has one, from the two columns with this prefix."""
    answer, step = (prefix + column for column in LABEL_COLUMNS)
    correct, steps = table.truth(answer), table.whole(step)
    table.refuse(correct.isna() & steps.notna(), lambda _: f"{step} is given, but not {answer}")
    return {
        row: Label(bool(right), None if first is pd.NA else first)
        for row, right, first in zip(correct.index, correct.tolist(), steps.tolist(), strict=True)
        if right is not pd.NA
    }


def _source_labels(table: Table) -> dict[str, dict[int, Label]]:
    """Each pair of columns NAME_answer_correct and NAME_first_error_step is a source."""
    names = [
        c.removesuffix("_answer_correct") for c in table.cells if c.endswith("_answer_correct")
    ]
    return {n: labels_in(table, f"{n}_") for n in names if f"{n}_first_error_step" in table}


def _steps(written: str, labelled: bool) -> tuple[list[str], str]:
    """The steps, and the solution as written if it is one text."""
    if len(written) > 8 * MAX_TRACE_CHARS:  # Escapes lengthen a list.
        raise ValueError(f"the trace is over the limit of {MAX_TRACE_CHARS:,} characters")
    if (listed := listed_steps(written)) is not None:
        return without_numbers(listed), ""
    return steps_of(written, labelled), written


def steps_of(solution: str, labelled: bool = False) -> list[str]:
    """Return a text's numbered steps, or else its paragraphs.

    Where a label names a step, numbering that is unclear raises ValueError.
    """
    try:
        return split_steps(solution)
    except ValueError as error:
        if labelled and not isinstance(error, Unnumbered):
            raise
        return paragraphs(solution)
