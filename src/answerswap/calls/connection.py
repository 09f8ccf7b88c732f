"""Getting one reply into the cache: concurrency, request rate and retries."""

import asyncio
from collections import defaultdict

import tenacity
from aiolimiter import AsyncLimiter

from answerswap.calls.backends import Send
from answerswap.calls.caller import Request
from answerswap.calls.failures import Transient
from answerswap.study.errors import StudyError
from answerswap.study.models import Model

_BACKOFF = tenacity.wait_exponential(0.5, max=60) + tenacity.wait_random(0, 0.25)


class Connection:
    def __init__(self, settings: Model, send: Send) -> None:
        self.settings, self._send = settings, send
        self.in_flight: set[asyncio.Task[None]] = set()
        self.trouble = ""  # The latest failure, until a call succeeds.
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        rate = settings.requests_per_minute
        self._limiter = AsyncLimiter(1, 60 / rate) if rate else None

    async def fetch(self, request: Request) -> None:
        """Tasks that need the same reply at once pay for it once."""
        async with self._turns[request.key], self._slots:
            if request.key not in request.caller.cache.replies:
                retrying = tenacity.AsyncRetrying(
                    retry=tenacity.retry_if_exception_type(Transient),
                    wait=self._wait,
                    stop=tenacity.stop_after_attempt(self.settings.retries + 1)
                    | tenacity.stop_before_delay(self.settings.deadline),
                    reraise=True,
                )
                await retrying(self._attempt, request)
        self._turns.pop(request.key, None)

    def _wait(self, state: tenacity.RetryCallState) -> float:
        failure = state.outcome and state.outcome.exception()
        assert isinstance(failure, Transient)
        self.trouble = str(failure)
        return max(_BACKOFF(state), failure.retry_after)

    async def _attempt(self, request: Request) -> None:
        if self._limiter:
            await self._limiter.acquire()
        call = asyncio.create_task(self._send_and_store(request))
        self.in_flight.add(call)
        call.add_done_callback(self._landed)
        # A call that has gone out is paid for, so it outlives a stop and reaches the cache.
        await asyncio.shield(call)

    async def _send_and_store(self, request: Request) -> None:
        try:
            record = await self._send(request.prompt, request.argument)
        except StudyError as error:
            raise StudyError(f"{request.caller.name}: {error}") from None
        record["prompt_chars"] = len(request.prompt)
        if request.canary:
            record["canary"] = request.canary
        request.caller.cache.add(request.key, record)
        self.trouble = ""

    def _landed(self, call: asyncio.Task[None]) -> None:
        self.in_flight.discard(call)
        if not call.cancelled():
            call.exception()  # After a stop nobody awaits it, and asyncio would print it.
