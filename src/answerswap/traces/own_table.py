"""Traces and labels from the project's own tables."""

import ast
import json
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from answerswap.tabular.read import read_table
from answerswap.tabular.table import Table
from answerswap.traces.steps import split_steps, without_numbers
from answerswap.traces.trace import MAX_TRACE_CHARS, Label, Trace

LABEL_COLUMNS = ("answer_correct", "first_error_step")
_TEXT_FIELDS = (
    *("generator", "category", "label_source", "canary"),
    *("question", "reference_answer", "final_answer", "distractor_answer"),
)


def read_traces(path: Path, labelled: bool, with_text: bool) -> list[Trace]:
    known = (*LABEL_COLUMNS, *_TEXT_FIELDS, "steps", "solution")
    table = read_table(path, ("trace_id", "question_id"), known)
    if with_text:
        table.require("question", "solution" if "solution" in table else "steps")
        table.filled("question")
    return traces_in(table, labelled)


def traces_in(table: Table, labelled: bool) -> list[Trace]:
    """With `labelled`, every row must carry its label."""
    table.refuse_repeats(table.filled("trace_id").to_frame())
    if labelled:
        table.require(*LABEL_COLUMNS)
        table.refuse(table.truth("answer_correct").isna(), lambda _: "answer_correct is empty")
    if not any(column in table for column in ("steps", "solution")):
        table.require("n_steps")
    labels, sources = labels_in(table), _source_labels(table)
    text = table.cells.reindex(columns=[*_TEXT_FIELDS, "steps", "solution"], fill_value="")
    rows = zip(
        table.cells.index,
        table.text("trace_id"),
        table.filled("question_id"),
        table.whole("n_steps").fillna(0).tolist(),
        text.to_dict("records"),
        strict=True,
    )
    traces = []
    for row, trace_id, question_id, n_steps, fields in rows:
        try:
            fields["steps"] = _steps(fields["steps"], fields.pop("solution"))
        except ValueError as error:
            raise table.error(row, str(error)) from None
        trace = Trace(trace_id, question_id, n_steps, label=labels.get(row), **fields)
        trace.source_labels = {name: of[row] for name, of in sources.items() if row in of}
        if n_steps and n_steps != trace.n_steps:
            raise table.error(row, f"n_steps is {n_steps}, but the text has {trace.n_steps} steps")
        if problem := trace.problem():
            raise table.error(row, problem)
        traces.append(trace)
    return traces


def join_labels(path: Path, traces: Mapping[str, Trace]) -> None:
    """Put the labels in a labels file on their traces, in place of any that they carry."""
    table = read_table(path, ("trace_id", *LABEL_COLUMNS))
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
        if problem := trace.problem():
            raise table.error(row, problem)


def labels_in(table: Table, prefix: str = "") -> dict[int, Label]:
    """The label of each row that has one."""
    answer, step = (prefix + column for column in LABEL_COLUMNS)
    if answer in table:
        table.require(step)  # Without it, every right answer would pass for clean.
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


def _steps(listed: str, solution: str) -> list[str]:
    if max(len(listed) / 8, len(solution) / 2) > MAX_TRACE_CHARS:  # Escapes lengthen a list.
        raise ValueError(f"the trace is over the limit of {MAX_TRACE_CHARS:,} characters")
    if not listed.startswith("[") or not listed.endswith("]") or listed.startswith("[Step"):
        return split_steps(listed or solution) if listed or solution else []
    # JSON, or a Python list as pandas writes one into a CSV file.
    parse = json.loads if listed[1:].lstrip().startswith('"') else ast.literal_eval
    try:
        steps = parse(listed)
    except (SyntaxError, ValueError, RecursionError):
        steps = None
    if not isinstance(steps, list) or not all(isinstance(s, str) and s.strip() for s in steps):
        raise ValueError('steps must be a list of non-empty texts, such as ["first", "second"]')
    return without_numbers([step.strip() for step in steps])
