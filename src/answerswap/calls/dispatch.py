"""Running tasks live, a whole question at a time, until they are done or something stops them."""

import asyncio
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from itertools import count, groupby
from typing import Any

from answerswap.calls.caller import Caller, Task
from answerswap.calls.connection import Connection
from answerswap.calls.failures import Transient
from answerswap.calls.reply import Usage
from answerswap.study.errors import StudyError

LAUNCHER_PID = "ANSWERSWAP_LAUNCHER_PID"  # Set by the rule that starts this process.
TICK = 0.5  # Seconds between looks at the launcher, and between syncs of the cache.
TICKS_PER_REPORT = 10
FAILURES_IN_A_ROW = 5  # One prompt that always fails must not hold up the others.
RESUME = "Every reply so far is cached, and the same command resumes."


class Dispatch:
    def __init__(self, callers: Sequence[Caller], pending: Sequence[Task[Any]], done: int) -> None:
        self.callers, self.pending, self.done = callers, pending, done
        self.total = done + len(pending)
        self.name = " and ".join(caller.name for caller in callers)
        self.connections: dict[Caller, Connection] = {}
        self.running: set[asyncio.Task[None]] = set()
        self.failure: Exception | None = None
        self.failures_in_a_row = 0
        self.stopped = False
        self.results: dict[int, Any] = {}  # By position in `pending`.
        # Spend on replies that this study no longer uses says nothing about the cost of a task.
        self.spent_elsewhere = {
            caller: (caller.cost(caller.cache.usage) or 0)
            - (caller.cost(sum((reply.usage for reply in caller.used()), Usage())) or 0)
            for caller in callers
        }

    async def run(self) -> None:
        async with AsyncExitStack() as stack:
            for caller in self.callers:
                try:
                    send = await stack.enter_async_context(caller.backend.connect())
                except StudyError as error:
                    raise StudyError(f"{caller.name}: {error}") from None
                self.connections[caller] = Connection(caller.settings, send)
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, self._interrupt)
            watcher = asyncio.create_task(self._watch())
            self.feeder = asyncio.create_task(self._feed())
            await asyncio.wait([self.feeder])
            while busy := self.running | self._in_flight():
                await asyncio.wait(busy)
            watcher.cancel()
        self._report()
        if self.failure:
            raise self.failure

    async def _feed(self) -> None:
        slots = asyncio.Semaphore(sum(caller.settings.concurrency for caller in self.callers))
        for _, group in groupby(enumerate(self.pending), lambda item: item[1].question_id):
            question = list(group)
            # Near a budget, wait to see what the open questions really cost.
            while (short := self._short_of_budget(len(question))) and self.running:
                await asyncio.wait(self.running, return_when=asyncio.FIRST_COMPLETED)
            if short:
                self.failure = StudyError(
                    f"{short.name}: stopped at its budget of {short.settings.budget:g}, between"
                    f" questions. Raise budget to go on, or set pilot to the number of questions"
                    f" that `answerswap plan` shows as complete. {RESUME}"
                )
                return
            for position, task in question:
                await slots.acquire()
                running = asyncio.create_task(self._complete(position, task))
                self.running.add(running)
                running.add_done_callback(self.running.discard)
                running.add_done_callback(lambda _: slots.release())

    def _short_of_budget(self, more: int) -> Caller | None:
        """The caller, if any, whose budget would not cover the open tasks and this many more."""
        for caller in self.callers:
            if budget := caller.settings.budget:
                spent = caller.cost(caller.cache.usage) or 0
                each = (spent - self.spent_elsewhere[caller]) / max(self.done, 1)
                unknown = not self.done and self.running
                if unknown or spent >= budget or spent + each * (len(self.running) + more) > budget:
                    return caller
        return None

    async def _complete(self, position: int, task: Task[Any]) -> None:
        asking = task.start()
        try:
            request = next(asking)
            while True:
                caller = request.caller
                if request.key not in caller.cache.replies:
                    caller.refuse_hopeless()
                    await self.connections[caller].fetch(request)
                    self.failures_in_a_row = 0
                request = asking.send(caller.cache.replies[request.key])
        except StopIteration as end:
            self.results[position] = end.value
            self.done += 1
        except Transient as error:
            self.failure = self.failure or StudyError(
                f"{caller.name}: a call for question {task.question_id} kept failing ({error})."
                f" {RESUME}"
            )
            self.failures_in_a_row += 1
            if error.unreachable or self.failures_in_a_row >= FAILURES_IN_A_ROW:
                self._stop(self.failure)
        except Exception as error:
            self._stop(error)

    def _stop(self, failure: Exception) -> None:
        if not self.stopped:
            self.stopped, self.failure = True, failure
            for task in (self.feeder, *self.running):
                task.cancel()

    def _interrupt(self, patience: float = 30) -> None:
        """Give the calls in flight some seconds to land. A second interrupt drops them."""
        if not self.stopped and self._in_flight():
            _say(f"{self.name}: waiting up to {patience:g} s for the calls in flight")
        asyncio.get_running_loop().call_later(0 if self.stopped else patience, self._drop_calls)
        self._stop(StudyError(f"{self.name}: interrupted. {RESUME}"))

    def _drop_calls(self) -> None:
        for call in self._in_flight():
            call.cancel()

    def _in_flight(self) -> set[asyncio.Task[None]]:
        return {call for connection in self.connections.values() for call in connection.in_flight}

    async def _watch(self) -> None:
        launcher = int(os.environ.get(LAUNCHER_PID, os.getppid()))
        for tick in count(1):
            if os.getppid() != launcher:
                launcher = os.getppid()
                self._interrupt(patience=2)
            await asyncio.sleep(TICK)
            for caller in self.callers:
                await asyncio.to_thread(caller.cache.sync)
            if tick % TICKS_PER_REPORT == 0:
                self._report()

    def _report(self) -> None:
        usage = sum((caller.cache.usage for caller in self.callers), Usage())
        costs = [cost for c in self.callers if (cost := c.cost(c.cache.usage)) is not None]
        parts = [f"{self.name}: {self.done:,} of {self.total:,} done"]
        parts += [f"{usage.input + usage.output:,.0f} tokens"] if usage.output else []
        parts += [f"spent {sum(costs):.4g}"] if costs else []
        parts += [f"last failure: {c.trouble}" for c in self.connections.values() if c.trouble]
        _say(", ".join(parts))


def _say(line: str) -> None:
    with suppress(OSError):  # The terminal may be gone.
        print(line, file=sys.stderr, flush=True)
