"""An OpenAI-compatible Chat Completions endpoint."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from answerswap.calls.backend import Backend, Send
from answerswap.calls.reply import Reply
from answerswap.calls.tasks import Record, Request
from answerswap.calls.threads import Errands
from answerswap.calls.usage import Usage
from answerswap.hashing import digest
from answerswap.settings.models import Model

CEILING = 32_768  # The cap that a budget sets on a reply's tokens, where the settings give none.
FRAMING_TOKENS = 1024  # For a chat template, and any system prompt that the provider adds.
CAPS = ("max_tokens", "max_completion_tokens")
# How a reply is delivered and billed, which cannot change what it says.
DELIVERY = {
    *("service_tier", "cache_control", "prompt_cache_key", "prompt_cache_options", "session_id"),
    *("prompt_cache_retention", "cache_prompt", "user", "safety_identifier", "metadata", "store"),
    "usage",
}


class Endpoint(Backend):
    """The requests to one model. Under its own budget or the study's, they always have a cap."""

    def __init__(self, settings: Model, study_budget: float | None, logprobs: bool = False) -> None:
        self.settings = settings
        sent = {"model", "temperature", "service_tier", *CAPS}
        self.body = settings.model_dump(include=sent, exclude_none=True)
        if settings.json_mode:
            self.body["response_format"] = {"type": "json_object"}
        if logprobs:
            self.body |= {"logprobs": True, "top_logprobs": 20}
        self.body |= settings.extra_body
        caps = [cap for name in CAPS if isinstance(cap := self.body.get(name), int) and cap > 0]
        self.cap = self._own_cap = max(caps, default=None)
        self._has_budget = bool(settings.budget or study_budget)
        if self._has_budget and not self.cap and settings.price and settings.price.output:
            self.cap = self.body["max_tokens"] = CEILING
        self.tier = "batch" if settings.batch else self.body.get("service_tier", "")
        self.host = urlsplit(str(settings.base_url)).netloc
        self.source = digest(settings.base_url, settings.model)[:16]
        self.deciding = {k: v for k, v in self.body.items() if k not in {*DELIVERY, *CAPS}}
        self._identity = digest([settings.base_url, self.deciding])

    def key(self, request: Request) -> str:
        prompt = [request.system, request.prompt] if request.system else request.prompt
        return digest(self._identity, prompt, None, request.sample, request.attempt)

    def still_holds(self, reply: Reply) -> bool:
        """A reply that hit its cap is asked for again once the cap is higher."""
        if reply.failure == "too_long":  # The window must hold the cap as well as the prompt.
            return (self.cap or 0) >= (reply.cap or 0)
        if not reply.capped or reply.cap in (self.cap, self._own_cap):
            return True
        return self.cap is not None and self.cap <= (reply.cap or reply.usage.output)

    def worst_case(self, request: Request, largest: Usage) -> Usage:
        tokens = request.size + max(FRAMING_TOKENS, largest.input)
        output = max(self.cap or CEILING, largest.output)
        if self.host.endswith("x.ai"):  # Its cap leaves out reasoning.
            output = max(output, CEILING)
        # A flex call may be served, and billed, at the standard tier.
        tier = "" if self.tier == "flex" else self.tier
        worst = Usage(tokens, output, cache_write=tokens, tier=tier)
        underpriced = largest.charge > worst.cost(self.settings.price)
        return replace(worst, charge=largest.charge) if underpriced else worst

    def describe(self, request: Request) -> Record:
        sent = {"host": self.host, "cap": self.cap, "prompt_bytes": request.size}
        return super().describe(request) | sent

    def body_of(self, request: Request) -> dict[str, Any]:
        """Return the JSON that is sent for a request."""
        return self.body | {"messages": request.messages}

    @asynccontextmanager
    async def connect(self, errands: Errands) -> AsyncIterator[Send]:
        from answerswap.calls.client import Client  # Slow to import, and a replay does without.

        async with aclosing(Client(self.settings, keep_alive=not self._has_budget)) as client:
            yield lambda request: client.chat(self.body_of(request))
