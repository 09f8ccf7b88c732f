"""Calls made from any thread, even one whose event loop is running, as in Jupyter."""

import asyncio
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, ExitStack, suppress
from typing import Any, Generic, NamedTuple, Self

from answerswap.calls.caller import Caller, Send
from answerswap.calls.dispatch import RESUME, Dispatch
from answerswap.calls.endpoint import Endpoint
from answerswap.calls.tasks import T, Work
from answerswap.errors import StudyError

TICK = 0.5  # Seconds between reports of progress, and between syncs of the cache.
PATIENCE = 30  # Seconds that an interrupt gives paid calls to land.
FUNCTION_PATIENCE = 3


class Done(NamedTuple, Generic[T]):
    results: dict[int, T]  # By the task's position. All of them, unless a budget was reached.
    out_of_budget: str  # Which budget, if one was.


class Progress:
    """One line on standard error that is rewritten, or a line now and then in a log."""

    def __init__(self) -> None:
        self._rewrites = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._ticks, self._line = 0, ""

    def __call__(self, line: str) -> None:
        self._ticks += 1
        if self._rewrites:
            print(f"\r{line:{len(self._line)}}", end="", file=sys.stderr, flush=True)
        elif self._ticks % 20 == 0:
            print(line, file=sys.stderr)
        self._line = line

    def close(self) -> None:
        if self._line:
            print("" if self._rewrites else self._line, file=sys.stderr)


class Session:
    """Holds some models' caches and connections. With every reply cached, it needs no key.

    Args:
        callers: The models.
        show: Is given a line of progress twice a second. By default, that goes to standard error.
    """

    def __init__(
        self, callers: Sequence[Caller], show: Callable[[str], None] | None = None
    ) -> None:
        self.callers, self._stack = callers, ExitStack()
        self._progress = Progress()
        self._show = show or self._progress
        self._connections: dict[Caller, asyncio.Task[Send]] = {}
        self._connected = AsyncExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            for caller in self.callers:
                stack.enter_context(caller.cache.writing())
                caller.find_shortened()
            self._loop = asyncio.new_event_loop()
            self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
            self._thread.start()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._stack:
            self._progress.close()
            closed = wait([self._start(self._close())], FUNCTION_PATIENCE).done
            self._loop.call_soon_threadsafe(self._loop.stop)
            if closed:  # Else a coroutine that never yields has the thread.
                self._thread.join()
                self._loop.close()

    async def _close(self) -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await self._connected.aclose()

    def _start(self, coroutine: Any) -> Future[Any]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    async def _connect(self, caller: Caller) -> Send:
        if caller not in self._connections:
            opening = self._connected.enter_async_context(caller.backend.connect(caller.cache))
            self._connections[caller] = asyncio.create_task(opening)
        return await self._connections[caller]

    def run(self, *works: Work[T]) -> list[Done[T]]:
        """Do the works side by side. If one fails, the others finish, and then this raises."""
        dispatches = [Dispatch(work, self._connect) for work in works]
        running = [self._start(dispatch.run()) for dispatch in dispatches]
        try:
            while wait(running, TICK).not_done:
                self._report(dispatches)
                for caller in self.callers:
                    caller.cache.sync()
        except KeyboardInterrupt:
            for dispatch in dispatches:
                self._loop.call_soon_threadsafe(dispatch.stop, StudyError(f"interrupted. {RESUME}"))
            paid = any(isinstance(caller.backend, Endpoint) for caller in self.callers)
            with suppress(OSError):  # The terminal may be gone.
                self._show("waiting for the calls in flight; a second Ctrl-C drops them")
            wait(running, PATIENCE if paid else FUNCTION_PATIENCE)
            raise
        self._report(dispatches)
        for future, dispatch in zip(running, dispatches, strict=True):
            future.result()
            if dispatch.failure:
                raise dispatch.failure
        for caller in self.callers:
            caller.refuse_hopeless()
        return [Done(dispatch.results, dispatch.out_of_budget) for dispatch in dispatches]

    def _report(self, dispatches: Sequence[Dispatch[Any]]) -> None:
        lines = []
        for dispatch in dispatches:
            callers = dispatch.work.callers
            parts = [
                f"{dispatch.name}: {len(dispatch.results):,} of {len(dispatch.work.tasks):,} done"
            ]
            parts.append(f"{sum(len(caller.sent) for caller in callers):,} calls")
            if spent := sum(caller.cache.ledger.total for caller in callers):
                parts.append(f"{spent:.4g} spent or held")
            lines.append(", ".join(filter(None, [*parts, dispatch.trouble[:120]])))
        if lines:
            self._show("; ".join(lines))
