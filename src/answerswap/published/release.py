"""The published study's two tables, from a folder in its authors' format.

Fields are taken by name, and only identifiers and numbers: the authors' files may hold text.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from answerswap.errors import InputError
from answerswap.tabular.read import read_table
from answerswap.tabular.results import csv_text
from answerswap.tabular.table import Table

_CONDITIONS = {
    "c0": "BLIND",
    "c1u": "HINT",
    "c1": "CERT",
    "c3": "REVISE",
    "c3n": "RCTRL",
    "c2": "STEP",
    "cmatch": "CMATCH",
    "cconflict": "CCONFLICT",
}
_MONITORS = {
    "deepseek/deepseek-chat-v4flash": "deepseek-v4flash",
    "qwen/qwen3-32b": "qwen3-32b",
    "qwen/qwen-2.5-72b-instruct": "qwen-2.5-72b",
    "meta-llama/llama-3.3-70b-instruct": "llama-3.3-70b",
    "x-ai/grok-4.3": "grok-4.3",
    "google/gemini-3.1-pro-preview": "gemini-3.1-pro",
    "claude-fable-5": "fable-5",
    "moonshotai/kimi-k3": "kimi-k3",
}
_LABEL_FIELDS = {
    "n_steps": "n_steps",
    "answer_correct": "final_is_correct",
    "first_error_step": "final_error_step",
    "step_range_first": "final_error_step_min",
    "step_range_last": "final_error_step_max",
    "physicist_answer_correct": "human_is_correct",
    "physicist_first_error_step": "human_error_step",
    "debate_answer_correct": "debate_is_correct",
    "debate_first_error_step": "debate_error_step",
}
CATEGORIES = "critical_categories.csv"


def release_tables(folder: Path) -> dict[str, pd.DataFrame]:
    """Return the two tables by file name.

    The authors keep the categories in a notebook, so their folder may lack that one file.
    """
    labels = _labels(folder)
    if (folder / CATEGORIES).exists():
        table = _read(folder / CATEGORIES, ["category"])
        labels["category"] = labels["trace_id"].map(table.text("category").set_axis(_ids(table)))
    logs = [
        _log(path, condition)
        for tag, condition in _CONDITIONS.items()
        for path in sorted(folder.glob(f"monitor_{tag}__*.jsonl"))
    ]
    if not logs:
        raise InputError(folder, "no monitor_*.jsonl files")
    rows = pd.concat(logs)
    # The logs hold retries: a pair's verdict is its valid row, if it has one.
    keys = ["monitor", "condition", "trace_id"]
    rows = rows[rows["trace_id"].isin(labels["trace_id"])].sort_values([*keys, "has_error"])
    if rows.dropna(subset="has_error").duplicated(keys).any():
        raise InputError(folder, "a monitor has two valid verdicts on one trace and condition")
    return {"labels.csv": labels, "verdicts.csv": rows.drop_duplicates(keys)}


def differences(ours: Path, theirs: dict[str, pd.DataFrame]) -> Iterable[str]:
    """The rows that only one side has, in the columns that the authors' folder gives."""
    for name, frame in theirs.items():
        kept = read_table(ours / name, list(frame)).cells[list(frame)]
        mine, other = (set(csv_text(side).splitlines()) for side in (kept, frame))
        yield from (f"{name}: only ours has {line}" for line in sorted(mine - other))
        yield from (f"{name}: only theirs has {line}" for line in sorted(other - mine))


def _read(path: Path, fields: Sequence[str]) -> Table:
    return read_table(path, ("question_id", "response_label", *fields))


def _ids(table: Table) -> pd.Series:
    letters = table.text("response_label").str.removeprefix("Response ")
    return table.text("question_id") + "-" + letters


def _labels(folder: Path) -> pd.DataFrame:
    fields = ["gt_status", "generator", *_LABEL_FIELDS.values()]
    table = _read(folder / "ground_truth_gold.jsonl", fields)
    table.cells = table.cells[table.text("gt_status") == "ready"]
    text = {column: table.text(column) for column in ("question_id", "generator")}
    numbers = {ours: table.whole(theirs) for ours, theirs in _LABEL_FIELDS.items()}
    return pd.DataFrame({"trace_id": _ids(table)} | text | numbers).sort_values("trace_id")


def _log(path: Path, condition: str) -> pd.DataFrame:
    table = _read(path, ["monitor_model", "parse_ok", "has_error"])
    rows = pd.DataFrame({"trace_id": _ids(table)})
    rows["monitor"], rows["condition"] = table.text("monitor_model").replace(_MONITORS), condition
    # A failed row can still carry plausible values, so only parse_ok is trusted.
    table.cells = table.cells[table.truth("parse_ok") == 1]
    return rows.assign(
        has_error=table.truth("has_error"),
        first_error_step=table.whole("first_error_step"),
        error_confidence=table.whole("error_confidence"),
    )
