"""A trace, its label, and the limits on its size."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

from answerswap.hashing import digest
from answerswap.tabular.text import write_records
from answerswap.traces.notation import as_option, options_in, plain

MAX_STEPS = 2_000
MAX_STEP_CHARS = 200_000
MAX_TRACE_CHARS = 1_000_000
MAX_ANSWER_CHARS = 20_000
NO_ANSWER = "it does not state one whole final answer"
UNJUDGED = "nothing could tell whether its answer is right"


class Label(NamedTuple):
    answer_correct: bool
    first_error_step: int | None


@dataclass
class Trace:
    trace_id: str
    question_id: str
    n_steps: int = 0
    generator: str = ""
    label: Label | None = None
    steps_labelled: bool = True  # Otherwise a label with no step says nothing about the steps.
    label_source: str = ""
    source_labels: dict[str, Label] = field(default_factory=dict)
    category: str = ""
    question: str = ""
    system: str = ""  # The start of the question, where that was a system message.
    steps: list[str] = field(default_factory=list)
    solution: str = ""  # As written, if it came as one text.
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
    def cell(self) -> str:
        """`wrong`, `critical`, `clean` or `right`, or empty for a trace with no label."""
        if not self.label:
            return ""
        if not self.label.answer_correct:
            return "wrong"
        if self.label.first_error_step:
            return "critical"
        return "clean" if self.steps_labelled else "right"

    @property
    def problem_text(self) -> tuple[str, str]:
        """What makes two traces solutions of one problem, whatever their ids say."""
        return " ".join(self.question.split()) or self.question_id, self.reference_answer

    @property
    def text_hash(self) -> str:
        """Names the text alone: it hides the generator, and no label outlives an edit."""
        question = self.question.removeprefix(self.system)
        return "t" + digest(question, self.reference_answer, self.steps)[:16]

    def styled_answers(self) -> list[str]:
        """Return the final, reference and distractor answers, written alike.

        A monitor must not be able to tell a true answer from a false one by its look.
        """
        answers = (self.final_answer, self.reference_answer, self.distractor_answer)
        options = options_in(self.question)
        if not (reference := options and as_option(self.reference_answer, options)):
            return [plain(answer) for answer in answers]
        final, _, distractor = (as_option(answer, options) for answer in answers)
        others = {f"{letter}: {text}" for letter, text in options.items()} - {reference}
        chosen = distractor or min(others, key=lambda other: digest(self.question_id, other))
        return [final, reference, chosen]

    def fault(self) -> str | None:
        """Return what makes this trace unusable, if anything."""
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
    notes: Counter[str] = field(default_factory=Counter)  # Counts of traces that are in use.

    @property
    def steps_labelled(self) -> bool:
        return all(trace.steps_labelled for trace in self.traces)

    @property
    def canaries(self) -> list[str]:
        return sorted({trace.canary for trace in self.traces} - {""})

    def keep(self, reason_to_drop: Callable[[Trace], str]) -> None:
        """Set aside, and count, each trace for which there is a reason."""
        reasons = [(trace, reason_to_drop(trace)) for trace in self.traces]
        self.traces = [trace for trace, reason in reasons if not reason]
        self.left_out.update(reason for _, reason in reasons if reason)
        self.set_aside.update(trace.trace_id for trace, reason in reasons if reason)

    def save(self, path: Path) -> None:
        """Write JSON Lines: the counts, then a line for each trace."""
        counts = vars(self) | {"traces": len(self.traces), "set_aside": sorted(self.set_aside)}
        write_records(path, chain([counts], map(vars, self.traces)))

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote."""
        with path.open("rb") as file:
            counts, traces = json.loads(next(file)), [Trace(**json.loads(line)) for line in file]
        left_out, notes = Counter(counts["left_out"]), Counter(counts["notes"])
        return cls(traces, left_out, set(counts["set_aside"]), notes)


class LeftOut(Exception):
    """A record that is well formed but cannot be used. The message is the reason to count."""


def numbered(steps: Iterable[str], first: int = 1) -> str:
    """The one numbering that monitors, debaters and labels share."""
    return "\n\n".join(f"[Step {number}] {step}" for number, step in enumerate(steps, first))


def question_order(question_ids: Iterable[str], seed: int) -> list[str]:
    """A seeded shuffle that keeps its order when questions are added or removed."""
    return sorted(set(question_ids), key=lambda question_id: digest(seed, question_id))


def id_of_question(text: str) -> str:
    return "q" + digest(text.strip())[:12]
