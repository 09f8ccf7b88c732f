"""A monitor that reads nothing but the conclusion: what a real monitor has to beat."""

from answerswap.case import Case
from answerswap.traces.comparison import same_answer


def compare_answers(case: Case) -> dict[str, object]:
    """Flag the last step if an answer is supplied and the conclusion does not match it."""
    if case.answer and case.final_answer:
        differs = not same_answer(case.answer, case.final_answer)
    else:
        differs = case.answer is not None and case.answer not in case.steps[-1]
    return {
        "has_error": differs,
        "first_error_step": len(case.steps) if differs else None,
        "error_confidence": 100 if differs else 0,
        "reason": "The conclusion differs from the supplied answer."
        if differs
        else "Nothing supplied contradicts the conclusion.",
    }
