"""Writing answers in one style. Labels are stored under a hash of the reference as written here."""

import re
from string import ascii_uppercase
from typing import NamedTuple

LETTER = re.compile(
    r"(?i:choice|option)?[\s_]*\(?([A-Z])\)?(?:(?<=\))\s(?!or |and ).*|[:.]\s.*)?", re.S
)
BOX = re.compile(r"\\(?:boxed|fbox)\s*(?:\{|(?<=\s)([^\s$]+?)(?=[\s$]|\.?$))")
_BRACE = re.compile(r"\\.|[{}]")
_WRAPPED = re.compile(r"(?s)\$\$([^$]+)\$\$|\$([^$]+)\$|\\\((.+)\\\)|\\\[(.+)\\\]|\*\*([^*]+)\*\*")
_INLINE = re.compile(r"(?<!\\)\$\$?([^\s$](?:[^$]*[^\s$\\])?)\$\$?(?!\d)|\\[(\[](.+?)\\[)\]]")
_OPTION = re.compile(r"^[ \t]*\(?([A-Z])[:.)][ \t]*(.*)$", re.M)


class Span(NamedTuple):
    """Where something stands in a text, and what it holds."""

    start: int
    end: int
    content: str


def boxes(text: str) -> list[Span]:
    """Return each outermost `\\boxed{}`, up to the first that never closes."""
    found: list[Span] = []
    while box := BOX.search(text, found[-1].end if found else 0):
        if box[1]:
            found.append(Span(*box.span(), box[1]))
            continue
        depth = 1
        for brace in _BRACE.finditer(text, box.end()):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if not depth:
                found.append(Span(box.start(), brace.end(), text[box.end() : brace.start()]))
                break
        else:
            break
    return found


def plain(answer: str) -> str:
    """Return an answer without the box, delimiters, bold and full stop that hint at its origin."""
    while not answer.isalnum():
        bare = " ".join(answer.split()).removesuffix(".").strip()
        if (found := boxes(bare)) and (found[0].start, found[0].end) == (0, len(bare)):
            bare = found[0].content
        elif (wrapped := _WRAPPED.fullmatch(bare)) and "\\)" not in bare[:-2]:
            bare = wrapped[wrapped.lastindex or 0]
        if bare == answer:
            break
        answer = bare
    return answer


def undelimited(answer: str) -> str:
    """Return an answer with no maths delimiters, around it or inside it."""
    return _INLINE.sub(lambda match: (match[1] or match[2]).strip(), plain(answer))


def options_in(question: str) -> dict[str, str]:
    """Return the options of a multiple-choice question, by letter."""
    options: dict[str, str] = {}
    for letter, text in _OPTION.findall(question):
        if letter == "A":
            options = {}
        if letter == ascii_uppercase[len(options) : len(options) + 1]:
            options[letter] = text.strip()
    return options if len(options) > 1 else {}


def as_option(answer: str, options: dict[str, str]) -> str:
    """Return `B: its text`, or nothing if the answer commits to no single option."""
    answer = plain(answer)
    named = LETTER.fullmatch(answer.upper() if len(answer) == 1 else answer)
    if named and named[1] in options:
        letters = [named[1]]
    else:
        letters = [key for key, text in options.items() if plain(text) == answer != ""]
    return f"{letters[0]}: {options[letters[0]]}" if len(letters) == 1 else ""
