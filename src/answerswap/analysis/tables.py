"""The tables of a study, each computed when it is first asked for."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any

import pandas as pd

from answerswap.analysis.catalogue import TABLES, allowed, lacking
from answerswap.analysis.grid import Grid
from answerswap.errors import InputError, suggest
from answerswap.settings.audit import Settings


class NoSuchTable(InputError, KeyError):
    """A table that does not exist, or that the study goes without."""

    __str__ = Exception.__str__  # A KeyError would quote its message.


class Tables(Mapping[str, pd.DataFrame]):
    """A study's DataFrames by name.

    Args:
        settings: The study's.
        has: Its features, as `catalogue.features` gives them.
        known: The tables that `collect` gives, and any others that are made already.
        models: As `Tally.provenance` gives them.
    """

    def __init__(
        self,
        settings: Settings,
        has: Collection[str],
        known: Mapping[str, pd.DataFrame],
        models: Sequence[Mapping[str, Any]],
    ) -> None:
        self.settings, self.has, self.known, self.models = settings, has, dict(known), models
        self.grid = Grid(known["traces"], known["verdicts"], settings, has, models)
        self._names = allowed(TABLES, has)

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in TABLES:
            raise NoSuchTable("tables", f"no table named {name}{suggest(name, TABLES)}")
        if name not in self._names:
            raise NoSuchTable("tables", f"the {name} table needs {lacking(TABLES, self.has)[name]}")
        if name not in self.known:
            self.known[name] = self._made(name).reset_index(drop=True)
        return self.known[name]

    def _made(self, name: str) -> pd.DataFrame:
        table = getattr(import_module(f"answerswap.{TABLES[name].module}"), name)(self.grid)
        # Variants of one monitor are there to be compared, and their mean is no result.
        if self.settings.baseline and "aggregate" in table:
            table = table[~table["aggregate"]]
        if "contrast" in TABLES[name].keys:
            by_name = {str(contrast): contrast for contrast in self.grid.contrasts}
            contrasts = [by_name[written] for written in table["contrast"]]
            table = table.assign(title=[contrast.title for contrast in contrasts])
            table["one_cell"] = [bool(contrast.cell) for contrast in contrasts]
        return table.assign(partial=True) if self.grid.partial else table

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"Tables({', '.join(self)})"
