"""Calling a user's function: in this process, or as the process that a config's function gets.

There its imports are fresh and its own, and it can be stopped however it hangs. Cases come in on
standard input and results go out on standard output, as JSON Lines.
"""

import asyncio
import dataclasses
import importlib.util
import inspect
import json
import os
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from answerswap.case import Case
from answerswap.monitors.reads import watching


def as_data(value: Any) -> Any:
    """Return a function's result as plain JSON data."""

    def plain(item: Any) -> Any:
        if dataclasses.is_dataclass(item) and not isinstance(item, type):
            return dataclasses.asdict(item)
        for method in ("tolist", "model_dump", "__float__"):
            if hasattr(item, method):
                return getattr(item, method)()
        raise TypeError(f"it returned a {type(item).__name__}, which is no verdict")

    return json.loads(json.dumps(value, default=plain))


def described(error: BaseException) -> str:
    """Return an exception and the line that raised it."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    own = frame.filename == __file__ or frame.filename.startswith("<frozen")
    return f"raised {error!r}" + ("" if own else f" ({frame.filename}, line {frame.lineno})")


def in_a_thread(job: Callable[[], None]) -> None:
    """Start a job that cannot keep the process alive."""
    threading.Thread(target=job, daemon=True).start()


async def call(
    function: Callable[[Case], Any],
    case: Case,
    start: Callable[[Callable[[], None]], None] = in_a_thread,
) -> dict[str, Any]:
    """Return {"value": ...} or {"error": ...}. `start` runs a function that is not async."""
    future: Future[tuple[Any, BaseException | None]] = Future()

    def job() -> None:
        future.set_running_or_notify_cancel()
        try:
            future.set_result((function(case), None))
        except BaseException as error:
            future.set_result((None, error))

    if inspect.iscoroutinefunction(function):
        job()
    else:
        start(job)
    try:
        value, error = await asyncio.wrap_future(future)
        if error:
            return {"error": described(error)}
        return {"value": as_data(await value if inspect.isawaitable(value) else value)}
    except (Exception, SystemExit) as error:
        return {"error": described(error)}


def _load(spec: str) -> Callable[[Case], Any]:
    module, _, name = spec.rpartition(":")
    sys.path.insert(0, str(Path.cwd()))
    file = Path(module if module.endswith(".py") else module.replace(".", "/") + ".py").absolute()
    if file.is_file():
        sys.path.insert(1, str(file.parent))
    if module.endswith(".py"):
        root = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
        sys.path.insert(0, str(root))
        module = ".".join([*file.parent.relative_to(root).parts, file.stem])
        if module in sys.modules or "." in file.stem:  # Such as a file named token.py.
            found = importlib.util.spec_from_file_location(module := "_monitor", file)
            assert found and found.loader
            sys.modules[module] = importlib.util.module_from_spec(found)
            found.loader.exec_module(sys.modules[module])
    function = getattr(importlib.import_module(module), name, None)
    if not callable(function):
        raise LookupError(f"there is no function named {name}")
    return function


def serve(spec: str, concurrency: int) -> None:
    """Answer cases until standard input closes, then end with all that the function started."""
    cases, results = os.fdopen(os.dup(0)), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What the function prints must not pass for a result.
    lock, loop, loaded = threading.Lock(), asyncio.new_event_loop(), Future[Any]()
    jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def say(message: dict[str, Any]) -> None:
        line = json.dumps(message).encode() + b"\n"
        with lock:
            while line:
                line = line[os.write(results, line) :]

    async def answer(number: int, fields: dict[str, Any]) -> None:
        fields["steps"] = tuple(fields["steps"])
        case = Case(**fields)
        function = await asyncio.wrap_future(loaded)
        # One call at a time runs on the main thread, where signals and most libraries expect it.
        say(
            {"call": number}
            | await call(function, case, jobs.put if concurrency == 1 else in_a_thread)
        )

    def listen() -> None:
        for line in cases:
            asyncio.run_coroutine_threadsafe(answer(*json.loads(line)), loop)
        os.killpg(0, signal.SIGKILL)

    in_a_thread(listen)
    in_a_thread(loop.run_forever)
    with watching(lambda name, content: say({"reads": {name: content}})):
        try:
            loaded.set_result(_load(spec))
        except BaseException as error:
            say({"error": described(error)})
        while True:
            jobs.get()()
