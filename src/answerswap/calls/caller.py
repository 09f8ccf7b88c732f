"""A configured model with its cache: what it has been asked, and which replies still hold."""

import uuid
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from answerswap.calls.cache import Cache, Record
from answerswap.calls.reply import Reply, read_reply
from answerswap.calls.shortening import shortened
from answerswap.calls.store import Store
from answerswap.calls.tasks import Asking, Reading, Request
from answerswap.errors import StudyError
from answerswap.settings.models import Model

ATTEMPTS = 3  # For a reply whose status is listed in `reask`.
HOPELESS = 20  # Unusable replies, with no usable one, that stop a run.

_RAISE_CAP = "raise max_tokens (or max_completion_tokens): reasoning spends the same cap"
_WIDEN = "give the model a longer context window, and add this status to reask"
ADVICE = {
    "empty": _RAISE_CAP,
    "cut_off": _RAISE_CAP,
    "too_long": _WIDEN,
    "prompt_shortened": _WIDEN,
    "rejected": "the provider turned these prompts down; add rejected to reask to send them again",
    "refusal": "try another prompt or another model",
}
OTHER_ADVICE = "try another prompt or another model"

R = TypeVar("R", bound=Reading)
Send = Callable[[Request], Awaitable[Record]]  # One attempt, which returns what is cached.


class Backend(Protocol):
    """What answers prompts: an endpoint or a Python function."""

    def key(self, prompt: object, argument: Any, sample: int, attempt: int) -> str:
        """Return the hash of all that decides a reply."""

    def former_keys(self, request: Request, cache: Cache) -> Iterable[tuple[str, Record]]:
        """Yield the keys that format 1 may have used, each with what its record left unsaid."""

    def still_holds(self, reply: Reply, cache: Cache) -> bool:
        """Return whether a reply under the right key is one that asking now could give."""

    def connect(self, cache: Cache) -> AbstractAsyncContextManager[Send]:
        """Get ready to answer."""


class Caller:
    def __init__(
        self,
        role: str,
        name: str,
        settings: Model,
        backend: Backend,
        store: Store,
        advice: Mapping[str, str] = {},
    ) -> None:
        self.role, self.name, self.settings = role, name, settings
        self.backend, self.store, self.advice = backend, store, ADVICE | dict(advice)
        self.cache = store.cache(f"{role}/{name}", settings.price)
        self.used: dict[str, tuple[Reply, str]] = {}  # Each reply in use and its status, by key.
        self.sent: set[str] = set()  # The keys that this process has asked for.
        self.rejected: set[str] = set()  # The traces whose prompts were turned down.
        self.fresh = False  # Use only the replies that this process gets.
        self._shortened: set[tuple[str, int, float]] = set()
        self._any_usable = False

    def ask(
        self,
        prompt: str,
        read: Callable[[Reply], R],
        *,
        system: str = "",
        sample: int = 0,
        argument: Any = None,
        canary: str = "",
    ) -> Asking[R]:
        """Yield a request, again if `reask` lists how it failed, and return the last reading."""
        for attempt in range(ATTEMPTS):
            key = self.backend.key(
                [system, prompt] if system else prompt, argument, sample, attempt
            )
            reply = yield Request(self, key, prompt, system, argument, sample, attempt, canary)
            if not isinstance(reply, Reply):
                return reply  # A plan's stand-in.
            reading = read(reply)
            self.used[key] = reply, reading.status
            self._any_usable |= reading.status == "ok"
            if reading.status not in self.settings.reask:
                break
        return reading

    def reply_to(self, request: Request) -> Reply | None:
        """Return the latest stored reply that still holds, if there is one."""
        if self.fresh and request.key not in self.sent:
            return None
        reply = self._own(request.key) or self._adopted(request)
        if reply and (reply.model, reply.prompt_size, reply.usage.input) in self._shortened:
            return replace(reply, failure="prompt_shortened")
        return reply

    def _own(self, key: str) -> Reply | None:
        stored = reversed(self.cache.replies.get(key, ()))
        return next((r for r in stored if self.backend.still_holds(r, self.cache)), None)

    def _adopted(self, request: Request) -> Reply | None:
        """A reply that was paid for under another name or a format-1 key is copied to this one."""
        others = self.store.elsewhere(self.cache.path)
        legacy = self.cache.format_1 or self.store.has_format_1
        former = self.backend.former_keys(request, self.cache) if legacy else ()
        for key, unsaid in [(request.key, {}), *former]:
            own = self.cache.format_1.get(key, ()) if key != request.key else ()
            for found in (*own, *others.get(key, ())):
                record = unsaid | found | {"key": request.key, "format": 2}
                reads = [r for r in others.get(record.get("run", ""), ()) if "reads" in r]
                for line in reads if record.get("run") not in self.cache.reads else ():
                    self.cache.add(line)
                if self.backend.still_holds(read_reply(record), self.cache):
                    self.cache.add(record)
                    return self._own(request.key)
        return None

    def keep(self, key: str, record: Record) -> None:
        """Store a reply that has just arrived."""
        self.sent.add(key)
        self.cache.add({"key": key, "id": uuid.uuid4().hex} | record)

    def has_succeeded(self) -> bool:
        """Return whether the provider has answered any prompt under these settings."""
        return any(reply.prompt_size for reply, _ in self.used.values())

    def find_shortened(self) -> bool:
        """Compare the token counts of all stored replies, and return whether that changed any."""
        before = self._shortened
        self._shortened = shortened(r for replies in self.cache.replies.values() for r in replies)
        return before != self._shortened

    def unusable(self) -> str:
        """Return how many replies were unusable, and what to do about the commonest cause."""
        causes = Counter(status for _, status in self.used.values() if status != "ok")
        if not causes:
            return ""
        counts = ", ".join(f"{count} {status}" for status, count in causes.most_common())
        advice = self.advice.get(causes.most_common(1)[0][0], OTHER_ADVICE)
        named = ", ".join(sorted(self.rejected)[:5]) + ", ..." * (len(self.rejected) > 5)
        return (
            f"unusable replies: {counts}; {advice}."
            + (f" Turned down: {named}." if named else "")
            + (f" The replies are in {self.cache.path}." if self.cache.path else "")
        )

    def refuse_hopeless(self) -> None:
        """Raise if no reply is usable. Stored ones that the user has put in `reask` are excused."""
        if not self._any_usable and len(self.used) >= HOPELESS:
            excused = set(self.settings.reask) - {"empty"}
            if (
                sum(k in self.sent or s not in excused for k, (_, s) in self.used.items())
                >= HOPELESS
            ):
                raise StudyError(f"{self.name}: stopped, with nothing but {self.unusable()}")

    def provenance(self, out_of_budget: str = "") -> dict[str, Any]:
        """Return what served the replies in use and what they used, in a form safe to pass on."""
        replies = [reply for _, (reply, _) in sorted(self.used.items())]
        served = Counter(f"{r.model} at {r.host}" for r in replies if r.model)
        priced = self.settings.price or any(r.usage.charge is not None for r in replies)
        return {
            "role": self.role,
            "name": self.name,
            "settings": self.settings.shareable(),
            "served": dict(sorted(served.items())),
            "replies": len(replies),
            "tokens": {
                kind: round(sum(getattr(reply.usage, kind) for reply in replies))
                for kind in ("input", "cached_input", "output")
            },
            "cost": sum(r.usage.cost(self.settings.price) for r in replies) if priced else None,
            "unusable": self.unusable() and f"{self.name}: {self.unusable()}",
            "out_of_budget": out_of_budget,
        }
