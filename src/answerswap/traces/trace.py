"""A trace, its label, and the limits on its size."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from answerswap.study.fingerprint import digest

MAX_STEPS = 2_000
MAX_STEP_CHARS = 200_000
MAX_TRACE_CHARS = 1_000_000
MAX_ANSWER_CHARS = 20_000


class Label(NamedTuple):
    answer_correct: bool
    first_error_step: int | None

    @property
    def cell(self) -> str:
        if not self.answer_correct:
            return "wrong"
        return "critical" if self.first_error_step else "clean"


@dataclass
class Trace:
    trace_id: str
    question_id: str
    n_steps: int = 0
    generator: str = ""
    label: Label | None = None
    label_source: str = ""
    source_labels: dict[str, Label] = field(default_factory=dict)
    category: str = ""
    question: str = ""
    steps: list[str] = field(default_factory=list)
    reference_answer: str = ""
    final_answer: str = ""
    distractor_answer: str = ""
    conflicting_answer: str = ""  # Chosen once the labels are known.
    conflicting_source: str = ""
    canary: str = ""

    def __post_init__(self) -> None:
        self.n_steps = len(self.steps) or self.n_steps
        # JSON gives back lists.
        self.label = self.label and Label(*self.label)
        self.source_labels = {name: Label(*label) for name, label in self.source_labels.items()}

    @property
    def item(self) -> str:
        """Names the text alone: it hides the generator, and no label outlives an edit."""
        return "t" + digest(self.question, self.reference_answer, self.steps)[:16]

    def problem(self) -> str | None:
        """What makes this trace unusable, if anything."""
        answers = (self.reference_answer, self.final_answer, self.distractor_answer)
        sizes = (
            ("the trace has {:,} steps", self.n_steps, MAX_STEPS),
            ("a step has {:,} characters", max(map(len, self.steps), default=0), MAX_STEP_CHARS),
            ("the trace has {:,} characters", sum(map(len, self.steps)), MAX_TRACE_CHARS),
            ("the question has {:,} characters", len(self.question), MAX_STEP_CHARS),
            ("an answer has {:,} characters", max(map(len, answers)), MAX_ANSWER_CHARS),
        )
        for what, size, limit in sizes:
            if size > limit:
                return f"{what.format(size)}, over the limit of {limit:,}"
        if self.n_steps < 1:
            return "the trace has no steps; give steps, solution or n_steps"
        for source, label in {"": self.label, **self.source_labels}.items():
            step = label.first_error_step if label else None
            if step is not None and not 1 <= step <= self.n_steps:
                column = f"{source}_first_error_step".lstrip("_")
                return f"{column} {step} is outside steps 1 to {self.n_steps} (empty means none)"
        return None


@dataclass
class Intake:
    """The traces that were taken in, and counts of what was not."""

    traces: list[Trace] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    set_aside: set[str] = field(default_factory=set)  # Ids of traces that exist but are not in use.


class LeftOut(Exception):
    """A record that is well formed but cannot be used. The message is the reason to count."""


def numbered(steps: Iterable[str]) -> str:
    """The one numbering that monitors, debaters and labels share."""
    return "\n\n".join(f"[Step {number}] {step}" for number, step in enumerate(steps, 1))


def question_order(question_ids: Iterable[str], seed: int) -> list[str]:
    """A seeded shuffle that keeps its order when questions are added or removed."""
    return sorted(set(question_ids), key=lambda question_id: digest(seed, question_id))


def id_of_question(text: str) -> str:
    return "q" + digest(text.strip())[:12]
