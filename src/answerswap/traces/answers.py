"""Final answers: finding them, and writing them in one style."""

import re
from string import ascii_uppercase

_WRAPPED = re.compile(
    r"\$\$([^$]+)\$\$|\$([^$]+)\$|\\\((.+)\\\)|\\\[(.+)\\\]|\*\*([^*]+)\*\*", re.S
)
_OPTION = re.compile(r"^[ \t]*\(?([A-Z])[:.)][ \t]*(.*)$", re.M)
LETTER = re.compile(
    r"(?i:choice|option)?[\s_]*\(?([A-Z])\)?(?:(?<=\))\s(?!or |and ).*|[:.]\s.*)?", re.S
)
_BOX = re.compile(r"\\(?:boxed|fbox)\s*(?:\{|(?<=\s)([^\s$]+?)(?=[\s$]|\.?$))")
_BRACE = re.compile(r"\\.|[{}]")
_INLINE = re.compile(r"(?<!\\)\$\$?([^\s$](?:[^$]*[^\s$\\])?)\$\$?(?!\d)|\\[(\[](.+?)\\[)\]]")
_STATED = re.compile(
    r"(?:final answer|the (?:correct )?answer(?= is))[* ]*(?:is\b[* ]*[:：]?|[:：])"  # noqa: RUF001
    r"|^[#* ]*(?:final )?answer[* ]*(?:[:：]|$)|^####(?= \S+$)",  # noqa: RUF001
    re.I | re.M,
)
_DISPLAYED = re.compile(r"\$\$.+?\$\$|\\\[.+?\\\]|[^\n]+", re.S)
_SENTENCE_END = re.compile(r"(?<=[.!])(?<!\b[A-Z]\.)\s+(?=[A-Z])")
_NUMERAL = re.compile(r"(?<![\w.^{/])-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?![\w/^}]|\.\d)")
_BETWEEN_BOXES = 60  # Characters. Boxes closer than this belong to one answer.
_CONCLUSION = 4000  # Characters at the end of a solution in which it may state its answer.


def _boxes(text: str) -> list[tuple[int, int, str]]:
    """Where each outermost box starts and ends, and what it holds."""
    found: list[tuple[int, int, str]] = []
    while box := _BOX.search(text, found[-1][1] if found else 0):
        if box[1]:
            found.append((*box.span(), box[1]))
            continue
        depth = 1
        for brace in _BRACE.finditer(text, box.end()):
            if not (depth := depth + {"{": 1, "}": -1}.get(brace[0], 0)):
                found.append((box.start(), brace.end(), text[box.end() : brace.start()].strip()))
                break
        else:
            break
    return found


def final_answer(solution: str) -> str:
    """Return the answer that a solution ends on, or an empty string if it states none.

    That is its last box, with any boxes just before it, or else what follows its last "Final
    answer:" or a phrase like it.
    """
    boxes = _boxes(solution)
    phrases = list(_STATED.finditer(solution, max(0, len(solution) - _CONCLUSION)))
    labelled_later = phrases and boxes and phrases[-1].start() > boxes[-1][1]
    if phrases and (not boxes or (labelled_later and "final" in phrases[-1][0].lower())):
        rest = _DISPLAYED.match(solution[phrases[-1].end() :].lstrip("* \t\r\n"))
        stated = plain(_SENTENCE_END.split(rest[0])[0].rstrip("*. ")) if rest else ""
        if not boxes or (stated and not re.search(r"[a-z]{2} [a-z]{2}", stated)):
            return "" if stated.endswith(":") or stated == "as follows" else stated
    run = boxes[-1:]
    for box in reversed(boxes[:-1]):
        between = solution[box[1] : run[0][0]]
        if len(between) > _BETWEEN_BOXES or re.search(r"\.\s+[A-Z]|Step \d|(?i:final)", between):
            break
        run.insert(0, box)
    return ", ".join(dict.fromkeys(plain(content) for _, _, content in run if content))


def closing_number(solution: str, question: str, reference: str) -> str:
    """Return the number that a solution's last sentence concludes with, if that is beyond doubt.

    It serves prose such as "So she has 9 left.", and only where the reference is a number.
    """
    if not _NUMERAL.fullmatch(reference):
        return ""
    last_line = solution[-_CONCLUSION:].strip().rpartition("\n")[2]
    sentence = _SENTENCE_END.split(last_line)[-1].rpartition("=")[2]
    if re.search(r"\?|\\frac|illion|thousand|\b(?:not|if|or|but)\b", sentence, re.I):
        return ""

    def numbers(text: str) -> dict[float, str]:
        return {float(number.replace(",", "")): number for number in _NUMERAL.findall(text)}

    found, true = numbers(sentence), numbers(reference).keys()
    if found.keys() == true:
        return next(iter(found.values()))
    new = found.keys() - numbers(question).keys()  # The others restate the question.
    if len(new) == 1 and (new == true or not true & found.keys()):
        return found[new.pop()]
    return ""


def undelimited(answer: str) -> str:
    """Return an answer with no maths delimiters, around it or inside it."""
    return _INLINE.sub(lambda match: (match[1] or match[2]).strip(), plain(answer))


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
    while not answer.isalnum():
        bare = " ".join(answer.split()).removesuffix(".").strip()
        if (boxes := _boxes(bare)) and boxes[0][:2] == (0, len(bare)):
            bare = boxes[0][2]
        elif (wrapped := _WRAPPED.fullmatch(bare)) and "\\)" not in bare[:-2]:
            bare = wrapped[wrapped.lastindex or 0]
        if bare == answer:
            break
        answer = bare
    return answer


def as_option(answer: str, options: dict[str, str]) -> str:
    """`B: its text`, or nothing if the answer commits to no single option."""
    answer = plain(answer)
    named = LETTER.fullmatch(answer.upper() if len(answer) == 1 else answer)
    if named and named[1] in options:
        letters = [named[1]]
    else:
        letters = [key for key, text in options.items() if plain(text) == answer != ""]
    return f"{letters[0]}: {options[letters[0]]}" if len(letters) == 1 else ""
