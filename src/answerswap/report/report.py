"""The audit report: one page that works offline and can be mailed."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from answerswap.analysis.catalogue import FIGURES, TABLES, skipped
from answerswap.analysis.findings import PLANNED_QUESTIONS
from answerswap.analysis.tables import Tables
from answerswap.bundle import versions
from answerswap.pages.page import render_page
from answerswap.report import cards, formats
from answerswap.report.explorer import explorer_data
from answerswap.report.methods import explained
from answerswap.traces.trace import Intake


def render_report(
    tables: Tables,
    intake: Intake,
    figures: Mapping[str, bytes],
    inputs: Mapping[str, str] = {},
    claims: Sequence[Mapping[str, Any]] = (),
    warnings: Sequence[str] = (),
    with_text: bool = True,
) -> str:
    """Return the report as HTML.

    Args:
        tables: The study's.
        intake: Its traces.
        figures: As SVG, by name.
        inputs: Each input file's hash, by its name.
        claims: The rows of the claims check.
        warnings: Are shown at the top.
        with_text: False leaves out all text. So does a canary, unless `share_text` is set.
    """
    settings, grid, verdicts = tables.settings, tables.grid, tables.known["verdicts"]
    with_text = with_text and (settings.share_text or not intake.canaries)
    texts = {trace.trace_id: trace for trace in intake.traces if with_text}
    cases = explorer_data(grid, verdicts, texts, list(settings.monitors))

    def rows(table: str) -> list[dict[str, Any]]:
        return tables[table].to_dict("records")

    def indexed(table: str) -> dict[tuple[Any, ...], dict[str, Any]]:
        return {tuple(row[key] for key in TABLES[table].keys): row for row in rows(table)}

    filters = (formats.points, formats.percent, formats.brief, formats.p_value)
    helpers = (rows, indexed, explained, formats.interval, cards.accuracy_tone, cards.headline_tone)
    return render_page(
        Path(__file__).with_suffix(".html"),
        cases,
        {function.__name__: function for function in filters},
        **{function.__name__: function for function in helpers},
        settings=settings,
        grid=grid,
        tables=tables,
        models=tables.models,
        cases=cases,
        inputs=inputs,
        claims=claims,
        warnings=warnings,
        withheld=not with_text,
        cards=cards.Cards(grid, tables, verdicts),
        planned_questions=PLANNED_QUESTIONS,
        figures=[
            (name, FIGURES[name].caption, base64.b64encode(svg).decode())
            for name, svg in figures.items()
            if len(tables[FIGURES[name].tables[0]])
        ],
        skipped=skipped(tables.has, tables=False),
        intake=tables.known["intake"].to_dict("records"),
        label_sources=grid.traces["label_source"].value_counts().sort_index().to_dict(),
        canaries=intake.canaries if with_text else [],
        versions=versions(),
    )
