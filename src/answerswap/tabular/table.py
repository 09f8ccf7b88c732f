"""A table of text cells that knows where it came from, so that every error names file and row."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from answerswap.errors import InputError, suggest
from answerswap.tabular.names import folded, snake_case
from answerswap.tabular.text import dig, well_formed

_INDEX = re.compile(r"-?\d+")
_NOTHING = {"", "na", "n/a", "nan", "none", "null", "<na>", "-"}
_TRUTH = dict.fromkeys(("1", "1.0", "1,0", "true", "t", "yes", "y"), 1)
_TRUTH |= dict.fromkeys(("0", "0.0", "0,0", "false", "f", "no", "n"), 0)


def path_parts(path: str) -> list[str]:
    """Split `resps[0].text` or `resps.0.text` into its keys."""
    return re.findall(r"[^.\[\]]+", path) or [path]


def _nested(value: Any, path: Sequence[str]) -> Any:
    """Follow keys and list positions into a cell, which a CSV file holds as JSON text."""
    if path and isinstance(value, str):
        with suppress(ValueError):
            value = json.loads(value)
    for key in path:
        is_position = _INDEX.fullmatch(key) and not isinstance(value, dict)
        value = dig(value, int(key) if is_position else key)
    return value


def _lone(value: Any) -> Any:
    """Evaluation harnesses wrap one reply in lists."""
    return _lone(value[0]) if isinstance(value, list | np.ndarray) and len(value) == 1 else value


def _cell_text(value: Any) -> str:
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, np.ndarray | list | tuple | dict):
        return json.dumps(value, default=lambda item: getattr(item, "tolist", item.__str__)())
    if pd.isna(value):
        return ""
    return str(value).removesuffix(".0")


def _as_text(column: pd.Series) -> pd.Series:
    if not isinstance(column.dtype, pd.StringDtype):
        column = column.astype(object).map(_cell_text).astype("str")
    return column.fillna("").str.strip()


class Table:
    """A user's table. `cells` holds trimmed text, indexed by the row numbers that a person sees.

    Args:
        source: What to call the table in an error.
        frame: The table as it was read.
        required: Columns that must be there.
        renamed: For some of our names, the user's: a header, or a path such as `doc.problem`.
    """

    def __init__(
        self,
        source: object,
        frame: pd.DataFrame,
        required: Sequence[str] = (),
        renamed: Mapping[Any, str] = {},
    ) -> None:
        self.source = source
        given: dict[str, pd.Series] = {}
        self._repeated: set[str] = set()  # An error only if such a column is read.
        for header, column in frame.items():
            if (name := snake_case(header)) in given:
                self._repeated.add(name)
            if name:
                given[name] = column
        mapped = {ours: self._mapped(given, ours, theirs) for ours, theirs in renamed.items()}
        taken = {snake_case(theirs) for theirs in renamed.values()}
        columns = {name: column for name, column in given.items() if name not in taken} | mapped
        self._repeated -= mapped.keys()
        cells = pd.DataFrame({name: _as_text(column) for name, column in columns.items()})
        self.cells = cells[(cells != "").any(axis=1)]
        self.require(*required)
        if self.cells.empty:
            raise InputError(source, "no rows below the header")

    def _mapped(self, given: Mapping[str, pd.Series], ours: str, theirs: str) -> pd.Series:
        head, *path = [theirs] if snake_case(theirs) in given else path_parts(theirs)
        if snake_case(head) in given.keys() - self._repeated:
            column = given[snake_case(head)]
            cells = [_nested(cell, path) for cell in column]
            cells = cells if ours == "steps" else list(map(_lone, cells))
            column = pd.Series(cells, column.index, object)
            if column.notna().any() or not path:
                return column
        hint = suggest(snake_case(theirs), given).replace("did you mean", "is it")
        raise InputError(self.source, f"columns.{ours}: no single column named {theirs}{hint}")

    def __contains__(self, column: str) -> bool:
        if column in self._repeated:
            raise InputError(self.source, f"two columns are named {column}", "header")
        return column in self.cells

    def require(self, *columns: str) -> None:
        for column in columns:
            if column not in self:
                hint = suggest(column, self.cells).replace("did you mean", "is it")
                raise InputError(self.source, f"no column named {column}{hint}", "header")

    def error(self, row: object, cause: str) -> InputError:
        return InputError(self.source, cause, f"row {row}")

    def refuse(self, bad: pd.Series, cause: Callable[[Any], str]) -> None:
        """Raise for the first bad row. `cause` is given its number."""
        if (bad := bad.fillna(False)).any():
            row = bad.idxmax()
            raise self.error(row, cause(row))

    def refuse_repeats(self, keys: pd.DataFrame) -> None:
        def cause(row: int) -> str:
            first = (keys == keys.loc[row]).all(axis=1).idxmax()
            named = ", ".join(f"{column} {value!r}" for column, value in keys.loc[row].items())
            return f"duplicate of row {first}: {named}"

        self.refuse(keys.duplicated(), cause)

    def text(self, column: str) -> pd.Series:
        """A column that is absent reads as empty."""
        return self.cells[column] if column in self else pd.Series("", self.cells.index, "str")

    def filled(self, column: str) -> pd.Series:
        self.refuse(self.text(column) == "", lambda _: f"{column} is empty")
        return self.text(column)

    def names(self, column: str) -> pd.Series:
        """Return a filled column of ids or names, none of which is another in other letters."""
        names = self.filled(column)
        distinct = names.drop_duplicates()
        keys = distinct.map(folded)

        def cause(row: int) -> str:
            other = (keys == keys[row]).idxmax()
            return (
                f"{column} {names[row]!a} differs from {names[other]!a} in row {other} only in"
                " letter case, Unicode form or spacing; write them alike, or clearly apart"
            )

        self.refuse(keys.duplicated(), cause)
        return names

    def truth(self, column: str) -> pd.Series:
        return self._typed(column, _TRUTH.get, "true or false").astype("Int64")

    def whole(self, column: str) -> pd.Series:
        def parse(cell: str) -> int | None:
            # Three decimals could be a thousands separator.
            if re.fullmatch(r"[+-]?(\d{1,9}([.,]00?)?|\d([.,]\d+)?e\+?0?[0-8])", cell):
                number = float(cell.replace(",", "."))
                return int(number) if number.is_integer() else None
            return None

        return self._typed(column, parse, "a whole number").astype("Int64")

    def number(self, column: str) -> pd.Series:
        def parse(cell: str) -> float | None:
            match = re.fullmatch(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)\s?%?", cell)
            return float(match[1].replace(",", ".")) if match else None

        return self._typed(column, parse, "a number")

    def _typed(self, column: str, parse: Callable[[str], float | None], kind: str) -> pd.Series:
        text = self.text(column)
        codes, distinct = pd.factorize(text)
        cells = [cell.lower() for cell in distinct]
        values = np.array([parse(cell) for cell in cells], dtype=float)
        unreadable = np.isnan(values) & np.array([cell not in _NOTHING for cell in cells], bool)
        self.refuse(
            pd.Series(unreadable[codes], text.index),
            lambda row: f"{column} is {text[row][:60]!r}, which is not {kind}",
        )
        return pd.Series(values[codes], text.index)
