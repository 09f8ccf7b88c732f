"""What the parts of one run share: whether it is to stop, and why."""

import asyncio
from contextlib import suppress


class Stopped(Exception):
    """The run is stopping, so this call is not to go out after all."""


class Control:
    """With `waits_for_batches` false, a request that is in a batch is sent live all the same."""

    def __init__(self, waits_for_batches: bool) -> None:
        self.waits_for_batches = waits_for_batches
        self.failure: Exception | None = None
        self.out_of_budget = ""
        self.trouble = ""  # The latest failure, until a call succeeds.
        self.stopping = asyncio.Event()

    def stop(self, failure: Exception) -> None:
        """Send nothing more. Calls that have gone out are paid for, so they are still awaited."""
        if not (self.stopping.is_set() and self.failure):
            self.failure = failure
        self.stopping.set()

    async def pause(self, seconds: float = 0.02) -> None:
        """Wait, and raise Stopped if the run is stopped before or meanwhile."""
        if seconds > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.stopping.wait(), seconds)
        if self.stopping.is_set():
            raise Stopped
