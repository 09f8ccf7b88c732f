"""A task is a generator that yields requests and is sent their replies.

It does no I/O, so the same task is replayed from the cache, costed by `plan`, run live or
gathered for a batch, all through `Run.drive`.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

Record = dict[str, Any]  # One line of the cache.


@dataclass(slots=True)
class Request:
    """One prompt for one model."""

    prompt: str
    system: str = ""
    argument: Any = None  # What a Python function is given.
    sample: int = 0  # Another number asks the same prompt afresh.
    canary: str = ""
    # The caller fills in these three.
    attempt: int = 0
    account: str = ""
    key: str = ""

    @property
    def messages(self) -> list[dict[str, str]]:
        roles = {"system": self.system, "user": self.prompt}
        return [{"role": role, "content": text} for role, text in roles.items() if text]

    @property
    def size(self) -> int:
        """The prompt's bytes, which no tokenizer splits further."""
        return len((self.system + self.prompt).encode(errors="surrogatepass"))


class Reading(Protocol):
    """What a task makes of a reply. Its status is `ok`, or why the reply is unusable."""

    @property
    def status(self) -> str: ...


R = TypeVar("R", bound=Reading)
T = TypeVar("T")
Asking = Generator[Request, Any, T]


@dataclass(frozen=True, slots=True)
class Task(Generic[T]):
    """The requests behind one result, such as one verdict or one debate."""

    question_id: str
    kind: str  # Its row in a plan: the condition or the stage.
    subject: str  # The trace or question, for messages.
    start: Callable[[], Asking[T]]


class Run(Generic[T]):
    """One task under way."""

    result: T

    def __init__(self, task: Task[T]) -> None:
        self._asking = task.start()
        self._waiting: Request | None = None

    def drive(self, answer: Callable[[Request], Any]) -> Request | None:
        """Go on while `answer` has replies. Return the request that it lacks, or None when done."""
        try:
            self._waiting = self._waiting or next(self._asking)
            while reply := answer(self._waiting):
                self._waiting = self._asking.send(reply)
        except StopIteration as end:
            self.result, self._waiting = end.value, None
        return self._waiting
