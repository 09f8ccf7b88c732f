"""What some work would send, and what that would cost. Nothing is sent."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Generic

from answerswap.calls.budget import worst_case
from answerswap.calls.caller import Caller
from answerswap.calls.endpoint import Endpoint
from answerswap.calls.tasks import Request, Run, T, Work
from answerswap.calls.usage import CHARS_PER_TOKEN, Usage

ASSUMED_REPLY_TOKENS = 500  # Until a pilot shows how much a model writes and reasons.


@dataclass
class Calls:
    """Some of one model's calls."""

    cached: int = 0
    to_send: int = 0
    size: int = 0  # Of the prompts to send, in bytes.
    worst: float = 0  # What they could cost at most.


@dataclass
class Plan(Generic[T]):
    by_kind: defaultdict[Caller, defaultdict[str, Calls]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(Calls))
    )
    by_question: defaultdict[Caller, defaultdict[str, Calls]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(Calls))
    )
    results: list[T] = field(default_factory=list)  # True ones only if nothing is left to send.

    @property
    def complete(self) -> bool:
        return not any(c.to_send for kinds in self.by_kind.values() for c in kinds.values())


def plan(work: Work[T]) -> Plan[T]:
    """Count each task's calls, with stand-ins for missing replies. A shared reply counts once."""
    planned, counted = Plan[T](), set()
    for caller in work.callers:
        caller.cache.load()
        caller.find_shortened()
    for task in work.tasks:

        def answer(request: Request, task: Any = task) -> object:
            caller, reply = request.caller, request.caller.reply_to(request)
            if (caller, request.key) not in counted:
                counted.add((caller, request.key))
                rows = (
                    planned.by_kind[caller][task.kind],
                    planned.by_question[caller][task.question_id],
                )
                worst = 0 if reply else worst_case(request).cost(caller.settings.price)
                for calls in rows:
                    calls.cached += bool(reply)
                    calls.to_send += not reply
                    calls.size += 0 if reply else request.size
                    calls.worst += worst
            return reply or work.stand_in(request)

        run = Run(task)
        run.drive(answer)
        planned.results.append(run.result)
    return planned


class Projection:
    """The usage to expect of a model's calls, from its replies so far or else from a guess."""

    def __init__(self, caller: Caller) -> None:
        self.replies = [reply for reply, _ in caller.used.values() if reply.prompt_size]
        size = sum(reply.prompt_size for reply in self.replies)
        self._input = self._cached = self._output = 0.0
        self._tier = ""
        if isinstance(endpoint := caller.backend, Endpoint):
            self._tier = "batch" if caller.settings.batch else endpoint.body.get("service_tier", "")
            self._input = 1 / CHARS_PER_TOKEN
            self._output = min(endpoint.cap or ASSUMED_REPLY_TOKENS, ASSUMED_REPLY_TOKENS)
            if self.replies:
                self._input = sum(reply.usage.input for reply in self.replies) / size
                self._cached = sum(reply.usage.cached_input for reply in self.replies) / size
                self._output = sum(reply.usage.output for reply in self.replies) / len(self.replies)

    def usage(self, calls: Calls) -> Usage:
        tokens, output = self._input * calls.size, self._output * calls.to_send
        return Usage(tokens, output, self._cached * calls.size, tier=self._tier)
