"""Running one stage's tasks, in order, until they are done or something stops them."""

import asyncio
import random
import time
import uuid
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import Generic

from answerswap.calls import budget
from answerswap.calls.batches import Batches
from answerswap.calls.cache import Record
from answerswap.calls.caller import Caller, Send
from answerswap.calls.endpoint import Endpoint
from answerswap.calls.failures import Doubtful, Transient
from answerswap.calls.tasks import Request, Run, T, Task, Work
from answerswap.calls.usage import reported_usage
from answerswap.errors import StudyError

FAILURES_IN_A_ROW = 5  # One prompt that always fails must not hold up the others.
# Questions refused in a row that show the settings to be at fault: before any success, and after.
DOUBTS_IN_A_ROW = (3, 20)
RESUME = "Every reply so far is cached, and the same command resumes."


class _Stopped(Exception):
    """This call is not to go out after all."""


class Dispatch(Generic[T]):
    """`results` gains each finished task's result, under the task's position."""

    def __init__(self, work: Work[T], connect: Callable[[Caller], Awaitable[Send]]) -> None:
        self.work, self._connect = work, connect
        self.name = " and ".join(caller.name for caller in work.callers)
        self.results: dict[int, T] = {}
        self.failure: Exception | None = None
        self.out_of_budget = ""
        self.trouble = ""  # The latest failure, until a call succeeds.
        self.stopping = asyncio.Event()
        self._failures_in_a_row = self._sending = 0
        self._slots = {c: asyncio.Semaphore(c.settings.concurrency) for c in work.callers}
        self._in_line = asyncio.Lock()  # For the budget, so that earlier questions finish first.
        self._next_start = dict.fromkeys(work.callers, 0.0)
        self._turns: defaultdict[tuple[Caller, str], asyncio.Lock] = defaultdict(asyncio.Lock)
        self._doubts: dict[tuple[Caller, str], tuple[Request, Task[T], Doubtful]] = {}
        self._for_batches: defaultdict[Caller, dict[str, Request]] = defaultdict(dict)

    async def run(self) -> None:
        """Go through the tasks, and again whenever a batch or a rejection lets more finish."""
        batches = {c: Batches(c, self) for c in self.work.callers if _has_batches(c)}
        for caller, service in batches.items():
            await self._guarded(caller, service.recover())
        while not self.stopping.is_set():
            tasks = ((n, task) for n, task in enumerate(self.work.tasks) if n not in self.results)
            lanes = sum(caller.settings.concurrency for caller in self.work.callers)
            await asyncio.gather(*(self._work_through(tasks) for _ in range(lanes)))
            waiting, self._for_batches = self._for_batches, defaultdict(dict)
            await asyncio.gather(
                *(self._guarded(c, batches[c].answer(list(r.values()))) for c, r in waiting.items())
            )
            for caller in self.work.callers:
                if self._doubted_questions(caller) and not self.stopping.is_set():
                    (self._record_doubts if caller.has_succeeded() else self._blame_settings)(
                        caller
                    )
            if [caller for caller in self.work.callers if caller.find_shortened()]:
                self.results.clear()
            elif self.failure or len(self.results) == len(self.work.tasks):
                break
        if self.out_of_budget and not self.failure:  # Finish what the stored replies allow.
            await self._work_through(iter(enumerate(self.work.tasks)), replay=True)

    async def _work_through(
        self, tasks: Iterator[tuple[int, Task[T]]], replay: bool = False
    ) -> None:
        for position, task in tasks:
            if self.stopping.is_set() and not replay:
                return
            try:
                run = Run(task)
                while request := run.drive(lambda request: request.caller.reply_to(request)):
                    if replay or not await self._guarded(
                        request.caller, self._fetch(request, task)
                    ):
                        break
                else:
                    self.results[position] = run.result
            except Exception as error:
                self.stop(error)

    async def _guarded(self, caller: Caller, step: Awaitable[bool | None]) -> bool:
        """Whether the step brought a reply. A failure that concerns the whole run stops it."""
        try:
            return bool(await step)
        except _Stopped:
            pass
        except budget.OutOfBudget as limit:
            self.out_of_budget = self.out_of_budget or f"{caller.name} stopped at {limit}"
            self.stopping.set()
        except StudyError as error:
            named = str(error).startswith(f"{caller.name}: ")
            self.stop(error if named else StudyError(f"{caller.name}: {error}"))
        return False

    def stop(self, failure: Exception) -> None:
        """Send nothing more. Calls that have gone out are paid for, so they are still awaited."""
        if not (self.stopping.is_set() and self.failure):
            self.failure = failure
        self.stopping.set()

    async def pause(self, seconds: float) -> None:
        """Wait, unless the run is stopped meanwhile."""
        if seconds > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.stopping.wait(), seconds)
        if self.stopping.is_set():
            raise _Stopped

    async def _fetch(self, request: Request, task: Task[T]) -> bool:
        caller, turn = request.caller, (request.caller, request.key)
        caller.refuse_hopeless()
        caller.cache.require_writable()
        if caller.settings.batch:
            self._for_batches[caller][request.key] = request
            return False
        # Tasks that need the same reply at once pay for it once.
        async with self._turns[turn], self._slots[caller]:
            if caller.reply_to(request):
                return True
            if turn in self._doubts:
                return False
            try:
                rejected = (await self._with_retries(request)).get("rejected")
            except Doubtful as doubt:
                self._doubts[turn] = request, task, doubt
                await self._weigh_doubts(caller)
                return False
            except Transient as error:
                failure = StudyError(f"a call for {task.subject} kept failing ({error}). {RESUME}")
                self.failure = self.failure or StudyError(f"{caller.name}: {failure}")
                self._failures_in_a_row += 1
                if error.unreachable or self._failures_in_a_row >= FAILURES_IN_A_ROW:
                    self.stopping.set()
                return False
        self._failures_in_a_row, self.trouble = 0, ""
        if rejected:
            caller.rejected.add(task.subject)
        else:
            self._record_doubts(caller)
        return True

    async def _weigh_doubts(self, caller: Caller) -> None:
        """Stop on a long row of refusals, once no call in flight can still disprove it."""
        while self._doubted_questions(caller) >= DOUBTS_IN_A_ROW[caller.has_succeeded()]:
            if not self._sending:
                self._blame_settings(caller)
            await self.pause(0.02)

    def _doubted_questions(self, caller: Caller) -> int:
        return len({task.question_id for r, task, _ in self._doubts.values() if r.caller is caller})

    def _blame_settings(self, caller: Caller) -> None:
        doubt = next(doubt for r, _, doubt in self._doubts.values() if r.caller is caller)
        self.stop(StudyError(f"{caller.name}: {doubt}"))

    def _record_doubts(self, caller: Caller) -> None:
        """Another prompt has succeeded, so the refusals concern their own prompts alone."""
        for turn in [turn for turn in self._doubts if turn[0] is caller]:
            request, task, doubt = self._doubts.pop(turn)
            assert isinstance(caller.backend, Endpoint)
            said = {"rejected": "rejected", "body": str(doubt).partition("said: ")[2]}
            caller.keep(request.key, caller.backend.describe(request) | said)
            caller.rejected.add(task.subject)

    async def _with_retries(self, request: Request) -> Record:
        settings, started, tries = request.caller.settings, time.monotonic(), 0
        while True:
            try:
                return await self._attempt(request)
            except Transient as error:
                self.trouble = str(error)
                wait = max(min(0.5 * 2**tries, 60) + random.random() / 4, error.wait)
                tries += 1
                if (
                    tries > settings.retries
                    or time.monotonic() + wait - started > settings.deadline
                ):
                    raise
            await self.pause(wait)

    async def _attempt(self, request: Request) -> Record:
        caller, held = request.caller, None
        send = await self._connect(caller)
        if rate := caller.settings.requests_per_minute:
            start = max(self._next_start[caller], time.monotonic())
            self._next_start[caller] = start + 60 / rate
            await self.pause(start - time.monotonic())
        if budget.is_limited(caller):
            async with self._in_line:
                await self.pause(0)
                # The first call goes alone, in case the provider charges more than the price says.
                while caller.cache.holds and not caller.cache.replies:
                    await self.pause(0.02)
                held = await budget.hold(caller, [request], self.stopping.is_set)
        call = {"id": held["id"] if held else uuid.uuid4().hex}
        self._sending += 1
        try:
            await self.pause(0)
            record = await send(request)
        except (Transient, StudyError, _Stopped) as error:
            billed = isinstance(error, Transient) and (
                reported_usage(error.body) or (error.billed and budget.worst_case(request))
            )
            if held or (billed and caller.settings.price):
                caller.cache.add(call | ({"usage": asdict(billed)} if billed else {}))
            raise
        finally:
            self._sending -= 1
        # Under a budget, a reply that states no usage counts as its worst case.
        worst = {"usage": held["hold"]} if held and not record["rejected"] else {}
        caller.keep(request.key, record | call | worst)
        return record


def _has_batches(caller: Caller) -> bool:
    return caller.settings.batch or any("batch" in hold for hold in caller.cache.holds.values())
