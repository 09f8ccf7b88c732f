"""Settings of whatever answers prompts: a monitor, a generator or a debater."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from answerswap.settings.block import Block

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
    "rejected",
]
_FLEX_PATIENCE = {"timeout": 900, "deadline": 7200, "retries": 60}
_FOR_FUNCTIONS = {"function", "version", "protocol", "reply", "concurrency", "reask"}
_TEMPLATE_KEYS = {"prompts", "prompt"}
# Settings that can hold no secret, no prompt and no path, and so may be passed on.
_SHAREABLE = {
    *("model", "temperature", "max_tokens", "max_completion_tokens", "json_mode", "service_tier"),
    *("batch", "price", "budget", "reask", "protocol", "version"),
}
_SHAREABLE_BODY = {
    *("reasoning_effort", "seed", "top_p", "top_k", "verbosity", "service_tier", "transforms"),
    *("provider", "only", "order", "allow_fallbacks", "require_parameters", "quantizations"),
    *("plugins", "id", "enabled", "thinking", "type", "reasoning", "effort"),
}
_ORDINARY_PATH = re.compile(r"(?:/(?:v\d(?:alpha|beta)?|api|openai|inference|compatible-mode))*")


def _template(given: Any) -> Any:
    """A template is a file, unless the setting holds a placeholder or a line break itself."""
    return Path(given) if isinstance(given, str) and not re.search(r"\{\{|\n", given) else given


def without_folder(model: str) -> str:
    """Return a model's name. A local server names it by its path, which holds a user's name."""
    return re.sub(r"^(?:[/~]|[A-Za-z]:\\)(?:.*[/\\])?(?=.)", "", model)


def _is_shareable(value: Any) -> bool:
    if isinstance(value, dict):
        return value.keys() <= _SHAREABLE_BODY and all(map(_is_shareable, value.values()))
    if isinstance(value, list):
        return all(map(_is_shareable, value))
    return not isinstance(value, str) or bool(re.fullmatch(r"[A-Za-z/-]{1,20}\d{0,2}", value))


def _words(given: Any) -> Any:
    words = given if isinstance(given, list | tuple) else [given]
    if any(isinstance(word, bool) for word in words):
        raise ValueError('YAML reads a bare Yes or No as true or false; write "Yes" and "No"')
    return words


Template = Annotated[str | Path, BeforeValidator(_template)]
Words = Annotated[tuple[Annotated[str, Field(pattern=r"\S")], ...], BeforeValidator(_words)]


class Price(Block):
    """Per million tokens, in any one currency."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None
    tiers: dict[str, NonNegativeFloat] = Field(default_factory=dict)  # Multiples of these prices.


class ReplyFormat(Block):
    """How a monitor states its verdict."""

    kind: Literal["json", "score", "word", "step", "logprob"] = "json"
    pattern: str | None = None
    range: tuple[float, float] = (0, 1)
    threshold: float | None = None  # The middle of the range, unless given.
    higher: Literal["error", "sound"] | None = None
    flag: Words = ()
    passing: Words = Field(default=(), alias="pass")
    first: Literal[0, 1] = 1
    take: Literal["first", "last"] | None = None  # Of several verdicts in one reply.

    @model_validator(mode="before")
    @classmethod
    def _kind_of_a_scale(cls, given: Any) -> Any:
        scaled = isinstance(given, dict) and given.keys() & {"range", "threshold", "higher"}
        return {"kind": "score"} | given if scaled else given

    @model_validator(mode="after")
    def _complete(self) -> Self:
        used = {
            "json": {"first", "take"},
            "score": {"pattern", "range", "threshold", "higher", "take"},
            "word": {"pattern", "flag", "passing", "take"},
            "step": {"pattern", "first", "take"},
            "logprob": {"flag", "passing", "threshold"},
        }[self.kind]
        if unused := sorted(self.model_fields_set - used - {"kind"}):
            raise ValueError(f"{unused[0].removesuffix('ing')} does not go with kind {self.kind}")
        try:
            if self.pattern and re.compile(self.pattern).groups > 1:
                raise ValueError("pattern may have one group; write any other as (?:...)")
        except re.error as error:
            raise ValueError(f"pattern is no regular expression: {error.msg}") from None
        low, high = self.range
        if not low < high:
            raise ValueError("range must run from low to high; `higher` says which way it points")
        if not low <= self.cut <= high:
            raise ValueError(f"threshold lies outside the range, {low:g} to {high:g}")
        if "flag" in used and not (self.flag and self.passing):
            raise ValueError(f"kind {self.kind} needs both flag and pass")
        if {word.casefold() for word in self.flag} & {word.casefold() for word in self.passing}:
            raise ValueError("flag and pass share a word")
        return self

    @property
    def cut(self) -> float:
        """The score at which a pass becomes a flag."""
        return sum(self.range) / 2 if self.threshold is None else self.threshold


