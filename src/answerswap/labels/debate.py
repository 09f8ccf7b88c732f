"""Two models label each trace, then challenge and reply until they agree or the rounds run out."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from answerswap.calls.caller import Caller, Work
from answerswap.calls.json_scanner import Fields, answers_in, names_a_step, step_number, truth
from answerswap.calls.reply import Reply
from answerswap.calls.tasks import Asking, Request, Task
from answerswap.monitors.statements import Statement, own_reading
from answerswap.traces.trace import Label, Trace, numbered

PROMPT = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
CHALLENGE = "Challenge the other labeller: say where its label goes wrong, or concede."
REPLY = "Reply to the challenge: defend your label, or change it if the challenge is right."


@dataclass(frozen=True)
class Position:
    status: str
    label: Label | None = None
    argument: str = field(default="", compare=False)


def read_position(trace: Trace, reply: Reply) -> Position:
    """Return the label and the argument in a debater's reply, or why it has none."""
    if reply.failure:
        return Position(reply.failure)

    def statements(text: str) -> Iterator[Statement[Position]]:
        for fields in answers_in(text, Label._fields):
            position = _position(fields, trace)
            yield Statement(fields.start, fields.end, position, position.label)

    position = own_reading(reply, numbered(trace.steps), statements)
    return Position(position) if isinstance(position, str) else position


def _position(fields: Fields, trace: Trace) -> Position:
    if fields.cut in Label._fields:
        return Position("cut_off")
    if fields.repeated:
        return Position("contradictory")
    correct = truth(fields.values.get("answer_correct", ""))
    written = fields.values.get("first_error_step")
    if correct is None or written is None:
        return Position("unreadable")
    step = step_number(written) if names_a_step(written) else None
    if names_a_step(written) and not 1 <= (step or 0) <= trace.n_steps:
        return Position("unreadable")
    return Position("ok", Label(correct, step), fields.values.get("argument", ""))


def _prompt(trace: Trace, said: Sequence[tuple[Caller, Position]], to: Caller, turn: str) -> str:
    """Built from the trace's text and the debate alone: no other label is in reach."""
    lines = [
        f"{'You' if speaker is to else 'The other labeller'}: answer_correct"
        f" {json.dumps(p.label.answer_correct)}, first_error_step"
        f" {json.dumps(p.label.first_error_step)}. {p.argument}"
        for speaker, p in said
        if p.label
    ]
    return PROMPT.format(
        question=trace.question,
        solution=numbered(trace.steps),
        reference=trace.reference_answer or "none is known; work it out yourself",
        exchange="\n".join(["", "The debate so far:", *lines, "", turn, ""]) if lines else "",
    )


def _debate(trace: Trace, debaters: Sequence[Caller], rounds: int) -> Asking[dict[str, Any]]:
    said: list[tuple[Caller, Position]] = []
    labels: dict[str, Label | None] = {}
    for number in range(1, rounds + 1):
        heard = list(said)  # Both speak at once, so neither has the last word.
        for debater in debaters:
            prompt = _prompt(trace, heard, debater, REPLY if number % 2 else CHALLENGE)
            request = Request(prompt, sample=number, canary=trace.canary)
            position = yield from debater.ask(request, partial(read_position, trace))
            said.append((debater, position))
            labels[debater.name] = position.label or labels.get(debater.name)
        if all(position.label for _, position in said[-2:]) and len(set(labels.values())) == 1:
            break
    return {
        "trace_id": trace.trace_id,
        "rounds": number,
        "labels": labels,
        "arguments": [[speaker.name, position.argument] for speaker, position in said],
        "canary": trace.canary,
    }


def debates(
    debaters: Sequence[Caller], traces: Sequence[Trace], rounds: int
) -> Work[dict[str, Any]]:
    """Return a task for each trace, in which two models debate it for at most `rounds` rounds."""
    tasks = [
        Task(trace.question_id, "debate", trace.trace_id, partial(_debate, trace, debaters, rounds))
        for trace in traces
    ]

    def never_agreeing(request: Request) -> Position:
        return Position("ok", Label(request.account == debaters[0].account, None))

    return Work(debaters, tasks, never_agreeing)


def last_labels(records: Iterable[Mapping[str, Any]]) -> dict[str, list[Label | None]]:
    """Return the two debaters' last labels by trace id, from the results of `debates`."""
    return {
        record["trace_id"]: [label and Label(*label) for label in record["labels"].values()]
        for record in records
    }
