"""The audit report: one page that works offline and can be mailed."""

import base64
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from answerswap.analysis.catalogue import FIGURES, TABLES, skipped
from answerswap.analysis.findings import PLANNED_QUESTIONS
from answerswap.analysis.grid import Grid
from answerswap.bundle import versions
from answerswap.pages.page import render_page
from answerswap.report import cards, formats
from answerswap.report.explorer import explorer_data
from answerswap.report.methods import explained
from answerswap.settings.audit import Settings
from answerswap.traces.trace import Trace


@dataclass(frozen=True)
class Contents:
    """All that a report shows."""

    settings: Settings
    has: Collection[str]  # As `catalogue.features` gives it.
    grid: Grid
    traces: Sequence[Trace]
    verdicts: pd.DataFrame
    intake: pd.DataFrame
    tables: Mapping[str, pd.DataFrame]
    figures: Mapping[str, bytes]  # As SVG.
    models: Sequence[Mapping[str, Any]]  # As `Caller.provenance` gives them.
    inputs: Mapping[str, str] = field(default_factory=dict)  # Each file's hash, by its name.
    claims: Sequence[Mapping[str, Any]] = ()
    warnings: Sequence[str] = ()


def render_report(contents: Contents, with_text: bool = True) -> str:
    """Return the report as HTML. Text that carries a canary is shown only under `share_text`."""
    settings, grid, tables = contents.settings, contents.grid, contents.tables
    canaries = sorted({trace.canary for trace in contents.traces} - {""})
    with_text = with_text and (settings.share_text or not canaries)
    texts = {trace.trace_id: trace for trace in contents.traces if with_text}
    cases = explorer_data(grid, contents.verdicts, texts, list(settings.monitors))

    def rows(table: str) -> list[dict[str, Any]]:
        return tables[table].to_dict("records")

    def indexed(table: str) -> dict[tuple[Any, ...], dict[str, Any]]:
        return {tuple(row[key] for key in TABLES[table].keys): row for row in rows(table)}

    drawn = {
        name: svg for name, svg in contents.figures.items() if len(tables[FIGURES[name].tables[0]])
    }
    filters = (formats.points, formats.percent, formats.brief, formats.p_value, cards.spelt_out)
    helpers = (rows, indexed, explained, formats.interval, cards.accuracy_tone, cards.headline_tone)
    values = (
        vars(contents)
        | {helper.__name__: helper for helper in helpers}
        | {
            "cases": cases,
            "cards": cards.Cards(grid, tables, contents.verdicts),
            "planned_questions": PLANNED_QUESTIONS,
            "figures": [
                (n, FIGURES[n].caption, base64.b64encode(svg).decode()) for n, svg in drawn.items()
            ],
            "skipped": skipped(contents.has, tables=False),
            "withheld": not with_text,
            "intake": contents.intake.to_dict("records"),
            "label_sources": grid.traces["label_source"].value_counts().sort_index().to_dict(),
            "canaries": canaries if with_text else [],
            "versions": versions(),
        }
    )
    template = Path(__file__).with_suffix(".html")
    return render_page(template, cases, {f.__name__: f for f in filters}, **values)
