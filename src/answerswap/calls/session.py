"""Calls made from any thread, even one whose event loop is running, as in Jupyter."""

import asyncio
import sys
import time
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, ExitStack, suppress
from typing import Any, Generic, NamedTuple, Self

from answerswap.calls.backend import Send
from answerswap.calls.caller import Caller, Work
from answerswap.calls.control import Control
from answerswap.calls.dispatch import Dispatch
from answerswap.calls.store import Store
from answerswap.calls.tasks import T
from answerswap.calls.threads import Errands, event_loop
from answerswap.errors import StudyError

TICK = 0.5  # Seconds between reports of progress, and between syncs of the cache.
PATIENCE = 30  # Seconds that an interrupt gives paid calls to land.
FUNCTION_PATIENCE = 3


class Done(NamedTuple, Generic[T]):
    """What came of one piece of work."""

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
        waits_for_batches: If false, open batches are left alone.
    """

    def __init__(
        self,
        callers: Sequence[Caller],
        show: Callable[[str], None] | None = None,
        waits_for_batches: bool = True,
    ) -> None:
        self.callers, self._waits_for_batches = callers, waits_for_batches
        self._progress, self._errands, self._loop = Progress(), Errands(), event_loop("calls")
        self._show = show or self._progress
        self._connections: dict[Caller, asyncio.Task[Send]] = {}
        self._connected = AsyncExitStack()
        self._tasks: set[asyncio.Task[Any]] = set()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            for store in {caller.store for caller in self.callers}:
                accounts = [caller.account for caller in self.callers if caller.store is store]
                stack.enter_context(store.folder.writing(accounts))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._stack:
            self._progress.close()
            wait([asyncio.run_coroutine_threadsafe(self._close(), self._loop)], PATIENCE)
        if error:
            _say_how_to_resume(error, [c for c in self.callers if c.backend.is_reusable])

    async def _close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._connected.aclose()

    async def _tracked(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        await task

    async def _connect(self, caller: Caller) -> Send:
        if caller not in self._connections:
            opening = self._connected.enter_async_context(caller.backend.connect(self._errands))
            self._connections[caller] = asyncio.create_task(opening)
        return await self._connections[caller]

    def run(self, *works: Work[T]) -> list[Done[T]]:
        """Do the works side by side. If one fails, the others finish, and then this raises."""
        dispatches = [Dispatch(w, Control(self._waits_for_batches), self._connect) for w in works]
        running = {
            asyncio.run_coroutine_threadsafe(self._tracked(dispatch.run()), self._loop): dispatch
            for dispatch in dispatches
        }
        try:
            self._attend(running)
        except BaseException:
            for dispatch in dispatches:
                self._loop.call_soon_threadsafe(dispatch.control.stop, StudyError("interrupted"))
            with suppress(OSError):  # The terminal may be gone.
                self._show("waiting for the calls in flight; a second Ctrl-C drops them")
            paid = [f for f, dispatch in running.items() if dispatch.work.callers[0].settings.model]
            wait(paid, PATIENCE)
            wait(running, FUNCTION_PATIENCE)
            raise
        for future, dispatch in running.items():
            future.result()
            if dispatch.control.failure:
                raise dispatch.control.failure
        return [Done(dispatch.results, dispatch.control.out_of_budget) for dispatch in dispatches]

    def _attend(self, running: dict[Future[None], Dispatch[T]]) -> None:
        """Until all is done, run the functions that need this thread, and report and sync."""
        for future in running:
            future.add_done_callback(lambda _: self._errands.submit(lambda: None))  # To wake it.
        due = time.monotonic() + TICK
        while not all(future.done() for future in running):
            self._errands.run_next(TICK)
            if time.monotonic() > due:
                self._show("; ".join(map(_state_of, running.values())))
                for caller in self.callers:
                    caller.store.folder.sync()
                due = time.monotonic() + TICK
        self._show("; ".join(map(_state_of, running.values())))


def _say_how_to_resume(error: BaseException, callers: Sequence[Caller]) -> None:
    store = callers[0].store if callers else Store(None)
    vars(error)["save_replies"] = store.save
    if not any(caller.tally.sent for caller in callers):
        return
    note = "Every reply so far is cached, and the same command resumes."
    if not store.folder.path:
        note = (
            "With no cache, the replies so far are only in memory. To keep them, call"
            ' save_replies("cache") on this error, and then pass cache="cache".'
        )
    if isinstance(error, StudyError):
        error.args = (f"{str(error).rstrip('.!')}. {note}",)
    else:
        error.add_note(note)


def _state_of(dispatch: Dispatch[Any]) -> str:
    callers = dispatch.work.callers
    state = " and ".join(caller.name for caller in callers)
    state += f": {len(dispatch.results):,} of {len(dispatch.work.tasks):,} done"
    state += f", {sum(len(caller.tally.sent) for caller in callers):,} calls"
    if spent := sum(caller.tally.spent for caller in callers):
        state += f", {spent:.4g} spent"
    return f"{state}, {dispatch.control.trouble[:120]}" if dispatch.control.trouble else state
