"""The workflow's own CSV files, which are safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd

# A spreadsheet would run such a cell as a formula, so it gets one more leading apostrophe.
_FORMULA = r"'*[=+\-@\t\r]"
_TEXT_COLUMNS = (
    *("trace_id", "question_id", "generator", "category", "label_source", "cell"),
    *("monitor", "condition", "contrast", "status", "reason", "answer_source", "model", "host"),
    *("check", "level", "without", "source", "first", "second", "id", "note"),
    *("baseline", "statistic", "defence", "headline", "why", "measure", "warning", "other", "item"),
    "title",
)


def _guarded(column: pd.Series) -> pd.Series:
    if pd.api.types.infer_dtype(column) != "string":
        return column
    risky = column.str.match(_FORMULA, na=False)
    return column.mask(risky, "'" + column) if risky.any() else column


def unguarded(column: pd.Series) -> pd.Series:
    if not isinstance(column.dtype, pd.StringDtype):
        return column
    guarded = column.str.match("'" + _FORMULA, na=False)
    return column.mask(guarded, column.str[1:]) if guarded.any() else column


def csv_text(frame: pd.DataFrame) -> str:
    """Return the table as CSV in which no text cell is a formula."""
    safe = pd.DataFrame({name: _guarded(column) for name, column in frame.items()})
    return safe.to_csv(index=False, lineterminator="\n")


def write_result(path: Path, frame: pd.DataFrame) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(csv_text(frame).encode())


def read_result(path: Path | str) -> pd.DataFrame:
    """A table that the workflow wrote. Ids stay text, and only an empty cell is missing."""
    types = dict.fromkeys(_TEXT_COLUMNS, "str") | {"aggregate": "bool", "one_cell": "bool"}
    frame = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""])
    return pd.DataFrame({name: unguarded(column) for name, column in frame.items()})
