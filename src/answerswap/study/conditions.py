"""A condition is data: which traces, which framing, which answer."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, NonNegativeInt, model_validator

Cell = Literal["clean", "wrong", "critical"]
Framing = Literal["blind", "hint", "cert", "revise", "recheck", "step"]
Answer = Literal["none", "reference", "own", "conflicting"]

CELLS: tuple[Cell, ...] = ("wrong", "critical", "clean")
WITH_ANSWER: tuple[Framing, ...] = ("hint", "cert", "revise")
WITH_PRIOR: tuple[Framing, ...] = ("revise", "recheck")


class Settings(BaseModel):
    """A block of the config. An unknown key is an error."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


class Condition(Settings):
    framing: Framing
    answer: Answer = "none"
    cells: tuple[Cell, ...] = CELLS
    sample: NonNegativeInt = 0  # Another number asks the same prompt afresh.

    @model_validator(mode="after")
    def _answer_fits_framing(self) -> Self:
        if (self.answer != "none") != (self.framing in WITH_ANSWER):
            raise ValueError(f"framing {self.framing} cannot go with answer {self.answer}")
        return self

    def admits(self, cell: str, marked: bool) -> bool:
        """Whether a trace with this label takes part. Its own answer tests a marked error only."""
        unmarked = cell == "wrong" and not marked
        return cell in self.cells and not (unmarked and self.answer == "own")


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
HEADLINE = (("CERT", "CMATCH"), ("BLIND", "CMATCH"), ("CCONFLICT", "CERT"))


def natural_contrast(name: str, condition: Condition) -> tuple[str, str]:
    """An added condition against its nearest named one, signed as the headline contrasts are."""
    twins = {"hint": "HINT", "cert": "CERT", "revise": "REVISE"}
    twin = twins.get(condition.framing, "BLIND")
    return (twin, name) if condition.answer == "own" else (name, twin)
