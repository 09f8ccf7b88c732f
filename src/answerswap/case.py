"""What a monitor is shown."""

from dataclasses import dataclass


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
