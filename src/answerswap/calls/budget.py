"""A budget is a limit: each call's worst case is held before the call goes out."""

import asyncio
import uuid
from collections.abc import Callable, Sequence
from dataclasses import asdict

from answerswap.calls.cache import Record
from answerswap.calls.caller import Caller
from answerswap.calls.endpoint import Endpoint
from answerswap.calls.tasks import Request
from answerswap.calls.usage import Usage

_POLL = 0.02  # Seconds between looks at calls that others have in flight.


class OutOfBudget(Exception):
    """The next call could take the spending past a budget. The message names that budget."""


def worst_case(request: Request) -> Usage:
    """Return the most that a request can use. A function uses nothing."""
    backend, cache = request.caller.backend, request.caller.cache
    return backend.worst_case(request, cache.largest) if isinstance(backend, Endpoint) else Usage()


def is_limited(caller: Caller) -> bool:
    """Return whether any budget applies to this model."""
    return bool(caller.settings.price and (caller.settings.budget or caller.store.budget))


def room(caller: Caller) -> tuple[float, str]:
    """Return how much may still be spent on this model, and the name of the budget that says so."""
    limits = [
        (budget - ledger.total, f"{name} budget of {budget:g}")
        for name, budget, ledger in (
            ("its", caller.settings.budget, caller.cache.ledger),
            ("the study's", caller.store.budget, caller.store.ledger),
        )
        if budget
    ]
    return min(limits, default=(float("inf"), ""))


async def hold(
    caller: Caller,
    requests: Sequence[Request],
    stopped: Callable[[], bool],
    details: Callable[[Sequence[Request]], Record] = lambda _: {},
) -> Record:
    """Record a hold for as many of the requests as the budgets cover, and return that record.

    It waits while calls in flight may yet free enough, and raises OutOfBudget otherwise.
    `details` gives more fields for the record, from the requests that it covers.
    """
    store, price = caller.store, caller.settings.price
    while True:
        with store.accounts():
            (left, name), covered = room(caller), []
            for worst in map(worst_case, requests):
                if (left := left - worst.cost(price)) < 0:
                    break
                covered.append(worst)
            if covered:
                total = Usage(charge=sum(usage.cost(price) for usage in covered))
                record = {"id": uuid.uuid4().hex, "hold": asdict(total)}
                caller.cache.add(record := record | details(requests[: len(covered)]))
                return record
            sharing = [caller.cache] if name.startswith("its") else store.caches.values()
            if stopped() or not any(c.holds and c.is_being_written() for c in sharing):
                needed = worst.cost(price)
                raise OutOfBudget(f"{name}, since the next call could cost up to {needed:.3g}")
        await asyncio.sleep(_POLL)
