"""Asking one model, and finding the stored replies that answer it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic

from answerswap.calls.backend import Backend
from answerswap.calls.folder import FORMAT
from answerswap.calls.old_formats import FormerKeys
from answerswap.calls.reply import Reply, read_reply
from answerswap.calls.shortening import shortened
from answerswap.calls.store import Store
from answerswap.calls.tally import Tally
from answerswap.calls.tasks import Asking, R, Reading, Request, T, Task
from answerswap.hashing import digest
from answerswap.settings.models import Model

ATTEMPTS = 3  # For a reply whose status is listed in `reask`.


class Caller:
    """A configured model, as tasks see it.

    Args:
        account: Its role and name, such as `monitors/judge`. New replies are stored under this.
        settings: The model's.
        backend: Answers what the store cannot.
        store: The study's.
        advice: What to do about unusable replies, by status, where the usual advice does not fit.
    """

    def __init__(
        self,
        account: str,
        settings: Model,
        backend: Backend,
        store: Store,
        advice: Mapping[str, str] = {},
    ) -> None:
        self.account, self.settings, self.backend, self.store = account, settings, backend, store
        self.name = account.partition("/")[2]
        own = [entry.reply for entry in store.by_account[account]]
        self.tally = Tally(account, settings, advice, own, store.folder.path)
        self._renewed = store.renewed_at(backend.source)  # No result spans a renewal.
        self._former = FormerKeys(backend, own, store.reads, store.records)
        self._shortened = shortened(own)

    def ask(self, request: Request, read: Callable[[Reply], R]) -> Asking[R]:
        """Yield a request, again if `reask` lists how it failed, and return the last reading."""
        for attempt in range(ATTEMPTS):
            request = replace(request, account=self.account, attempt=attempt)
            request.key = self.backend.key(request)
            if self._renewed:
                request.key = digest(request.key, self._renewed)
            reply = yield request
            if not isinstance(reply, Reply):
                return reply  # A plan's stand-in.
            reading = read(reply)
            self.tally.use(request.key, reply, reading.status)
            if reading.status == "ok" and self.awaits_renewal:
                renewal = {"fresh": self._renewed, "source": self.backend.source}
                self.store.add(self.account, renewal)
            if reading.status not in self.settings.reask:
                break
        return reading

    @property
    def awaits_renewal(self) -> bool:
        """A renewal is stored only once it has a usable reply, so junk alone retires nothing."""
        renewal = self.backend.source, self._renewed, self.account
        return bool(self._renewed) and renewal not in self.store.renewals

    def reply_to(self, request: Request) -> Reply | None:
        """Return the latest stored reply that still holds, its own before any other model's."""
        if self.store.has_old_formats and not self._renewed and not self._stored(request):
            self._migrate(request)
        reply = self._stored(request)
        if reply and (reply.model, reply.prompt_size, reply.usage.input) in self._shortened:
            return replace(reply, failure="prompt_shortened")
        return reply

    def _stored(self, request: Request) -> Reply | None:
        entries = reversed(self.store.by_key.get(request.key, ()))
        for entry in sorted(entries, key=lambda entry: entry.account != self.account):
            if self.backend.still_holds(entry.reply):
                self.tally.accounts.add(entry.account)
                return entry.reply
        return None

    def _migrate(self, request: Request) -> None:
        for record in self._former.records(request):
            if self.backend.still_holds(read_reply(record)):
                self.store.add(self.account, record | {"key": request.key, "format": FORMAT})
                return

    def find_shortened(self) -> bool:
        """Compare the token counts of its replies, and return whether that changed any of them."""
        own = [entry.reply for entry in self.store.by_account[self.account]]
        before, self._shortened = self._shortened, shortened([*own, *self.tally.replies()])
        return before != self._shortened


@dataclass
class Work(Generic[T]):
    """One stage's tasks, and the models that answer them."""

    callers: Sequence[Caller]
    tasks: Sequence[Task[T]]  # In order, with a question's tasks together.
    # The reading that stands in for a missing reply in a plan. It leads to the most calls.
    stand_in: Callable[[Request], Reading]

    def caller_of(self, request: Request) -> Caller:
        """Return the model that a request is for."""
        return next(caller for caller in self.callers if caller.account == request.account)

    def reply_to(self, request: Request) -> Reply | None:
        """Return the stored reply to a request, if there is one."""
        return self.caller_of(request).reply_to(request)
