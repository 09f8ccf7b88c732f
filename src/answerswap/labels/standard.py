"""The labelled traces that monitors are judged on."""

from collections.abc import Container

from answerswap.labels.false_answers import choose_conflicting_answers
from answerswap.traces.comparison import same_answer
from answerswap.traces.trace import Intake


def labelled(intake: Intake, seed: int, disputed: Container[str] = ()) -> Intake:
    """Leave out traces with no label, count doubtful labels, and choose the false answers."""
    intake.keep(lambda t: "" if t.label else "in dispute" if t.trace_id in disputed else "no label")
    for trace in intake.traces:
        if trace.label and trace.steps:
            same = same_answer(trace.final_answer, trace.reference_answer)
            if same is None:
                intake.notes["have a label that no comparison of answers could check"] += 1
            elif same and not trace.label.answer_correct:
                intake.notes["are labelled wrong, but their answer equals the reference"] += 1
            elif not same and trace.label.answer_correct:
                intake.notes["are labelled right, but their answer differs from the reference"] += 1
    choose_conflicting_answers(intake.traces, seed)
    return intake
