"""Finding the answer that a solution states. In doubt it has none, and so cannot be `wrong`."""

import re
from collections.abc import Iterator

from answerswap.reasoning import outside_reasoning
from answerswap.traces.comparison import could_pass_for, is_prose
from answerswap.traces.notation import BOX, Span, as_option, boxes, options_in, plain, undelimited

# "Answer:" must open its sentence, which tells it from "Let us check the answer: ...".
_LABEL = re.compile(
    r"(?i:(?:final|correct) answer[* ]*(?:is\b|[:\uff1a])|the answer is\b)[*: \uff1a]*"
    r"|(?is:<answer>(?=.{0,2000}?</answer>))"
    r"|(?:^|(?<=[.!] ))[#*$\\\[ ]*(?i:(?:final )?answer)[* ]*(?:[:\uff1a]|$)|^####(?= \S+$)",
    re.M,
)
_LABEL_IN_MATHS = re.compile(r"\\text(?:bf)?\{([^{}]*(?i:answer)(?: is|:)[^{}]*)\}")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)\**\s+(?=[*A-Z])|(?<=\\\]) +(?=[A-Z])|(?i:</answer>)"
)
_LINE = re.compile(r"[*\s]*(\$\$.{1,2000}?\$\$|\\\[.{1,2000}?\\\]|[^\n]{0,2000})", re.S)
_BETWEEN_BOXES = re.compile(r"(?:\\[a-z]+|\band\b|\bor\b|\b[a-zA-Z](?![a-zA-Z])|[^a-zA-Z.])*+")
_THOUSANDS = r"(?:[, \u00a0\u2009\u202f]|\\,|\{,\})"
_NUMERAL = re.compile(
    rf"(?<![\w.^{{/])(-?)\\?\$?((?:\d{{1,3}}(?:{_THOUSANDS}\d{{3}})+|\d+)(?:\.\d+)?)(?![\w/^}}]|\.\d)"
)
_DANGLING = re.compile(r"[\d)} ][-+*]$|[\w)} ][/=^,(]$|\\$|^\\[(\[]")  # But Na+ and A* are whole.
_CONCLUDING = re.compile(r"\W*(?:So|Thus|Hence|Therefore)\b")
# These make a number something other than the answer. One that is missing here gives no number.
_QUALIFIED = re.compile(r"[=:]|\\frac|\d/\d|illion|thousand|\b(?:not|if|or|but)\b", re.I)


def final_answer(
    solution: str, question: str = "", reference: str = "", closing: bool = True
) -> str:
    """Return the one answer that a solution states outside its reasoning, or an empty string.

    Args:
        solution: States its answer in a box or after a label, and all such statements agree.
        question: Gives any options, and the numbers that a sentence merely repeats.
        reference: If it is a number, then so is the answer, even where a sentence holds it.
        closing: With no statement, a last sentence such as "So she has 9 left." serves as one.
    """
    text = _LABEL_IN_MATHS.sub(r"\1", outside_reasoning(solution))
    boxed = _boxed(text)
    stated = [span for span in (*_labelled(text), *boxed) if span.content]
    if BOX.search(text, boxed[-1].end if boxed else 0):  # It was cut off inside a box.
        return ""
    if not stated:
        last = _SENTENCE_END.split(text.rpartition("\n")[2])[-1]
        return _number_in(last, question, reference) if closing and _CONCLUDING.match(last) else ""
    values = [span for span in stated if span in boxed[-1:] or not is_prose(span.content)]
    chosen = (values or stated)[-1]
    options = options_in(question)
    if not all(_agrees(other, chosen, options) for other in stated):
        return ""
    if not values and _NUMERAL.fullmatch(reference):
        is_last = not re.search(r"\d", text[chosen.end :])
        return _number_in(text[chosen.start : chosen.end], question, reference) if is_last else ""
    return "" if _breaks_off(text, chosen, reference) else chosen.content


def _boxed(text: str) -> list[Span]:
    """Boxes with no word between them but `and` or `or` are one answer, which is a list."""
    runs: list[list[Span]] = []
    for box in boxes(text):
        if not (runs and _BETWEEN_BOXES.fullmatch(text, runs[-1][-1].end, box.start)):
            runs.append([])
        runs[-1].append(box)
    found = []
    for run in runs:
        items = dict.fromkeys(plain(_LABEL.split(box.content)[-1]) for box in run)
        found.append(Span(run[0].start, run[-1].end, ", ".join(filter(None, items))))
    return found


def _labelled(text: str) -> Iterator[Span]:
    """The sentence after each label, unless it leads on to a box or to another label."""
    for label in _LABEL.finditer(text):
        line = _LINE.match(text, label.end())
        assert line
        sentence = _SENTENCE_END.split(line[1])[0]
        content = sentence.rstrip("*. \r")
        if BOX.search(sentence) or _LABEL.search(sentence) or content.endswith((":", "?")):
            continue
        if not re.search(r"\\[(\[]", content):  # The label itself may stand inside maths.
            content = re.sub(r"\s*(?:\\[)\]]|^([^$]+)\$+)$", r"\1", content)
        content = re.sub(r"(?<![\w)])\*\*|\*\*(?![\w(])", "", content)  # Bold, and no power.
        yield Span(line.start(1), line.start(1) + len(sentence), plain(content))


def _agrees(other: Span, chosen: Span, options: dict[str, str]) -> bool:
    """Words with no number in them, such as "as follows", may introduce an answer or explain it."""
    is_remark = is_prose(other.content) and not re.search(r"\d", other.content)
    if is_remark and (other.start <= chosen.start or re.search(r"\d", chosen.content)):
        return True
    first, second = (as_option(span.content, options) or span.content for span in (other, chosen))
    return first == second or could_pass_for(first, second)


def _breaks_off(text: str, stated: Span, reference: str) -> bool:
    """Whether the text may have been cut inside the answer, or inside its sentence."""
    answer, rest = undelimited(stated.content), text[stated.end :]
    if answer.count("{") > answer.count("}") or _DANGLING.search(answer):
        return True
    if rest:
        return bool(re.fullmatch(r"[$\\)\] ]*(?:,|\w)[^.!\n]*", rest))
    written = re.sub(r"[$\s,]", "", text[stated.start :].rpartition("=")[2])
    true = re.sub(r"[$\s,]", "", undelimited(reference))
    return true != written and true.startswith(written)


def _number_in(sentence: str, question: str, reference: str) -> str:
    """The one number of a whole sentence, apart from any that the question gave."""
    is_whole = re.search(r"[.!]\W*$", sentence)
    if not (_NUMERAL.fullmatch(reference) and is_whole) or _QUALIFIED.search(sentence):
        return ""
    found, true = _numbers(sentence), _numbers(reference).keys()
    new = found.keys() if found.keys() == true else found.keys() - _numbers(question).keys()
    if len(new) != 1 or (new != true and true & found.keys()):
        return ""
    number = found[min(new)]
    return number if "," in reference else number.replace(",", "")


def _numbers(text: str) -> dict[float, str]:
    written = (sign + re.sub(_THOUSANDS, ",", digits) for sign, digits in _NUMERAL.findall(text))
    return {float(number.replace(",", "")): number for number in written}
