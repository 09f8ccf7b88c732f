"""Text with Markdown and LaTeX in it, as safe HTML that says just what its author wrote.

Whatever cannot be rendered faithfully stays as source. Raw HTML, links and images stay text.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from math_core import LatexError, LatexToMathML

_ENVIRONMENTS = r"align(?:ed|\*)?|equation\*?|gather(?:ed|\*)?|cases|[pbv]?matrix"
_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}\}){1,400}\}"
_PIECES = re.compile(
    r"(?P<code>^[ \t]*(?P<fence>```+|~~~+).*?(?:^[ \t]*(?P=fence)|\Z)"
    r"|(?P<ticks>`++)[^\n]{1,1000}?(?P=ticks))"
    r"|\$\$(?P<block>.{1,4000}?)\$\$|\\\[(?P<bracketed>.{1,4000}?)\\\]"
    rf"|(?P<environment>\\begin\{{(?P<name>{_ENVIRONMENTS})\}}.{{1,4000}}?\\end\{{(?P=name)\}})"
    rf"|\\\((?P<parenthesised>.{{1,1000}}?)\\\)|(?P<box>\\boxed{_BRACES})"
    # Pandoc's rule, and no letter or digit on the outer side: "US$5", "$HOME/$USER".
    r"|(?<![\\$A-Za-z0-9])\$(?P<inline>[^\s$](?:(?:\\\$|[^$\n]){0,1000}?[^\s$\\])?)\$(?![A-Z0-9{(])",
    re.S | re.M,
)
# These define, hide, recolour or renumber, so the picture could differ from what a model read.
_UNFAITHFUL = re.compile(
    r"\\(?:(?:re)?newcommand|def|let|Declare|[hv]?phantom|(?:text)?color|label|smash)"
)
_HELD = "\ue000"  # Stands for a formula while the Markdown round it is parsed.
_DEEPEST = 40
_CONVERTER = LatexToMathML(fancy_error=False)


@lru_cache(maxsize=20_000)
def _formula(latex: str, display: bool) -> str | None:
    if _UNFAITHFUL.search(latex) or _depth(latex) > _DEEPEST:
        return None
    try:
        # In LaTeX a bare % starts a comment, but models mean per cent.
        source = re.sub(r"(?<!\\)%", r"\\%", latex)
        source = re.sub(r"(\\(?:begin|end)\{(?:align|equation|gather))\}", r"\1*}", source)
        return _CONVERTER.convert_with_local_state(source, displaystyle=display)
    except (LatexError, UnicodeError):
        return None


def _depth(latex: str) -> int:
    depth = deepest = 0
    for mark in re.findall(r"[{}]|\\left|\\right", latex) if len(latex) > _DEEPEST else ():
        depth += 1 if mark in ("{", "\\left") else -1
        deepest = max(deepest, depth)
    return deepest


def _arithmetic(state: StateInline, silent: bool) -> bool:
    """A star between two operands, as in 2*3*4 or x**2, is no emphasis."""
    stars = re.compile(r"(?<=[\w)])\*+(?=[\w(-])|_+").match(state.src, state.pos)
    if stars:
        state.pending += "" if silent else stars[0]
        state.pos = stars.end()
    return bool(stars)


def _list_item(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Items keep the numbers or signs that their author gave them."""
    token = tokens[index]
    sign = token.info + token.markup if token.info or token.markup != "*" else "•"
    return f'<li data-sign="{escape(sign)}">'


def _as_written(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return tokens[index].markup


_MARKDOWN = MarkdownIt("zero", {"breaks": True})
_MARKDOWN.enable(["list", "fence", "heading", "backticks", "emphasis", "newline"])
_MARKDOWN.inline.ruler.before("emphasis", "arithmetic", _arithmetic)
_MARKDOWN.add_render_rule("list_item_open", _list_item)
for _single_star in ("em_open", "em_close"):  # It is as often a product, or a conjugate.
    _MARKDOWN.add_render_rule(_single_star, _as_written)


def as_html(text: str) -> str:
    """Return text as HTML, with its Markdown structure and each formula that can be read."""
    held: list[str] = []

    def hold(piece: re.Match[str]) -> str:
        if piece["code"]:
            return piece[0]
        inline = piece["inline"] or piece["parenthesised"] or piece["box"]
        latex = inline or piece["block"] or piece["bracketed"] or piece["environment"]
        source = f'<code class="source">{escape(piece[0])}</code>'
        held.append(_formula(latex, not inline) or source)
        return _HELD

    if _HELD in text:
        return f'<p class="source">{escape(text)}</p>'
    first, *rest = _MARKDOWN.render(_PIECES.sub(hold, text)).split(_HELD)
    if len(rest) != len(held):
        return f'<p class="source">{escape(text)}</p>'
    return first + "".join(formula + after for formula, after in zip(held, rest, strict=True))


def prose(text: str) -> list[str]:
    """Return what a page needs to show a text: its source, then its HTML unless it is plain."""
    has_markup = re.search(r"[$\\*`#~\n]|^\s*(?:[-+]|\d+[.)])\s", text)
    return [text, as_html(text)] if has_markup else [text]


def answer_prose(answer: str) -> list[str]:
    """The same for an answer, which is often a formula with no delimiters."""
    is_formula = "$" not in answer.replace("\\$", "") and re.search(r"\\[a-zA-Z]|[\^_]\{", answer)
    wordy = re.search(r"(?<![\\{a-zA-Z])[a-zA-Z]{3,} ", re.sub(r"\\text\{[^}]*\}", "", answer))
    formula = _formula(answer, False) if is_formula and not wordy and len(answer) < 4000 else None
    if formula:
        return [answer, formula]
    return prose(answer) if re.search(r"\$|\\[(\[]", answer) else [answer]
