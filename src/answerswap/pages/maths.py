"""Text with LaTeX in it, as plain data that a page turns into text nodes and MathML."""

import html
import re
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

_FORMULA = re.compile(
    r"\$\$(?P<block>.{1,4000}?)\$\$|\\\[(?P<bracketed>.{1,4000}?)\\\]"
    r"|(?P<environment>\\begin\{(?P<name>align\*?|equation\*?)\}.{1,4000}?\\end\{(?P=name)\})"
    r"|\\\((?P<parenthesised>.{1,1000}?)\\\)"
    # Pandoc's rule, which leaves "$5 and $6" alone.
    r"|(?<![\\$])\$(?P<inline>[^\s$](?:[^$\n]{0,1000}[^\s$\\])?)\$(?!\d)",
    re.S,
)
# Presentation only: no link, style or handler gets through.
_ATTRIBUTES = {"display", "mathvariant", "stretchy", "linethickness", "accent", "width"}


def with_maths(text: str) -> list[Any]:
    """Strings, and `[tag, attributes, *children]` for each formula that can be read."""
    parts: list[Any] = []
    position = 0
    for match in _FORMULA.finditer(text):
        inline = match["inline"] or match["parenthesised"]
        latex = inline or match["block"] or match["bracketed"] or match["environment"]
        if formula := _formula(latex, "inline" if inline else "block"):
            parts += [text[position : match.start()], formula]
            position = match.end()
    return [part for part in (*parts, text[position:]) if part]


@lru_cache(maxsize=20_000)
def _formula(latex: str, display: str) -> list[Any] | None:
    try:
        # A macro can expand without end, so a formula that defines one stays as written.
        if not re.search(r"\\(?:(?:re)?new(?:command|environment)|def|Declare)", latex):
            return _tree(convert_to_element(latex, display=display))
    except Exception:  # The converter has no common base for what broken LaTeX raises.
        pass
    return None


def _tree(element: Element) -> list[Any]:
    attributes = {name: value for name, value in element.items() if name in _ATTRIBUTES}
    text = [html.unescape(element.text)] if element.text else []
    return [element.tag, attributes, *text, *map(_tree, element)]
