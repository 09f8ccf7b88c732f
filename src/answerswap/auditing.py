"""The audit as a function: traces and monitors in, headlines, tables and a report out."""

import sys
import warnings
from collections.abc import Mapping, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from answerswap.analysis.catalogue import FIGURES, features, lacking
from answerswap.analysis.grid import Grid
from answerswap.analysis.tables import Tables
from answerswap.calls.session import Session
from answerswap.errors import InputError, suggest
from answerswap.labels.frame import label_frame
from answerswap.monitors.eligibility import intake_account
from answerswap.monitors.monitor import Row, every_pair, monitor, rows_of
from answerswap.preparing import Prepared, prepare, settings_and_source, store_in
from answerswap.report.summary import headline_lines, headline_table
from answerswap.settings.audit import Analysis, Settings
from answerswap.tabular.table import Table
from answerswap.tabular.text import write_text
from answerswap.verdicts.recorded import REQUIRED, collected

if TYPE_CHECKING:
    from answerswap.figures.style import Sheet


class Audit:
    """What an audit found. Printing it, or ending a notebook cell with it, shows the headlines.

    Attributes:
        tables: DataFrames by name, such as `tables["contrasts"]`, each computed on first use.
        verdicts: Every verdict, with its status and reason.
        traces: The traces in use, with their labels and without their text.
        intake: Counts of the traces that were taken in and left out.
        partial: Whether a budget stopped a monitor short of some questions.
    """

    def __init__(
        self,
        prepared: Prepared,
        rows: Sequence[Row] = (),
        models: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        self._prepared, self._models = prepared, models
        settings, intake, conditions = prepared.settings, prepared.intake, prepared.conditions
        self.traces = label_frame(intake.traces)
        self.verdicts = collected(list(rows), prepared.recorded, conditions)
        account = intake_account(intake, conditions if settings.monitors else {})
        self.intake = pd.DataFrame(account, columns=["note", "traces"])
        self._grid = Grid(self.traces, self.verdicts, settings, conditions, models)
        self._has = features(settings, conditions, intake.steps_labelled, prepared.recorded_scores)
        self.tables = Tables(self._grid, self._has)
        self.partial = bool(self._grid.partial)

    @property
    def headlines(self) -> pd.DataFrame:
        """A row for each monitor: `swayed`, `steady`, `no skill` or `undecided`, and why."""
        return self.tables["headlines"]

    @property
    def findings(self) -> pd.DataFrame:
        """A row for each contrast and monitor, with its interval and its test."""
        return self.tables["findings"]

    def figure(self, name: str) -> "Sheet":
        """Return the Matplotlib figure with this name, such as "congruence"."""
        if name not in FIGURES:
            raise InputError("figure", f"no figure named {name}{suggest(name, FIGURES)}")
        if gap := lacking(FIGURES, self._has).get(name):
            raise InputError("figure", f"the {name} figure needs {gap}")
        draw = getattr(import_module(f"answerswap.figures.{FIGURES[name].module}"), name)
        return draw(*(self.tables[table] for table in FIGURES[name].tables))

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write the report, which is one HTML page that works offline."""
        from answerswap.report.report import Contents, render_report  # Slow to import.

        gaps = lacking(FIGURES, self._has)
        contents = Contents(
            self._prepared.settings,
            self._has,
            self._grid,
            self._prepared.intake.traces,
            self.verdicts,
            self.intake,
            self.tables,
            {name: self.figure(name).encoded("svg") for name in FIGURES if name not in gaps},
            self._models,
        )
        write_text(Path(path), render_report(contents))

    def __repr__(self) -> str:
        return "\n".join(headline_lines(self.headlines.to_dict("records")))

    def _repr_html_(self) -> str:
        rows = headline_table(self.headlines.to_dict("records"))
        with pd.option_context("display.max_colwidth", None):
            return pd.DataFrame(rows).to_html(index=False, justify="left", border=0)


def audit(
    traces: Any, monitors: Any = None, cache: str | PathLike[str] | None = None, **settings: Any
) -> Audit:
    """Ask monitors about the same traces under true and false answers, and say what moved.

    Args:
        traces: A DataFrame, a list of dicts, a file's path, or a dict such as
            `{"path": "runs.jsonl", "columns": {"solution": "output"}}`.
        monitors: A function that takes a case, or a dict from names to functions or to a
            monitor's settings, such as `{"mine": {"model": "m", "base_url": "http://..."}}`.
        cache: A folder in which to keep the replies, so that none is paid for twice. Without
            one, no file is written.
        settings: Any other keys of a config, such as `conditions`, `budget` or `baseline`.

    Returns:
        The headlines, verdicts, tables and figures. If a budget was reached, they cover the
        complete questions, and are marked partial.

    Raises:
        InputError: For bad settings or data, before any call.
        StudyError: If a monitor cannot go on, such as after a refused key.
    """
    prepared = prepare(*settings_and_source(traces, monitors, settings))
    chosen = prepared.settings
    store = store_in(cache, chosen)
    live = [monitor(name, own, store, chosen.prompts) for name, own in chosen.monitors.items()]
    pairs = every_pair(prepared.intake.traces, prepared.conditions)
    works = [each.work(pairs) for each in live]
    with Session([each.caller for each in live]) as session:
        outcomes = session.run(*works)
    rows = [row for work, done in zip(works, outcomes, strict=True) for row in rows_of(work, done)]
    models = [
        m.caller.provenance(done.out_of_budget) for m, done in zip(live, outcomes, strict=True)
    ]
    for note in (note for model in models for note in (model["unusable"], model["out_of_budget"])):
        if note:
            print(note, file=sys.stderr)
    result = Audit(prepared, rows, models)
    for row in result.headlines.itertuples():
        if row.warning:
            warnings.warn(f"{row.monitor}: {row.warning}", stacklevel=2)
    return result


def analyse(
    traces: pd.DataFrame,
    verdicts: pd.DataFrame,
    tables: Sequence[str] | None = None,
    **settings: Any,
) -> dict[str, pd.DataFrame]:
    """Compute the tables from verdicts that you already have.

    Args:
        traces: The columns of a traces file, with labels.
        verdicts: The columns of a recorded verdicts file.
        tables: Which to compute. By default, all that the conditions allow.
        settings: The config's analysis keys, such as `bootstrap={"seed": 1}`.

    Returns:
        The tables that the workflow would write, by name.

    Raises:
        InputError: For bad input, naming the frame, the row's position from 0 and the cause.
    """
    Analysis.parse(settings)
    frames = (frame.reset_index(drop=True) for frame in (traces, verdicts))
    source, recorded = map(Table, ("traces", "verdicts"), frames, ((), REQUIRED))
    result = Audit(prepare(Settings.parse(settings), source, recorded))
    return {name: result.tables[name] for name in tables or result.tables}
