"""What one model has been asked in this run, and what came of it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from answerswap.calls.reply import Reply
from answerswap.calls.usage import Usage
from answerswap.errors import StudyError
from answerswap.settings.models import Model

HOPELESS = 20  # Unusable replies, with no usable one, that stop a run.

_RAISE_CAP = "raise max_tokens (or max_completion_tokens): reasoning spends the same cap"
_WIDEN = "give the model a longer context window, and add this status to reask"
_ADVICE = {
    "empty": _RAISE_CAP,
    "cut_off": _RAISE_CAP,
    "too_long": f"set a lower max_tokens, or {_WIDEN}",
    "prompt_shortened": _WIDEN,
    "rejected": "the provider turned these prompts down; add rejected to reask to send them again",
}


class Tally:
    """The replies in use. `stored` are the model's earlier ones, which show how large they get."""

    def __init__(
        self,
        account: str,
        settings: Model,
        advice: Mapping[str, str],
        stored: Iterable[Reply],
        folder: Path | None,
    ) -> None:
        self._where = f" The replies are in {folder / account}.jsonl." if folder else ""
        self._account, self._settings, self._advice = account, settings, _ADVICE | dict(advice)
        self.used: dict[str, tuple[Reply, str]] = {}  # Each reply and its status, by key.
        self.accounts = {account}  # Whose files they lie in.
        self.sent: set[str] = set()  # The keys that this run has asked for.
        self.spent = 0.0  # On those.
        self.rejected: set[str] = set()  # The traces whose prompts were turned down.
        self.unstored = False  # Some refusals count for this run only.
        self.answered = False  # The provider has answered some prompt under these settings.
        self.largest = Usage()  # The most that any call has used, beyond the bytes of its prompt.
        self._any_usable = False
        for reply in stored:
            self._measure(reply)

    def use(self, key: str, reply: Reply, status: str) -> None:
        """Count a reply that a task has read."""
        self.used[key] = reply, status
        self._any_usable |= status == "ok"
        self.answered |= bool(reply.prompt_size)
        self._measure(reply)

    def _measure(self, reply: Reply) -> None:
        self.largest = Usage(
            max(reply.usage.input - reply.prompt_size, self.largest.input),
            max(reply.usage.output, self.largest.output),
            charge=max(reply.usage.charge, self.largest.charge),
        )

    def replies(self) -> list[Reply]:
        """Return the replies in use, in an order that does not depend on their arrival."""
        return [self.used[key][0] for key in sorted(self.used)]

    def unusable(self) -> str:
        """Return how many replies were unusable, and what to do about the commonest cause."""
        causes = Counter(status for _, status in self.used.values() if status != "ok").most_common()
        if not causes:
            return ""
        counts = ", ".join(f"{count} {status}" for status, count in causes)
        advice = self._advice.get(causes[0][0], "try another prompt or another model")
        text = f"unusable replies: {counts}; {advice}."
        if named := sorted(self.rejected):
            text += f" Turned down: {', '.join(named[:5])}{', ...' if named[5:] else ''}."
        return text + self._where

    def refuse_hopeless(self) -> None:
        """Raise if no reply is usable. Stored ones that the user has put in `reask` are excused."""
        if self._any_usable:
            return
        excused = set(self._settings.reask) - {"empty"}
        statuses = {key: status for key, (_, status) in self.used.items()}
        counted = [key for key in statuses if key in self.sent or statuses[key] not in excused]
        if len(counted) >= HOPELESS:
            raise StudyError(f"stopped, with nothing but {self.unusable()}")

    def provenance(self, out_of_budget: str = "") -> dict[str, Any]:
        """Return what served the replies in use and what they used, in a form safe to pass on."""
        role, _, name = self._account.partition("/")
        replies, price = self.replies(), self._settings.price
        served = Counter(f"{reply.model} at {reply.host}" for reply in replies if reply.model)
        cost = sum(reply.usage.cost(price) for reply in replies)
        return {
            "role": role,
            "name": name,
            "settings": self._settings.shareable(),
            "served": dict(sorted(served.items())),
            "replies": len(replies),
            "tokens": {
                kind: round(sum(getattr(reply.usage, kind) for reply in replies))
                for kind in ("input", "cached_input", "output")
            },
            "cost": cost if price or cost else None,
            "unusable": self.unusable() and f"{name}: {self.unusable()}",
            "out_of_budget": out_of_budget,
        }
