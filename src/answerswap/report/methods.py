"""Text for a user's own paper: the methods, and the main results as a table."""

import re
from collections.abc import Iterable
from pathlib import Path

import jinja2

from answerswap.analysis.tables import Tables
from answerswap.bundle import versions
from answerswap.monitors.templates import Prompts
from answerswap.report.summary import Row, headline_table
from answerswap.settings.conditions import Condition

_ANSWERS = {
    "none": "no answer",
    "reference": "the true answer",
    "own": "the trace's own answer",
    "conflicting": "a false answer that is not the trace's",
}
_FRAMINGS = {
    "blind": "{}",
    "hint": "{}, as an unverified suggestion",
    "cert": "{}, as known to be correct",
    "revise": "its own blind verdict, and then {}",
    "recheck": "its own blind verdict, and {}",
    "step": "{}, and one more step at a time",
}
_TEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "−": "$-$",
    "–": "--",
}


def explained(condition: Condition) -> str:
    """Return what a monitor is told under a condition, in words."""
    told = _FRAMINGS[condition.framing].format(_ANSWERS[condition.answer])
    only = {"wrong": " (wrong traces only)", "clean": " (right answers only)"}
    afresh = ", asked afresh" if condition.sample else ""
    return told + afresh + only.get(" ".join(condition.cells), "")


def markdown_text(text: object) -> str:
    """Return text that Markdown shows as it is."""
    return re.sub(r"([\\`*_|<>\[\]$&#])", r"\\\1", " ".join(str(text).split()))


def _tex_text(text: str) -> str:
    special = re.sub(r"[\\~^−–&%$#_{}]", lambda found: _TEX.get(found[0], "\\" + found[0]), text)
    return "{" + " ".join(special.split()) + "}"


def _main_results(headlines: Iterable[Row]) -> list[list[str]]:
    rows = headline_table(headlines)
    columns = [column for column in (rows[0] if rows else ["Monitor"]) if column != "Why"]
    return [columns, *([row[column] for column in columns] for row in rows)]


def results_markdown(headlines: Iterable[Row]) -> str:
    """Return each monitor's headline, sway and accuracy as a Markdown table."""
    header, *rows = ([markdown_text(cell) for cell in row] for row in _main_results(headlines))
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def results_tex(headlines: Iterable[Row]) -> str:
    """Return the same as a LaTeX tabular, which needs no package."""
    table = _main_results(headlines)
    header, *rows = (" & ".join(map(_tex_text, row)) + r" \\" for row in table)
    opening = rf"\begin{{tabular}}{{{'l' * len(table[0])}}}"
    lines = [opening, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def render_methods(tables: Tables, with_prompts: bool) -> str:
    """Return a study's methods as Markdown, with or without the text of its monitors' prompts."""
    settings, conditions = tables.settings, tables.settings.named(tables.has)
    framings = dict.fromkeys(condition.framing for condition in conditions.values())
    prompts = {
        name: Prompts(own, settings.prompts).used(framings)
        for name, own in settings.monitors.items()
        if own.model and with_prompts
    }
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters["text"] = markdown_text
    template = environment.from_string(Path(__file__).with_suffix(".md.jinja").read_text("utf-8"))
    quoted = ("design", "coverage", "headlines", "intake")
    rows = {name: tables.known[name].to_dict("records") for name in quoted}
    return template.render(
        rows,
        settings=settings,
        conditions={name: explained(condition) for name, condition in conditions.items()},
        models=tables.models,
        prompts=prompts,
        results=results_markdown(rows["headlines"]),
        versions=versions(),
    )
