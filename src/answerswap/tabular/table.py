"""A table of text cells that knows where it came from, so that every error names file and row."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from answerswap.study.errors import InputError, suggest

_NOTHING = {"", "na", "n/a", "nan", "none", "null", "<na>", "-"}
_TRUTH = dict.fromkeys(("1", "1.0", "1,0", "true", "t", "yes", "y"), 1) | dict.fromkeys(
    ("0", "0.0", "0,0", "false", "f", "no", "n"), 0
)


def column_name(header: object) -> str:
    """`Trace ID`, `trace-id` and `traceId` are all `trace_id`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalize("NFKC", str(header)))
    return re.sub(r"[\W_]+", "_", words).strip("_").lower()


def _cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # Arrow holds no lone surrogate.
    if isinstance(value, np.ndarray | list | tuple | dict):
        return json.dumps(value, default=lambda item: item.tolist())
    if pd.isna(value):
        return ""
    return str(value).removesuffix(".0")


def _as_text(column: pd.Series) -> pd.Series:
    if not isinstance(column.dtype, pd.StringDtype):
        column = column.astype(object).map(_cell_text).astype("str")
    return column.fillna("").str.strip()


class Table:
    """`cells` holds trimmed text, indexed by the row numbers that a person would see."""

    def __init__(self, source: object, frame: pd.DataFrame, required: Sequence[str]) -> None:
        self.source = source
        columns: dict[str, pd.Series] = {}
        for header, column in frame.items():
            name = column_name(header)
            if name in columns:
                raise InputError(source, f"two columns are named {name}", "header")
            if name:
                columns[name] = _as_text(column)
        cells = pd.DataFrame(columns)
        self.cells = cells[(cells != "").any(axis=1)]
        self.require(*required)
        if self.cells.empty:
            raise InputError(source, "no rows below the header")

    def __contains__(self, column: str) -> bool:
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
        return self.cells.get(column, pd.Series("", self.cells.index, "str"))

    def filled(self, column: str) -> pd.Series:
        self.refuse(self.text(column) == "", lambda _: f"{column} is empty")
        return self.text(column)

    def truth(self, column: str) -> pd.Series:
        return self._typed(column, _TRUTH.get, "true or false").astype("Int64")

    def whole(self, column: str) -> pd.Series:
        def parse(cell: str) -> int | None:
            # Three decimals could be a thousands separator.
            match = re.fullmatch(r"([+-]?\d{1,9})([.,]00?)?", cell)
            return int(match[1]) if match else None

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
