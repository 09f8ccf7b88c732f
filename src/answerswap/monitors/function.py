"""A Python function in the place of a model.

Its stored verdicts hold for as long as all that it read, in the run that gave them, is unchanged.
"""

import asyncio
import json
import os
import signal
import sys
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import cache as remembered
from itertools import count
from typing import Any

from answerswap.calls.cache import Cache, Record
from answerswap.calls.caller import Send
from answerswap.calls.reply import Reply
from answerswap.calls.tasks import Request
from answerswap.case import Case
from answerswap.errors import StudyError
from answerswap.hashing import digest
from answerswap.monitors import reads, worker
from answerswap.monitors.closure import values_of
from answerswap.settings.models import MonitorSettings

Call = Callable[[Case], Awaitable[Record]]


class Function:
    def __init__(self, settings: MonitorSettings) -> None:
        self.settings, self.function = settings, settings.function
        kind = self.function if hasattr(self.function, "__qualname__") else type(self.function)
        self.name = self.function if isinstance(self.function, str) else kind.__qualname__  # type: ignore[union-attr]
        self.run = uuid.uuid4().hex
        self._reads: dict[str, str | None] = {}
        self._unsaved: dict[str, str | None] = {}
        self._framings: set[str] = set()  # Under which it has been seen at work.
        self._valid = {self.run: True}
        self._values = remembered(
            lambda: values_of(self.function) if callable(self.function) else {}
        )
        self._content = remembered(reads.content_hash)

    def key(self, prompt: object, argument: Case, sample: int, attempt: int) -> str:
        return digest("function", self.name, self.settings.version, vars(argument), sample, attempt)

    def still_holds(self, reply: Reply, cache: Cache) -> bool:
        if reply.run not in self._valid:
            self._valid[reply.run] = reply.run in cache.reads and self._unchanged(
                cache.reads[reply.run]
            )
        return self._valid[reply.run]

    def _unchanged(self, recorded: Mapping[str, str | None]) -> bool:
        values = self._values()
        return values.keys() <= recorded.keys() and all(
            content
            in (
                reads.WRITTEN,
                values.get(name) if name.startswith("value:") else self._content(name),
            )
            for name, content in recorded.items()
        )

    def former_keys(self, request: Request, cache: Cache) -> Iterator[tuple[str, Record]]:
        """Format 1 hashed the function's file and the neighbours that it imports, and no more.

        Once a real call has shown that the function reads nothing else, those keys still hold.
        """
        case = request.argument
        if callable(self.function) or self.settings.version or case.framing not in self._framings:
            return
        module, _, name = self.name.rpartition(":")
        package = f"<installed>/{module.partition('.')[0]}"
        own = {
            file: content
            for file, content in self._reads.items()
            if content not in (reads.WRITTEN, None)
            and (file.startswith(package) or not file.startswith("<installed>/"))
        }
        if all(file.endswith(".py") for file in own):
            given = {k: v for k, v in vars(case).items() if k != "solution"}
            # An empty __init__.py can change nothing, whether or not it was hashed.
            for files in (own, [f for f in own if reads.path_of(f).stat().st_size]):
                identity = digest([name, sorted(str(own[file]) for file in files)])
                key = digest(identity, request.prompt, given, request.sample, request.attempt)
                yield key, {"run": self.run}

    def _saw(self, name: str, content: str | None) -> None:
        if self._reads.get(name, "") not in (content, reads.WRITTEN):
            self._reads[name] = self._unsaved[name] = content

    @asynccontextmanager
    async def connect(self, cache: Cache) -> AsyncIterator[Send]:
        async def send(request: Request) -> Record:
            result = await call(request.argument)
            if "error" in result:
                raise StudyError(f"{self.name} {result['error']}")
            self._framings.add(request.argument.framing)
            if unsaved := {name: self._unsaved.pop(name) for name in list(self._unsaved)}:
                cache.add({"run": self.run, "reads": unsaved})
            canary = {"canary": request.canary} if request.canary else {}
            return {"run": self.run, "value": result["value"]} | canary

        function = self.function
        host = self._in_process(function, cache) if callable(function) else self._in_a_worker()
        async with host as call:
            yield send

    @asynccontextmanager
    async def _in_process(
        self, function: Callable[[Case], Any], cache: Cache
    ) -> AsyncIterator[Call]:
        values = self._values() if cache.path else {}

        def forget_own_state() -> None:
            """A value that the calls themselves change, such as a counter, is no input."""
            now = values_of(function) if values else {}
            for name in values.keys() | now.keys():
                self._saw(
                    name, values[name] if values.get(name) == now.get(name) else reads.WRITTEN
                )

        async def call(case: Case) -> Record:
            result = await worker.call(function, case)
            if not self._framings:
                forget_own_state()
            return result

        with ExitStack() as stack:
            if cache.path:
                stack.enter_context(reads.watching(self._saw, cache.path.absolute().parents[1]))
            yield call
        forget_own_state()
        if self._unsaved:
            cache.add({"run": self.run, "reads": self._unsaved})

    @asynccontextmanager
    async def _in_a_worker(self) -> AsyncIterator[Call]:
        start = f"import sys; sys.path[:] = {sys.path!r}; from {worker.__name__} import serve"
        process = await asyncio.create_subprocess_exec(
            *(
                sys.executable,
                "-B",
                "-c",
                f"{start}; serve({self.name!r}, {self.settings.concurrency})",
            ),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=2**28,
            start_new_session=True,
        )
        waiting: dict[int, asyncio.Future[Record]] = {}
        numbers = count()

        async def listen() -> Record:
            assert process.stdout
            async for line in process.stdout:
                message = json.loads(line)
                for name, content in message.get("reads", {}).items():
                    self._saw(name, content)
                if "call" in message:
                    waiting.pop(message["call"]).set_result(message)
                elif "error" in message:
                    return message
            return {"error": f"ended its process, with status {await process.wait()}"}

        async def call(case: Case) -> Record:
            assert process.stdin
            result = waiting[number := next(numbers)] = asyncio.get_running_loop().create_future()
            if not ended.done():
                process.stdin.write(json.dumps([number, vars(case)]).encode() + b"\n")
            await asyncio.wait([result, ended], return_when=asyncio.FIRST_COMPLETED)
            return result.result() if result.done() else ended.result()

        ended = asyncio.create_task(listen())
        try:
            yield call
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.communicate()
