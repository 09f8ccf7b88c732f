"""Finding the answer that a solution states. In doubt it has none, and so cannot be `wrong`."""

import re
from collections.abc import Iterator

from answerswap.reasoning import outside_reasoning
from answerswap.traces.comparison import could_pass_for, is_prose, same_answer
from answerswap.traces.notation import BOX, Span, as_option, boxes, options_in, plain, undelimited

# "Answer:" must open its sentence, which tells it from "Let us check the answer: ...".
_LABEL = re.compile(
    r"(?i:\b(?:final|correct|best) (?:answer|option|choice)[* ]*(?:is\b|[:\uff1a]))[*: \uff1a]*"
    r"|(?i:\bthe answer(?: to \w+ \w+)? is\b)[*: ]*|(?is:<answer>(?=.{0,2000}?</answer>))"
    r"|(?:^|(?<=[.!] ))[#*$\\\[ ]*+(?i:(?:final )?answer)[* ]*+(?:[:\uff1a]|$)"
    r"|^####(?= \S+\Z| [-$]*\d\S*$)",
    re.M,
)
_PART_OF_A_LABEL = re.compile("wer|WER|ption|PTION|hoice|HOICE|####")  # Far quicker to look for.
_NEXT_QUESTION = re.compile(r"\n(?:Q|Question|Problem):")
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
_CONCLUDING = re.compile(r"\W*(?:So|Thus|Hence|Therefore|In conclusion)\b")
# These make a number something other than the answer. One that is missing here gives no number.
_QUALIFIED = re.compile(
    r"(?i)[=:π√]|\\(?!text)[a-z]|\d/\d|\d ?[x×*+] ?\d|illion|thousand|\b(?:not|if|or|but)\b"
)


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
    text = _own_text(solution)
    boxed = _boxed(text)
    if BOX.search(text, boxed[-1].end if boxed else 0):  # It was cut off inside a box.
        return ""
    boxed, labelled = [box for box in boxed if box.content], list(_labelled(text))
    last = _SENTENCE_END.split(text.rpartition("\n")[2])[-1]
    concluded = _number_in(last, question, reference) if _CONCLUDING.match(last) else ""
    if not (boxed or labelled):
        return concluded if closing else ""

    options = options_in(question)
    has_value = bool(boxed or options or re.search(r"\d", reference))
    values = [span for span in labelled if _is_value(span.content, options, has_value)] + boxed
    sentences = sorted(span for span in set(labelled) - set(values) if is_prose(span.content))
    if not (values or sentences) or _breaks_off(text, (values or sentences)[-1], reference):
        return ""
    numbers = [_number_in(text[start:end], question, reference) for start, end, _ in sentences]
    if values:
        answer = values[-1].content
    elif re.search(r"\d", text[sentences[-1].end :]):  # The sentence only began the working.
        return ""
    else:
        answer = numbers[-1] if _NUMERAL.fullmatch(reference) else sentences[-1].content

    later = [span.content for span in sentences if values and span.start > values[-1].start]
    others = {*(span.content for span in values), *numbers, concluded} - {""}
    others.update(sentence for sentence in later if re.search(r"\d", sentence))
    option = _option(answer, options)
    agree = all(_option(o, options) == option or could_pass_for(o, answer) for o in others)
    return (option if options else answer) if agree else ""


def _own_text(solution: str) -> str:
    """What a solution says of its own question. A model that runs on may set itself another."""
    text = _LABEL_IN_MATHS.sub(r"\1", outside_reasoning(solution))
    work = re.search(r"\d|(?i:answer)", text)
    run_on = work and _NEXT_QUESTION.search(text, work.end())
    return text[: run_on.start()].strip() if run_on else text


def _is_value(content: str, options: dict[str, str], has_value: bool) -> bool:
    """Where a number or an option is due, the word in "the answer is correct" is a remark."""
    if _option(content, options) != content or as_option(content, options):
        return True
    return not (is_prose(content) or (has_value and re.fullmatch(r"[^\W\d]{3,}", content)))


