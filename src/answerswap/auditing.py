"""The audit as a function: traces and monitors in, headlines, tables and a report out."""

import sys
import warnings
from collections.abc import Mapping, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from answerswap.analysis.catalogue import FIGURES, allowed, lacking
from answerswap.analysis.tables import Tables
from answerswap.calls.session import Session
from answerswap.calls.store import Store
from answerswap.collecting import collect
from answerswap.errors import InputError, suggest
from answerswap.monitors.monitor import Row, every_pair, monitor, rows_of
from answerswap.preparing import Prepared, prepare, settings_and_source, store_in
from answerswap.report.summary import headline_lines, headline_table
from answerswap.settings.audit import Analysis, Settings
from answerswap.tabular.table import Table
from answerswap.tabular.text import write_text
from answerswap.verdicts.recorded import REQUIRED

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
        store: Store | None = None,
    ) -> None:
        self._prepared, self._store, settings = prepared, store, prepared.settings
        live = rows if settings.monitors else None
        collected = collect(prepared.intake, prepared.conditions, live, prepared.recorded)
        self.traces, self.verdicts, self.intake = collected.values()
        self.tables = Tables(settings, prepared.features, collected, models)
        self.partial = bool(self.tables.grid.partial)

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
        if gap := lacking(FIGURES, self.tables.has).get(name):
            raise InputError("figure", f"the {name} figure needs {gap}")
        spec, settings = FIGURES[name], self._prepared.settings
        draw = getattr(import_module(f"answerswap.figures.{spec.module}"), name)
        options = {key: getattr(settings, key) for key in spec.settings}
        return draw(*(self.tables[table] for table in spec.tables), **options)

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write the report, which is one HTML page that works offline."""
        from answerswap.report.report import render_report  # Slow to import.

        figures = {n: self.figure(n).encoded("svg") for n in allowed(FIGURES, self.tables.has)}
        write_text(Path(path), render_report(self.tables, self._prepared.intake, figures))

    def save_replies(self, folder: str | PathLike[str]) -> None:
        """Write the replies of an audit that had no `cache` to a folder, which can then be one."""
        if self._store:
            self._store.save(folder)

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
    store = store_in(cache, prepared.settings)
    pairs = every_pair(prepared.intake.traces, prepared.conditions)
    works = [monitor(n, prepared.settings, store).work(pairs) for n in prepared.settings.monitors]
    with Session([work.callers[0] for work in works]) as session:
        outcomes = session.run(*works)
    rows, models = [], []
    for work, done in zip(works, outcomes, strict=True):
        rows += rows_of(work, done)
        models.append(work.callers[0].tally.provenance(done.out_of_budget))
        for note in filter(None, [models[-1]["unusable"], done.out_of_budget]):
            print(note, file=sys.stderr)
    result = Audit(prepared, rows, models, store)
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
