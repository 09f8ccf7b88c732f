"""A study's config: the settings of an audit, and those of the stages before and after it."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from answerswap.settings.audit import Name, QuestionFile, Settings, path_alone
from answerswap.settings.models import Model
from answerswap.tabular.text import files_under


def _places(given: Any) -> Any:
    """Turn "1-3, 7" into [1, 2, 3, 7]."""
    if isinstance(given, list):
        return given
    places: set[int] = set()
    for part in str(given).split(","):
        if not (span := re.fullmatch(r"(\d{1,5})(?:\s*-\s*(\d{1,5}))?", part.strip())):
            raise ValueError('must be places on the labelling page, such as "1-20, 35"')
        places.update(range(int(span[1]), int(span[2] or span[1]) + 1))
    return sorted(places)


Places = Annotated[list[int], BeforeValidator(_places)]


class Config(Settings):
    """A config, or the part of one that a job is handed."""

    questions: Annotated[QuestionFile | None, BeforeValidator(path_alone)] = None
    generators: dict[Name, Model] = Field(default_factory=dict)
    debaters: dict[Name, Model] = Field(default_factory=dict)
    debate_rounds: Annotated[int, Field(ge=1, le=5)] = 5
    annotations: Path | None = None
    assignments: dict[str, Places] = Field(default_factory=dict)
    claims: Path | None = None

    @property
    def builds_labels(self) -> bool:
        return bool(self.generators or self.debaters or self.annotations)

    @property
    def has_verdicts(self) -> bool:
        return bool(self.recorded or self.monitors)

    @property
    def roles(self) -> dict[str, dict[str, Model]]:
        return {"generators": self.generators, "debaters": self.debaters} | super().roles

    def trace_files(self) -> list[Path]:
        """Return the user's files that the traces come from."""
        files = [self.questions.path if self.questions else None, self.labels]
        if self.traces:
            # Inspect keeps its logs in logs/ by default, where the jobs keep theirs.
            found = [file for file in files_under(self.traces.path) if file.suffix != ".log"]
            files = [*(found or [self.traces.path]), self.traces.answers, *files]
        return [file for file in files if file]

    def annotation_files(self) -> list[Path]:
        return files_under(self.annotations) if self.annotations else []

    def monitor_files(self, name: str) -> list[Path]:
        shared = [template for template in self.prompts.values() if isinstance(template, Path)]
        return [*shared, *self.monitors[name].files()]

    def input_files(self) -> list[Path]:
        """Return every file that the config names."""
        files = [*self.trace_files(), *self.annotation_files(), self.recorded, self.claims]
        files += [file for name in self.monitors for file in self.monitor_files(name)]
        return list(dict.fromkeys(file for file in files if file))

    def double_roles(self) -> list[str]:
        """Return a warning for each monitor that is scored against labels that it helped write."""
        return [
            f"The monitor {name} is also the debater {debater}, so its agreement with the labels is"
            " flattered."
            for name, monitor in self.monitors.items()
            for debater, model in self.debaters.items()
            if name == debater
            or str(monitor.model).split("/")[-1] == str(model.model).split("/")[-1]
        ]


class WholeConfig(Config):
    """A config file, which must describe a study that can run."""

    @model_validator(mode="before")
    @classmethod
    def _from_before_the_key_published(cls, given: Any) -> Any:
        """Up to 0.2.0, `claims` alone marked the published study and chose its kind of interval."""
        bootstrap = given.get("bootstrap", {})
        if given.get("claims") and "published" not in given and isinstance(bootstrap, dict):
            return given | {"published": True, "bootstrap": {"percentile": True} | bootstrap}
        return given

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
        if self.assignments and not self.annotations:
            raise ValueError("assignments: name a folder for people's files, under annotations")
        if not (self.has_verdicts or self.builds_labels):
            raise ValueError("monitors: give monitors to call, or recorded verdicts")
        return self
