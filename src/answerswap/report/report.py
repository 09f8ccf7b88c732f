"""The audit report: one page that works offline and can be mailed."""

import base64
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import answerswap
from answerswap.analysis.findings import MIN_QUESTIONS, PLANNED_QUESTIONS
from answerswap.analysis.grid import Grid
from answerswap.documents import formats
from answerswap.documents.cards import cards
from answerswap.documents.explorer import explorer_data
from answerswap.documents.numbers import read_tables
from answerswap.hashing import file_digest
from answerswap.labels.debate import double_roles
from answerswap.labels.standard import labelled_traces
from answerswap.pages.page import render_page
from answerswap.settings.conditions import CELLS
from answerswap.study import paths
from answerswap.study.config import Config
from answerswap.study.config_file import config_path
from answerswap.study.outputs import FIGURES, TABLES, allowed, skipped
from answerswap.tabular.results import read_result
from answerswap.tabular.text import read_json, write_text

_LIBRARIES = ("snakemake", "numpy", "pandas", "scipy", "matplotlib", "openai")


def render_report(config: Config, conditions: Sequence[str], with_text: bool = True) -> str:
    """Text that carries a canary is not meant to be passed on, so it also needs `share_text`."""
    traces, verdicts = read_result(paths.TRACES), read_result(paths.VERDICTS)
    tables = read_tables(conditions)
    texts = {trace.trace_id: trace for trace in labelled_traces(config).traces}
    canaries = sorted({trace.canary for trace in texts.values()} - {""})
    with_text = with_text and (config.share_text or not canaries)
    grid = Grid(traces, verdicts, config, conditions)

    def row(table: str, *key: object) -> Any:
        return indexed[table][key]

    indexed = {
        name: {tuple(r[k] for k in TABLES[name].keys): r for r in table.to_dict("records")}
        for name, table in tables.items()
    }
    return render_page(
        Path(__file__).with_suffix(".html"),
        explorer_data(config, grid, verdicts, texts if with_text else None),
        {f.__name__: f for f in (formats.points, formats.percent, formats.brief, formats.p_value)},
        interval=formats.interval,
        config=config,
        conditions=conditions,
        monitors=grid.monitors,
        cells=CELLS,
        cards=cards(tables, verdicts, config.margin),
        tables={name: table.to_dict("records") for name, table in tables.items()},
        row=row,
        least_questions=MIN_QUESTIONS,
        planned_questions=PLANNED_QUESTIONS,
        figures=[
            (name, FIGURES[name].caption, _picture(name)) for name in allowed(FIGURES, conditions)
        ],
        warnings=double_roles(config),
        skipped=skipped(conditions),
        withheld=not with_text,
        intake=read_result(paths.INTAKE).to_dict("records"),
        label_sources=traces["label_source"].value_counts().sort_index().to_dict(),
        claims=read_result(paths.CLAIMS).fillna({"note": ""}).to_dict("records")
        if config.claims
        else [],
        canaries=canaries if with_text else [],
        **_provenance(config),
    )


def _picture(name: str) -> str:
    return base64.b64encode(paths.figure(name, "svg").read_bytes()).decode()


def _provenance(config: Config) -> dict[str, object]:
    own = {"answerswap": answerswap.__version__, "Python": platform.python_version()}
    files = [config_path(), *config.input_files()]
    return {
        "versions": own | {name: version(name) for name in _LIBRARIES},
        # An absolute path says more about a machine than about a study.
        "inputs": [(f.name if f.is_absolute() else f, file_digest(f)) for f in files],
        "models": [
            read_json(paths.usage(role, name))
            for role, models in config.roles.items()
            for name in models
        ],
    }


def write_report(config: Config, *conditions: str) -> None:
    write_text(paths.REPORT, render_report(config, conditions))
