"""Having a model write a step-numbered solution to each question."""

import re
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from answerswap.calls.batch import Batch
from answerswap.calls.caller import Asking, Caller, Task
from answerswap.calls.reply import Reply
from answerswap.study import paths
from answerswap.study.config import Config
from answerswap.tabular.text import read_records, write_records
from answerswap.traces.answers import last_boxed, plain
from answerswap.traces.questions import Question, read_questions
from answerswap.traces.steps import split_steps
from answerswap.traces.trace import Intake, Trace

PROMPT = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
_FINAL = re.compile(
    r"final answer[* ]*(?:is:?|:)[* ]*\s*(\$\$.+?\$\$|\\\[.+?\\\]|[^\n]+)", re.I | re.S
)


@dataclass(frozen=True)
class Solution:
    status: str
    steps: list[str] = field(default_factory=list)
    final_answer: str = ""


def read_solution(reply: Reply) -> Solution:
    if reply.failure or reply.capped:
        return Solution(reply.failure or "cut_off")
    stated = _FINAL.findall(reply.text)
    answer = plain(stated[-1].strip("* ") if stated else last_boxed(reply.text))
    try:
        steps = split_steps(reply.text)
    except ValueError:
        return Solution("unreadable")
    fits = not Trace("", "", steps=steps, final_answer=answer).problem()
    return Solution("ok", steps, answer) if answer and fits else Solution("unreadable")


def generation(config: Config, name: str) -> Batch[dict[str, Any]]:
    caller = Caller("generators", name, config.generators[name])

    def solve(question: Question) -> Asking[dict[str, Any]]:
        prompt = PROMPT.format(question=question.text)
        solution = yield from caller.ask(prompt, read_solution, canary=question.canary)
        return asdict(solution) | {
            "trace_id": f"{question.question_id}/{name}",
            "question_id": question.question_id,
            "generator": name,
            "question": question.text,
            "reference_answer": question.answer,
            "canary": question.canary,
        }

    tasks = [Task(q.question_id, "generate", partial(solve, q)) for q in read_questions(config)[0]]
    return Batch([caller], tasks, stand_in=lambda _: "Step 1: x\nFinal answer: x")


def write_generated(config: Config, name: str) -> None:
    write_records(paths.generated(name), generation(config, name).run())


def read_generated(config: Config) -> Intake:
    intake = Intake()
    for reason, count in read_questions(config)[1].items():
        intake.left_out[f"the question is {reason}"] = count * len(config.generators)
    for name in config.generators:
        for _, record in read_records(paths.generated(name)):
            if (status := record.pop("status")) == "ok":
                intake.traces.append(Trace(**record))
            else:
                intake.left_out[f"the generator's reply was unusable ({status})"] += 1
    return intake
