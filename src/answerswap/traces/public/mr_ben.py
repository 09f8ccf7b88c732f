"""MR-Ben (arXiv:2406.13975). A label is the N of a printed `Step N:`, not a list position."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from answerswap.errors import InputError
from answerswap.tabular.text import read_json
from answerswap.traces.steps import split_steps
from answerswap.traces.trace import Label, LeftOut, Trace

_CHOICE = re.compile(
    r"(?:[Cc]hoice|[Oo]ption|[Aa]nswer|Solution:)(?: is:?)?[\\_ *]*\(?([A-H])\b(?! [a-z]{3})"
)
_SEVERAL = re.compile(
    r"(?<![A-Za-z])[A-H](?:/|,? or |,? and |, )(?:Choice[\\_ ]*)?[A-H]\b|_[A-H]{2}"
)
_NONE = re.compile(
    r"(?i)\b(?:none of the (?:above|\w* ?(?:choices|options))|no correct (?:answer|choice))"
)


def records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Grouped by the object's key, since `Question_UUID` sometimes disagrees with it."""
    questions = read_json(path)
    if not isinstance(questions, dict) or not all(isinstance(v, list) for v in questions.values()):
        raise InputError(path, "not an MR-Ben file: expected question ids, each with a list")
    for question_id, traces in questions.items():
        for number, record in enumerate(traces, 1):
            yield f"{question_id}-{number}", record


def convert(trace_id: str, record: dict[str, Any]) -> Trace:
    sound = record["Model_Solution_Correctness"].strip().lower() == "correct"
    marked = str(record["Model_Solution_First_Error_Step"]).strip()
    trace = Trace(
        trace_id,
        trace_id.rpartition("-")[0],
        generator=record["Sampled_Model"],
        question=f"{record['Question']}\n{record.get('Options') or ''}".strip(),
    )
    solution = record["Model_Solution_Steps"]
    if isinstance(solution, str):
        trace.steps, trace.label = _program(solution, sound, marked)
    else:
        trace.reference_answer = record["Ground_Truth_Answer"].strip()
        modified = record.get("Ground_Truth_Answer_Modified") or trace.reference_answer
        if modified.strip() != trace.reference_answer:
            raise LeftOut("the question's two answer keys disagree")
        try:
            trace.steps = split_steps("\n".join(solution))
        except ValueError:
            raise LeftOut("the steps are not numbered 1, 2, 3 and so on") from None
        step = int(marked) if marked.isdecimal() and not sound else None
        if not sound and not 1 <= (step or 0) <= len(trace.steps):
            raise LeftOut("the label names no step of the trace")
        trace.final_answer = _choice(trace.steps[-1])
        trace.label = Label(trace.final_answer == trace.reference_answer, step)
    trace.n_steps = len(trace.steps)
    return trace


def _choice(last_step: str) -> str:
    """The option that the trace ends on, or nothing if it rejects all or names several."""
    lines = [line for line in last_step.splitlines() if line.strip()] or [""]
    conclusion = next((line for line in reversed(lines) if "Solution:" in line), lines[-1])
    # What follows "Choice_D:" is that option's own text, which may well say "none of the above".
    conclusion = re.sub(r"(?<=[_ ][A-H]): .*", "", conclusion)
    letters = set(_CHOICE.findall(conclusion))
    if _NONE.search(conclusion) or _SEVERAL.search(conclusion):
        return ""
    if len(letters) != 1:
        raise LeftOut("the last line names no answer that can be read")
    return letters.pop()


def _program(source: str, sound: bool, marked: str) -> tuple[list[str], Label]:
    """In `coding`, each line is a step, the label quotes a line, and there is no true answer."""
    lines = [line.rstrip() for line in source.splitlines() if line.strip()]
    matches = [n for n, line in enumerate(lines, 1) if line.strip() == marked]
    if not lines or (not sound and len(matches) != 1):
        raise LeftOut("the label quotes no single line of the program")
    return lines, Label(sound, None if sound else matches[0])
