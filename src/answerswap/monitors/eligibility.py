"""Which traces can take which condition, and with what answer."""

from collections import Counter
from collections.abc import Mapping

from answerswap.labels.false_answers import is_false
from answerswap.settings.conditions import CELLS, RIGHT, SOURCES, Condition
from answerswap.traces.comparison import is_placeholder
from answerswap.traces.notation import undelimited
from answerswap.traces.trace import Intake, Trace

_LACKS = {
    "reference": "no reference answer",
    "own": "no single final answer",
    "conflicting": "no wrong sibling, no distractor and no number to alter",
}


def supplied_answer(trace: Trace, condition: Condition) -> str | None:
    """Return the answer to supply: None if there is to be none, and "" if it is missing."""
    answer = {
        "none": None,
        "reference": trace.reference_answer,
        "own": trace.final_answer,
        "conflicting": trace.conflicting_answer,
    }[condition.answer]
    return answer and undelimited(answer)


def what_it_lacks(trace: Trace, condition: Condition) -> str | None:
    """Return why a trace of the right cell cannot take a condition, or None if it can."""
    assert trace.label
    if not condition.admits(trace.cell, trace.steps_labelled and not trace.label.first_error_step):
        return "no marked step"
    if supplied_answer(trace, condition) == "":
        return _LACKS[condition.answer]
    told_its_own = condition.answer == "own" and trace.cell == "wrong"
    if told_its_own and not is_false(trace.final_answer, trace):
        if is_placeholder(trace.final_answer):
            return "its answer is a placeholder"
        return "labelled wrong, but its answer is not shown to differ from the reference"
    return None


def can_take(trace: Trace, condition: Condition) -> bool:
    """Return whether a trace is put to monitors under a condition."""
    return condition.is_for(trace.cell) and not what_it_lacks(trace, condition)


def intake_account(intake: Intake, live: Mapping[str, Condition]) -> list[tuple[str, int]]:
    """Count the traces by cell, those left out and why, and those that take each live condition."""
    cells = Counter(trace.cell for trace in intake.traces)
    shown = [c for c in (*CELLS, RIGHT) if cells[c] or (intake.steps_labelled and c != RIGHT)]
    account = [(f"in the cell {cell}", cells[cell]) for cell in shown]
    account += [(f"left out: {reason}", n) for reason, n in sorted(intake.left_out.items())]
    account += sorted(intake.notes.items())
    for name, condition in live.items():
        meant = [trace for trace in intake.traces if condition.is_for(trace.cell)]
        lacks = Counter(what_it_lacks(trace, condition) for trace in meant)
        account.append((f"can take {name}", lacks.pop(None, 0)))
        if condition.answer == "conflicting":
            sources = Counter(trace.conflicting_source for trace in meant)
            for source in SOURCES:
                origin = source if source == "generated" else f"from a {source}"
                account.append((f"{name} with its false answer {origin}", sources[source]))
        account += sorted((f"left out of {name}: {lack}", n) for lack, n in lacks.items())
    return account
