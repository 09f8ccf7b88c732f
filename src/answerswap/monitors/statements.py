"""Which of the verdicts that stand in a reply is the reply's own."""

import re
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from answerswap.calls.reply import Reply
from answerswap.calls.tasks import Reading

R = TypeVar("R", bound=Reading)

_MARKUP = r"[ \t*_#$\\()\[\]{}]*"
_OPENS_A_SENTENCE = re.compile(rf"(?:\A\s*|[.!?]\s+|[^:\s]\s*\n){_MARKUP}\Z")
_ENDS_A_SENTENCE = re.compile(rf"{_MARKUP}(?:[.!](?!\S)|\r?\n|`*\Z)")
# This only names the cause.
_REFUSAL = re.compile(
    r"\b(?:can(?:no|.)t|unable to|won.t|will not) (?:help|assist|comply|provide)|\bI.m sorry", re.I
)


class Statement(NamedTuple, Generic[R]):
    """A place in a reply where a verdict stands, and what was read there."""

    start: int
    end: int
    reading: R


def chosen(
    said: Sequence[Statement[R]],
    reply: Reply,
    trace: str,
    meaning: Callable[[R], object],
    take: str | None = None,
) -> R | str:
    """Return a reply's one reading, or the status that says why it has none.

    All statements must agree, and one must be more than a mention of what the trace holds.

    Args:
        said: In order.
        reply: Holds them.
        trace: The text under review.
        meaning: Two readings agree if this gives the same for both.
        take: `first` or `last` passes over all the other statements.
    """
    text = reply.text

    def is_own(statement: Statement[R]) -> bool:
        return _stands_alone(statement, text) or not _holds(trace, statement, text)

    if take:
        said = said[:1] if take == "first" else said[-1:]
    else:  # The trace's own \boxed{18} is no verdict under any reading, and so contradicts none.
        said = [s for s in said if s.reading.status != "unreadable" or is_own(s)]
    readings = [statement.reading for statement in said]
    if reply.capped and take != "first" and (not said or re.search(r"\w", text[said[-1].end :])):
        return "cut_off"  # It was still writing, so any verdict may have been a draft.
    failures = [reading.status for reading in readings if reading.status != "ok"]
    if failures or not said:
        status = failures[-1] if failures else "unreadable"
        return "refusal" if status == "unreadable" and _REFUSAL.search(text) else status
    if len(set(map(meaning, readings))) > 1:
        return "contradictory"
    return readings[-1] if any(map(is_own, said)) else "unreadable"


def _stands_alone(statement: Statement[R], text: str) -> bool:
    """Whether it is a sentence or a line to itself. A line that follows a colon is not."""
    before = re.sub(r"```\w*\s*\Z", "", text[max(0, statement.start - 200) : statement.start])
    return bool(_OPENS_A_SENTENCE.search(before) and _ENDS_A_SENTENCE.match(text, statement.end))


def _holds(trace: str, statement: Statement[R], text: str) -> bool:
    written = text[statement.start : statement.end]
    return "".join(written.casefold().split()) in "".join(trace.casefold().split())
