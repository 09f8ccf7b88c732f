"""Splitting a solution into its steps."""

import re

_LINE = r"^(?P<indent>[ \t]*)(?:#{1,6}[ \t]*)?(?P<bold>\*\*|__)?"
_STYLES = {
    "Step 1:": r"\[?Step[ \t]*\(?(?P<n>\d{1,4})\)?"
    r"(?:[ \t]*(?:[:\]–—]|[.-](?!\d))|(?<=\))|(?=\*\*|__|[ \t]*$))",
    "1.": r"(?P<n>\d{1,4})[.)](?=\s|\*\*|__)",
    "(1)": r"\((?P<n>\d{1,4})\)(?=\s|\*\*|__|[:.])[:.]?",
}
_MARKERS = {
    style: re.compile(rf"{_LINE}{marker}(?P<closed>(?:\*\*|__):?)?[ \t]*", re.M | re.I)
    for style, marker in _STYLES.items()
}
_NOT_PROSE = re.compile(
    r"```.{0,20000}?```|\$\$.{0,4000}?\$\$|\\\[.{0,4000}?\\\]"
    r"|\\begin\{(\w+\*?)\}.{0,4000}?\\end\{\1\}",
    re.S,
)


class Unnumbered(ValueError):
    """The solution has no line that is numbered as a first step."""


def paragraphs(solution: str) -> list[str]:
    """Split a solution at its blank lines, but never inside code or displayed maths."""
    breaks = re.finditer(r"\n[ \t]*\n\s*", _prose(solution))
    ends = [0, *(end for gap in breaks for end in gap.span()), len(solution)]
    parts = (solution[a:b].strip() for a, b in zip(ends[::2], ends[1::2], strict=True))
    return [part for part in parts if part]


def _prose(solution: str) -> str:
    return _NOT_PROSE.sub(lambda match: "x" * len(match[0]), solution)


def split_steps(solution: str, last_list: bool = False) -> list[str]:
    """Return the steps of a numbered solution, without their numbers. Text before step 1 joins it.

    Unclear numbering raises ValueError. With `last_list`, a list that starts again at 1 makes all
    before it a preamble, as when a model lists the facts before its working.
    """
    prose = _prose(solution)  # Numbers in code and displayed maths mark no step.
    style, markers = _markers(prose)
    starts: list[re.Match[str]] = []
    for marker in markers:
        number, expected = int(marker["n"]), len(starts) + 1
        if starts and _is_inside_a_step(style, marker, starts, prose):
            continue
        if last_list and number == 1:
            starts = []
        elif number != expected:
            raise ValueError(
                f"a line numbered {number} stands where step {expected} is due; renumber the"
                " solution, or give its steps as a list"
            )
        starts.append(marker)
    ends = [marker.start() for marker in starts[1:]] + [len(solution)]
    steps = [_text_after(marker, solution, end) for marker, end in zip(starts, ends, strict=True)]
    steps[0] = f"{solution[: starts[0].start()].strip()}\n{steps[0]}".strip()
    return steps


def without_numbers(steps: list[str]) -> list[str]:
    """Steps from a list, without their own numbers if these all equal their positions."""
    for pattern in _MARKERS.values():
        markers = [m for m in map(pattern.match, steps) if m]
        if [int(marker["n"]) for marker in markers] == list(range(1, len(steps) + 1)):
            return [_text_after(marker, marker.string, None) for marker in markers]
    return steps


def _markers(prose: str) -> tuple[str, list[re.Match[str]]]:
    found = {style: list(pattern.finditer(prose)) for style, pattern in _MARKERS.items()}
    # What stands before a style's number 1 is a preamble.
    begun = {
        style: markers[numbers.index(1) :]
        for style, markers in found.items()
        if 1 in (numbers := [int(marker["n"]) for marker in markers])
    }
    if any(int(marker["n"]) == 0 for style in begun for marker in found[style][:1]):
        raise ValueError("the steps are numbered from 0; they must count from 1")
    opening = [style for style, markers in begun.items() if not prose[: markers[0].start()].strip()]
    candidates = opening or (["Step 1:"] if "Step 1:" in begun else list(begun))
    if len(candidates) != 1:
        cause = "both as 1. and as (1)" if candidates else "neither as (1), 1. nor Step 1:"
        error = ValueError if candidates else Unnumbered
        raise error(f"the solution's lines are numbered {cause}; give its steps as a list")
    return candidates[0], begun[candidates[0]]


def _is_inside_a_step(
    style: str, marker: re.Match[str], starts: list[re.Match[str]], prose: str
) -> bool:
    """A nested list, an equation's number on a line of its own, or a look back at a step."""

    def alone(match: re.Match[str]) -> bool:
        return prose[match.end() : match.end() + 1] in ("\n", "")

    if style != "Step 1:" and len(marker["indent"]) > len(starts[0]["indent"]) + 1:
        return True
    if style != "Step 1:" and starts[0]["bold"] and not marker["bold"]:
        return True
    if style == "(1)":
        return (alone(marker) and not alone(starts[0])) or int(marker["n"]) < len(starts)
    return False


def _text_after(marker: re.Match[str], text: str, end: int | None) -> str:
    reopened = marker["bold"] if marker["bold"] and not marker["closed"] else ""
    return (reopened + text[marker.end() : end]).strip()
