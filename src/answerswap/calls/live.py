"""Sending one model's requests one by one, within its limits, and trying again where that helps."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from answerswap.calls import budget
from answerswap.calls.backend import Send
from answerswap.calls.caller import Caller
from answerswap.calls.control import Control
from answerswap.calls.response import Response
from answerswap.calls.tasks import Record, Request, Task
from answerswap.errors import StudyError

FAILURES_IN_A_ROW = 5  # One prompt that always fails must not hold up the others.
# Questions refused in a row that show the settings to be at fault: before any success, and after.
DOUBTS_AT_FIRST, DOUBTS_LATER = 3, 20


class _Doubt(NamedTuple):
    """A refusal that may concern its own prompt, or the settings, or the account's balance."""

    task: Task[Any]
    record: Record
    cause: str
    sent_at: float


class LiveCalls:
    """One model's calls in one pass over some tasks. `connect` gives the way to send them."""

    def __init__(
        self, caller: Caller, control: Control, connect: Callable[[], Awaitable[Send]]
    ) -> None:
        self.caller, self._control, self._connect = caller, control, connect
        self._slots = asyncio.Semaphore(caller.settings.concurrency)
        self._in_line = asyncio.Lock()  # For the budget, so that earlier questions finish first.
        self._doubts: dict[str, _Doubt] = {}
        self._next_start = self._last_success = 0.0
        self._failures_in_a_row = self._sending = 0

    async def fetch(self, request: Request, task: Task[Any]) -> None:
        """Try to get a request's reply into the store, unless a batch turns out to hold it."""
        settings, control = self.caller.settings, self._control
        if request.key in self._doubts:
            return
        async with self._slots:
            deadline = time.monotonic() + settings.deadline
            for tries in range(settings.retries + 1):
                attempt = await self._attempt(request, task)
                if not attempt or attempt.kind == "final":
                    self._failures_in_a_row, control.trouble = 0, ""
                    return
                if attempt.kind == "doubtful":
                    return await self._weigh_doubts()
                if attempt.kind == "fatal":
                    raise StudyError(attempt.cause)
                response, control.trouble = attempt, attempt.cause
                wait = max(min(0.5 * 2**tries, 60) + random.random() / 4, response.wait)
                if tries == settings.retries or time.monotonic() + wait > deadline:
                    break
                await control.pause(wait)
        self._failures_in_a_row += 1
        failure = f"a call for {task.subject} kept failing ({response.cause})"
        if response.kind == "unreachable" or self._failures_in_a_row >= FAILURES_IN_A_ROW:
            raise StudyError(failure)
        control.failure = control.failure or StudyError(f"{self.caller.name}: {failure}")

    async def _attempt(self, request: Request, task: Task[Any]) -> Response | None:
        """Send a request once and record what came of it. None if that turns out to be needless."""
        caller, send = self.caller, await self._connect()
        if rate := caller.settings.requests_per_minute:
            start = max(self._next_start, time.monotonic())
            self._next_start = start + 60 / rate
            await self._control.pause(start - time.monotonic())
        while not (hold := await self._hold(request)):
            ledger = caller.store.ledger
            batched = self._control.waits_for_batches and ledger.is_batched(request.key)
            if batched or caller.reply_to(request):
                return None
            await self._control.pause()
        worst, sent_at = budget.worst_case(caller, request), time.monotonic()
        self._sending += 1
        try:
            response = await send(request)
        except Exception as error:  # The hold must end, or others would wait for it.
            response = Response("fatal", cause=f"the call failed with {error!r}", usage=worst)
        finally:
            self._sending -= 1
        spent = {"id": hold["id"]} | budget.cost_of(response, worst, caller.settings.price)
        caller.tally.spent += spent.get("cost", 0)
        record = caller.backend.describe(request) | response.record | spent
        if response.kind == "final":
            self._keep(task, record)
        else:
            caller.store.add(caller.account if spent.get("cost") else hold["account"], spent)
        if response.is_reply:
            self._last_success = max(self._last_success, sent_at)
        elif response.kind == "doubtful":
            self._doubts[request.key] = _Doubt(task, record, response.cause, sent_at)
        # A refusal concerns its own prompt alone if one that was sent after it has succeeded.
        for key, doubt in list(self._doubts.items()):
            if doubt.sent_at < self._last_success:
                self._keep(doubt.task, self._doubts.pop(key).record)
        return response

    async def _hold(self, request: Request) -> Record | None:
        async with self._in_line:
            # The first call goes alone, in case the provider charges more than the price says.
            while self._sending and not self.caller.tally.answered and budget.limits(self.caller):
                await self._control.pause()
            return await budget.hold(self.caller, [request], self._control)

    def _keep(self, task: Task[Any], record: Record) -> None:
        self.caller.store.add(self.caller.account, record)
        self.caller.tally.sent.add(record["key"])
        if "rejected" in record:
            self.caller.tally.rejected.add(task.subject)

    async def _weigh_doubts(self) -> None:
        """Stop on a long row of refusals, once no call in flight can still disprove it."""
        while True:
            questions = {doubt.task.question_id for doubt in self._doubts.values()}
            if len(questions) < (DOUBTS_LATER if self.caller.tally.answered else DOUBTS_AT_FIRST):
                return
            if not self._sending:
                raise StudyError(next(iter(self._doubts.values())).cause)
            await self._control.pause()

    async def end_pass(self) -> None:
        """Let the refusals that no later success has explained count, but for this run only."""
        tally = self.caller.tally
        while self._doubts and not self._control.stopping.is_set():
            _, doubt = self._doubts.popitem()
            if not tally.answered:
                raise StudyError(doubt.cause)
            self.caller.store.take(self.caller.account, doubt.record)
            tally.rejected.add(doubt.task.subject)
            tally.unstored = True
        tally.refuse_hopeless()
