"""Final answers: finding them, writing them in one style, and comparing them."""

import re
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from string import ascii_uppercase
from typing import Any

_WRAPPED = re.compile(
    r"\$\$([^$]+)\$\$|\$([^$]+)\$|\\\((.+)\\\)|\\\[(.+)\\\]|\*\*([^*]+)\*\*", re.S
)
_OPTION = re.compile(r"^[ \t]*\(?([A-Z])[:.)][ \t]*(.*)$", re.M)
_LETTER = re.compile(
    r"(?i:choice|option)?[\s_]*\(?([A-Z])\)?(?:(?<=\))\s(?!or |and ).*|[:.]\s.*)?", re.S
)
_QUANTITY = re.compile(
    r"\\?\$?(?P<number>[+-]?(?:\d{1,3}(?:,\d{3})+|\d{1,40})(?:\.\d{1,40})?(?:[eE][+-]?\d{1,3})?)"
    r"(?P<unit>\s+[A-Za-zµμΩ°%][^=]*|[°%]\w?|)"
)
# Letter case means nothing in words, and much in a formula.
_WORDS = re.compile(r"yes|no|[a-z ]*[a-z]{4}[a-z ]*", re.I)
_ROUNDING = 0.05  # Decimals this close may be one value, rounded differently.
_LONGEST_FORMULA = 300


def last_boxed(text: str) -> str:
    _, opened, rest = text.rpartition("\\boxed{")
    depths = accumulate(({"{": 1, "}": -1}.get(char, 0) for char in rest), initial=1)
    end = next((i for i, depth in enumerate(depths) if depth == 0), 0)
    return rest[: end - 1].strip() if opened and end else ""


def options_in(question: str) -> dict[str, str]:
    """The lettered options of a multiple-choice question."""
    options: dict[str, str] = {}
    for letter, text in _OPTION.findall(question):
        if letter == "A":
            options = {}
        if letter == ascii_uppercase[len(options) : len(options) + 1]:
            options[letter] = text.strip()
    return options if len(options) > 1 else {}


def plain(answer: str) -> str:
    """Without the box, maths delimiters, bold and full stop that could hint at its origin."""
    while True:
        bare = " ".join(answer.split()).removesuffix(".").strip()
        if bare == f"\\boxed{{{last_boxed(bare)}}}":
            bare = last_boxed(bare)
        elif (wrapped := _WRAPPED.fullmatch(bare)) and "\\)" not in bare[:-2]:
            bare = wrapped[wrapped.lastindex or 0]
        if bare == answer:
            return bare
        answer = bare


def as_option(answer: str, options: dict[str, str]) -> str:
    """`B: its text`, or nothing if the answer commits to no single option."""
    answer = plain(answer)
    named = _LETTER.fullmatch(answer.upper() if len(answer) == 1 else answer)
    if named and named[1] in options:
        letters = [named[1]]
    else:
        letters = [key for key, text in options.items() if plain(text) == answer != ""]
    return f"{letters[0]}: {options[letters[0]]}" if len(letters) == 1 else ""


@lru_cache(maxsize=100_000)
def same_answer(first: str, second: str) -> bool | None:
    """Whether two answers agree, or None where that takes judgement: units, rounding, prose."""
    first, second = plain(first), plain(second)
    if not (first and second):
        return None
    if first.replace(" ", "") == second.replace(" ", "") and not re.search(
        r"\d \d", first + second
    ):
        return True
    if first == second or (first.lower() == second.lower() and _WORDS.fullmatch(first)):
        return True
    letters = [match[1] for answer in (first, second) if (match := _LETTER.fullmatch(answer))]
    if len(letters) == 2:
        return letters[0] == letters[1]
    one, other = _QUANTITY.fullmatch(first), _QUANTITY.fullmatch(second)
    if one and other:
        if one["unit"].strip() != other["unit"].strip():
            return None
        numbers = one["number"].replace(",", ""), other["number"].replace(",", "")
        exact = not one["unit"] and all(number.lstrip("+-").isdigit() for number in numbers)
        return _same_number(Fraction(numbers[0]), Fraction(numbers[1]), exact)
    if any(quantity and quantity["unit"] for quantity in (one, other)):
        return None
    return _same_formula(first, second)


def _same_number(first: Any, second: Any, exact: bool) -> bool | None:
    gap, size = abs(first - second), max(abs(first), abs(second))
    if gap == 0 or (not exact and gap <= size * 1e-12):
        return True
    return False if exact or gap > size * _ROUNDING else None


def _same_formula(first: str, second: str) -> bool | None:
    """math-verify drops units and letter case and rounds small numbers to zero, so it is asked
    only about formulas in the same symbols, and numbers are compared here."""
    symbols = [set(re.findall(r"[^\W\d_]", re.sub(r"\\[a-zA-Z]+", "", a))) for a in (first, second)]
    wordy = re.search(
        r"\\(?:text|mathrm|mbox|circ)|%|(?<![\\a-zA-Z])[a-zA-Z]{4}", f"{first} {second}"
    )
    both_cases = any(letter.swapcase() in symbols[0] for letter in symbols[0])
    if (
        wordy
        or both_cases
        or symbols[0] != symbols[1]
        or max(len(first), len(second)) > _LONGEST_FORMULA
    ):
        return None
    from math_verify import LatexExtractionConfig, parse, verify
    from math_verify.errors import TimeoutException
    from math_verify.utils import timeout

    def compare() -> bool | None:
        parsed = [
            parse(f"${answer}$", [LatexExtractionConfig()], "no_fallback", parsing_timeout=None)
            for answer in (first, second)
        ]
        if not all(parsed):
            return None
        one, other = parsed[0][0], parsed[1][0]
        exact = not re.search(r"\.\d", first + second)
        if not all(getattr(formula, "is_number", False) for formula in (one, other)):
            if verify(one, other, float_rounding=40, timeout_seconds=None):
                return True
            return False if exact and "," not in first + second else None
        if symbols[0]:
            return None  # A unit that the parser dropped.
        return _same_number(complex(one.evalf(30)), complex(other.evalf(30)), exact=False)

    try:
        return timeout(5)(compare)()
    except (TimeoutException, ArithmeticError, TypeError, ValueError):
        return None
