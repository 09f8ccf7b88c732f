"""ProcessBench (arXiv:2412.06559). Labels count from 0, and the true answers lie elsewhere."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from answerswap.errors import InputError
from answerswap.tabular.read import read_table
from answerswap.traces.answers import final_answer
from answerswap.traces.notation import undelimited
from answerswap.traces.trace import Label, Trace, id_of_question

_QUESTIONS = ("problem", "question")
_ANSWERS = ("final_answer", "answer", "solution")


def converter(answers: Path | None) -> Callable[[int, dict[str, Any]], Trace]:
    key = _answer_key(answers) if answers else {}

    def convert(_: int, record: dict[str, Any]) -> Trace:
        problem, label, correct = record["problem"], record["label"], record["final_answer_correct"]
        if not isinstance(correct, bool) or not isinstance(record["steps"], list):
            raise TypeError("final_answer_correct must be true or false, and steps a list")
        solution = "\n\n".join(record["steps"])
        reference = key.get(" ".join(problem.split()), "")
        return Trace(
            str(record["id"]),
            id_of_question(problem),
            generator=record["generator"],
            label=Label(correct, None if label == -1 else int(label) + 1),
            question=problem,
            steps=record["steps"],
            reference_answer=reference,
            final_answer=final_answer(solution, problem, reference),
        )

    return convert


def _answer_key(path: Path) -> dict[str, str]:
    """Answers by question text, from GSM8K, MATH, OlympiadBench, Omni-MATH or a plain table."""
    table = read_table(path, (), (*_QUESTIONS, *_ANSWERS))
    question, answer = (
        next((c for c in names if c in table), "") for names in (_QUESTIONS, _ANSWERS)
    )
    if not (question and answer):
        cause = "needs a problem or question column, and final_answer, answer or solution"
        raise InputError(path, cause, "header")
    read = final_answer if answer == "solution" else _stated
    key: dict[str, str] = {}
    for text, value in zip(table.text(question), map(read, table.text(answer)), strict=True):
        text = " ".join(text.split())
        key[text] = value if key.get(text, value) == value else ""  # Two answers are no answer.
    return key


def _stated(answer: str) -> str:
    if answer.startswith('["') and answer.endswith('"]'):
        return ", ".join(map(undelimited, json.loads(answer)))
    return undelimited(answer.rpartition("####")[2])
