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
import signal
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from answerswap.calls.reads import watch
from answerswap.calls.threads import Errands, event_loop, in_a_thread
from answerswap.case import Case

Result = dict[str, Any]  # A `value` as plain JSON data, or an `error` in words.


async def call(function: Callable[[Case], Any], case: Case, errands: Errands | None) -> Result:
    """Return what a function gives for a case.

    A plain function runs as one of the `errands`, so that it has the thread that signals and most
    libraries expect. With none, it gets a thread of its own. Every coroutine runs on one lasting
    event loop, so that a client or a lock that it keeps works in the next audit too.
    """

    def begin() -> Result | Awaitable[Any]:
        try:
            value = function(case)
            return value if inspect.isawaitable(value) else _returned(value)
        except (Exception, SystemExit) as error:
            return _raised(error)

    async def finish(pending: Awaitable[Any]) -> Result:
        try:
            return _returned(await pending)
        except (Exception, SystemExit) as error:
            return _raised(error)

    if inspect.iscoroutinefunction(function):
        result = begin()
    else:
        result = await asyncio.wrap_future(errands.submit(begin) if errands else in_a_thread(begin))
    if isinstance(result, dict):
        return result
    finished = asyncio.run_coroutine_threadsafe(finish(result), event_loop("functions"))
    return await asyncio.wrap_future(finished)


def _returned(value: Any) -> Result:
    def plain(item: Any) -> Any:
        if dataclasses.is_dataclass(item) and not isinstance(item, type):
            return dataclasses.asdict(item)
        for method in ("tolist", "model_dump", "__float__"):
            if hasattr(item, method):
                return getattr(item, method)()
        raise TypeError(f"it returned a {type(item).__name__}, which is no verdict")

    return {"value": json.loads(json.dumps(value, default=plain))}


def _raised(error: BaseException) -> Result:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    own = frame.filename == __file__ or frame.filename.startswith("<frozen")
    place = "" if own else f" ({frame.filename}, line {frame.lineno})"
    return {"error": f"raised {error!r}{place}"}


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
    cases, results = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What the function prints must not pass for a result.
    lock, errands, loaded = threading.Lock(), Errands(), Future[Any]()

    def say(message: dict[str, Any]) -> None:
        with lock:
            print(json.dumps(message), file=results, flush=True)

    async def answer(number: int, fields: dict[str, Any]) -> None:
        case = Case(steps=tuple(fields.pop("steps")), **fields)
        function = await asyncio.wrap_future(loaded)
        say({"call": number} | await call(function, case, errands if concurrency == 1 else None))

    def listen() -> None:
        for line in cases:
            asyncio.run_coroutine_threadsafe(answer(*json.loads(line)), event_loop("calls"))
        os.killpg(0, signal.SIGKILL)

    in_a_thread(listen)
    watch(lambda name, content: say({"reads": {name: content}}))
    try:
        loaded.set_result(_load(spec))
    except BaseException as error:
        say(_raised(error))
    while True:
        errands.run_next()
