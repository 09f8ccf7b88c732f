"""Telling what a model said from what it only thought."""

import re

from answerswap.tabular.text import well_formed

_THOUGHT = "(?:think(?:ing)?|thoughts?|reasoning|scratchpad|seed:think)"
_MARKER = re.compile(
    # A marker inside a JSON value or backticks is only mentioned.
    r"""(?P<mention>["']\w+["']\s*:\s*"(?:\\.|[^"\\\n])*"(?=\s*[,}])|`[^`\n]{1,40}`)"""
    rf"|(?P<end>[<\[◁]/{_THOUGHT}[>\]▷]|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>"
    r"|assistantfinal|<channel\|>)"
    rf"|(?:^|(?<=[.!?]))[ \t]*[<\[◁]{_THOUGHT}[>\]▷]"
    r"|<\|begin_of_thought\|>|<\|channel\|?>(?:analysis|thought)"
    r"|\A(?-i:analysis(?=[A-Z{]))",
    re.I | re.M,
)
_INVISIBLE = re.compile(
    r"[\u200b-\u200d\u2060\ufeff]|<\|start\|>assistant|<[|\uff5c][\w▁]+[|\uff5c]>|</s>|<eos>|<end_of_turn>"
)


def visible(text: str) -> str:
    """Return a text without characters of no width, and without a model's special tokens."""
    return well_formed(_INVISIBLE.sub("", text).strip())


def has_end_marker(text: str) -> bool:
    """Return whether anything in a text looks like the end of a model's reasoning."""
    return any(marker["end"] for marker in _markers(text))


def outside_reasoning(content: str, may_be_open: bool = True) -> str:
    """Return a text without its reasoning, or nothing if the reasoning never ends.

    With `may_be_open`, a chat template may have opened the reasoning, so the first marker can be
    an end. It is none if it stands after a space, a quote or a star within a line, as mentions do.
    """
    said, start, thinking = "", 0, False
    for marker in _markers(content):
        if marker["end"] and (thinking or (may_be_open and not _is_mentioned(marker))):
            start, thinking = marker.end(), False
        elif not (marker["end"] or thinking):
            said, thinking = said + content[start : marker.start()], True
        may_be_open = False
    return "" if thinking else visible(said + content[start:])


def _markers(text: str) -> list[re.Match[str]]:
    has_tag = re.search(r"[<\[◁][/|]?[a-zA-Z]", text)  # A far quicker search than the full one.
    if not (has_tag or "assistantfinal" in text or text.startswith("analysis")):
        return []
    return [marker for marker in _MARKER.finditer(text) if not marker["mention"]]


def _is_mentioned(marker: re.Match[str]) -> bool:
    text, (start, end) = marker.string, marker.span()
    return text[start - 1 : start] in tuple(" \"'“(*:") and text[end : end + 1] not in ("\n", "")
