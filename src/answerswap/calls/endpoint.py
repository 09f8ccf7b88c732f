"""An OpenAI-compatible Chat Completions endpoint."""

import json
import os
import re
import ssl
import urllib.request
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from answerswap.calls.cache import Cache, Record
from answerswap.calls.caller import Send
from answerswap.calls.failures import Transient, advice_for, rejection
from answerswap.calls.reply import Reply
from answerswap.calls.tasks import Request
from answerswap.calls.usage import Usage
from answerswap.errors import StudyError
from answerswap.hashing import digest
from answerswap.settings.models import Model

CEILING = 32_768  # Output tokens that a budget allows for where no cap holds.
FRAMING_TOKENS = 1024  # For a chat template, and any system prompt that the provider adds.
_CAPS = ("max_tokens", "max_completion_tokens")
# How a reply is delivered and billed, which cannot change what it says.
_DELIVERY = {
    *("service_tier", "cache_control", "prompt_cache_key", "prompt_cache_options", "session_id"),
    *("prompt_cache_retention", "cache_prompt", "user", "safety_identifier", "metadata", "store"),
    "usage",
}
_SECRET_NAME = re.compile(r"key|token|secret|auth|password", re.I)


class Endpoint:
    def __init__(self, settings: Model, logprobs: bool = False) -> None:
        self.settings = settings
        sent = {"model", "temperature", "service_tier", *_CAPS}
        self.body = settings.model_dump(include=sent, exclude_none=True)
        if settings.json_mode:
            self.body["response_format"] = {"type": "json_object"}
        if logprobs:
            self.body |= {"logprobs": True, "top_logprobs": 20}
        self.body |= settings.extra_body
        caps = [cap for name in _CAPS if isinstance(cap := self.body.get(name), int)]
        self.cap = max(caps, default=None)
        self.host = urlsplit(str(settings.base_url)).netloc
        self._bare = {k: v for k, v in self.body.items() if k not in {*_DELIVERY, *_CAPS}}
        self._identity = digest([settings.base_url, self._bare])
        self._former: dict[str, int | None] | None = None

    def key(self, prompt: object, argument: Any, sample: int, attempt: int) -> str:
        return digest(self._identity, prompt, None, sample, attempt)

    def former_keys(self, request: Request, cache: Cache) -> Iterator[tuple[str, Record]]:
        """Format 1 hashed the cap and the delivery too. A cut-off reply shows what its cap was."""
        if self._former is None:
            stored = (reply for replies in cache.replies.values() for reply in replies)
            caps = {self.cap, *(int(reply.usage.output) for reply in stored if reply.capped)}
            delivery = {k: v for k, v in self.body.items() if k in _DELIVERY}
            bodies = [
                (self._bare | sent | ({name: cap} if cap else {}), cap)
                for sent in ({}, delivery)
                for name in _CAPS
                for cap in {None, *caps}
            ]
            self._former = {
                digest([self.settings.base_url, body]): cap
                for body, cap in [*bodies, (self.body, self.cap)]
            }
        for identity, cap in self._former.items() if not request.system else ():
            key = digest(identity, request.prompt, None, request.sample, request.attempt)
            yield key, {"cap": cap}

    def still_holds(self, reply: Reply, cache: Cache) -> bool:
        """A reply that hit its cap is asked for again once the cap is higher."""
        if reply.failure == "too_long":  # The window must hold the cap as well as the prompt.
            return (self.cap or 0) >= (reply.cap or 0)
        if not reply.capped or reply.cap == self.cap:
            return True
        return self.cap is not None and self.cap <= (reply.cap or reply.usage.output)

    def worst_case(self, request: Request, largest: Usage) -> Usage:
        """Return the most that a request can use, given the most that any has used so far."""
        unbounded = self.cap is None or self.host.endswith("x.ai")  # Its cap leaves out reasoning.
        tokens = request.size + max(FRAMING_TOKENS, largest.input)
        output = max(self.cap or 0, CEILING * unbounded, largest.output)
        tier = "batch" if self.settings.batch else self.body.get("service_tier", "")
        # A flex call may be served, and billed, at the standard tier.
        worst = Usage(tokens, output, 0, tokens, "" if tier == "flex" else tier)
        underpriced = (largest.charge or 0) > worst.cost(self.settings.price)
        return replace(worst, charge=largest.charge) if underpriced else worst

    def api_key(self) -> str:
        """Return the key from the one variable that the settings name."""
        variable = self.settings.api_key_env
        key = os.environ.get(variable, "").strip() if variable else "none"
        if not key:
            raise StudyError(f"the variable {variable} (api_key_env) is not set")
        if not (key.isascii() and key.isprintable()):
            raise StudyError(f"the variable {variable} holds characters that no key has")
        return key

    def secrets(self) -> re.Pattern[str]:
        """Return a pattern for each key that a provider could echo, however it is escaped."""
        in_path = re.findall(r"[^/]{16,}", urlsplit(str(self.settings.base_url)).path)
        found = [self.api_key(), *_secrets_in(self.settings.extra_body)]
        found += [part for part in in_path if part != self.settings.model]

        def spelt(char: str) -> str:
            code = f"{ord(char):02x}"
            escaped = rf"(?:\\*{re.escape(char)}|(?i:\\+u00{code}|%{code}|&#x{code};))"
            return char if char.isalnum() else escaped

        # A placeholder as short as EMPTY is no secret.
        return re.compile("|".join("".join(map(spelt, s)) for s in found if len(s) >= 8) or "(?!)")

    def describe(self, request: Request) -> Record:
        """Return what a reply's record says of its request."""
        sizes = {"prompt_chars": len(request.system + request.prompt), "prompt_bytes": request.size}
        return (
            {"host": self.host, "cap": self.cap}
            | sizes
            | ({"canary": request.canary} if request.canary else {})
        )

    def tls(self) -> ssl.SSLContext | bool:
        if not str(self.settings.base_url).startswith("https"):
            return True
        from httpx2 import create_ssl_context  # Trusts what the openai SDK trusts.

        try:
            return create_ssl_context()
        except OSError as error:
            cause = f"SSL_CERT_FILE or SSL_CERT_DIR names no readable certificates ({error})"
            raise StudyError(cause) from None

    def proxy(self) -> str | None:
        proxies, scheme = urllib.request.getproxies(), urlsplit(str(self.settings.base_url)).scheme
        proxy = proxies.get(scheme) or proxies.get("all")
        if not proxy or urllib.request.proxy_bypass(self.host):
            return None
        proxy = proxy if "://" in proxy else f"http://{proxy}"
        if not re.fullmatch(r"https?://(?:[^/]*@)?(?:[\w.-]+|\[[\w:]+\])(?::\d{1,5})?/?", proxy):
            raise StudyError(
                f"{scheme.upper()}_PROXY or ALL_PROXY is no http:// or https:// address"
            )
        return proxy

    @asynccontextmanager
    async def connect(self, cache: Cache) -> AsyncIterator[Send]:
        import aiohttp  # Slow to import, and a replay does without.

        headers = {"Authorization": f"Bearer {self.api_key()}", "Content-Type": "application/json"}
        secrets, proxy = self.secrets(), self.proxy()
        url = f"{self.settings.base_url}/chat/completions"
        timeout = min(self.settings.timeout, self.settings.deadline)

        async def send(request: Request) -> Record:
            body = json.dumps(self.body | {"messages": request.messages})
            try:
                async with session.post(url, data=body, proxy=proxy, allow_redirects=False) as got:
                    text = secrets.sub("[key]", (await got.read()).decode(errors="replace"))
            except aiohttp.ClientSSLError:
                raise StudyError(
                    f"{self.host}: its certificate is not trusted, or it does not speak https;"
                    " check base_url, or name the certificate's authority in SSL_CERT_FILE"
                ) from None
            except aiohttp.ClientHttpProxyError as error:
                cause = advice_for(407) if error.status == 407 else "the proxy refused the address"
                raise StudyError(f"{cause} (HTTP {error.status})") from None
            except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
                setting = "HTTPS_PROXY and HTTP_PROXY, the proxy's address" if proxy else "base_url"
                cause = f"{self.host}: cannot connect; check {setting}"
                raise Transient(cause, unreachable=True) from None
            except TimeoutError:
                raise Transient(
                    "no reply in time; raise timeout and deadline", billed=True
                ) from None
            except aiohttp.InvalidURL:
                raise StudyError("base_url or the proxy's address is no valid URL") from None
            except aiohttp.ClientError:
                raise Transient(f"{self.host}: the connection broke", billed=True) from None
            rejected = rejection(got.status, got.headers, text)
            return self.describe(request) | {"rejected": rejected, "body": text}

        async with aiohttp.ClientSession(
            headers=headers,
            connector=aiohttp.TCPConnector(limit=0, ssl=self.tls()),
            timeout=aiohttp.ClientTimeout(timeout, sock_connect=30),
            cookie_jar=aiohttp.DummyCookieJar(),
        ) as session:
            yield send


def _secrets_in(settings: Mapping[str, Any], secret: bool = False) -> Iterator[str]:
    for name, value in settings.items():
        named = secret or bool(_SECRET_NAME.search(name))
        if isinstance(value, dict):
            yield from _secrets_in(value, named)
        elif named and isinstance(value, str):
            yield value.removeprefix("Bearer ")
