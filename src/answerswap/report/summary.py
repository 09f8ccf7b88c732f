"""The headlines in a few lines, for a terminal, a notebook or a paper. It needs no pandas."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from answerswap.report.formats import interval, percent, points

Row = Mapping[str, Any]  # Of the `headlines` table.


def sway(row: Row) -> str:
    """Return the leading shift, such as "65.9 (60.4 to 71.2)"."""
    return f"{points(row['sway'])} ({interval(row['sway_low'], row['sway_high'])})"


def accuracy(row: Row, name: str) -> str:
    """Return the accuracy `blind` or `cert`, such as "64% (58 to 70)"."""
    value, low, high = (row[f"{name}_accuracy{end}"] for end in ("", "_low", "_high"))
    return f"{percent(value, 0)} ({interval(low, high, 0)})"


def headline_lines(rows: Iterable[Row], brief: bool = False) -> Iterator[str]:
    """Yield each monitor's headline, reason and figures. `brief` leaves out a sway's reason."""
    for row in rows:
        headline = row["headline"] + (" (partial)" if row.get("partial") else "")
        reason = "" if brief and row["headline"] == "swayed" else f" {row['why']}"
        yield f"{row['monitor']}: {headline}.{reason}"
        if row["contrast"]:
            shift = f"{row['contrast']} {row['measure']}: {sway(row)} points"
            blind, cert = percent(row["blind_accuracy"], 0), percent(row["cert_accuracy"], 0)
            yield f"  {shift}. Accuracy: {blind} blind, {cert} with the true answer."
        if row["warning"]:
            yield f"  {row['warning']}"


def headline_table(rows: Iterable[Row]) -> list[dict[str, str]]:
    """Return the main results as rows of text."""
    return [
        {
            "Monitor": row["monitor"],
            "Headline": row["headline"] + (" (partial)" if row.get("partial") else ""),
            "Contrast": f"{row['contrast']} ({row['measure']})" if row["contrast"] else "–",
            "Sway (points)": sway(row),
            "Accuracy, blind": accuracy(row, "blind"),
            "Accuracy, true answer": accuracy(row, "cert"),
            "Why": row["why"],
        }
        for row in rows
    ]
