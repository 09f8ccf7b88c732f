"""Failures that a user can mend. They are shown as one message, with no traceback."""

import difflib
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class StudyError(Exception):
    """The study cannot go on, and the message says what to change."""


class InputError(StudyError, ValueError):
    """A file or table is not what the study needs."""

    def __init__(self, source: object, cause: str, place: str | None = None) -> None:
        super().__init__(f"{source}, {place}: {cause}" if place else f"{source}: {cause}")


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn a StudyError into its message and a failing exit status."""
    try:
        yield
    except StudyError as error:
        sys.exit(f"error: {error}")


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about a misspelt name."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f"; did you mean {close[0]}?" if close else ""
