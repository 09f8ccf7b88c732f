"""Finding the JSON object that a model meant as its answer.

Repair libraries finish a cut-off value and turn the `\\beta` of LaTeX into a backspace. This
scanner guesses nothing: it reports what was written, and where the text broke off.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from answerswap.calls.reply import Reply
from answerswap.settings.models import Failure
from answerswap.tabular.names import snake_case
from answerswap.tabular.text import well_formed

_QUOTE, _COLON, _COMMA = "[\"'“”]", "[:\uff1a]", ",\uff0c"
_GAP = rf"(?:[\s{_COMMA}]|(?://|#)[^\n]*+|/\*.{{0,200}}?\*/)*+"  # With any comments.
_NAME = rf"\**{_QUOTE}?\**(\w[\w\\ -]{{0,40}}?)\**{_QUOTE}?\**\s*{_COLON}"
_OPEN = re.compile(rf"""\{{{_GAP}\**(?:["“”]|'\w+'|\w+(?:_|[a-z][A-Z])\w+\**\s*:|reason\s*:|\Z)""")
_STUB = re.compile(r"""[\s,"'\w]*""")
_KEY = re.compile(rf"{_GAP}{_NAME}\s*")
_LINE = re.compile(rf"^[ \t>*-]*{_NAME}[* \t]*(.*)$", re.M)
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
_REFUSAL = re.compile(
    r"\b(?:can(?:no|.)t|unable to|won.t|will not) (?:help|assist|comply|provide)|\bI.m sorry", re.I
)
_REVISED = re.compile(
    r"\b(?:final|overall|re-?(?:check|consider|vis|view)|actual|wait|correct(?:ion|ed)|instead"
    r"|second thought|conclu|my (?:own )?(?:verdict|answer|score|grade))",
    re.I,
)
_ONE_STEP = re.compile(r"\b(?:step|paragraph) \d+[^\w\n]*(?:\([^)]*\))?\W*\Z", re.I)
_TRUTH = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0"), False)


@dataclass
class Fields:
    start: int
    end: int = 0
    values: dict[str, str] = field(default_factory=dict)  # As written, without quotes.
    closed: bool = False
    cut: str | None = None  # The key whose value runs into the end of the text.
    repeated: bool = False  # A key stands twice, with different values.


def _objects(text: str, keys: Collection[str], depth: int = 0) -> Iterator[Fields]:
    """The outermost objects, except that a wrapper gives way to the answer that it holds."""
    position = 0
    while opening := _OPEN.search(text, position):
        found = _object_at(text, opening.start())
        position = found.end
        held = [] if found.values.keys() & keys or depth > 3 else found.values.values()
        inner = [f for v in held for f in _objects(v, keys, depth + 1) if f.values.keys() & keys]
        for fields in inner:
            fields.start, fields.end = found.start, found.end
        yield from inner or [found]


def _lines(text: str) -> Fields:
    """An answer written as `key: value` lines."""
    found = Fields(0, len(text), closed=True)
    for line in _LINE.finditer(text):
        name, value = snake_case(line[1]), line[2].strip("*`\"', \r")
        found.repeated |= found.values.setdefault(name, value) != value
    return found


def nothing_to_read(reply: Reply) -> Failure:
    """Return the status of a reply in which no answer was found."""
    return "cut_off" if reply.capped else "refusal" if _REFUSAL.search(reply.text) else "unreadable"


def is_last_word(text: str, spans: Sequence[tuple[int, int]], meanings: Sequence[object]) -> bool:
    """Return whether the last of several answers in a text stands for the whole.

    It does if they all agree, or if it comes as a revision, and not as one more step's answer.
    """
    differing = [
        end for (_, end), said in zip(spans, meanings, strict=True) if said != meanings[-1]
    ]
    lead = text[differing[-1] : spans[-1][0]] if differing else ""
    return not differing or bool(_REVISED.search(lead) and not _ONE_STEP.search(lead[-80:]))


def final_object(
    reply: Reply, keys: Sequence[str], quotable: Callable[[], str]
) -> Fields | Failure:
    """Return the object that a reply ends on, or why there is none to trust.

    Args:
        reply: The model's reply.
        keys: The fields that make the answer. Two objects agree if these do.
        quotable: Gives the text under review: an object copied from it is not the model's own.
    """
    text = reply.text
    if re.match(r'"\s*\{\s*(?:\\n\s*)*\\"', text):  # Encoded twice.
        text = _unescaped(text[1:].removesuffix('"'))
    objects = list(_objects(text, keys))
    found = [
        fields
        for fields in objects
        if fields.end - fields.start == len(text)
        or not fields.closed
        or text[fields.start : fields.end] not in quotable()
    ]
    if not objects:
        lines = _lines(text)
        own = keys[0] in lines.values and not reply.capped
        if not own or (text.count("\n") > len(lines.values) and keys[0] in quotable()):
            return nothing_to_read(reply)
        return "contradictory" if lines.repeated else lines
    answers = [fields for fields in found if fields.values.keys() & keys]
    if not answers:
        return found[-1] if found and _is_alone(found[-1], text) else nothing_to_read(reply)
    last, rest = answers[-1], text[objects[-1].end :]
    if last is not found[-1]:  # What came after it was the real answer, and it is malformed.
        return "unreadable" if found[-1].closed or not _STUB.fullmatch(rest) else "cut_off"
    if reply.capped and last.closed and text[last.end :].strip("]}` \n"):
        return "cut_off"  # It was still writing, so this may have been a draft.
    if re.search(keys[0].replace("_", r"[\W_]{0,2}") + r"\W{0,4}[:=]", rest, re.I):
        return "unreadable"
    meanings = [[f.values.get(key, "null").lower() for key in keys] for f in answers]
    spans = [(fields.start, fields.end) for fields in answers]
    return last if is_last_word(text, spans, meanings) and not last.repeated else "contradictory"


def _is_alone(fields: Fields, text: str) -> bool:
    return not fields.start and bool(fields.closed or _STUB.fullmatch(text, fields.end))


def truth(value: str) -> bool | None:
    return _TRUTH.get(value.strip().lower())


def step_number(value: str) -> int | None:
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
        found.repeated |= found.values.setdefault(name, value) != value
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
