"""OpenAI's Batch format: half the price, and hours to wait.

Before anything is uploaded, the cache gets a record of the intent. The file and the batch carry
that record's id, so after a crash at any moment they are found again, and never bought twice.
"""

import json
import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from answerswap.calls import budget
from answerswap.calls.cache import Record
from answerswap.calls.caller import Caller
from answerswap.calls.endpoint import Endpoint
from answerswap.calls.failures import Doubtful, Transient, advice_for, rejection
from answerswap.calls.tasks import Request
from answerswap.calls.usage import reported_usage
from answerswap.errors import StudyError
from answerswap.tabular.text import dig

if TYPE_CHECKING:
    from answerswap.calls.dispatch import Dispatch

MAX_LINES = 50_000
MAX_BYTES = 95_000_000  # The lowest limit among the providers that use this format is 100 MB.
LONGEST_POLL = 60
CREATION_LAG = 5  # Seconds in which a batch whose creation we did not hear of may still appear.
ROUTE = "/v1/chat/completions"
_ENDED = ("completed", "failed", "expired", "cancelled")
_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}


class Batches:
    def __init__(self, caller: Caller, dispatch: "Dispatch[Any]") -> None:
        assert isinstance(caller.backend, Endpoint)
        self.caller, self.endpoint, self.dispatch = caller, caller.backend, dispatch
        self._lines = MAX_LINES  # Halved when the provider's queue is too small.
        self._tries: Counter[str] = Counter()
        self._failure = "no result came back"

    async def recover(self) -> None:
        """Finish the batches that an earlier run left open."""
        if intents := [hold for hold in self.caller.cache.holds.values() if "batch" in hold]:
            self.caller.cache.require_writable()
            async with self._client() as client:
                for intent in intents:
                    await self._finish(client, intent, await self._found(client, intent))

    async def answer(self, requests: Sequence[Request]) -> None:
        """Submit as many requests as the budgets cover, and store their replies."""
        requests = [request for request in requests if not self.caller.reply_to(request)]
        if any(self._tries[request.key] > self.caller.settings.retries for request in requests):
            raise StudyError(f"a request kept failing in batches ({self._failure}); run again")
        async with self._client() as client:
            submitted: list[tuple[Record, Any]] = []
            while requests and not (submitted and self._lines < MAX_LINES):
                await self.dispatch.pause(0)
                try:
                    intent = await self._intend(requests, may_wait=not submitted)
                except budget.OutOfBudget:
                    if not submitted:
                        raise
                    break
                sent, requests = requests[: len(intent["batch"])], requests[len(intent["batch"]) :]
                submitted.append((intent, await self._submit(client, intent, sent)))
            for intent, batch in submitted:
                await self._finish(client, intent, batch)

    def _line(self, request: Request) -> bytes:
        body = self.endpoint.body | {"messages": request.messages}
        line = {"custom_id": request.key, "method": "POST", "url": ROUTE, "body": body}
        return json.dumps(line).encode() + b"\n"

    async def _intend(self, requests: Sequence[Request], may_wait: bool) -> Record:
        size, fitting = 0, list[Request]()
        for request in requests[: self._lines]:
            if (size := size + len(self._line(request))) > MAX_BYTES and fitting:
                break
            fitting.append(request)

        def details(covered: Sequence[Request]) -> Record:
            limited = budget.is_limited(self.caller)
            described = {
                r.key: self.endpoint.describe(r)
                | ({"usage": asdict(budget.worst_case(r))} if limited else {})
                for r in covered
            }
            return {"batch": described, "at": time.time()}

        def impatient() -> bool:
            return not may_wait or self.dispatch.stopping.is_set()

        intent = await budget.hold(self.caller, fitting, impatient, details)
        self.caller.cache.sync()
        return intent

    async def _submit(self, client: Any, intent: Record, requests: Sequence[Request]) -> Any:
        import openai

        content = b"".join(map(self._line, requests))
        try:
            file = await client.files.create(file=(_file_name(intent), content), purpose="batch")
            # Never retried: a second try could buy a second batch.
            return await client.with_options(max_retries=0).batches.create(
                input_file_id=file.id,
                endpoint=ROUTE,
                completion_window="24h",
                metadata={"answerswap": intent["id"]},
            )
        except openai.APIError as error:
            status = getattr(error, "status_code", 500)
            if status >= 500 or status in (408, 409, 429):
                self._failure = f"the batch could not be created: {error.message}"
                return await self._found(client, intent | {"at": time.time()})
            with suppress(openai.APIError):
                await self._delete(client, intent, None)
            self.caller.cache.add({"id": intent["id"]})
            raise

    async def _found(self, client: Any, intent: Record) -> Any:
        """The batch that was created for an intent, if one was."""
        if (host := next(iter(intent["batch"].values()))["host"]) != self.endpoint.host:
            raise StudyError(f"a batch is still open at {host}; run once more with that base_url")
        while True:
            late = time.time() > intent["at"] + CREATION_LAG
            async for batch in client.batches.list(limit=100):
                if dig(batch.metadata, "answerswap") == intent["id"]:
                    return batch
            if late:
                return None
            await self.dispatch.pause(1)

    async def _finish(self, client: Any, intent: Record, batch: Any) -> None:
        wait = 0.2
        while batch and batch.status not in _ENDED:
            self.dispatch.trouble = f"batch {batch.id} is {batch.status}; stopping now is safe"
            await self.dispatch.pause(wait)
            batch, wait = await client.batches.retrieve(batch.id), min(1.3 * wait, LONGEST_POLL)
        self.dispatch.trouble = ""
        lines = [line for file in _results(batch) for line in await self._download(client, file)]
        refusal = self._store(intent, lines)
        self.caller.cache.sync()
        await self._delete(client, intent, batch)
        self.caller.cache.add({"id": intent["id"]})
        errors = (
            [f"{e.code}: {e.message}" for e in batch.errors.data or ()]
            if batch and batch.errors
            else []
        )
        if "token_limit_exceeded" in str(errors) and len(intent["batch"]) > 1:
            self._lines = min(self._lines, len(intent["batch"]) // 2)
        elif batch and batch.status == "failed":
            raise StudyError(self._blanked(f"the batch was rejected ({'; '.join(errors[:3])})"))
        elif batch and batch.status == "cancelled":
            raise StudyError(
                "the batch was cancelled. What finished is cached; run again for the rest"
            )
        elif refusal:
            raise refusal
        else:
            self._tries.update(intent["batch"].keys())

    async def _download(self, client: Any, file: str) -> list[Any]:
        import openai

        try:
            content = (await client.files.content(file)).content
        except openai.NotFoundError:  # Stored and deleted just before a crash, or long expired.
            return []
        lines = self._blanked(content.decode(errors="replace")).split("\n")
        try:
            return [json.loads(line) for line in lines if line.strip()]
        except ValueError:
            raise StudyError(f"the batch's file {file} arrived damaged; run again") from None

    def _store(self, intent: Record, lines: list[Any]) -> StudyError | None:
        """Keep every reply, and return any failure that concerns more than its own line."""
        refusal, doubts, succeeded = None, [], self.caller.has_succeeded()
        for line in lines:
            if not (described := intent["batch"].get(key := str(dig(line, "custom_id")))):
                continue
            body = dig(line, "response", "body") or {"error": dig(line, "error")}
            text = body if isinstance(body, str) else json.dumps(body)
            call = {"id": f"{intent['id']}-{key[:16]}"}
            unbilled = described | call | {"usage": {}, "body": text}
            try:
                rejected = rejection(dig(line, "response", "status_code") or 200, {}, text)
            except Transient as error:
                self._failure = str(error)
                if used := reported_usage(error.body, "batch"):
                    self.caller.cache.add(call | {"usage": asdict(used)})
            except Doubtful as doubt:
                doubts.append((key, unbilled | {"rejected": "rejected"}, doubt))
            except StudyError as error:
                refusal = error
            else:
                record = (
                    unbilled if rejected else described | call | {"tier": "batch", "body": text}
                )
                self.caller.keep(key, record | {"rejected": rejected})
                succeeded |= not rejected
        for key, record, _ in doubts if succeeded else ():
            self.caller.keep(key, record)
        return refusal or (doubts[0][2] if doubts and not succeeded else None)

    async def _delete(self, client: Any, intent: Record, batch: Any) -> None:
        """The files hold the traces and the replies, which should not stay with the provider."""
        import openai

        files = [batch.input_file_id, *_results(batch)] if batch else []
        if not batch:
            files = [f.id async for f in client.files.list() if f.filename == _file_name(intent)]
        for file in files:
            with suppress(openai.NotFoundError, openai.PermissionDeniedError):
                await client.files.delete(file)

    def _blanked(self, text: str) -> str:
        return self.endpoint.secrets().sub("[key]", text)

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[Any]:
        import openai  # Slow to import, and only batches need it.

        key = self.endpoint.api_key()

        async def own_headers_only(request: Any) -> None:
            """The SDK would add headers from OPENAI_* variables, whatever the host."""
            for name in request.headers.keys() - _HEADERS:
                del request.headers[name]
            request.headers["Authorization"] = f"Bearer {key}"

        http = openai.DefaultAsyncHttpxClient(
            verify=self.endpoint.tls(),
            proxy=self.endpoint.proxy(),
            trust_env=False,
            follow_redirects=False,
            event_hooks={"request": [own_headers_only]},
        )
        settings = self.caller.settings
        try:
            async with openai.AsyncOpenAI(
                api_key=key,
                base_url=settings.base_url,
                max_retries=settings.retries,
                http_client=http,
            ) as client:
                yield client
        except openai.APIError as error:
            status = getattr(error, "status_code", 500)
            advice = (
                "run again, which finds any open batch" if status >= 500 else advice_for(status)
            )
            if status in (404, 405):
                advice = "this provider may have no batches in OpenAI's format; remove batch"
            raise StudyError(self._blanked(f"{advice} ({error.message[:300]})")) from None


def _file_name(intent: Record) -> str:
    return f"answerswap-{intent['id']}.jsonl"


def _results(batch: Any) -> list[str]:
    return [file for file in (batch.output_file_id, batch.error_file_id) if file] if batch else []
