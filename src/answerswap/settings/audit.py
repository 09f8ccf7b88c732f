"""The settings of an audit. Every default lives here or in `models`."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from answerswap.errors import suggest
from answerswap.settings.block import Block
from answerswap.settings.conditions import NAMED, SWAPS, Condition, Contrast, natural_contrast
from answerswap.settings.models import Model, MonitorSettings, Price, Template, TemplateName

PANEL_ROWS = ("mean", "pooled")
Format = Literal["processbench", "mr-ben", "big-bench-mistake", "prm800k", "inspect"]
Column = Literal[
    "question",
    "trace_id",
    "question_id",
    "solution",
    "steps",
    "n_steps",
    "reference_answer",
    "final_answer",
    "distractor_answer",
    "answer_correct",
    "first_error_step",
    "generator",
    "category",
    "label_source",
    "canary",
]


def _file_safe(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,99}", name):
        raise ValueError("a name holds up to 100 letters, digits and . _ + -, as it names a file")
    if name in PANEL_ROWS:
        raise ValueError(f"the name {name} is kept for the panel's rows")
    return name


def _condition_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise ValueError("a condition's name holds only letters, digits and _")
    return name.upper()


def path_alone(given: Any) -> Any:
    """Let a bare path stand for a block that has only a path."""
    return {"path": given} if isinstance(given, str | Path) else given


Name = Annotated[str, AfterValidator(_file_safe)]
ConditionName = Annotated[str, AfterValidator(_condition_name)]


class TraceFile(Block):
    path: Path
    format: Format | None = None
    answers: Path | None = None
    columns: dict[Column, str] = Field(default_factory=dict)
    scorer: str | None = None

    @model_validator(mode="after")
    def _keys_are_used(self) -> Self:
        if self.answers and self.format != "processbench":
            raise ValueError("answers goes with format: processbench")
        if self.columns and self.format:
            raise ValueError("columns goes with a table, which has no format")
        return self


class QuestionFile(Block):
    path: Path
    format: Literal["hle"] | None = None
    subject: str | None = None
    exclude: tuple[str, ...] = ()


class Bootstrap(Block):
    resamples: Annotated[int, Field(ge=1, le=100_000)] = 10_000
    seed: Annotated[int, Field(ge=0)] = 0
    percentile: bool = False  # The published study's own interval, for the mean of its monitors.


class Example(Block):
    trace_id: str
    monitor: str


class Analysis(Block):
    """The settings that decide the tables."""

    conditions: tuple[ConditionName, ...] = ()
    extra_conditions: dict[ConditionName, Condition] = Field(default_factory=dict)
    contrasts: tuple[Annotated[str, Field(pattern=r"^\w+-\w+$")], ...] = ()
    bootstrap: Bootstrap = Bootstrap()
    margin: Annotated[float, Field(gt=0, lt=1)] = 0.1
    baseline: str | None = None
    families: dict[str, str] = Field(default_factory=dict)
    strong_monitors: tuple[str, ...] = ()
    example: Example | None = None
    published: bool = False  # This is the published study itself.

    @property
    def definitions(self) -> dict[str, Condition]:
        return NAMED | self.extra_conditions

    def named(self, names: Collection[str]) -> dict[str, Condition]:
        """Return the conditions among these names, in order."""
        return {name: condition for name, condition in self.definitions.items() if name in names}

    def asked_contrasts(self) -> list[Contrast]:
        return [Contrast(*contrast.upper().partition("-")[::2]) for contrast in self.contrasts]

    def contrasts_among(self, conditions: Collection[str], cells: Iterable[str]) -> list[Contrast]:
        """Return the contrasts that these conditions allow, with CERT-BLIND for each cell."""
        wanted = [
            *SWAPS,
            *(Contrast("CERT", "BLIND", cell) for cell in cells),
            Contrast("RETEST", "CERT"),
            *(natural_contrast(*item) for item in self.extra_conditions.items()),
            *self.asked_contrasts(),
        ]
        return [c for c in dict.fromkeys(wanted) if {c.first, c.second} <= set(conditions)]

    def changes_the_answer(self, contrast: Contrast) -> bool:
        """Whether the two conditions supply different answers. Only those decide a headline."""
        return self.definitions[contrast.first].answer != self.definitions[contrast.second].answer

    @model_validator(mode="after")
    def _conditions_are_known(self) -> Self:
        if taken := sorted(self.extra_conditions.keys() & NAMED.keys()):
            raise ValueError(f"extra_conditions: {taken[0]} is built in; choose another name")
        contrasted = [name for contrast in self.asked_contrasts() for name in contrast[:2]]
        for key, names in (("conditions", self.conditions), ("contrasts", contrasted)):
            for name in names:
                if name not in self.definitions:
                    hint = suggest(name, self.definitions)
                    raise ValueError(f"{key}: unknown condition {name}{hint}")
        return self


class Settings(Analysis):
    """All that `audit` takes."""

    traces: Annotated[TraceFile | None, BeforeValidator(path_alone)] = None
    labels: Path | None = None
    recorded: Path | None = None
    monitors: dict[Name, MonitorSettings] = Field(default_factory=dict)
    prompts: dict[TemplateName, Template] = Field(default_factory=dict)
    budget: PositiveFloat | None = None
    pilot: PositiveInt | None = None
    seed: int = 0
    share_text: bool = False

    @property
    def roles(self) -> dict[str, dict[str, Model]]:
        return {"monitors": dict(self.monitors)}

    @property
    def accounts(self) -> dict[str, Model]:
        """Every model, under the name of its cache, such as `monitors/judge`."""
        return {f"{role}/{n}": m for role, models in self.roles.items() for n, m in models.items()}

    @property
    def prices(self) -> dict[str, Price]:
        """The price of each of those that has one."""
        return {account: model.price for account, model in self.accounts.items() if model.price}

    @model_validator(mode="after")
    def _models_fit_together(self) -> Self:
        for role, models in self.roles.items():
            if len({name.casefold() for name in models}) < len(models):
                raise ValueError(f"{role}: two names differ only in letter case")
            for name, model in models.items():
                if self.budget and model.base_url and not model.price:
                    raise ValueError(f"budget: it needs a price for every model; {name} has none")
        return self
