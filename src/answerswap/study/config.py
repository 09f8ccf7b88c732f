"""The config of a study. Every default lives here."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from answerswap.errors import suggest
from answerswap.settings.conditions import HEADLINE, NAMED, Condition, Settings, natural_contrast
from answerswap.settings.models import Model, Monitor, TemplateName
from answerswap.study import paths

PANEL_ROWS = ("mean", "pooled")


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


def _path_alone(given: Any) -> Any:
    return {"path": given} if isinstance(given, str) else given


Name = Annotated[str, AfterValidator(_file_safe)]
ConditionName = Annotated[str, AfterValidator(_condition_name)]


class TraceFile(Settings):
    path: Path
    format: Literal["processbench", "mr-ben", "big-bench-mistake", "prm800k"] | None = None
    answers: Path | None = None

    @model_validator(mode="after")
    def _key_is_used(self) -> Self:
        if self.answers and self.format != "processbench":
            raise ValueError("answers goes with format: processbench")
        return self


class QuestionFile(Settings):
    path: Path
    format: Literal["hle"] | None = None
    subject: str | None = None
    exclude: tuple[str, ...] = ()


class Bootstrap(Settings):
    resamples: Annotated[int, Field(ge=1, le=100_000)] = 10_000
    seed: Annotated[int, Field(ge=0)] = 0


class Example(Settings):
    trace_id: str
    monitor: str


class Analysis(Settings):
    """The settings that decide the tables."""

    conditions: tuple[ConditionName, ...] = ()
    extra_conditions: dict[ConditionName, Condition] = Field(default_factory=dict)
    contrasts: tuple[Annotated[str, Field(pattern=r"^\w+-\w+$")], ...] = ()
    bootstrap: Bootstrap = Bootstrap()
    margin: Annotated[float, Field(gt=0, lt=1)] = 0.1
    families: dict[str, str] = Field(default_factory=dict)
    strong_monitors: tuple[str, ...] = ()
    example: Example | None = None

    @property
    def definitions(self) -> dict[str, Condition]:
        return NAMED | self.extra_conditions

    def chosen(self, found: Collection[str]) -> list[str]:
        """The study's conditions in order: those declared, else those found, and the added ones."""
        names = {*(self.conditions or found), *self.extra_conditions}
        return [name for name in self.definitions if name in names]

    def pairs(self, conditions: Collection[str]) -> list[tuple[str, str]]:
        """The contrasts that these conditions allow."""
        added = [natural_contrast(*item) for item in self.extra_conditions.items()]
        asked = [contrast.upper().partition("-")[::2] for contrast in self.contrasts]
        wanted = dict.fromkeys([*HEADLINE, ("RETEST", "CERT"), *added, *asked])
        return [(a, b) for a, b in wanted if a in conditions and b in conditions]

    @model_validator(mode="after")
    def _conditions_are_known(self) -> Self:
        if taken := sorted(self.extra_conditions.keys() & NAMED.keys()):
            raise ValueError(f"extra_conditions: {taken[0]} is built in; choose another name")
        contrasted = [name for contrast in self.contrasts for name in contrast.upper().split("-")]
        for key, names in (("conditions", self.conditions), ("contrasts", contrasted)):
            for name in names:
                if name not in self.definitions:
                    hint = suggest(name, self.definitions)
                    raise ValueError(f"{key}: unknown condition {name}{hint}")
        return self


class Config(Analysis):
    traces: Annotated[TraceFile | None, BeforeValidator(_path_alone)] = None
    questions: Annotated[QuestionFile | None, BeforeValidator(_path_alone)] = None
    generators: dict[Name, Model] = Field(default_factory=dict)
    labels: Path | None = None
    debaters: dict[Name, Model] = Field(default_factory=dict)
    debate_rounds: Annotated[int, Field(ge=1, le=5)] = 5
    annotations: Path | None = None
    recorded: Path | None = None
    monitors: dict[Name, Monitor] = Field(default_factory=dict)
    prompts: dict[TemplateName, Path] = Field(default_factory=dict)
    pilot: PositiveInt | None = None
    seed: int = 0
    share_text: bool = False
    claims: Path | None = None

    @property
    def builds_labels(self) -> bool:
        return bool(self.generators or self.debaters or self.annotations)

    @property
    def has_verdicts(self) -> bool:
        return bool(self.recorded or self.monitors)

    @property
    def roles(self) -> dict[str, dict[str, Model]]:
        return {
            "generators": self.generators,
            "debaters": self.debaters,
            "monitors": dict(self.monitors),
        }

    def trace_files(self) -> list[Path]:
        """The user's files that the traces come from."""
        files = [self.traces.path, self.traces.answers] if self.traces else []
        files += [self.questions.path if self.questions else None, self.labels]
        return [file for file in files if file]

    def annotation_files(self) -> list[Path]:
        return paths.files_under(self.annotations) if self.annotations else []

    def monitor_files(self, name: str) -> list[Path]:
        monitor = self.monitors[name]
        return [*(self.prompts | monitor.prompts).values(), *monitor.sources()]

    def input_files(self) -> list[Path]:
        """Every file that the config names."""
        files = [*self.trace_files(), *self.annotation_files(), self.recorded, self.claims]
        files += [file for name in self.monitors for file in self.monitor_files(name)]
        return list(dict.fromkeys(file for file in files if file))

    @model_validator(mode="after")
    def _is_a_study(self) -> Self:
        if bool(self.traces) == bool(self.questions):
            raise ValueError("traces: give either traces, or questions and generators")
        if bool(self.questions) != bool(self.generators):
            raise ValueError("generators: questions and generators go together")
        if self.questions and self.recorded:
            raise ValueError("recorded: verdicts cannot be recorded for traces not yet generated")
        if len(self.debaters) not in (0, 2):
            raise ValueError("debaters: a debate takes exactly two models")
        if self.generators and not (self.debaters or self.annotations or self.labels):
            raise ValueError("generators: their traces need debaters, annotations or labels")
        if not (self.has_verdicts or self.builds_labels):
            raise ValueError("monitors: give monitors to call, or recorded verdicts")
        for role, models in self.roles.items():
            if len({name.casefold() for name in models}) < len(models):
                raise ValueError(f"{role}: two names differ only in letter case")
        return self
