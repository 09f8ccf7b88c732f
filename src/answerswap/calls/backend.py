"""What answers requests: an endpoint, or a Python function."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager

from answerswap.calls.reply import Reply
from answerswap.calls.response import Response
from answerswap.calls.tasks import Record, Request
from answerswap.calls.threads import Errands
from answerswap.calls.usage import Usage

Send = Callable[[Request], Awaitable[Response]]


class Backend(ABC):
    """`source` names the model or function itself, whatever it is asked and with what settings."""

    source: str
    is_reusable = True  # A later run can tell whether its replies still hold.

    @abstractmethod
    def key(self, request: Request) -> str:
        """Return the hash of all that decides a request's reply."""

    @abstractmethod
    def connect(self, errands: Errands) -> AbstractAsyncContextManager[Send]:
        """Get ready to answer. `errands` are run by the thread that waits for the replies."""

    def still_holds(self, reply: Reply) -> bool:
        """Return whether a reply under the right key is one that asking now could give."""
        return True

    def worst_case(self, request: Request, largest: Usage) -> Usage:
        """Return the most that a request can use, given the most that any has used so far."""
        return Usage()

    def describe(self, request: Request) -> Record:
        """Return what a reply's record says of its request."""
        record = {"key": request.key, "source": self.source}
        return record | {"canary": request.canary} if request.canary else record
