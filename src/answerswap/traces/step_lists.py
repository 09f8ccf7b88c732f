"""A list of steps in one cell, as JSON, Python, NumPy or a person writes it."""

import ast
import json
import re
from contextlib import suppress

_STRING = re.compile(r"""\s*("(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])*')\s*,?""", re.S)
# A backslash that nobody escaped: it starts a LaTeX command, though \t and \b are escapes too.
_ESCAPE = re.compile(
    r"\\(?:\\|(?P<latex>[bfav][a-z]|t(?:h?eta|imes|au|ext|an|frac|ilde|o\b)|r(?:ho|ight|angle|m\b)"
    r"|n(?:u\b|abla|eq\b)|u(?![0-9a-fA-F]{4})|x(?![0-9a-f]{2})|U(?!000)|[^\"'/bfnrtuxU]))"
)


def listed_steps(cell: str) -> list[str] | None:
    """Return the steps in a cell such as `["a", "b"]`, or None if it is text and no list.

    Raises ValueError for a list that is broken, or holds anything but non-empty texts.
    """
    if not (cell.endswith("]") and re.match(r"""\[\s*(?:["'\]{\[]|\d+\s*,)""", cell)):
        return None
    typed = any(_ESCAPE.findall(cell))
    steps: object = None
    with suppress(ValueError, RecursionError):
        steps = None if typed else json.loads(cell)
    if steps is None:
        strings, position = [], 1
        while string := _STRING.match(cell, position):
            strings.append(string[1])
            position = string.end()
        with suppress(SyntaxError, ValueError):
            whole = cell[position:].strip() == "]"
            steps = [_unquoted(string, typed) for string in strings] if whole else None
    if not isinstance(steps, list) or not all(isinstance(s, str) and s.strip() for s in steps):
        raise ValueError('steps must be a list of non-empty texts, such as ["first", "second"]')
    return [step.strip() for step in steps]


def _unquoted(string: str, typed: bool) -> str:
    if typed:
        return string[1:-1].replace("\\" + string[0], string[0])
    return ast.literal_eval(string.replace("\n", "\\n"))
