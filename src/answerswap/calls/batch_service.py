"""A provider's endpoints for OpenAI's Batch format. A batch and its file carry their hold's id."""

import json
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import openai

from answerswap.calls.client import Client
from answerswap.calls.response import QUEUE_IS_FULL, advice_for
from answerswap.errors import StudyError
from answerswap.settings.models import Model
from answerswap.tabular.text import dig

ROUTE = "/v1/chat/completions"


class BatchService:
    """One model's batches, each as the JSON object that the provider gives for it."""

    def __init__(self, settings: Model) -> None:
        self.client = Client(settings)
        sdk = self.client.new_sdk()
        self.sdk = sdk.with_options(max_retries=settings.retries, timeout=settings.timeout)

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        """Turn the SDK's errors into advice."""
        try:
            yield
        except openai.APIError as error:
            raise StudyError(self._explained(error)) from None

    def _explained(self, error: openai.APIError) -> str:
        status = getattr(error, "status_code", 500)
        advice = "check base_url, and run again" if status >= 500 else advice_for(status)
        if status in (404, 405):
            advice = "this provider may have no batches in OpenAI's format; remove batch"
        return f"{advice} ({self.client.blanked(error.message)[:300]})"

    async def create(self, hold: str, bodies: dict[str, Any]) -> Any:
        """Submit request bodies by key. Return the batch, or None if it may or may not exist.

        A batch that is refused at once is returned as one that has failed.
        """
        post = {"method": "POST", "url": ROUTE}
        lines = ({"custom_id": key, **post, "body": body} for key, body in bodies.items())
        content = "".join(json.dumps(line) + "\n" for line in lines).encode()
        file = None
        try:
            file = await self.sdk.files.create(file=(_file_name(hold), content), purpose="batch")
            order = {"input_file_id": file.id, "endpoint": ROUTE, "completion_window": "24h"}
            # Never retried: a second try could buy a second batch.
            body = order | {"metadata": {"answerswap": hold}}
            once = self.sdk.with_options(max_retries=0)
            return await once.post("/batches", cast_to=object, body=body)
        except openai.APIError as error:
            status = getattr(error, "status_code", 500)
            if file and status == 429:
                return {"status": "expired"}  # Nothing was made, and its requests go out again.
            if file and (status >= 500 or status in (408, 409)):
                return None
            code = QUEUE_IS_FULL if QUEUE_IS_FULL in json.dumps(error.body) else status
            failure = {"code": code, "message": self._explained(error)}
            return {"status": "failed", "errors": {"data": [failure]}}

    async def find(self, hold: str) -> Any:
        """Return the batch that was created for a hold, if one was."""
        async for batch in self._listed("/batches"):
            if dig(batch, "metadata", "answerswap") == hold:
                return batch
        return None

    async def retrieve(self, batch: str) -> Any:
        """Return a batch as it is now, or None if the provider does not know it."""
        with suppress(openai.NotFoundError):
            return await self.sdk.get(f"/batches/{batch}", cast_to=object)

    async def results(self, batch: Any) -> list[Any] | None:
        """Return the lines of an ended batch, or None if some of its replies cannot be had now."""
        if batch.get("output_file_id"):
            replies = await self._download(batch["output_file_id"])
        else:
            replies = None if batch["status"] == "completed" and not _files(batch) else []
        if replies is None or len(replies) < (dig(batch, "request_counts", "completed") or 0):
            return None
        errors = batch.get("error_file_id") and await self._download(batch["error_file_id"])
        return [*replies, *(errors or [])]

    async def _download(self, file: str) -> list[Any] | None:
        with suppress(openai.NotFoundError, ValueError):
            lines = self.client.blanked((await self.sdk.files.content(file)).text).split("\n")
            return [json.loads(line) for line in lines if line.strip()]
        return None

    async def delete(self, hold: str, batch: Any) -> None:
        """Delete a batch's files, so that no trace or reply stays with the provider."""
        files = [batch["input_file_id"], *_files(batch)] if dig(batch, "input_file_id") else []
        if not files:  # There may be an upload with no batch.
            with suppress(openai.APIError):
                name = _file_name(hold)
                files = [f["id"] async for f in self._listed("/files") if f.get("filename") == name]
        for file in files:
            try:
                await self.sdk.files.delete(file)
            except openai.APIStatusError as error:
                if error.status_code != 404:
                    print(f"The provider would not delete its file {file}.", file=sys.stderr)

    async def _listed(self, path: str) -> AsyncIterator[Any]:
        """Follow a list's pages, by `after` or by a cursor, until one brings nothing new."""
        query: dict[str, Any] = {"limit": 100}
        seen = set()
        while True:
            page = await self.sdk.get(path, cast_to=object, options={"params": query})
            new = [item for item in dig(page, "data") or [] if item["id"] not in seen]
            for item in new:
                seen.add(item["id"])
                yield item
            cursor = dig(page, "paging", "next_cursor") or dig(page, "next_cursor")
            if not new or (not cursor and dig(page, "has_more") is False):
                return
            query = {"limit": 100} | ({"cursor": cursor} if cursor else {"after": new[-1]["id"]})


def _file_name(hold: str) -> str:
    return f"answerswap-{hold}.jsonl"


def _files(batch: Any) -> list[str]:
    return [batch[name] for name in ("output_file_id", "error_file_id") if batch.get(name)]
