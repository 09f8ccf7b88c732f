"""A configured model with its cache, and the tasks that ask it things.

A task is a generator that yields requests and is sent their replies. It does no I/O, so the same
task can be replayed from the cache, costed by `plan` or run live.
"""

from collections import Counter
from collections.abc import Callable, Generator
from dataclasses import asdict, dataclass
from typing import Any, Generic, Protocol, TypeVar

from answerswap.calls.backends import backend
from answerswap.calls.cache import Cache
from answerswap.calls.reply import Reply, Usage
from answerswap.study import paths
from answerswap.study.errors import StudyError
from answerswap.study.fingerprint import digest
from answerswap.study.models import Model

ATTEMPTS = 3  # For a reply whose status is listed in `reask`.
HOPELESS = 20  # Unusable replies, with no usable one, that stop a run.

_RAISE_CAP = "raise max_tokens (or max_completion_tokens): reasoning spends the same cap"
_WIDEN = "give the model a longer context window, and add this status to reask"
ADVICE = {
    "empty": _RAISE_CAP,
    "cut_off": _RAISE_CAP,
    "too_long": _WIDEN,
    "prompt_shortened": _WIDEN,
}
OTHER_ADVICE = "try json_mode: true, another prompt or another model"


@dataclass(frozen=True, slots=True)
class Request:
    caller: "Caller"
    key: str
    prompt: str
    argument: Any = None  # What a Python function is given.
    canary: str = ""


class Reading(Protocol):
    @property
    def status(self) -> str: ...


T = TypeVar("T")
R = TypeVar("R", bound=Reading)
Asking = Generator[Request, Reply, T]


@dataclass(frozen=True, slots=True)
class Task(Generic[T]):
    question_id: str
    kind: str  # Its row in a plan: the condition or the stage.
    start: Callable[[], Asking[T]]


class Caller:
    def __init__(self, role: str, name: str, settings: Model) -> None:
        self.role, self.name, self.settings = role, name, settings
        self.backend = backend(settings)
        self.cache = Cache(paths.cache(role, name))
        self.statuses: dict[str, str] = {}  # Of the replies that this study uses, by key.
        self._identity = digest(self.backend.identity)
        self._any_usable = False

    def ask(
        self,
        prompt: str,
        read: Callable[[Reply], R],
        *,
        sample: int = 0,
        argument: Any = None,
        canary: str = "",
    ) -> Asking[R]:
        given = asdict(argument) if self.backend.takes_argument else None
        for attempt in range(ATTEMPTS):
            key = digest(self._identity, prompt, given, sample, attempt)
            reading = read((yield Request(self, key, prompt, argument, canary)))
            self.statuses[key] = reading.status
            self._any_usable |= reading.status == "ok"
            if reading.status not in self.settings.reask:
                break
        return reading

    def unusable(self) -> str:
        """How many replies were unusable, and what to do about the commonest cause."""
        causes = Counter(status for status in self.statuses.values() if status != "ok")
        if not causes:
            return ""
        counts = ", ".join(f"{count} {status}" for status, count in causes.most_common())
        advice = ADVICE.get(causes.most_common(1)[0][0], OTHER_ADVICE)
        return f"unusable replies: {counts}; {advice}. The replies are in {self.cache.path}"

    def refuse_hopeless(self) -> None:
        if not self._any_usable and len(self.statuses) >= HOPELESS:
            raise StudyError(f"{self.name}: stopped, with nothing but {self.unusable()}")

    def used(self) -> list[Reply]:
        return [
            self.cache.replies[key] for key in sorted(self.statuses.keys() & self.cache.replies)
        ]

    def cost(self, usage: Usage) -> float | None:
        return usage.cost(self.settings.price) if self.settings.price else None

    def provenance(self) -> dict[str, Any]:
        """What served this study's replies, and what they used."""
        replies = self.used()
        usage = sum((reply.usage for reply in replies), Usage())
        served = Counter(f"{reply.model} at {reply.host}" for reply in replies if reply.model)
        return {
            "role": self.role,
            "name": self.name,
            "settings": self.settings.model_dump(mode="json", exclude_defaults=True)
            | ({} if self.backend.takes_argument else {"temperature": self.settings.temperature}),
            "served": dict(sorted(served.items())),
            "replies": len(replies),
            "tokens": {kind: round(count) for kind, count in asdict(usage).items()},
            "cost": self.cost(usage),
        }
