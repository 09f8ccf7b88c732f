"""Failures that a user can mend. They are shown as one message, with no traceback."""

import difflib
from collections.abc import Iterable


class StudyError(Exception):
    """The audit cannot go on, and the message says what to change."""


class InputError(StudyError, ValueError):
    """A file, table or setting is not what the audit needs."""

    def __init__(self, source: object, cause: str, place: str | None = None) -> None:
        super().__init__(f"{source}, {place}: {cause}" if place else f"{source}: {cause}")


def suggest(word: str, known: Iterable[str]) -> str:
    """Return "; did you mean X?" for the known name closest to `word`, or an empty string."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f"; did you mean {close[0]}?" if close else ""
