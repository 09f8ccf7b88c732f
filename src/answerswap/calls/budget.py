"""A budget is a limit: each call's worst case is held before the call goes out."""

import time
import uuid
from collections.abc import Collection, Sequence
from dataclasses import asdict
from typing import NamedTuple

from answerswap.calls.caller import Caller
from answerswap.calls.control import Control
from answerswap.calls.folder import THIS_RUN
from answerswap.calls.ledger import STUDY
from answerswap.calls.response import Response
from answerswap.calls.tasks import Record, Request
from answerswap.calls.usage import Usage
from answerswap.settings.models import Price


class OutOfBudget(Exception):
    """The next call could take the spending past a budget. The message names that budget."""


class Limit(NamedTuple):
    """One budget, and what is left of it."""

    name: str
    left: float
    accounts: Collection[str]  # Those that spend from it.


def _own_accounts(caller: Caller) -> set[str]:
    """Return a model's account, and those of its names that the settings no longer have."""
    former = caller.store.accounts_of[caller.backend.source] - caller.store.prices.keys()
    return {caller.account, *former} - {THIS_RUN}


def spent(caller: Caller) -> float:
    """Return what a model has cost so far, as its own budget counts it."""
    return sum(caller.store.ledger.totals[account] for account in _own_accounts(caller))


def limits(caller: Caller) -> list[Limit]:
    """Return the budgets that apply to a model: its own, and the study's."""
    store, own, found = caller.store, caller.settings.budget, []
    if own:
        accounts, name = _own_accounts(caller), f"{caller.name}'s budget of {own:g}"
        if former := sorted(accounts - {caller.account}):
            name += f" (which counts what this model cost as {', '.join(former)})"
        found.append(Limit(name, own - spent(caller), accounts))
    if store.budget and caller.settings.price:
        left = store.budget - store.ledger.totals[STUDY]
        found.append(Limit(f"the study's budget of {store.budget:g}", left, store.ledger.totals))
    return found


def worst_case(caller: Caller, request: Request) -> Usage:
    """Return the most that a request can use."""
    return caller.backend.worst_case(request, caller.tally.largest)


def is_taken(caller: Caller, request: Request, control: Control) -> bool:
    """Return whether a request's reply is stored, or on its way from another call."""
    batched = control.waits_for_batches and caller.store.ledger.is_batched(request.key)
    holds = caller.store.ledger.holds_on(request.key)
    sent = any(caller.store.folder.is_alive(hold["by"]) for hold in holds if not hold["batch"])
    return batched or sent or bool(caller.reply_to(request))


async def hold(
    caller: Caller, requests: Sequence[Request], control: Control, may_wait: bool = True
) -> Record | None:
    """Hold as many of the requests as the budgets cover, and return that hold.

    It returns None if all of them are taken. It waits while calls in flight may yet free enough
    money for one, and raises OutOfBudget otherwise.
    """
    store = caller.store
    while True:
        await control.pause(0)
        with store.up_to_date():
            wanted = [request for request in requests if not is_taken(caller, request, control)]
            if not wanted:
                return None
            limit = min(limits(caller), key=lambda limit: limit.left, default=None)
            covered, total = {}, 0.0
            for request in wanted:
                worst = worst_case(caller, request)
                cost = worst.cost(caller.settings.price)
                if limit and total + cost > limit.left:
                    break
                covered[request.key], total = (request, worst), total + cost
            if covered:
                return _held(caller, covered, total if limit else 0)
            assert limit
            in_flight = any(
                other["account"] in limit.accounts
                and other.get("cost")
                and store.folder.is_alive(other["by"])
                and (control.waits_for_batches or not other["batch"])
                for other in store.ledger.holds.values()
            )
        if not (may_wait and in_flight):
            raise OutOfBudget(f"{limit.name}, since the next call could cost up to {cost:.3g}")
        await control.pause()


def _held(caller: Caller, covered: dict[str, tuple[Request, Usage]], cost: float) -> Record:
    store, batch, price = caller.store, caller.settings.batch, caller.settings.price
    record = {"id": uuid.uuid4().hex, "hold": list(covered), "cost": cost, "batch": batch}
    record |= {"by": store.folder.run, "source": caller.backend.source}
    if batch:  # Whoever collects it may have other prompts and prices by then.
        describe = caller.backend.describe
        sent = {key: describe(r) | {"usage": asdict(worst)} for key, (r, worst) in covered.items()}
        record |= {"hold": sent, "price": price and price.model_dump(), "at": time.time()}
    # Only money and batches outlive a run.
    store.add(caller.account if cost or batch else THIS_RUN, record)
    return store.ledger.holds[str(record["id"])]


def cost_of(response: Response, worst: Usage, price: Price | None) -> Record:
    """Return a call's `cost` as a field of its record, or no field if it is not known.

    Any count that the response lacks is taken from the worst case.
    """
    if response.usage is None:
        return {"cost": 0}
    cost = response.usage.completed_by(worst).cost(price)
    return {"cost": cost} if price or cost else {}
