"""What some work would send, and what that would cost. Nothing is sent."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Generic, Literal

from answerswap.calls.budget import worst_case
from answerswap.calls.caller import Caller, Work
from answerswap.calls.endpoint import Endpoint
from answerswap.calls.reply import Reply
from answerswap.calls.tasks import Request, Run, T, Task
from answerswap.calls.usage import CHARS_PER_TOKEN, Usage

ASSUMED_REPLY_TOKENS = 500  # Until a pilot shows how much a model writes and reasons.
State = Literal["cached", "awaited", "to_send"]


@dataclass
class Calls:
    """Some of one model's calls."""

    cached: int = 0
    awaited: int = 0  # In an open batch, or planned for another model.
    to_send: int = 0
    size: int = 0  # Of the prompts to send, in bytes.
    worst: float = 0  # What they could cost at most.


class Estimate:
    """One model's calls: in all, for each kind of task, and for each question."""

    def __init__(self, caller: Caller) -> None:
        self.caller, self.total = caller, Calls()
        self.kinds: defaultdict[str, Calls] = defaultdict(Calls)
        self.questions: defaultdict[str, Calls] = defaultdict(Calls)

    def count(self, task: Task[T], request: Request, state: State) -> None:
        """Add one of a task's requests."""
        worst = worst_case(self.caller, request).cost(self.caller.settings.price)
        for calls in (self.total, self.kinds[task.kind], self.questions[task.question_id]):
            vars(calls)[state] += 1
            if state == "to_send":
                calls.size += request.size
                calls.worst += worst

    @cached_property
    def measured(self) -> list[Reply]:
        """The replies so far, from which the rest are projected."""
        return [reply for reply in self.caller.tally.replies() if reply.prompt_size]

    @cached_property
    def _rates(self) -> Usage:
        """The input tokens to expect for each byte, and the output tokens for each call."""
        endpoint, replies = self.caller.backend, self.measured
        if not isinstance(endpoint, Endpoint):
            return Usage()
        if not replies:
            guess = min(endpoint.cap or ASSUMED_REPLY_TOKENS, ASSUMED_REPLY_TOKENS)
            return Usage(1 / CHARS_PER_TOKEN, guess, tier=endpoint.tier)
        size = sum(reply.prompt_size for reply in replies)
        tokens = sum(reply.usage.input for reply in replies) / size
        cached = sum(reply.usage.cached_input for reply in replies) / size
        output = sum(reply.usage.output for reply in replies) / len(replies)
        return Usage(tokens, output, cached, tier=endpoint.tier)

    def usage(self, calls: Calls) -> Usage:
        """Return the usage to expect of some calls."""
        each = self._rates
        cached = each.cached_input * calls.size
        return Usage(each.input * calls.size, each.output * calls.to_send, cached, tier=each.tier)

    def cost(self, calls: Calls) -> float:
        """Return what that usage costs."""
        return self.usage(calls).cost(self.caller.settings.price)


class Plan(Generic[T]):
    """Each task's calls, with stand-ins for the missing replies.

    `planned` holds the keys that earlier plans would send, and gains those of this one.
    """

    def __init__(self, work: Work[T], planned: set[str]) -> None:
        self._work, self._planned, self._seen = work, planned, set[tuple[str, str]]()
        self.estimates = {caller.account: Estimate(caller) for caller in work.callers}
        self.complete = True  # No reply is missing, so the results are true ones.
        self.results: list[T] = []
        for task in work.tasks:
            run = Run(task)
            run.drive(partial(self._answer, task))
            self.results.append(run.result)

    def _answer(self, task: Task[T], request: Request) -> object:
        reply = self._work.reply_to(request)
        if (request.account, request.key) not in self._seen:
            self._seen.add((request.account, request.key))
            estimate = self.estimates[request.account]
            ledger = estimate.caller.store.ledger
            awaited = request.key in self._planned or ledger.is_batched(request.key)
            missing: State = "awaited" if awaited else "to_send"
            estimate.count(task, request, "cached" if reply else missing)
        if not reply:
            self._planned.add(request.key)
            self.complete = False
        return reply or self._work.stand_in(request)
