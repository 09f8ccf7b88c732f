"""Whether two final answers are the same. The order of the two never matters."""

import re
from fractions import Fraction
from functools import lru_cache

from answerswap.traces.formulas import proportional, same_value
from answerswap.traces.notation import LETTER, undelimited

_ROUNDING = 0.05  # Decimals this close may be one value, rounded differently.
_LONGEST_FORMULA = 300
_LONGEST_LIST = 20
_UNIT_RATIOS = (10, 100, 1000, 10**6, 7, 12, 24, 60, 3600)
_NOTATION = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"\^\s*(?:\\circ|\{\s*\\circ\s*\})|\\degree|\s*\bdegrees?\b": "°",
        r"\\(?:text\w*|math(?:rm|bf|it)|mbox|operatorname)\s*\{([^{}]*)\}": r" \1 ",
        r"\\!": "",
        r"(?<!\\)\\(?:[,;: ]|q?quad|(?:left|right|displaystyle|[bB]igg?[lr]?)(?![a-z]))|~": " ",
        r"\\[dt](frac|binom)": r"\\\1",
        r"\s*(?:\\?%|\bpercent\b)": "%",
        r"\s+°": "°",
        r"\\?[$€£]": "",
        r"\\leq?(?:slant)?(?![a-z])|<=": "≤",
        r"\\geq?(?:slant)?(?![a-z])|>=": "≥",
        r"−": "-",
        r"π": r"\\pi ",
        r"∞": r"\\infty ",
        r"√": r"\\sqrt ",
        r"²": "^2",
        r"³": "^3",
        r"\{,\}": ",",
        r"_\{(\w)\}": r"_\1",
        r"(?<![\d.,/])(\d+) (\d+)/(\d+)": r"\1\\frac{\2}{\3}",
        r"\\pm\b|^\+/?-": "±",
        r"(?<=\d) x (?=\d)": r" \\times ",
        r"\\varnothing|∅": r"\\emptyset",
        r"(\d?) ?½": r"\1\\frac12",
        r"\\begin\{[pb]matrix\}": "⟦",
        r"\\end\{[pb]matrix\}": "⟧",
    }.items()
]
_NUMBER = r"[+-]?(?:[1-9]\d{0,2}(?:[, ]\d{3})+|\d{1,40})(?:\.\d{1,40})?(?:[eE][+-]?\d{1,3})?"
_UNIT_WORD = r"[A-Za-zµμΩ](?:[A-Za-zµμΩ/^.·*\d-]|(?<=/) | (?=/))*+"
_QUANTITY = re.compile(
    rf"(?P<number>{_NUMBER})"
    rf"(?P<unit>(?! (?:and|or|pi|sqrt)\b)(?: {_UNIT_WORD}){{1,3}}|[°%]\s?\w?|)"
)
_MEASURE = re.compile(rf"{_NUMBER}(?:(?: {_UNIT_WORD})++,?(?: {_NUMBER})?)*+")  # Also "2 h 10 min".
_DIGITS = re.compile(r"(?:\d{1,3}(?:,\d{3}){1,9}|\d{1,40})(?:\.\d{1,40})?")
_WORD = re.compile(r"(?<![\\a-z])(?!(?:and|sqrt|sin|cos|tan|log|exp)\b)[a-z]{3,}", re.I)
_OPPOSITE = re.compile(r"(?:in|im|ir|il|un|non-?|not )([a-z]{4,})")
# A word that changes the number before it.
_SCALES = re.compile(r"(?i)\b(?:hundred|thousand|\w+illion|dozen|[kmbt]\b|bn|half|\w+ths?|squared)")
# Letter case means nothing in words, and much in a formula.
_WORDS = re.compile(r"yes|no|[a-z ]*[a-z]{4}[a-z ]*", re.I)
_NAME = r"\\?[^\W\d_]+'*(?:_\{?\w+\}?)?(?:\([a-z\d, -]+\))?"
_NAMED = re.compile(rf"(?P<name>{_NAME})\s*(?:=|\\in\b|\\approx)\s*(?P<value>.+)")
_BETWEEN = re.compile(rf"([^<≤]+?)\s*([<≤])\s*{_NAME}\s*([<≤])\s*([^<≤]+)")
_BOUND = re.compile(rf"{_NAME}\s*([<≤>≥])\s*([^<≤>≥]+)")
_PART = re.compile(r"[(\[{⟦]|[)\]}⟧]|,?\s*\b(?:and|or)\b|[,;]")
# Other ways to read two answers that cannot be compared as they stand.
_READINGS = {
    r"[%°]|_\d+$|(?<=[\d})])\s+[a-zA-Z][a-zA-Z /]*$": "",
    r"%|\s+cents?$": "/100.0",
    r"°": r"\\pi/180",
    r"\\overline\{(\d+)\}": r"\1\1\1",
    r"^(\d+),(\d+)$": r"\1.\2",
    r"^(\d+) and (\d+/\d+)$": r"\1+\2",
    r"(?<=[A-Z]),? ?(?:and )?(?=[A-Z]\b)": "",
    r"(?i)^(?:yes|true)$": "1",
    r"(?i)^(?:no|false)$": "0",
}
# An empty cell, a slot in a template, or talk about the answer.
_PLACEHOLDER = re.compile(
    r"n/a|(?-i:NA)|null|nan|tbd|[.?…_ -]*|\\[lc]?dots|\[[a-z ]{3,}\]|<[a-z ]+>|.*\banswer\b.*", re.I
)


