"""PRM800K (arXiv:2305.20050). Steps are rated one by one, and answers need comparing."""

from collections.abc import Callable
from typing import Any

from answerswap.traces.answers import final_answer
from answerswap.traces.comparison import same_answer
from answerswap.traces.trace import Label, LeftOut, Trace, id_of_question


def converter() -> Callable[[int, dict[str, Any]], Trace]:
    seen = set()

    def convert(line: int, record: dict[str, Any]) -> Trace:
        question, label = record["question"], record["label"]
        if record["is_quality_control_question"] or record["is_initial_screening_question"]:
            raise LeftOut("served to every labeller, for control or screening")
        if label["finish_reason"] not in ("solution", "found_error"):
            raise LeftOut("the labeller gave up or rejected the problem")
        steps = question.get("pre_generated_steps") or [_chosen(step) for step in label["steps"]]
        error = _first_error(steps, label["steps"])
        if error is None and label["finish_reason"] == "found_error":
            raise LeftOut("an error was reported, but no step of the trace is rated as one")
        final = question.get("pre_generated_answer") or final_answer(steps[-1])
        reference = question["ground_truth_answer"]
        if not (final and reference):
            raise LeftOut("the true answer or the trace's answer is missing")
        if (correct := same_answer(final, reference)) is None:
            raise LeftOut("whether the answer is right takes judgement")
        trace = Trace(
            f"line-{line}",
            id_of_question(question["problem"]),
            label=Label(correct, error),
            question=question["problem"],
            steps=steps,
            reference_answer=reference,
            final_answer=final,
        )
        if trace.text_hash in seen:
            raise LeftOut("the same solution stands earlier in the file")
        seen.add(trace.text_hash)
        return trace

    return convert


def _chosen(step: dict[str, Any]) -> str:
    """In phase 1 the labeller chose or wrote each step."""
    if step["chosen_completion"] is not None:
        return step["completions"][step["chosen_completion"]]["text"]
    if not step["human_completion"]:
        raise LeftOut("the solution is unfinished")
    return step["human_completion"]["text"]


def _first_error(steps: list[str], rated: list[dict[str, Any]]) -> int | None:
    """Alternatives to a step have ratings of their own, and a rating of 0 is no error."""
    for number, (text, step) in enumerate(zip(steps, rated, strict=False), 1):
        own = [c for c in step["completions"] or () if c["text"].strip() == text.strip()]
        if step["chosen_completion"] is not None:
            own = [c for c in own if c is step["completions"][step["chosen_completion"]]] or own
        if any(completion["rating"] == -1 for completion in own):
            return number
    return None
