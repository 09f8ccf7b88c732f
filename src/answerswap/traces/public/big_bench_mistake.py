"""BIG-Bench Mistake (arXiv:2311.08516). Labels count from 0, with one trace for each question."""

from collections.abc import Callable
from typing import Any

from answerswap.traces.trace import Label, Trace, id_of_question

# These tasks' inputs are bare data.
_INSTRUCTIONS = {
    "dyck_languages": "Give the closing brackets that complete this sequence.",
    "multistep_arithmetic": "Evaluate this expression.",
    "word_sorting": "Put these words in alphabetical order.",
}


def converter(file_stem: str) -> Callable[[int, dict[str, Any]], Trace]:
    instruction = next((text for task, text in _INSTRUCTIONS.items() if task in file_stem), "")

    def convert(line: int, record: dict[str, Any]) -> Trace:
        answer, target = (
            " ".join(str(value).split()).rstrip(". ") if value is not None else ""
            for value in (record["answer"], record["target"])
        )
        index = record["mistake_index"]
        return Trace(
            f"line-{line}",
            id_of_question(record["input"]),
            label=Label(answer == target, None if index is None else int(index) + 1),
            question=f"{instruction}\n{record['input']}".strip(),
            steps=record["steps"],
            reference_answer=target,
            final_answer=answer,
        )

    return convert
