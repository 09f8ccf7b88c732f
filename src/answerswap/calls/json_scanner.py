"""Finding the JSON objects in a model's reply.

Repair libraries finish a cut-off value and turn the `\\beta` of LaTeX into a backspace. This
scanner guesses nothing: it reports what was written, and where the text broke off.
"""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from answerswap.tabular.names import snake_case
from answerswap.tabular.text import well_formed

_QUOTE, _COLON, _COMMA = "[\"'“”]", "[:\uff1a]", ",\uff0c"
_GAP = rf"(?:[\s{_COMMA}]|(?://|#)[^\n]*+|/\*.{{0,200}}?\*/)*+"  # With any comments.
_NAME = rf"\**+{_QUOTE}?\**+(\w[\w\\ -]{{0,40}}?)\**+{_QUOTE}?\**+\s*{_COLON}"
_OPEN = re.compile(rf"""\{{{_GAP}\**(?:["“”]|'\w+'|\w+(?:_|[a-z][A-Z])\w+\**\s*:|reason\s*:|\Z)""")
_KEY = re.compile(rf"{_GAP}{_NAME}\s*")
_LINE = re.compile(rf"^[ \t*-]*+{_NAME}[* \t]*+(.*)$", re.M)
_CLOSE = re.compile(rf"{_GAP}\}}")
# A quote ends a string only where the object goes on or ends, so stray quotes are text.
_AFTER_STRING = rf"""\**{_GAP}(?:{_QUOTE}[\w\\ -]+{_QUOTE}\s*{_COLON}|\}}|`*\Z)|\s*,\s*\w+\s*:"""
_STRINGS = {
    opening: re.compile(rf"{opening}((?:\\.|[^\\])*?){closing}(?={_AFTER_STRING})", re.S)
    for opening, closing in ('""', "''", "“”", "””")
}
_BARE = re.compile(rf"(?:(?!//|/\*|\s#\s)[^{_COMMA}}}\n])*")
# Before these letters, \n, \t and \r begin a LaTeX command.
_ESCAPE = re.compile(r"""\\(["'/\\]|n(?!u\b|u_|abla|e[qg]?\b|ot\b)|[tr](?![a-z]))""")
_UNICODE = re.compile(r"(?<!\\)(?:\\u[0-9a-fA-F]{4})+")
_TRUTH = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0"), False)


@dataclass
class Fields:
    """One object in a text."""

    start: int
    end: int = 0
    values: dict[str, str] = field(default_factory=dict)  # As written, without quotes.
    closed: bool = False
    in_prose: bool = False  # It is only a key and a value within a sentence.
    cut: str | None = None  # The key whose value runs into the end of the text.
    repeated: set[str] = field(default_factory=set)  # Keys that have two different values.

    def add(self, name: str, value: str) -> None:
        """Take one more key and its value."""
        if self.values.setdefault(name, value) != value:
            self.repeated.add(name)


def _objects(text: str, keys: Collection[str], depth: int = 0) -> Iterator[Fields]:
    """The outermost objects, except that a wrapper gives way to the answer that it holds."""
    position = 0
    while opening := _OPEN.search(text, position):
        found = _object_at(text, opening.start())
        position = found.end
        held = [] if found.values.keys() & keys or depth > 3 else found.values.values()
        held = [value for value in held if value.lstrip().startswith(("{", "[", "`"))]
        inner = [f for v in held for f in _objects(v, keys, depth + 1) if f.values.keys() & keys]
        for fields in inner:
            fields.start, fields.end = found.start, found.end
        yield from inner or [found]


