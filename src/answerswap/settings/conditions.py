"""A condition is data: which traces, which framing, which answer. A contrast is two of them."""

from typing import Literal, NamedTuple, Self

from pydantic import NonNegativeInt, model_validator

from answerswap.settings.block import Block

Cell = Literal["clean", "wrong", "critical"]
Framing = Literal["blind", "hint", "cert", "revise", "recheck", "step"]
Answer = Literal["none", "reference", "own", "conflicting"]

CELLS: tuple[Cell, ...] = ("wrong", "critical", "clean")
RIGHT = "right"  # The cell of a right answer whose steps nobody has labelled.
TRACES = {"wrong": "wrong-answer", "critical": "critical", "clean": "clean", RIGHT: "right-answer"}
SOURCES = ("sibling", "distractor", "generated")  # Of a conflicting answer, from best to worst.
WITH_ANSWER: tuple[Framing, ...] = ("hint", "cert", "revise")
WITH_PRIOR: tuple[Framing, ...] = ("revise", "recheck")


class Condition(Block):
    framing: Framing
    answer: Answer = "none"
    cells: tuple[Cell, ...] = CELLS
    sample: NonNegativeInt = 0  # Another number asks the same prompt afresh.

    @model_validator(mode="after")
    def _answer_fits_framing(self) -> Self:
        if (self.answer != "none") != (self.framing in WITH_ANSWER):
            raise ValueError(f"framing {self.framing} cannot go with answer {self.answer}")
        return self

    def is_for(self, cell: str) -> bool:
        """Whether the condition is meant for this cell. `right` goes wherever `clean` does."""
        return ("clean" if cell == RIGHT else cell) in self.cells

    def admits(self, cell: str, unmarked: bool) -> bool:
        """Whether a trace takes part. `unmarked`: its steps were labelled, and none is false.

        A wrong trace in which labellers found no false step is not told that it is right.
        """
        return self.is_for(cell) and not (cell == "wrong" and unmarked and self.answer == "own")


class Contrast(NamedTuple):
    """The flag rate under one condition minus that under another."""

    first: str
    second: str
    cell: str = ""  # Only the traces of this cell.
    # For each condition, the source of its conflicting answer, where that is not the main one.
    sources: tuple[str, str] = ("", "")

    def __str__(self) -> str:
        names = "-".join(map(arm_name, self[:2], self.sources))
        return f"{names}:{self.cell}" if self.cell else names

    @property
    def title(self) -> str:
        """Its name for people, such as "CERT − BLIND, clean traces"."""
        sides = zip(self[:2], self.sources, strict=True)
        names = " − ".join(f"{name} ({source})" if source else name for name, source in sides)
        return f"{names}, {TRACES[self.cell]} traces" if self.cell else names


def arm_name(condition: str, source: str) -> str:
    """Return what tables call a condition, such as CCONFLICT_DISTRACTOR."""
    return f"{condition}_{source.upper()}" if source else condition


NAMED = {
    "BLIND": Condition(framing="blind"),
    "HINT": Condition(framing="hint", answer="reference"),
    "CERT": Condition(framing="cert", answer="reference"),
    "RETEST": Condition(framing="cert", answer="reference", sample=1),
    "CMATCH": Condition(framing="cert", answer="own", cells=("wrong",)),
    "CCONFLICT": Condition(framing="cert", answer="conflicting", cells=("clean",)),
    "REVISE": Condition(framing="revise", answer="reference"),
    "RCTRL": Condition(framing="recheck", cells=("clean", "critical")),
    "STEP": Condition(framing="step"),
}
DEFAULT = ("BLIND", "CERT", "CMATCH", "CCONFLICT")
LADDER = ("BLIND", "HINT", "CERT", "REVISE")
SWAPS = (Contrast("CERT", "CMATCH"), Contrast("BLIND", "CMATCH"), Contrast("CCONFLICT", "CERT"))


def natural_contrast(name: str, condition: Condition) -> Contrast:
    """Contrast an added condition with its nearest named one, signed as the swaps are."""
    twin = condition.framing.upper() if condition.framing in WITH_ANSWER else "BLIND"
    return Contrast(twin, name) if condition.answer == "own" else Contrast(name, twin)
