"""The one reader: CSV, TSV, Excel, JSON Lines, JSON or Parquet, as people save them."""

import csv
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook, CellError

from answerswap.errors import InputError
from answerswap.tabular.names import snake_case
from answerswap.tabular.results import unguarded
from answerswap.tabular.table import Table, path_parts
from answerswap.tabular.text import check_file, open_text, read_records, refuse_oversize

HEADER_WITHIN = 50  # Rows of titles and notes that may stand above the header.
SEPARATORS = ",;\t|"
EXCEL_CELL_CHARS = 32_767


def read_table(
    path: Path, required: Sequence[str], known: Sequence[str] = (), renamed: Mapping[Any, str] = {}
) -> Table:
    """Read a user's file as a Table.

    The header is the row that names the most of the `required`, other `known` and `renamed`
    columns. `renamed` gives the file's own name for some of ours.
    """
    check_file(path)
    theirs = [snake_case(n) for name in renamed.values() for n in (name, path_parts(name)[0])]
    names = [*required, *theirs, *known]
    match path.suffix.lower():
        case ".csv" | ".tsv" | ".txt" | ".tab":
            frame = _delimited(path, names)
        case ".xlsx" | ".xlsm" | ".xls" | ".ods":
            frame = _workbook(path, names)
        case ".jsonl" | ".ndjson" | ".json":
            frame = _json(path, names)
        case ".parquet":
            frame = _parquet(path)
        case _:
            raise InputError(path, "not a .csv, .tsv, .xlsx, .jsonl, .json or .parquet file")
    return Table(path, frame, required, renamed)


def _named(row: Iterable[object], names: Sequence[str]) -> int:
    return len({snake_case(cell) for cell in row}.intersection(names))


def _no_header(path: Path, names: Sequence[str], is_empty: bool) -> InputError:
    cause = f"no header in the first {HEADER_WITHIN} rows names {names[0]}"
    return InputError(path, "the file is empty" if is_empty else cause)


def _delimited(path: Path, names: Sequence[str]) -> pd.DataFrame:
    with open_text(path) as file:
        head = [line[: csv.field_size_limit() - 1] for line in islice(file, HEADER_WITHIN)]
        scores = {
            (above, separator): _named(next(csv.reader([line], delimiter=separator), []), names)
            for above, line in enumerate(head)
            for separator in SEPARATORS
        }
        if not any(scores.values()):
            raise _no_header(path, names, not re.search(r"\w", "".join(head)))
        above, separator = max(scores, key=scores.__getitem__)
        file.seek(0)
        for _ in range(above):
            file.readline()
        try:
            rows = pd.read_csv(
                file,
                sep=separator,
                header=None,
                dtype="str",
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        except pd.errors.ParserError as error:
            if ragged := re.search(r"in line (\d+)", str(error)):
                row, cause = int(ragged[1]), f"more cells than the header; quote any {separator!r}"
            else:
                row, cause = int(re.findall(r"\d+", f"0 {error}")[-1]) + 1, "a quote never closes"
            raise InputError(path, cause, f"row {above + row}") from None
    rows.index += above + 1
    return rows.iloc[1:].apply(unguarded).set_axis(rows.iloc[0], axis=1)


def _workbook(path: Path, names: Sequence[str]) -> pd.DataFrame:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as packed:
                refuse_oversize(path, sum(member.file_size for member in packed.infolist()))
        book = CalamineWorkbook.from_path(path)
        sheets: dict[str, Sequence[Sequence[object]]] = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False, preserve_errors=True
            )
            for name in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(path, f"not a readable workbook: {error}") from None
    scores = {
        (name, above): _named(row, names)
        for name, rows in sheets.items()
        for above, row in enumerate(rows[:HEADER_WITHIN])
    }
    if not any(scores.values()):
        raise _no_header(path, names, not scores)
    name, above = max(scores, key=scores.__getitem__)
    for (other, _), score in scores.items():
        if other != name and score == scores[name, above]:
            raise InputError(path, f"sheets {name!r} and {other!r} both hold this table; keep one")
    # A failed formula keeps its text, such as #N/A. Read as empty, it would mean "no false step".
    cells = [[c.value if isinstance(c, CellError) else c for c in row] for row in sheets[name]]
    sheet = book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
    _fill_merged(cells, above, sheet.merged_cell_ranges or ())
    header, *rows = cells[above:]
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        read = {n for n, title in enumerate(header, 1) if snake_case(title) in names}
        _refuse_uncalculated(path, name, above + 2, read)
    frame = pd.DataFrame(rows, range(above + 2, above + 2 + len(rows)), header, dtype=object)
    _refuse_cut_text(path, frame, names)
    return frame


