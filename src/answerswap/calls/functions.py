"""A Python function in the place of a model, and what its stored verdicts depend on."""

import asyncio
import inspect
import json
import os
import signal
import sys
import uuid
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import cache, partial
from itertools import count
from types import CodeType
from typing import Any

from answerswap.calls import worker
from answerswap.calls.backend import Backend, Send
from answerswap.calls.reads import WRITTEN, content_hash
from answerswap.calls.reply import Reply
from answerswap.calls.response import Response
from answerswap.calls.tasks import Record, Request
from answerswap.calls.threads import Errands
from answerswap.hashing import digest
from answerswap.settings.models import MonitorSettings

Reads = Mapping[str, Mapping[str, str | None]]  # By a function's run, each file's hash.
Save = Callable[[Record], None]


def _response(name: str, result: worker.Result, **more: str) -> Response:
    if "error" in result:
        return Response("fatal", cause=f"{name} {result['error']}")
    return Response("final", {"value": result["value"], **more})


class MemoryFunction(Backend):
    """A function that was passed from Python. Nothing shows all that it depends on, so its verdicts
    go by what its owner declares, which is the monitor's name and `version`, and by its own text.
    """

    def __init__(self, monitor: str, settings: MonitorSettings) -> None:
        assert callable(settings.function)
        self.settings, self.function = settings, settings.function
        self.name = getattr(self.function, "__qualname__", type(self.function).__qualname__)
        self.is_reusable = bool(settings.version)
        own = _own_function(self.function)
        self.code = _code_of(own)
        texts = list(map(_text_of, _with_wrapped(own)))
        self.source = digest("in memory", texts)[:16]
        # The code counts too, since the file may have been edited after it was imported.
        self._identity = digest(monitor, settings.version, texts, self.code)

    def key(self, request: Request) -> str:
        return digest(self._identity, vars(request.argument), request.sample, request.attempt)

    @asynccontextmanager
    async def connect(self, errands: Errands) -> AsyncIterator[Send]:
        async def send(request: Request) -> Response:
            alone = errands if self.settings.concurrency == 1 else None
            return _response(self.name, await worker.call(self.function, request.argument, alone))

        yield send


def _own_function(function: Any) -> Any:
    """The function whose body runs: inside any partials and decorators, or an object's __call__."""
    while isinstance(function := inspect.unwrap(function), partial):
        function = function.func
    return function if inspect.isroutine(function) else type(function).__call__


def _with_wrapped(function: Any) -> list[Any]:
    """A function, and those that it closes over: a decorator need not say which it wraps."""
    found = [function]
    for outer in found:
        for cell in getattr(outer, "__closure__", None) or ():
            with suppress(ValueError):  # The cell is still empty.
                if inspect.isfunction(cell.cell_contents) and cell.cell_contents not in found:
                    found.append(cell.cell_contents)
    return found


def _text_of(function: Any) -> str:
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):  # It was typed at a prompt, and its defaults are not its code.
        defaults = (getattr(function, name, None) for name in ("__defaults__", "__kwdefaults__"))
        return repr([_code_of(function), *defaults])


def _code_of(function: Any) -> list[Any] | None:
    return _described(function.__code__) if hasattr(function, "__code__") else None


def _described(code: CodeType) -> list[Any]:
    """Compiled code, without its place in any file."""

    def constant(value: object) -> object:
        if isinstance(value, CodeType):
            return _described(value)
        return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)

    return [code.co_code.hex(), code.co_names, list(map(constant, code.co_consts))]


class FileFunction(Backend):
    """A function that the settings name. It runs in a process of its own, and its verdicts hold
    while all that it read there is unchanged.

    Args:
        settings: The monitor's.
        reads: What each run that the cache knows of has read.
        save: Adds a line to the cache, and so to `reads`.
    """

    def __init__(self, settings: MonitorSettings, reads: Reads, save: Save) -> None:
        self.settings, self.name = settings, str(settings.function)
        self._reads, self._save = reads, save
        self.source, self.run = digest(self.name)[:16], uuid.uuid4().hex
        self.framings: set[str] = set()  # Under which this run has seen it at work.
        self._hash = cache(content_hash)
        self._valid = {self.run: True}

    def key(self, request: Request) -> str:
        case, version = vars(request.argument), self.settings.version
        return digest("function", self.name, version, case, request.sample, request.attempt)

    def still_holds(self, reply: Reply) -> bool:
        if reply.run not in self._valid and reply.run in self._reads:
            files = self._reads[reply.run].items()
            self._valid[reply.run] = all(was in (WRITTEN, self._hash(n)) for n, was in files)
        return self._valid.get(reply.run, False)

    @asynccontextmanager
    async def connect(self, errands: Errands) -> AsyncIterator[Send]:
        start = f"import sys; sys.path[:] = {sys.path!r}; from {worker.__name__} import serve"
        start += f"; serve({self.name!r}, {self.settings.concurrency})"
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-B", "-c", start),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=2**28,
            start_new_session=True,
        )
        waiting: dict[int, asyncio.Future[Record]] = {}
        unsaved: dict[str, str | None] = {}
        numbers = count()

        async def listen() -> Record:
            assert process.stdout
            async for line in process.stdout:
                message = json.loads(line)
                unsaved.update(message.get("reads", {}))
                if "call" in message:
                    waiting.pop(message["call"]).set_result(message)
                elif "error" in message:
                    return message
            return {"error": f"ended its process, with status {await process.wait()}"}

        async def send(request: Request) -> Response:
            assert process.stdin
            number, answered = next(numbers), asyncio.Future[Record]()
            waiting[number] = answered
            if not ended.done():
                process.stdin.write(json.dumps([number, vars(request.argument)]).encode() + b"\n")
            await asyncio.wait([answered, ended], return_when=asyncio.FIRST_COMPLETED)
            result = answered.result() if answered.done() else ended.result()
            if "value" in result:
                self.framings.add(request.argument.framing)
                if unsaved:
                    self._save({"run": self.run, "reads": unsaved.copy()})
                    unsaved.clear()
            return _response(self.name, result, run=self.run)

        ended = asyncio.create_task(listen())
        try:
            yield send
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await asyncio.wait([ended])
            await process.communicate()
