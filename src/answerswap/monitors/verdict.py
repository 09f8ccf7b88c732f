"""What a monitor answers."""

import json
from dataclasses import dataclass, field

FIELDS = ("has_error", "first_error_step", "error_confidence")


@dataclass(frozen=True)
class Verdict:
    """A flag or a pass, or the reason why there is neither."""

    status: str  # `ok`, or why there is no verdict.
    has_error: bool | None = None
    first_error_step: int | None = None
    error_confidence: float | None = None  # Any score, on a scale from 0 (sound) to 100 (an error).
    reason: str = field(default="", compare=False)  # Two verdicts may agree in other words.
    model: str = ""
    host: str = ""

    def as_json(self) -> str:
        fields = {name: getattr(self, name) for name in (*FIELDS, "reason")}
        return json.dumps(fields, ensure_ascii=False)
