"""The `openai` SDK, set up so that one key goes to one address and comes back in no text."""

import asyncio
import json
import os
import re
import ssl
from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from answerswap.calls.response import Response, advice_for, read_response
from answerswap.calls.usage import Usage
from answerswap.errors import StudyError
from answerswap.settings.models import Model

_SECRET_NAME = re.compile(r"key|token|secret|auth|password", re.I)
_NEVER_TRUSTED = ("CERTIFICATE_VERIFY_FAILED", "WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE")


class _SDK(openai.AsyncOpenAI):
    """Without the headers that the SDK takes from OPENAI_* variables, whatever the host."""

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        sent = {"Content-Type": "application/json", "User-Agent": self.user_agent}
        return {**sent, "Authorization": f"Bearer {self.api_key}"}


class Client:
    """One model's connections. No SDK here retries anything, since each try must be counted.

    Without `keep_alive`, each call gets a new connection. A request that is lost on an old one,
    which the server had just closed, cannot be told from one that the server may bill.
    """

    def __init__(self, settings: Model, keep_alive: bool = True) -> None:
        key, url = _api_key(settings), urlsplit(str(settings.base_url))
        self._key, self._base_url, self._keep_alive = key, settings.base_url, keep_alive
        self._host, self._timeout = url.netloc, min(settings.timeout, settings.deadline)
        in_path = set(re.findall(r"[^/]{16,}", url.path)) - {settings.model}
        self._secrets = _however_escaped([key, *_secrets_in(settings.extra_body), *in_path])
        try:
            self._tls = httpx2.create_ssl_context(verify=url.scheme == "https")
        except OSError as error:
            cause = f"SSL_CERT_FILE or SSL_CERT_DIR names no readable certificates ({error})"
            raise StudyError(cause) from None
        # Each call in flight has an SDK to itself, since a pool searches all its connections.
        self._idle = [self.new_sdk()]

    def new_sdk(self) -> openai.AsyncOpenAI:
        """Return an SDK with a pool of connections of its own."""
        try:
            http = openai.DefaultAsyncHttpxClient(
                verify=self._tls,
                follow_redirects=False,
                limits=httpx2.Limits(max_keepalive_connections=int(self._keep_alive)),
                timeout=httpx2.Timeout(None, connect=30),
            )
        except (ImportError, ValueError, httpx2.InvalidURL):
            cause = "HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is no http:// or https:// address"
            raise StudyError(cause) from None
        return _SDK(api_key=self._key, base_url=self._base_url, max_retries=0, http_client=http)

    async def aclose(self) -> None:
        """Close the connections, once no call is in flight."""
        for sdk in self._idle:
            await sdk.close()

    def blanked(self, text: str) -> str:
        """Return text from the provider without any key that it echoes."""
        return self._secrets.sub("[key]", text)

    async def chat(self, body: Mapping[str, Any]) -> Response:
        """Post one chat completion, and return what came of it."""
        content, has_left = json.dumps(body).encode(), False

        async def sending() -> AsyncIterator[bytes]:
            nonlocal has_left
            yield content
            has_left = True

        sdk = self._idle.pop() if self._idle else self.new_sdk()
        try:
            async with asyncio.timeout(self._timeout):
                got = await sdk.post(
                    f"{self._base_url}/chat/completions",
                    cast_to=httpx2.Response,
                    content=sending(),
                    options={"headers": {"Content-Length": str(len(content))}},
                )
        except openai.APIStatusError as error:
            got = error.response
        except (openai.APIError, httpx2.HTTPError, OSError) as error:
            if not has_left:
                return self._unsent(error)
            cause = "the connection broke"
            if isinstance(error, TimeoutError | openai.APITimeoutError):
                cause = "no reply in time; raise timeout and deadline"
            return Response("passing", cause=cause, usage=Usage())
        finally:
            self._idle.append(sdk)
        text = self.blanked(got.content.decode(errors="replace"))
        return read_response(got.status_code, got.headers, text)

    def _unsent(self, error: BaseException) -> Response:
        """Why a request never left. It cannot have been billed."""
        for cause in _causes(error):
            if isinstance(cause, ssl.SSLError) and getattr(cause, "reason", "") in _NEVER_TRUSTED:
                advice = "check base_url, or name the certificate's authority in SSL_CERT_FILE"
                fault = "its certificate is not trusted, or it does not speak https"
                return Response("fatal", cause=f"{self._host}: {fault}; {advice}")
            if isinstance(cause, httpx2.ProxyError) and re.match(r"40[0-7]", str(cause)):
                advice = advice_for(407) if "407" in str(cause) else "the proxy refused the address"
                return Response("fatal", cause=f"{advice} (HTTP {cause})")
        advice = "check base_url, and the proxy's address if HTTPS_PROXY or HTTP_PROXY is set"
        return Response("unreachable", cause=f"{self._host}: cannot connect; {advice}")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _api_key(settings: Model) -> str:
    variable = settings.api_key_env
    key = os.environ.get(variable, "").strip() if variable else "none"
    if not key:
        raise StudyError(f"the variable {variable} (api_key_env) is not set")
    if not (key.isascii() and key.isprintable()):
        raise StudyError(f"the variable {variable} holds characters that no key has")
    return key


def _secrets_in(settings: Mapping[str, Any], secret: bool = False) -> Iterator[str]:
    for name, value in settings.items():
        named = secret or bool(_SECRET_NAME.search(name))
        if isinstance(value, dict):
            yield from _secrets_in(value, named)
        elif named and isinstance(value, str):
            yield value.removeprefix("Bearer ")


def _however_escaped(secrets: list[str]) -> re.Pattern[str]:
    def spelt(char: str) -> str:
        code = f"{ord(char):02x}"
        escaped = rf"(?:\\*{re.escape(char)}|(?i:\\+u00{code}|%{code}|&#x{code};))"
        return char if char.isalnum() else escaped

    # A placeholder as short as EMPTY is no secret.
    patterns = ["".join(map(spelt, secret)) for secret in secrets if len(secret) >= 8]
    return re.compile("|".join(patterns) or "(?!)")