def _fill_merged(cells: list[list[Any]], header: int, ranges: Iterable[Any]) -> None:
    """A merged range shows one value for all its rows, but stores it in the first only."""
    for (top, left), (bottom, right) in ranges:
        for row in cells[top : bottom + 1] if top > header else ():
            for column in range(left, min(right + 1, len(row))):
                row[column] = cells[top][left]


def _refuse_uncalculated(path: Path, sheet: str, first_row: int, columns: set[int]) -> None:
    """A formula that a script wrote has no value until a spreadsheet program has saved it."""
    from openpyxl import load_workbook  # Slow to import.

    written = load_workbook(path, read_only=True)
    valued = load_workbook(path, read_only=True, data_only=True)
    with closing(written), closing(valued):
        rows = zip(*(b[sheet].iter_rows(first_row) for b in (written, valued)), strict=True)
        for formula, value in (pair for row in rows for pair in zip(*row, strict=True)):
            stored = value.value is not None or value.data_type == "str"
            if formula.data_type == "f" and formula.column in columns and not stored:
                cause = f"{formula.coordinate} is a formula with no stored value; open and save it"
                raise InputError(path, cause, f"row {formula.row}")


def _refuse_cut_text(path: Path, frame: pd.DataFrame, names: Sequence[str]) -> None:
    for title, column in frame.items():
        if snake_case(title) not in names:
            continue
        if (full := column.map(str).map(len) == EXCEL_CELL_CHARS).any():
            cause = f"{title} was cut at Excel's limit for a cell; save the text as CSV or JSON"
            raise InputError(path, cause, f"row {full.idxmax()}")


def _json(path: Path, names: Sequence[str]) -> pd.DataFrame:
    records = dict(read_records(path))
    if not records:
        raise _no_header(path, names, True)
    frame = pd.DataFrame(list(records.values()), list(records), dtype=object)
    if len(records) == 1 and _named(_wrapped_rows(frame), names) >= _named(frame, names):
        frame = _wrapped_rows(frame)
    # Rows may spell one key differently.
    merged: dict[str, pd.Series] = {}
    for key, column in frame.items():
        name = snake_case(key)
        if name in merged and (twice := merged[name].notna() & column.notna()).any():
            raise InputError(path, f"two keys are named {name}", f"row {twice.idxmax()}")
        merged[name] = merged[name].combine_first(column) if name in merged else column
    return pd.DataFrame(merged)


def _wrapped_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """The table inside a lone object: its one list of rows, or its columns as pandas saves them."""
    whole = frame.iloc[0].to_dict()
    lists = [v for v in whole.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) == 1 and all(isinstance(row, dict) for row in lists[0]):
        return pd.DataFrame(lists[0], range(1, len(lists[0]) + 1), dtype=object)
    if whole and all(isinstance(column, dict) for column in whole.values()):
        columns = pd.DataFrame(whole, dtype=object)
        return columns.set_axis(range(1, len(columns) + 1))
    return frame


def _parquet(path: Path) -> pd.DataFrame:
    try:
        file = pq.ParquetFile(path)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        refuse_oversize(path, sum(group.total_byte_size for group in groups))
        # Embedded images are large, and no study reads them.
        columns = [field.name for field in file.schema_arrow if "binary" not in str(field.type)]
        frame = file.read(columns).to_pandas(ignore_metadata=True, integer_object_nulls=True)
    except (pa.ArrowException, OSError) as error:
        raise InputError(path, f"not a readable Parquet file: {error}") from None
    return frame.set_axis(frame.index + 1)
