"""The tables of a study, each computed when it is first asked for."""

from collections.abc import Collection, Iterator, Mapping
from importlib import import_module

import pandas as pd

from answerswap.analysis.catalogue import TABLES, allowed, lacking
from answerswap.analysis.grid import Grid
from answerswap.errors import InputError, suggest
from answerswap.settings.audit import PANEL_ROWS


class NoSuchTable(InputError, KeyError):
    __str__ = Exception.__str__  # A KeyError would quote its message.


class Tables(Mapping[str, pd.DataFrame]):
    """DataFrames by name. `has` is what `catalogue.features` says of the study."""

    def __init__(self, grid: Grid, has: Collection[str]) -> None:
        self._grid, self._gaps, self._names = grid, lacking(TABLES, has), allowed(TABLES, has)
        self._made: dict[str, pd.DataFrame] = {}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in TABLES:
            raise NoSuchTable("tables", f"no table named {name}{suggest(name, TABLES)}")
        if name in self._gaps:
            raise NoSuchTable("tables", f"the {name} table needs {self._gaps[name]}")
        if name not in self._made:
            table = getattr(import_module(f"answerswap.{TABLES[name].module}"), name)(self._grid)
            # Variants of one monitor are there to be compared, and their mean is no result.
            if self._grid.settings.baseline and "monitor" in table:
                table = table[~table["monitor"].isin(PANEL_ROWS)]
            if self._grid.partial:
                table = table.assign(partial=True)
            self._made[name] = table.reset_index(drop=True)
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"Tables({', '.join(self)})"
