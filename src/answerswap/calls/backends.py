"""The two things that can answer a prompt: an OpenAI-compatible endpoint and a Python function."""

import asyncio
import importlib
import inspect
import json
import os
import runpy
import sys
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

from answerswap.calls.failures import Transient, rejection
from answerswap.study.errors import StudyError
from answerswap.study.fingerprint import file_digest
from answerswap.study.models import Model, Monitor

# One attempt. It is given the prompt and the function's argument, and returns what is cached.
Send = Callable[[str, Any], Awaitable[dict[str, Any]]]

# The SDK would send these to any host, or log with them.
_AMBIENT = ("CUSTOM_HEADERS", "ORG_ID", "PROJECT_ID", "ADMIN_KEY", "LOG")


class Endpoint:
    takes_argument = False

    def __init__(self, settings: Model) -> None:
        self.settings = settings
        sent = {"model", "temperature", "max_tokens", "max_completion_tokens"}
        self.body = settings.model_dump(include=sent, exclude_none=True)
        if settings.json_mode:
            self.body["response_format"] = {"type": "json_object"}
        self.body |= settings.extra_body
        self.identity: object = [settings.base_url, self.body]

    def _key(self) -> str:
        variable = self.settings.api_key_env
        if not variable:
            return "none"  # Given no key at all, the SDK would send OPENAI_API_KEY.
        key = os.environ.get(variable, "").strip()
        if not key:
            raise StudyError(f"the variable {variable} (api_key_env) is not set")
        if not (key.isascii() and key.isprintable()):
            raise StudyError(f"the variable {variable} holds characters that no key has")
        return key

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Send]:
        key = self._key()
        for name in _AMBIENT:
            os.environ.pop(f"OPENAI_{name}", None)
        import aiohttp
        import httpx2
        import openai

        host = urlsplit(str(self.settings.base_url)).netloc
        client = openai.AsyncOpenAI(
            api_key=key,
            base_url=self.settings.base_url,
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=30),
            http_client=openai.DefaultAioHttpClient(follow_redirects=False),
        )

        async def send(prompt: str, _: object) -> dict[str, Any]:
            body = self.body | {"messages": [{"role": "user", "content": prompt}]}
            try:
                # The SDK's own timeout is per read, which a trickle of blank lines outlasts.
                async with asyncio.timeout(min(self.settings.timeout, self.settings.deadline)):
                    response = await client.post(
                        "/chat/completions", cast_to=httpx2.Response, body=body
                    )
            except openai.APIStatusError as error:
                response = error.response
            except TimeoutError:
                raise Transient("no reply in time; raise timeout and deadline") from None
            except (openai.APIConnectionError, aiohttp.ClientError) as error:
                refused = "Cannot connect" in str(error.__cause__ or error)
                cause = "cannot connect; check base_url" if refused else "the connection broke"
                raise Transient(f"{host}: {cause}", unreachable=refused) from None
            # Providers echo keys in errors. A placeholder as short as EMPTY is no secret.
            text = response.text.replace(key, "[key]") if len(key) >= 8 else response.text
            rejected = rejection(response.status_code, response.headers, text)
            return {"host": host, "rejected": rejected, "body": text}

        async with client:
            yield send


class Function:
    takes_argument = True

    def __init__(self, settings: Monitor) -> None:
        self.settings = settings
        self.module, _, self.name = str(settings.function).rpartition(":")
        self.identity: object = [self.name, sorted(map(file_digest, settings.sources()))]

    def _load(self) -> Callable[[Any], Any]:
        if script := self.settings.script:
            sys.path.insert(0, str(script.parent.resolve()))
            names = runpy.run_path(str(script), run_name=script.stem)
        else:
            names = vars(importlib.import_module(self.module))
        if not callable(names.get(self.name)):
            raise StudyError(f"{self.module} has no function named {self.name}")
        return names[self.name]

    def _failed(self, error: Exception) -> StudyError:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{frame.filename}, line {frame.lineno}"
        return StudyError(f"{self.settings.function} raised {error!r} ({place})")

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Send]:
        try:
            function = self._load()
        except StudyError:
            raise
        except Exception as error:
            raise self._failed(error) from None

        async def send(_: str, argument: object) -> dict[str, Any]:
            try:
                if inspect.iscoroutinefunction(function):
                    answer = await function(argument)
                else:
                    answer = await asyncio.wrap_future(threads.submit(function, argument))
                if not isinstance(answer, str | None):
                    answer = json.dumps(answer, default=lambda scalar: scalar.item())
            except Exception as error:
                raise self._failed(error) from None
            body = {
                "model": self.name,
                "choices": [{"message": {"content": answer}}],
                "usage": {"prompt_tokens": 0},
            }
            return {"host": "python", "rejected": None, "body": json.dumps(body)}

        with ThreadPoolExecutor(self.settings.concurrency) as threads:
            yield send


def backend(settings: Model) -> Endpoint | Function:
    if isinstance(settings, Monitor) and settings.function:
        return Function(settings)
    return Endpoint(settings)
