"""Running one stage's tasks, in order, until they are done or something stops them."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import Generic

from answerswap.calls.backend import Send
from answerswap.calls.batches import Batches
from answerswap.calls.budget import OutOfBudget
from answerswap.calls.caller import Caller, Work
from answerswap.calls.control import Control, Stopped
from answerswap.calls.live import LiveCalls
from answerswap.calls.tasks import Request, Run, T, Task
from answerswap.errors import StudyError

Numbered = Iterator[tuple[int, Task[T]]]


class Dispatch(Generic[T]):
    """`results` gains each finished task's result, under the task's position."""

    def __init__(
        self, work: Work[T], control: Control, connect: Callable[[Caller], Awaitable[Send]]
    ) -> None:
        self.work, self.control = work, control
        self.results: dict[int, T] = {}
        self._live = {c: LiveCalls(c, control, partial(connect, c)) for c in work.callers}
        self._batches = {caller: Batches(caller, control) for caller in work.callers}
        self._unanswered: defaultdict[Caller, dict[str, Request]] = defaultdict(dict)

    async def run(self) -> None:
        """Go through the tasks, and again whenever a batch or a refusal lets more finish."""
        work, control = self.work, self.control
        await self._answer_in_batches()
        while not control.stopping.is_set():
            tasks = ((n, task) for n, task in enumerate(work.tasks) if n not in self.results)
            lanes = sum(caller.settings.concurrency for caller in work.callers)
            await asyncio.gather(*(self._work_through(tasks) for _ in range(lanes)))
            await self._answer_in_batches()
            for caller, live in self._live.items():
                await self._guarded(caller, live.end_pass())
            reread = [caller.find_shortened() for caller in work.callers]
            if any(reread):
                self.results.clear()
            elif control.failure or len(self.results) == len(work.tasks):
                break
        if control.out_of_budget and not control.failure:  # Finish what the stored replies allow.
            await self._work_through(iter(enumerate(work.tasks)), replay=True)

    async def _answer_in_batches(self) -> None:
        unanswered, self._unanswered = self._unanswered, defaultdict(dict)
        if self.control.waits_for_batches:
            steps = {c: b.answer(list(unanswered[c].values())) for c, b in self._batches.items()}
            await asyncio.gather(*(self._guarded(caller, step) for caller, step in steps.items()))

    async def _work_through(self, tasks: Numbered[T], replay: bool = False) -> None:
        for position, task in tasks:
            if self.control.stopping.is_set() and not replay:
                return
            try:
                run = Run(task)
                while request := run.drive(self.work.reply_to):
                    caller = self.work.caller_of(request)
                    if not replay:
                        await self._guarded(caller, self._fetch(caller, request, task))
                    if not caller.reply_to(request):
                        self._unanswered[caller][request.key] = request
                        break
                else:
                    self.results[position] = run.result
            except Exception as error:
                self.control.stop(error)

    async def _fetch(self, caller: Caller, request: Request, task: Task[T]) -> None:
        caller.tally.refuse_hopeless()
        if error := caller.store.folder.read_only:
            raise StudyError(f"the cache lacks replies, and cannot take them: {error}")
        if not caller.settings.batch:
            await self._live[caller].fetch(request, task)

    async def _guarded(self, caller: Caller, step: Awaitable[None]) -> None:
        """Take a step for one model. A failure that concerns the whole run stops it."""
        control = self.control
        try:
            await step
        except Stopped:
            pass
        except OutOfBudget as limit:
            control.out_of_budget = control.out_of_budget or f"{caller.name} stopped at {limit}"
            control.stopping.set()
        except StudyError as error:
            control.stop(StudyError(f"{caller.name}: {error}"))
