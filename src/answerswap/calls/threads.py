"""Where work runs: on a lasting event loop, on a thread of its own, or on the thread that waits."""

import asyncio
import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache, partial
from typing import Any

from answerswap.errors import StudyError


@cache
def event_loop(purpose: str) -> asyncio.AbstractEventLoop:
    """Return this process's one event loop for a purpose. It runs on a thread of its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=f"answerswap {purpose}", daemon=True).start()
    return loop


os.register_at_fork(after_in_child=event_loop.cache_clear)  # A fork takes no threads along.


def in_a_thread(job: Callable[[], Any]) -> Future[Any]:
    """Start a job on a thread that cannot keep the process alive, and return its future."""
    future = Future[Any]()
    threading.Thread(target=_fulfil, args=[future, job], daemon=True).start()
    return future


class Errands:
    """Jobs that any thread may hand to the one that calls `run_next`."""

    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def submit(self, job: Callable[[], Any]) -> Future[Any]:
        """Queue a job, and return its result's future."""
        future = Future[Any]()
        self._queue.put(partial(_fulfil, future, job))
        return future

    def run_next(self, timeout: float | None = None) -> None:
        """Run the next job, if one comes within `timeout` seconds."""
        try:
            job = self._queue.get(timeout=timeout)
        except queue.Empty:
            return
        # In a notebook this thread's own loop is paused, and must not keep a job from starting one.
        paused = asyncio._get_running_loop()
        asyncio._set_running_loop(None)
        try:
            job()
        finally:
            asyncio._set_running_loop(paused)


def _fulfil(future: Future[Any], job: Callable[[], Any]) -> None:
    try:
        if future.set_running_or_notify_cancel():
            future.set_result(job())
    except BaseException as error:  # Such as Ctrl-C, which is this thread's to handle.
        future.set_exception(StudyError(f"stopped by {error!r}"))
        raise
