"""Telling what a model said from what it only thought."""

import re

from answerswap.tabular.text import well_formed

_THOUGHT = "(?:think(?:ing)?|thoughts?|reasoning|scratchpad|seed:think)"
_MARKER = re.compile(
    # A marker inside a JSON value or backticks is only mentioned.
    r"""(?P<mention>["']\w+["']\s*:\s*"(?:\\.|[^"\\\n])*"(?=\s*[,}])|`[^`\n]{1,40}`)"""
    rf"|(?P<end>[<\[◁]/{_THOUGHT}[>\]▷]|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>"
    r"|assistantfinal|<channel\|>)"
    rf"|^[ \t]*[<\[◁]{_THOUGHT}[>\]▷]|<\|begin_of_thought\|>|<\|channel\|?>(?:analysis|thought)"
    r"|\A(?-i:analysis(?=[A-Z{]))",
    re.I | re.M,
)
# Characters of no width, and the tokens with which a model begins and ends its turn.
_INVISIBLE = re.compile(
    r"[\u200b-\u200d\u2060\ufeff]|<\|start\|>assistant|<[|\uff5c][\w▁]+[|\uff5c]>|</s>|<eos>|<end_of_turn>"
)


def outside_reasoning(content: str) -> str:
    """Return a text without its reasoning, or nothing if the reasoning never ends.

    A chat template may have opened the reasoning, so the first marker can be an end. It is none
    if it stands between spaces or quotes within a line, as a mention does.
    """
    said, start, is_first = "", 0, True
    thinking = False
    for marker in _MARKER.finditer(content):
        if marker["mention"]:
            continue
        if marker["end"] and (thinking or (is_first and not _is_mentioned(marker))):
            start, thinking = marker.end(), False
        elif not (marker["end"] or thinking):
            said, thinking = said + content[start : marker.start()], True
        is_first = False
    return "" if thinking else well_formed(_INVISIBLE.sub("", said + content[start:]).strip())


def _is_mentioned(marker: re.Match[str]) -> bool:
    text, (start, end) = marker.string, marker.span()
    return text[start - 1 : start] in tuple(" \"'“(") and text[end : end + 1] not in ("\n", "")