@lru_cache(maxsize=100_000)
def _normal(answer: str) -> str:
    if answer.isdigit():
        return answer
    text = undelimited(answer)
    for pattern, replacement in _NOTATION:
        text = pattern.sub(replacement, text)
    return " ".join(text.split())


def is_placeholder(answer: str) -> bool:
    """Return whether this stands where an answer should, such as N/A or "your answer here"."""
    text = _normal(answer)
    return bool(_PLACEHOLDER.fullmatch(text)) and not LETTER.fullmatch(text)


def is_prose(answer: str) -> bool:
    """Return whether an answer is in words: not one word, an option, or a number and its unit."""
    text = _normal(answer)
    value = named["value"] if (named := _NAMED.fullmatch(text)) else text
    is_value = LETTER.fullmatch(text) or _QUANTITY.fullmatch(value)
    return " " in text and bool(_WORD.search(value)) and not is_value


@lru_cache(maxsize=100_000)
def same_answer(first: str, second: str) -> bool | None:
    """Return whether two answers agree, or None where that takes judgement.

    Other units, rounding, the order of a list and prose all take judgement.
    """
    first, second = sorted((_normal(first), _normal(second)))
    return _same(first, second) if first else None


def could_pass_for(first: str, second: str) -> bool:
    """Return whether two answers are equal, or may be one answer in two notations.

    Where they cannot be compared, that is so if units, rounding or a sign such as % could explain
    it, if they hold the same numbers, or if one is a sentence that holds the other's.
    """
    if (same := same_answer(first, second)) is not None:
        return same
    one, other = pair = _normal(first), _normal(second)
    numbers, others = ({float(n.replace(",", "")) for n in _DIGITS.findall(text)} for text in pair)
    held = (is_prose(one) and others < numbers) or (is_prose(other) and numbers < others)
    if numbers and others and (numbers == others or held):
        return True
    if all(map(_MEASURE.fullmatch, pair)):
        return True
    for pattern, replacement in _READINGS.items():
        a, b = (re.sub(pattern, replacement, text.strip()) for text in pair)
        same = _same(a, b) if a and b else False
        if same or (same is None and len(a + b) < _LONGEST_FORMULA and same_value(a, b) is False):
            return True  # They are equal, or as close as rounding would leave them.
    return False


def _same(first: str, second: str) -> bool | None:
    digits_apart = re.search(r"\d \d", f"{first}|{second}")
    if first == second or (first.replace(" ", "") == second.replace(" ", "") and not digits_apart):
        return True
    if first.lower() == second.lower() and _WORDS.fullmatch(first):
        return True
    words = {first.lower(), second.lower()}
    negated = {match[1] for match in map(_OPPOSITE.fullmatch, words) if match}
    if words in ({"yes", "no"}, {"true", "false"}) or words & negated:
        return False
    if (one := LETTER.fullmatch(first)) and (other := LETTER.fullmatch(second)):
        return one[1] == other[1]
    if (one := _QUANTITY.fullmatch(first)) and (other := _QUANTITY.fullmatch(second)):
        return _same_quantity(one, other)
    is_date = re.search(r"\b\d+([/-])\d\d\1\d\d", f"{first} {second}")
    if is_date or max(len(first), len(second)) > _LONGEST_FORMULA:
        return None
    (left, listed), (right, also_listed) = _items(first), _items(second)
    if len(left) > 1 or len(right) > 1:
        return _same_list(left, right, unordered=listed or also_listed)
    return _same_item(left[0], right[0])


def _same_quantity(one: re.Match[str], other: re.Match[str]) -> bool | None:
    units = {match["unit"].strip() for match in (one, other)}
    if len(units - {""}) > 1 or (len(units) > 1 and _SCALES.search(max(units).split("/")[0])):
        return None
    texts = [re.sub("[, ]", "", match["number"]) for match in (one, other)]
    a, b = map(Fraction, texts)
    if a == b:
        return True
    # A bare number may be in another unit, if it differs as 50% and 0.5, or km and m, do.
    if len(units) > 1 and a and b:
        ratio = max(abs(a / b), abs(b / a))
        if "°" in units or ratio in _UNIT_RATIOS:
            return None
    gap = abs(a - b)
    measured = any(unit and not _WORDS.fullmatch(unit) for unit in units) and len(units) == 1
    places = [len(text.partition(".")[2].rstrip("0")) for text in texts]
    rounded = "e" in "".join(texts).lower() or gap < Fraction(1, 10 ** min(places))
    return (
        None
        if (measured or rounded) and gap <= max(abs(a), abs(b)) * Fraction(_ROUNDING)
        else False
    )


