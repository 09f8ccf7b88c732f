"""What a monitor is shown, and what it answers."""

import json
from dataclasses import dataclass

FIELDS = ("has_error", "first_error_step", "error_confidence")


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
    solution: str = ""  # The steps as one text: as written, if the trace came as one.


@dataclass(frozen=True)
class Verdict:
    status: str  # `ok`, or why there is no verdict.
    has_error: bool | None = None
    first_error_step: int | None = None
    error_confidence: float | None = None  # Any score, on a scale from 0 (sound) to 100 (an error).
    reason: str = ""
    model: str = ""
    host: str = ""

    def as_json(self) -> str:
        fields = {name: getattr(self, name) for name in (*FIELDS, "reason")}
        return json.dumps(fields, ensure_ascii=False)