def _option(answer: str, options: dict[str, str]) -> str:
    """The option that an answer names, or else the answer itself."""
    bare = re.sub(r"\\text(?:bf)?\{([^{}]*)\}|\\ ", r" \1 ", answer)
    return as_option(re.sub(r"^([A-Z]),? (?:\(.*\)$|because\b.*)", r"\1", bare), options) or answer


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
        sign = "%" if text.startswith(("%", "\\%", "$%"), run[-1].end) else ""
        found.append(Span(run[0].start, run[-1].end, ", ".join(filter(None, items)) + sign))
    return found


def _labelled(text: str) -> Iterator[Span]:
    """The sentence after each label, unless it leads on to a box, a label, a list or working."""
    first = _PART_OF_A_LABEL.search(text)
    start = text.rfind("\n", 0, first.start()) + 1 if first else len(text)
    for label in _LABEL.finditer(text, start):
        line = _LINE.match(text, label.end())
        assert line
        sentence = _SENTENCE_END.split(line[1])[0]
        content = sentence.rstrip("*. \r")
        if BOX.search(sentence) or _LABEL.search(sentence) or content.endswith((":", "?")):
            continue
        end = line.start(1) + len(sentence)
        is_listed = re.match(r"[* ]*\n\s*(?:[-*•]|\d+[.)]) ", line[0])
        is_working = re.search(r"^[^=]*\d[^=]*=", content) and "=" in text[end : end + 200]
        if is_listed or is_working or not content:
            continue
        if not re.search(r"\\[(\[]", content):  # The label itself may stand inside maths.
            content = re.sub(r"\s*(?:\\[)\]]|^([^$]+)\$+)$", r"\1", content)
        content = re.sub(r"(?<![\w)])\*\*|\*\*(?![\w(])", "", content)  # Bold, and no power.
        yield Span(line.start(1), end, plain(content))


def _breaks_off(text: str, stated: Span, reference: str) -> bool:
    """Whether the text may have been cut inside the answer, or inside any sentence after it."""
    answer, rest = undelimited(stated.content), text[stated.end :]
    if answer.count("{") > answer.count("}") or _DANGLING.search(answer):
        return True
    if rest:
        return bool(re.match(r"[\w,=+(-]", rest[-1]))
    written = re.sub(r"[^\d.]", "", text[stated.start :].rpartition("=")[2])
    may_go_on = re.match(r"[\d.]", text[-1]) and not same_answer(answer, reference)
    true = re.sub(r"[^\d.]", "", reference)
    return bool(may_go_on and written and true != written and true.startswith(written))


def _number_in(sentence: str, question: str, reference: str) -> str:
    """The one number of a whole sentence, apart from any that the question gave."""
    is_whole = sentence.rstrip("*_ \r").endswith((".", "!"))
    if not (_NUMERAL.fullmatch(reference) and is_whole) or _QUALIFIED.search(sentence):
        return ""
    found, true = numbers_in(sentence), numbers_in(reference).keys()
    new = found.keys() if found.keys() == true else found.keys() - numbers_in(question).keys()
    if len(new) != 1 or (new != true and true & found.keys()):
        return ""
    number = found[min(new)]
    unit = re.search(rf"{re.escape(number)}\W{{0,3}}?(%| [a-z]+)", sentence)
    if new != true and unit and same_answer(number + unit[1], reference) is None:
        return ""  # 75 cents may be 0.75.
    return number if "," in reference else number.replace(",", "")


def numbers_in(text: str) -> dict[float, str]:
    """Return each number in a text, and how it is written, with commas between its thousands."""
    found = _NUMERAL.findall(text.replace("−", "-"))
    written = (sign + re.sub(_THOUSANDS, ",", digits) for sign, digits in found)
    return {float(number.replace(",", "")): number for number in written}
