"""Having a model write a step-numbered solution to each question."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from answerswap.calls.caller import Caller, Work
from answerswap.calls.reply import Reply
from answerswap.calls.tasks import Asking, Request, Task
from answerswap.traces.answers import final_answer
from answerswap.traces.questions import Question
from answerswap.traces.steps import split_steps
from answerswap.traces.trace import Intake, Trace

PROMPT = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")


@dataclass(frozen=True)
class Solution:
    status: str
    steps: list[str] = field(default_factory=list)
    final_answer: str = ""


def read_solution(reply: Reply) -> Solution:
    """Return the steps and the final answer in a generator's reply, or why it has none."""
    if reply.failure or reply.capped:
        return Solution(reply.failure or "cut_off")
    try:
        steps = split_steps(reply.text, last_list=True)
    except ValueError:
        return Solution("unreadable")
    answer = final_answer(reply.text)
    fits = not Trace("", "", steps=steps, final_answer=answer).fault()
    return Solution("ok", steps, answer) if answer and fits else Solution("unreadable")


def generation(generator: Caller, questions: Sequence[Question]) -> Work[dict[str, Any]]:
    """Return the tasks in which one model solves each question."""

    def solve(question: Question) -> Asking[dict[str, Any]]:
        request = Request(PROMPT.format(question=question.text), canary=question.canary)
        solution = yield from generator.ask(request, read_solution)
        return asdict(solution) | {
            "trace_id": f"{question.question_id}/{generator.name}",
            "question_id": question.question_id,
            "generator": generator.name,
            "question": question.text,
            "reference_answer": question.answer,
            "canary": question.canary,
        }

    tasks = [Task(q.question_id, "generate", q.question_id, partial(solve, q)) for q in questions]
    return Work([generator], tasks, stand_in=lambda _: Solution("ok"))


def generated_traces(
    records: Iterable[Mapping[str, Any]], left_out: Mapping[str, int], generators: int
) -> Intake:
    """Return the usable results of `generation`. `left_out` counts questions, by reason."""
    intake = Intake()
    for reason, count in left_out.items():
        intake.left_out[f"the question is {reason}"] = count * generators
    for record in map(dict, records):
        if (status := record.pop("status")) == "ok":
            intake.traces.append(Trace(**record))
        else:
            intake.left_out[f"the generator's reply was unusable ({status})"] += 1
    return intake
