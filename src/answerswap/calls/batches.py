"""Calls in batches: half the price, and hours to wait.

A batch is held in the cache before anything is uploaded, and stays held until its replies are
stored. So after a crash at any moment it is found again, under any name, and never bought twice.
"""

import json
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from answerswap.calls import budget
from answerswap.calls.caller import Caller
from answerswap.calls.control import Control
from answerswap.calls.endpoint import Endpoint
from answerswap.calls.response import QUEUE_IS_FULL, Response, read_response
from answerswap.calls.tasks import Record, Request
from answerswap.calls.usage import Usage
from answerswap.errors import StudyError
from answerswap.settings.models import Price
from answerswap.tabular.text import dig

if TYPE_CHECKING:
    from answerswap.calls.batch_service import BatchService

MAX_LINES = 50_000
MAX_BYTES = 95_000_000  # The lowest limit among the providers that use this format is 100 MB.
LONGEST_POLL = 60
CREATION_LAG = 20  # Seconds in which a batch whose order got no answer may still appear.
RESULTS_LAG = 5  # The same for the results of one that has ended.
LOST_AFTER = 86_400  # Seconds after which results that cannot be had are given up.
_ENDED = ("completed", "failed", "expired", "cancelled")


class Batches:
    """One model's batches in one run."""

    _service: "BatchService"

    def __init__(self, caller: Caller, control: Control) -> None:
        self._caller, self._store, self._control = caller, caller.store, control
        self._lines = MAX_LINES  # Halved when the provider's queue is too small.
        self._tries: Counter[str] = Counter()
        self._failure = "no result came back"
        self._own: list[Record] = []  # The holds that this object has yet to end.

    async def answer(self, requests: Sequence[Request]) -> None:
        """Collect the batches that hold these requests, and submit the rest if the settings say so.

        Batches that an earlier run left open under the model's name are collected too.
        """
        with self._store.up_to_date():
            held = {h["id"]: h for r in requests for h in self._store.ledger.holds_on(r.key)}
            for hold in list(self._store.ledger.holds.values()):
                wanted = hold["id"] in held or hold["account"] == self._caller.account
                if hold["batch"] and wanted and not self._is_awaited(hold):
                    self._update(hold, by=self._store.folder.run)
                    self._own.append(hold)
        if self._own or (requests and self._caller.settings.batch):
            await self._collect_and_submit(requests if self._caller.settings.batch else [])
        while any(map(self._is_awaited, held.values())):
            self._control.trouble = "waiting for calls that another monitor or run has sent"
            await self._control.pause(0.5)

    def _is_awaited(self, hold: Record) -> bool:
        with self._store.up_to_date():
            is_open = hold["id"] in self._store.ledger.holds
            return is_open and self._store.folder.is_alive(hold["by"])

    def _update(self, hold: Record, **fields: object) -> None:
        self._store.add(hold["account"], {"id": hold["id"], "update": fields})

    async def _collect_and_submit(self, requests: Sequence[Request]) -> None:
        from answerswap.calls.batch_service import BatchService  # Slow to import.

        async with AsyncExitStack() as stack:
            stack.callback(self._let_go)
            if error := self._store.folder.read_only:
                raise StudyError(f"the cache has an open batch, and cannot take it: {error}")
            await self._control.pause(0)
            self._service = BatchService(self._caller.settings)
            await stack.enter_async_context(self._service.sdk)
            stack.enter_context(self._service.plain_errors())
            if self._own:  # Their replies may leave other requests to be sent, so these go alone.
                batches = [None] * len(self._own)
            else:
                batches = await self._submit(requests)
            for hold, batch in zip(self._own, batches, strict=True):
                await self._finish(hold, batch)

    def _let_go(self) -> None:
        for hold in self._own:
            if hold["id"] in self._store.ledger.holds:
                self._update(hold, by="")
        self._own = []

    async def _submit(self, requests: Sequence[Request]) -> list[Any]:
        """Submit as many requests as the budgets cover, and return the batches."""
        endpoint = self._caller.backend
        assert isinstance(endpoint, Endpoint)
        if any(self._tries[request.key] > self._caller.settings.retries for request in requests):
            raise StudyError(f"a request kept failing in batches ({self._failure}); run again")
        batches: list[Any] = []
        while requests and not (batches and self._lines < MAX_LINES):
            bodies, size = dict[str, Any](), 0
            for request in requests[: self._lines]:
                size += len(json.dumps(body := endpoint.body_of(request))) + 200
                if size > MAX_BYTES and bodies:
                    break
                bodies[request.key] = body
            fitting, requests = requests[: len(bodies)], requests[len(bodies) :]
            try:
                hold = await budget.hold(self._caller, fitting, self._control, may_wait=not batches)
            except budget.OutOfBudget:
                if batches:
                    break
                raise
            if hold:
                self._own.append(hold)
                self._store.folder.sync()
                batch = await self._service.create(hold["id"], {k: bodies[k] for k in hold["hold"]})
                self._update(hold, batch_id=dig(batch, "id"), at=time.time())
                batches.append(batch)
        return batches

    async def _ended(self, hold: Record, batch: Any) -> Any:
        """Wait for a hold's batch to end, and return it. None if the provider does not have it."""
        host = next(iter(hold["hold"].values()))["host"]
        if host != getattr(self._caller.backend, "host", None):
            raise StudyError(f"a batch is still open at {host}; run once more with that base_url")
        while not (batch or hold.get("batch_id")):
            late = time.time() > hold["at"] + CREATION_LAG
            if batch := await self._service.find(hold["id"]):
                self._update(hold, batch_id=batch["id"])
            elif late:
                return None
            else:
                await self._control.pause(1)
        batch, wait = batch or await self._service.retrieve(hold["batch_id"]), 0.2
        while batch and batch["status"] not in _ENDED:
            state = f"batch {batch['id']} is {batch['status']}"
            self._control.trouble = f"{state}; stopping now is safe"
            await self._control.pause(wait)
            batch, wait = await self._service.retrieve(batch["id"]), min(1.3 * wait, LONGEST_POLL)
        self._control.trouble = ""
        return batch

    async def _finish(self, hold: Record, batch: Any) -> None:
        """Store a batch's replies, delete its files, and only then end its hold."""
        batch, lines = await self._results(hold, batch)
        refusal = self._keep(hold, lines or [])
        self._update(hold, stored=True)
        self._store.folder.sync()
        await self._service.delete(hold["id"], batch)
        # A batch that is lost may well have been billed.
        lost = hold.get("cost", 0) if lines is None else 0
        self._store.add(hold["account"], {"id": hold["id"], "cost": lost})

        status, errors = dig(batch, "status"), dig(batch, "errors", "data") or []
        said = "; ".join(f"{error.get('code')}: {error.get('message')}" for error in errors[:3])
        queue_is_full = any(error.get("code") == QUEUE_IS_FULL for error in errors)
        if queue_is_full and len(hold["hold"]) > 1:
            self._lines = min(self._lines, len(hold["hold"]) // 2)
        elif status == "failed":
            raise StudyError(f"the batch was rejected ({self._service.client.blanked(said)[:600]})")
        elif status == "cancelled":
            raise StudyError("the batch was cancelled; run again for the rest")
        elif refusal:
            raise StudyError(refusal)
        else:
            self._tries.update(hold["hold"].keys())

    async def _results(self, hold: Record, batch: Any) -> tuple[Any, list[Any] | None]:
        """Return a batch that has ended, and its lines. They are None if gone for good."""
        for _ in range(RESULTS_LAG):
            batch = await self._ended(hold, batch)
            if hold.get("stored") or not hold.get("batch_id"):
                return batch, [] if batch or hold.get("stored") else None
            if batch and (lines := await self._service.results(batch)) is not None:
                return batch, lines
            batch = None
            await self._control.pause(1)
        self._update(hold, missed=hold.get("missed", time.time()))
        if time.time() > hold["missed"] + LOST_AFTER:
            return None, None
        raise StudyError(
            f"the results of batch {hold['batch_id']} cannot be had; run again, with the key that"
            " ordered it. After a day of this, its requests are sent again"
        )

    def _keep(self, hold: Record, lines: list[Any]) -> str:
        """Store every reply, and return any failure that concerns more than its own line."""
        price = Price(**hold["price"]) if hold.get("price") else self._caller.settings.price
        by_key = {str(dig(line, "custom_id")): line for line in lines}
        responses = {key: _response_in(by_key[key]) for key in hold["hold"] if key in by_key}
        tally = self._caller.tally
        answered = tally.answered or any(response.is_reply for response in responses.values())
        refusal = ""
        for key, response in responses.items():
            sent = dict(hold["hold"][key])
            spent = budget.cost_of(response, Usage(**sent.pop("usage", {})), price)
            record = {"id": f"{hold['id']}-{key[:16]}"} | spent
            if response.kind == "final" or (response.kind == "doubtful" and answered):
                record |= sent | response.record | {"tier": "batch"}
                tally.sent.add(key)
            elif response.kind == "passing":
                self._failure = response.cause
            else:
                refusal = response.cause
            self._store.add(hold["account"], record)
            tally.spent += spent.get("cost", 0)
        return refusal


def _response_in(line: Any) -> Response:
    """A line with no response, as when the batch expired, is not billed."""
    body = dig(line, "response", "body") or {"error": dig(line, "error")}
    text = body if isinstance(body, str) else json.dumps(body)
    response = read_response(dig(line, "response", "status_code") or 200, {}, text, "batch")
    return response if dig(line, "response") else replace(response, usage=None)
