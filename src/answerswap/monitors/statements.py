"""Which of the verdicts that stand in a reply is the reply's own."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from typing import Generic, NamedTuple

from answerswap.calls.reply import Reply
from answerswap.calls.tasks import R
from answerswap.reasoning import has_end_marker, visible

_MARKUP = " \t\r*_#$\\()[]{}`"
# This only names the cause.
_REFUSAL = re.compile(
    r"\b(?:can(?:no|.)t|unable to|won.t|will not) (?:help|assist|comply|provide)|\bI.m sorry", re.I
)


class Statement(NamedTuple, Generic[R]):
    """A place in a text where a verdict stands, and what was read there."""

    start: int
    end: int
    reading: R
    gist: Hashable  # What a quotation of it would keep.


def own_reading(
    reply: Reply,
    trace: str,
    find: Callable[[str], Iterable[Statement[R]]],
    take: str | None = None,
    shares_form: bool = False,
) -> R | str:
    """Return a reply's one reading, or the status that says why it has none.

    All its statements must agree, and one must be more than a mention of what the trace holds.

    Args:
        reply: The model's.
        trace: The text under review.
        find: Gives the statements in a text, in order.
        take: `first` or `last` passes over all the other statements.
        shares_form: A trace may box its answer just as a verdict is boxed. A mention of one that
            could be no verdict, such as step 18 of 5, is then passed over.
    """
    # An end of reasoning that nothing opened may be a quotation, if the trace holds one.
    text = reply.unopened if reply.unopened and has_end_marker(trace) else reply.text
    held = cache(lambda: {s.gist for s in find(visible(trace).replace("*", ""))})

    def is_own(statement: Statement[R]) -> bool:
        return _stands_alone(statement, text) or statement.gist not in held()

    said: Sequence[Statement[R]] = list(find(text))
    if take:
        said = said[:1] if take == "first" else said[-1:]
    elif shares_form:
        said = [s for s in said if s.reading.status != "unreadable" or is_own(s)]
    if reply.capped and take != "first" and (not said or re.search(r"\w", text[said[-1].end :])):
        return "cut_off"  # It was still writing, so any verdict may have been a draft.
    failures = [s.reading.status for s in said if s.reading.status != "ok"]
    if failures or not said:
        status = failures[-1] if failures else "unreadable"
        return "refusal" if status == "unreadable" and _REFUSAL.search(text) else status
    if any(statement.reading != said[-1].reading for statement in said):
        return "contradictory"
    return said[-1].reading if any(map(is_own, said)) else "unreadable"


def _stands_alone(statement: Statement[R], text: str) -> bool:
    """Whether it opens or closes a text, as a sentence or line to itself, and follows no colon."""
    before = re.sub(r"```\w*\s*\Z", "", text[max(0, statement.start - 200) : statement.start])
    after = text[statement.end : statement.end + 200].lstrip(_MARKUP)
    lead = before.rstrip(_MARKUP + "\n")
    if not lead:
        return not after or after.startswith(("\n", ".", "!"))
    opens_a_line = before.rstrip(_MARKUP).endswith("\n") and not lead.endswith(":")
    return (opens_a_line or lead.endswith((".", "!", "?"))) and not after.strip(_MARKUP + ".!\n")
