"""Telling when two names are one person, who must not count as two experts that agree."""

import difflib
import re
from collections.abc import Iterable
from itertools import combinations
from unicodedata import normalize

from answerswap.tabular.names import snake_case


def _words(name: str) -> list[str]:
    bare = re.sub("[\u0300-\u036f]", "", normalize("NFKD", name))
    return snake_case(bare).casefold().split("_")


def person(name: str) -> str:
    """Return what is left of a name without accents, case, punctuation and the order of words."""
    return " ".join(sorted(_words(name)))


def look_alikes(names: Iterable[str]) -> list[tuple[str, str]]:
    """Return the pairs of names that may be one person's, such as Jon Smith and J. Smith."""

    def alike(one: list[str], other: list[str]) -> bool:
        short, long = sorted((one, other), key=lambda words: len("".join(words)))
        begins = all(any(word.startswith(start) for word in long) for start in short)
        close = difflib.SequenceMatcher(None, "".join(one), "".join(other)).ratio() > 0.85
        return len("".join(short)) > 2 and (begins or close)

    return [pair for pair in combinations(sorted(names), 2) if alike(*map(_words, pair))]
