"""Settings of whatever answers prompts: a monitor, a generator or a debater."""

import importlib.util
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from answerswap.study.conditions import Settings

TemplateName = Literal["case", "format", "blind", "hint", "cert", "revise", "recheck", "step"]
Failure = Literal[
    "empty",
    "cut_off",
    "no_has_error",
    "unreadable",
    "contradictory",
    "refusal",
    "too_long",
    "prompt_shortened",
]


class Price(Settings):
    """Per million tokens, in any one currency."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None


class Model(Settings):
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    temperature: NonNegativeFloat | None = 0.0
    max_tokens: PositiveInt | None = None
    max_completion_tokens: PositiveInt | None = None
    json_mode: bool = False
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    concurrency: Annotated[int, Field(ge=1, le=1000)] = 8
    requests_per_minute: PositiveFloat | None = None
    timeout: PositiveFloat = 600
    deadline: PositiveFloat = 1800
    retries: NonNegativeInt = 7
    reask: tuple[Failure, ...] = ("empty",)
    price: Price | None = None
    budget: PositiveFloat | None = None

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str) -> str:
        parts = urlsplit(url or "")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be an http:// or https:// address")
        if parts.username or parts.password or parts.query:
            raise ValueError("must hold no password or query; name the key in api_key_env")
        return url.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        if name is not None and not (name.isidentifier() and name.isupper()):
            raise ValueError("must be the NAME, in capitals, of the variable that holds the key")
        return name

    @field_validator("extra_body")
    @classmethod
    def _leaves_the_prompt_alone(cls, body: dict[str, Any]) -> dict[str, Any]:
        if taken := sorted(body.keys() & {"model", "messages", "stream", "n"}):
            raise ValueError(f"cannot set {taken[0]}")
        return body

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.budget and not self.price:
            raise ValueError("a budget needs a price")
        if not (self.model and self.base_url) and not getattr(self, "function", None):
            raise ValueError("needs both model and base_url")
        return self


class Monitor(Model):
    function: Annotated[str, Field(pattern=r"^.+:\w+$")] | None = None
    prompts: dict[TemplateName, Path] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _one_kind(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and given.get("function")):
            return given
        if unused := sorted(given.keys() - {"function", "prompts", "concurrency", "reask"}):
            raise ValueError(f"{unused[0]} does not apply to a function")
        return {"concurrency": 1} | given  # A function need not be thread-safe.

    @property
    def script(self) -> Path | None:
        """The function's file, if it is one of the study's own."""
        module = (self.function or "").rpartition(":")[0]
        local = Path(module if module.endswith(".py") else module.replace(".", "/") + ".py")
        return local if module.endswith(".py") or local.is_file() else None

    def sources(self) -> list[Path]:
        """The function's file, and the neighbouring files that it imports."""
        if not self.function:
            return []
        if not self.script:
            spec = importlib.util.find_spec(self.function.rpartition(":")[0])
            if not (spec and spec.origin):
                raise ModuleNotFoundError(f"no module for {self.function}")
            return [Path(spec.origin)]
        finder = ModuleFinder(path=[str(self.script.parent)])
        finder.run_script(str(self.script))
        files = (vars(module)["__file__"] for module in finder.modules.values())
        return sorted(Path(file) for file in files if file)