class Model(Block):
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    temperature: NonNegativeFloat | None = 0.0
    max_tokens: PositiveInt | None = None
    max_completion_tokens: PositiveInt | None = None
    json_mode: bool = False
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    service_tier: Literal["auto", "default", "flex", "priority"] | None = None
    batch: bool = False
    concurrency: Annotated[int, Field(ge=1, le=1000)] = 8
    requests_per_minute: PositiveFloat | None = None
    timeout: PositiveFloat = 600
    deadline: PositiveFloat = 1800
    retries: NonNegativeInt = 7
    reask: tuple[Failure, ...] = ("empty",)
    price: Price | None = None
    budget: PositiveFloat | None = None

    @model_validator(mode="before")
    @classmethod
    def _patient_on_flex(cls, given: Any) -> Any:
        blocks = [given, given.get("extra_body")] if isinstance(given, dict) else []
        flex = any(isinstance(b, dict) and b.get("service_tier") == "flex" for b in blocks)
        return _FLEX_PATIENCE | given if flex else given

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
        if self.batch and self.service_tier:
            raise ValueError("batch and service_tier are two ways of delivery; choose one")
        if not (self.model and self.base_url) and not getattr(self, "function", None):
            raise ValueError("needs both model and base_url")
        return self

    def shareable(self) -> dict[str, Any]:
        """Return only the settings that are known to be safe to show to others."""
        shown = self.model_dump(mode="json", include=_SHAREABLE, exclude_defaults=True)
        if self.base_url:
            shown["model"] = without_folder(str(self.model))
            shown |= {"host": urlsplit(self.base_url).netloc, "temperature": self.temperature}
        return shown | {k: v for k, v in self.extra_body.items() if _is_shareable({k: v})}

    @property
    def may_hold_secrets(self) -> bool:
        """Whether its request could hold a key, a prompt or a user's name."""
        ordinary = _ORDINARY_PATH.fullmatch(urlsplit(self.base_url or "").path)
        named = self.model is None or self.model == without_folder(self.model)
        return not (ordinary and named and _is_shareable(self.extra_body))


class MonitorSettings(Model):
    function: str | Callable[..., Any] | None = None
    version: str | None = None
    protocol: Literal["blind-first"] | None = None
    system: Template | None = None
    prompt: Template | None = None
    prompts: dict[TemplateName, Template] = Field(default_factory=dict)
    reply: ReplyFormat = ReplyFormat()

    @model_validator(mode="before")
    @classmethod
    def _one_kind(cls, given: Any) -> Any:
        given = {"function": given} if callable(given) or isinstance(given, str) else given
        if not (isinstance(given, dict) and (function := given.get("function"))):
            return given
        if not (callable(function) or re.fullmatch(r".+:\w+", str(function))):
            raise ValueError("function must be FILE.py:NAME or MODULE:NAME")
        if unused := sorted(given.keys() - _FOR_FUNCTIONS - _TEMPLATE_KEYS):
            raise ValueError(f"{unused[0]} does not apply to a function")
        return {"concurrency": 1} | given  # A function need not be thread-safe.

    @model_validator(mode="after")
    def _can_be_asked(self) -> Self:
        if self.prompt and self.prompts.keys() - {"case", "format"}:
            raise ValueError("prompt serves every framing, so prompts cannot replace one")
        if self.function and self.reply.kind == "logprob":
            raise ValueError("a function has no logprobs; return the probability as a score")
        has_range = self.function or "range" in self.reply.model_fields_set
        if self.reply.kind == "score" and not has_range:
            raise ValueError("a score needs its range, such as reply: {range: [0, 100]}")
        return self

    def shareable(self) -> dict[str, Any]:
        reply = self.reply.model_dump(mode="json", exclude={"pattern"}, exclude_defaults=True)
        return super().shareable() | ({"reply": reply} if reply else {})

    def files(self) -> list[Path]:
        """Return the files of its own templates, and its function's unless that is installed."""
        module = self.function.rpartition(":")[0] if isinstance(self.function, str) else ""
        script = Path(module if module.endswith(".py") else module.replace(".", "/") + ".py")
        own = module.endswith(".py") or (module and script.is_file())
        files = (self.system, self.prompt, *self.prompts.values(), script if own else None)
        return [file for file in files if isinstance(file, Path)]
