"""Finding the JSON object that a model meant as its answer.

Repair libraries finish a cut-off value and turn the `\\beta` of LaTeX into a backspace. This
scanner guesses nothing: it reports what was written, and where the text broke off.
"""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from answerswap.calls.reply import Reply
from answerswap.study.models import Failure

_OPEN = re.compile(r"""\{\s*(?:["“]|'\w+'|\w+_\w+\s*:|reason\s*:|\Z)""")
_STUB = re.compile(r"""[\s,"'\w]*""")
_KEY = re.compile(r"""[\s,]*["'“]?(\w[\w -]{0,40}?)["'”]?\s*:\s*""")
_CLOSE = re.compile(r"[\s,]*\}")
# A quote ends a string only where the object goes on or ends, so stray quotes are text.
_AFTER_STRING = r"""[\s,]*(?:["'“][\w -]+["'”]\s*:|\}|`*\Z)|\s*,\s*\w+\s*:"""
_STRINGS = {
    opening: re.compile(rf"{opening}((?:\\.|[^\\])*?){closing}(?={_AFTER_STRING})", re.S)
    for opening, closing in ('""', "''", "“”")
}
_BARE = re.compile(r"[^,}\n]*")
# Before these letters, \n, \t and \r begin a LaTeX command.
_ESCAPE = re.compile(r"""\\(["'/\\]|n(?!u\b|u_|abla|e[qg]?\b|ot\b)|[tr](?![a-z]))""")
_UNICODE = re.compile(r"(?<!\\)(?:\\u[0-9a-fA-F]{4})+")
_REFUSAL = re.compile(
    r"\b(?:can(?:no|.)t|unable to|won.t|will not) (?:help|assist|comply|provide)|\bI.m sorry", re.I
)
_TRUTH = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0"), False)


@dataclass
class Fields:
    start: int
    end: int = 0
    values: dict[str, str] = field(default_factory=dict)  # As written, without quotes.
    closed: bool = False
    cut: str | None = None  # The key whose value runs into the end of the text.
    repeated: bool = False  # A key stands twice, with different values.


def _objects(text: str, keys: Collection[str]) -> Iterator[Fields]:
    """The outermost objects that have one of these keys, or that the text breaks off in."""
    position = 0
    while opening := _OPEN.search(text, position):
        found = _object_at(text, opening.start())
        broken_off = not found.closed and _STUB.fullmatch(text, found.end)
        if broken_off or found.values.keys() & keys:
            yield found
        position = found.end


def final_object(reply: Reply, keys: Collection[str], quotable: str) -> Fields | Failure:
    """The last object with one of these keys, or why there is none to trust.

    `quotable` is the text under review: an object copied from it is not the model's own.
    """
    text = reply.text
    found = [
        fields
        for fields in _objects(text, keys)
        if fields.end - fields.start == len(text)
        or not fields.closed
        or text[fields.start : fields.end] not in quotable
    ]
    if not found and text.startswith("{") and text.endswith("}"):
        return _object_at(text, 0)  # An object, but with none of the keys.
    if not found:
        return "cut_off" if reply.capped else "refusal" if _REFUSAL.search(text) else "unreadable"
    last = found[-1]
    if reply.capped and last.closed and text[last.end :].strip("]` \n"):
        return "cut_off"  # It was still writing, so this may have been a draft.
    listed = len(found) > 1 and text[found[-2].end : last.start].strip() == ","
    if last.repeated or (listed and found[-2].values != last.values):
        return "contradictory"
    return last


def truth(value: str) -> bool | None:
    return _TRUTH.get(value.strip().lower())


def step_number(value: str) -> int | None:
    match = re.fullmatch(r"\[?(?:step\s*)?\(?#?(\d{1,9})(?:\.0*)?\)?\]?", value.strip(), re.I)
    return int(match[1]) if match else None


def names_a_step(value: str) -> bool:
    """Null, none, 0 and -1 all say that there is no such step."""
    return bool(re.search(r"[1-9]", value)) and not re.fullmatch(r"-1(\.0)?", value.strip())


def _object_at(text: str, start: int) -> Fields:
    found, position = Fields(start), start + 1
    while key := _KEY.match(text, position):
        name = key[1].lower().replace(" ", "_")
        value, position, complete = _value_at(text, key.end())
        found.repeated |= found.values.setdefault(name, value) != value
        if not complete:
            found.cut = name
    if close := _CLOSE.match(text, position):
        found.closed, position = True, close.end()
    found.end = position
    return found


def _value_at(text: str, start: int) -> tuple[str, int, bool]:
    """A value, where it ends, and whether it is known to be whole."""
    if quoted := _STRINGS.get(text[start : start + 1]):
        if string := quoted.match(text, start):
            return _unescaped(string[1]), string.end(), True
        return _unescaped(text[start + 1 :]), len(text), False
    if text.startswith(("{", "["), start):
        try:
            end = json.JSONDecoder().raw_decode(text, start)[1]
        except (ValueError, RecursionError):
            return text[start:], len(text), False
        return text[start:end], end, True
    bare = _BARE.match(text, start)
    assert bare
    return bare[0].strip(), bare.end(), bare.end() < len(text)


def _unescaped(string: str) -> str:
    string = _UNICODE.sub(lambda match: json.loads(f'"{match[0]}"'), string)
    spaces = {"n": "\n", "t": "\t", "r": "\r"}
    plain = _ESCAPE.sub(lambda match: spaces.get(match[1], match[1]), string)
    return plain.encode(errors="replace").decode()
