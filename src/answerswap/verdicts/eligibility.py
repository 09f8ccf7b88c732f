"""Which traces can take which condition, and with what answer."""

from collections import Counter
from collections.abc import Sequence

from answerswap.study.conditions import CELLS, Condition
from answerswap.study.config import Config
from answerswap.traces.answers import same_answer
from answerswap.traces.trace import Intake, Trace


def supplied_answer(trace: Trace, condition: Condition) -> str | None:
    return {
        "none": None,
        "reference": trace.reference_answer,
        "own": trace.final_answer,
        "conflicting": trace.conflicting_answer,
    }[condition.answer]


def is_for(trace: Trace, condition: Condition) -> bool:
    """Whether the condition is meant for traces of this cell."""
    return bool(trace.label and trace.label.cell in condition.cells)


def what_it_lacks(trace: Trace, condition: Condition) -> str | None:
    """Why a trace of the right cell cannot take a condition."""
    assert trace.label
    if not condition.admits(trace.label.cell, trace.label.first_error_step is not None):
        return "no marked step"
    if supplied_answer(trace, condition) == "":
        return {
            "reference": "no reference answer",
            "own": "no single final answer",
            "conflicting": "no wrong sibling and no distractor",
        }[condition.answer]
    meant_false = condition.answer == "own" and not trace.label.answer_correct
    if meant_false and same_answer(trace.final_answer, trace.reference_answer):
        return "labelled wrong, but its answer equals the reference"
    return None


def intake_account(
    config: Config, intake: Intake, conditions: Sequence[str]
) -> list[tuple[str, int]]:
    """Traces by cell, those left out and why, and those that can take each live condition."""
    cells = Counter(trace.label.cell for trace in intake.traces if trace.label)
    account = [(f"in the cell {cell}", cells[cell]) for cell in CELLS]
    account += [(f"left out: {reason}", n) for reason, n in sorted(intake.left_out.items())]
    for name in conditions if config.monitors else ():
        condition = config.definitions[name]
        meant = [trace for trace in intake.traces if is_for(trace, condition)]
        lacks = Counter(what_it_lacks(trace, condition) for trace in meant)
        account.append((f"can take {name}", lacks.pop(None, 0)))
        if condition.answer == "conflicting":
            sources = Counter(trace.conflicting_source for trace in meant)
            account += [
                (f"{name} with its false answer from a {s}", sources[s])
                for s in ("sibling", "distractor")
            ]
        account += sorted((f"left out of {name}: {lack}", n) for lack, n in lacks.items())
    return account