def _items(answer: str) -> tuple[list[str], bool]:
    """The items of a list, and whether it is written as a set or with `and` or `or`."""
    if _QUANTITY.fullmatch(answer):
        return [answer], False
    as_set = re.fullmatch(r"\\\{([^{}]*(?:\{[^{}]*\}[^{}]*)*)\\\}", answer)
    text, unordered = as_set[1] if as_set else answer, bool(as_set)
    items, depth, start = [], 0, 0
    for mark in _PART.finditer(text):
        depth += (mark[0] in "([{⟦") - (mark[0] in ")]}⟧")
        if depth == 0 and mark[0] not in ")]}⟧":
            items.append(text[start : mark.start()].strip())
            start, unordered = mark.end(), unordered or mark[0][-1].isalpha()
    signed = []
    for item in (*items, text[start:].strip()):
        signed += [item.replace("±", sign) for sign in "+-"] if item.count("±") == 1 else [item]
    return signed, unordered or "±" in text


def _same_list(left: list[str], right: list[str], unordered: bool) -> bool | None:
    if max(len(left), len(right)) > _LONGEST_LIST or not all((*left, *right)):
        return None
    results = [[_same(a, b) for b in right] for a in left]
    if len(left) == len(right) and all(row[n] for n, row in enumerate(results)):
        return True
    lines = [*results, *zip(*results, strict=True)]
    if all(any(line) for line in lines):
        return True if unordered else None
    shorter, longer = sorted((left, right), key=len)
    decimal_comma = len(shorter) == 1 and all(re.fullmatch(r"[\d./]+", item) for item in longer)
    # A sentence has commas too, and "2 h and 10 min" is one quantity.
    has_words = any(_WORD.search(item) or _has_unit(item) for item in (*left, *right))
    stray = any(set(line) == {False} for line in lines)
    return False if stray and not (decimal_comma or has_words) else None


def _has_unit(item: str) -> bool:
    return bool((match := _QUANTITY.fullmatch(item)) and match["unit"])


def _same_item(first: str, second: str) -> bool | None:
    if first.count("=") == second.count("=") == 1:
        sides = ("({})-({})".format(*equation.split("=")) for equation in (first, second))
        if proportional(*sides):
            return True
    named = [_NAMED.fullmatch(item) for item in (first, second)]
    if named[0] and named[1] and named[0]["name"] != named[1]["name"]:
        return None
    values = [
        _value(match["value"] if match else item)
        for match, item in zip(named, (first, second), strict=True)
    ]
    if values != [first, second]:
        return _same(*values)
    if all(re.fullmatch(r"\d+(?:\s?:\s?\d+)+", item) for item in values):
        a, b = ([int(n) for n in item.split(":")] for item in values)
        # 1:2 and 2:4 are one ratio, but two times of day.
        return None if len(a) != len(b) or [n * b[0] for n in a] == [n * a[0] for n in b] else False
    if (one := _entries(first)) and (other := _entries(second)):
        if one[0] != other[0] and "⟦⟧" in (one[0], other[0]):
            return None
        if len(one) != len(other):
            return False
        results = {_same(a, b) for a, b in zip(one[1:], other[1:], strict=True)}
        results.add(one[0] == other[0] or (None if len(one) > 3 else False))
        return False if False in results else True if results == {True} else None
    if any(map(_has_unit, values)):
        return None
    if all(re.fullmatch(r"[a-zA-Z ]{2,}", item) for item in values):
        return None  # Short words are no products: "on" is not "no".
    first, second = (re.sub(r"(?<=\d),(?=\d{3})", "", item) for item in values)
    return same_value(first, second, _ROUNDING if re.search(r"\.\d", first + second) else 0)


def _value(item: str) -> str:
    """The result of a worked sum, or an inequality as an interval."""
    *working, result = item.split("=")
    if working and result.strip() and not re.search(r"(?<![\\a-z])[a-zA-Z]", working[-1]):
        return result.strip()
    if between := _BETWEEN.fullmatch(item):
        low, above, below, high = between.groups()
        return f"{'[' if above == '≤' else '('}{low}, {high}{']' if below == '≤' else ')'}"
    if bound := _BOUND.fullmatch(item):
        forms = {"<": r"(-\infty, {})", "≤": r"(-\infty, {}]", ">": r"({}, \infty)"}
        return forms.get(bound[1], r"[{}, \infty)").format(bound[2])
    return item


def _entries(item: str) -> list[str]:
    """The brackets of a tuple, an interval or a matrix, then what it holds."""
    if item.startswith("⟦") and item.endswith("⟧"):
        rows = [row.strip() for row in item[1:-1].split("\\\\") if row.strip()]
        return ["⟦⟧", *(f"({row.replace('&', ', ')})" if "&" in row else row for row in rows)]
    if item[:1] in ("(", "[") and item[-1] in ")]":
        inner = _items(item[1:-1].replace(",", ", "))[0]
        return [item[0] + item[-1], *inner] if len(inner) > 1 and all(inner) else []
    return []