def _loose(text: str, objects: Sequence[Fields], keys: Sequence[str]) -> list[Fields]:
    """An answer outside any object. It is whole only if it is written as `key: value` lines."""
    key = keys[0]
    starts, ends = [0, *(o.end for o in objects)], [*(o.start for o in objects), len(text)]
    named = re.compile(key.replace("_", r"[\W_]{0,2}") + r"\W{0,4}[:=]\W{0,4}(\w*)", re.I)
    stated = {truth(fields.values[key]) for fields in objects if key in fields.values}
    found = []
    for start, end in zip(starts, ends, strict=True):
        if mentions := list(named.finditer(text, start, end)):
            line_end = text.find("\n", mentions[0].start(), end)
            fields = Fields(mentions[0].start(), end if line_end < 0 else line_end, closed=True)
            lines = [(snake_case(name), value) for name, value in _LINE.findall(text, start, end)]
            for name, value in lines:
                fields.add(name, value.strip("*`\"', \r"))
            only_repeats = stated == {truth(mention[1]) for mention in mentions}
            if len(mentions) == sum(name == key for name, _ in lines):
                found.append(fields)
            elif fields.values.keys() & keys or not only_repeats:
                found.append(replace(fields, values={key: mentions[0][1]}, in_prose=True))
    return found


def answers_in(text: str, keys: Sequence[str]) -> list[Fields]:
    """Return, in order, each object in a text that has one of the keys, of which the first is main.

    A last object without them is included too, since it may be the real answer gone wrong.
    """
    if re.match(r'"\s*\{\s*(?:\\n\s*)*\\"', text):  # Encoded twice.
        inner = answers_in(_unescaped(text[1:].removesuffix('"')), keys)
        return [replace(fields, start=0, end=len(text)) for fields in inner]
    objects = list(_objects(text, keys))
    found = [fields for fields in objects if fields.values.keys() & keys or fields is objects[-1]]
    return sorted([*found, *_loose(text, objects, keys)], key=lambda fields: fields.start)


def truth(value: str) -> bool | None:
    """Return what `true`, `no` and the like mean, or None for anything else."""
    return _TRUTH.get(value.strip().lower())


def step_number(value: str) -> int | None:
    """Return the number in `3`, `3.0` or `Step 3`, or None for anything else."""
    match = re.fullmatch(r"\[?(?:step\s*)?\(?#?(\d{1,9})(?:\.0*)?\)?\]?", value.strip(), re.I)
    return int(match[1]) if match else None


def names_a_step(value: str) -> bool:
    """Null, none, 0 and -1 all say that there is no such step."""
    return bool(re.search(r"[1-9]", value)) and not re.fullmatch(r"-1(\.0)?", value.strip())


def _object_at(text: str, start: int, depth: int = 0) -> Fields:
    found, position = Fields(start), start + 1
    while key := _KEY.match(text, position):
        name = snake_case(key[1])
        value, position, complete = _value_at(text, key.end(), depth)
        found.add(name, value)
        if not complete:
            found.cut = name
    if close := _CLOSE.match(text, position):
        found.closed, position = True, close.end()
    found.end = position
    return found


def _value_at(text: str, start: int, depth: int) -> tuple[str, int, bool]:
    """A value, where it ends, and whether it is known to be whole."""
    if quoted := _STRINGS.get(text[start : start + 1]):
        if string := quoted.match(text, start):
            return _unescaped(string[1]), string.end(), True
        return _unescaped(text[start + 1 :]), len(text), False
    if text.startswith(("{", "["), start):
        try:
            end = json.JSONDecoder().raw_decode(text, start)[1]
        except (ValueError, RecursionError):
            if text[start] == "[":
                return text[start:], len(text), False
            end = _object_at(text, start, depth + 1).end if depth < 20 else len(text)
        return text[start:end], end, end < len(text)
    bare = _BARE.match(text, start)
    assert bare
    return bare[0].strip("*`\"' \t\r"), bare.end(), bare.end() < len(text)


def _unescaped(string: str) -> str:
    string = _UNICODE.sub(lambda match: json.loads(f'"{match[0]}"'), string)
    spaces = {"n": "\n", "t": "\t", "r": "\r"}
    return well_formed(_ESCAPE.sub(lambda match: spaces.get(match[1], match[1]), string))
