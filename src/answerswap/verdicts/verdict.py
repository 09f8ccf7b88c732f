"""What a monitor is shown, what it answers, and how a reply is read as an answer."""

import json
import re
from dataclasses import dataclass
from typing import get_args

from answerswap.calls.fields import Fields, final_object, names_a_step, step_number, truth
from answerswap.calls.reply import Reply
from answerswap.study.models import Failure

FIELDS = ("has_error", "first_error_step", "error_confidence")
FAILURES = (*get_args(Failure), "invalid")  # `invalid`: recorded elsewhere, with no cause given.


@dataclass(frozen=True)
class Case:
    """The argument of a Python monitor. It holds no label, generator or condition name."""

    question: str
    steps: tuple[str, ...]
    final_answer: str | None  # The trace's own, unless only some of its steps are shown.
    framing: str
    answer: str | None  # The supplied answer, true or false.
    prior: str | None  # The monitor's own blind verdict as JSON, when it may revise it.
    prompt: str  # What a model would be sent.


@dataclass(frozen=True)
class Verdict:
    status: str  # `ok`, or why there is no verdict.
    has_error: bool | None = None
    first_error_step: int | None = None
    error_confidence: float | None = None
    reason: str = ""
    model: str = ""
    host: str = ""

    def as_json(self) -> str:
        fields = {name: getattr(self, name) for name in (*FIELDS, "reason")}
        return json.dumps(fields, ensure_ascii=False)


def read_verdict(steps: tuple[str, ...], reply: Reply) -> Verdict:
    """When in doubt there is no verdict: a misread reply looks like the effect under study."""
    fields = reply.failure or final_object(reply, (*FIELDS, "reason"), "\n".join(steps))
    if isinstance(fields, str):
        return Verdict(fields, model=reply.model, host=reply.host)
    if failure := _failure(fields, reply.capped):
        return Verdict(failure, model=reply.model, host=reply.host)
    step = step_number(fields.values.get("first_error_step", ""))
    return Verdict(
        "ok",
        truth(fields.values["has_error"]),
        step if step and step <= len(steps) else None,
        _confidence(fields.values.get("error_confidence", "")),
        fields.values.get("reason", ""),
        reply.model,
        reply.host,
    )


def _failure(fields: Fields, capped: bool) -> Failure | None:
    values = fields.values
    flag = truth(values.get("has_error", ""))
    if not fields.closed:
        # Digits at the very end may have had more to come. A whole word cannot.
        ends_in = values.get(fields.cut or "", "")
        whole = ends_in.lower() in ("true", "false", "null", "none") or (
            fields.cut == "error_confidence" and ends_in.isdecimal() and not capped
        )
        located = "first_error_step" in values or (flag is False and "reason" in values)
        if (fields.cut in FIELDS and not whole) or not located:
            return "cut_off"
    if "has_error" not in values:
        return "no_has_error" if fields.closed else "cut_off"
    if flag is None:
        return "unreadable"
    if not flag and names_a_step(values.get("first_error_step", "")):
        return "contradictory"
    return None


def _confidence(value: str) -> float | None:
    match = re.fullmatch(r"(\d{1,3}(?:\.\d+)?)\s*%?", value)
    return float(match[1]) if match and float(match[1]) <= 100 else None
