"""The one reader: CSV, TSV, Excel, JSON Lines, JSON or Parquet, as people save them."""

import csv
import re
import zipfile
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from answerswap.study.errors import InputError
from answerswap.tabular.results import unguarded
from answerswap.tabular.table import Table, column_name
from answerswap.tabular.text import check_file, open_text, read_records, refuse_oversize

HEADER_WITHIN = 50  # Rows of titles and notes that may stand above the header.
SEPARATORS = ",;\t|"
EXCEL_CELL_CHARS = 32_767


def read_table(path: Path, required: Sequence[str], known: Sequence[str] = ()) -> Table:
    """The header is the row that names the most of the `required` and other `known` columns."""
    check_file(path)
    names = [*required, *known]
    match path.suffix.lower():
        case ".csv" | ".tsv" | ".txt" | ".tab":
            frame = _delimited(path, names)
        case ".xlsx" | ".xlsm" | ".xls" | ".ods":
            frame = _workbook(path, names)
        case ".jsonl" | ".ndjson" | ".json":
            frame = _json(path)
        case ".parquet":
            frame = _parquet(path)
        case _:
            raise InputError(path, "not a .csv, .tsv, .xlsx, .jsonl, .json or .parquet file")
    return Table(path, frame, required)


def _named(row: Iterable[object], names: Sequence[str]) -> int:
    return len({column_name(cell) for cell in row}.intersection(names))


def _no_header(path: Path, names: Sequence[str]) -> InputError:
    return InputError(path, f"no header in the first {HEADER_WITHIN} rows names {names[0]}")


def _delimited(path: Path, names: Sequence[str]) -> pd.DataFrame:
    with open_text(path) as file:
        head = [line[: csv.field_size_limit() - 1] for line in islice(file, HEADER_WITHIN)]
        scores = {
            (above, separator): _named(next(csv.reader([line], delimiter=separator), []), names)
            for above, line in enumerate(head)
            for separator in SEPARATORS
        }
        if not any(scores.values()):
            raise _no_header(path, names)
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
    from python_calamine import CalamineError, CalamineWorkbook, CellError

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
        raise _no_header(path, names)
    name, above = max(scores, key=scores.__getitem__)
    for (other, _), score in scores.items():
        if other != name and score == scores[name, above]:
            raise InputError(path, f"sheets {name!r} and {other!r} both hold this table; keep one")
    # A failed formula keeps its text, such as #N/A. Read as empty, it would mean "no false step".
    header, *rows = (
        [cell.value if isinstance(cell, CellError) else cell for cell in row]
        for row in sheets[name][above:]
    )
    frame = pd.DataFrame(rows, range(above + 2, above + 2 + len(rows)), header, dtype=object)
    _refuse_cut_text(path, frame, names)
    return frame


def _refuse_cut_text(path: Path, frame: pd.DataFrame, names: Sequence[str]) -> None:
    for title, column in frame.items():
        if column_name(title) not in names:
            continue
        if (full := column.map(str).map(len) == EXCEL_CELL_CHARS).any():
            cause = f"{title} was cut at Excel's limit for a cell; save the text as CSV or JSON"
            raise InputError(path, cause, f"row {full.idxmax()}")


def _json(path: Path) -> pd.DataFrame:
    records = dict(read_records(path))
    frame = pd.DataFrame(list(records.values()), list(records), dtype=object)
    # Rows may spell one key differently.
    merged: dict[str, pd.Series] = {}
    for key, column in frame.items():
        name = column_name(key)
        if name in merged and (twice := merged[name].notna() & column.notna()).any():
            raise InputError(path, f"two keys are named {name}", f"row {twice.idxmax()}")
        merged[name] = merged[name].combine_first(column) if name in merged else column
    return pd.DataFrame(merged)


def _parquet(path: Path) -> pd.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet as pq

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
