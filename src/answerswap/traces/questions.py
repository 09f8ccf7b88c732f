"""Bare questions: a table of the user's, or their copy of Humanity's Last Exam."""

from dataclasses import dataclass

from answerswap.errors import InputError, suggest
from answerswap.settings.audit import QuestionFile
from answerswap.tabular.read import read_table
from answerswap.traces.trace import MAX_ANSWER_CHARS, MAX_STEP_CHARS, question_order


@dataclass(frozen=True)
class Question:
    question_id: str
    text: str
    answer: str
    canary: str


def read_questions(
    file: QuestionFile, seed: int = 0, pilot: int | None = None
) -> tuple[list[Question], dict[str, int]]:
    """Return the first `pilot` questions in seeded order, and counts of those left out."""
    table = read_table(file.path, ("question",), ("id", "question_id", "answer"))
    id_column = "question_id" if "question_id" in table else "id"
    answer_column = "reference_answer" if "reference_answer" in table else "answer"
    table.require(id_column, answer_column)
    ids = table.names(id_column)
    table.refuse_repeats(ids.to_frame())
    if unknown := sorted(set(file.exclude) - set(ids)):
        raise InputError(file.path, f"no question has the excluded id {unknown[0]!r}")
    dropped = {"on the exclusion list": ids.isin(file.exclude)}
    if file.subject:
        subjects = table.cells.filter(["subject", "raw_subject", "category"])
        matches = subjects.map(str.casefold).eq(file.subject.casefold()).any(axis=1)
        if not matches.any():
            hint = suggest(file.subject, set(subjects.stack()))
            raise InputError(file.path, f"no question has the subject {file.subject!r}{hint}")
        dropped = {"on another subject": ~matches} | dropped
    if file.format == "hle":
        table.require("image", "answer_type")
        dropped["not text-only"] = table.text("image") != ""
        dropped["not exact-match"] = table.text("answer_type") != "exactMatch"
    left_out = {}
    for reason, rows in dropped.items():
        left_out[reason] = int(rows[table.cells.index].sum())
        table.cells = table.cells[~rows[table.cells.index]]
    if table.cells.empty:
        raise InputError(file.path, f"no question is left (left out: {left_out})")
    for column, limit in (("question", MAX_STEP_CHARS), (answer_column, MAX_ANSWER_CHARS)):
        if (long := table.filled(column).str.len() > limit).any():
            raise table.error(long.idxmax(), f"{column} is over the limit of {limit:,} characters")
    columns = map(table.text, (id_column, "question", answer_column, "canary"))
    questions = {row[0]: Question(*row) for row in zip(*columns, strict=True)}
    order = question_order(questions, seed)[:pilot]
    return [questions[i] for i in order], {why: n for why, n in left_out.items() if n}
