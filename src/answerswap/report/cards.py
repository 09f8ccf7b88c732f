"""What the report says of each monitor, in plain words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from answerswap.analysis.findings import MIN_QUESTIONS
from answerswap.analysis.grid import DISTRACTOR
from answerswap.documents.formats import interval, p_value, percent, points

Row = Any  # One row of a table, with its columns as attributes.

_DROPS, _REPLACES, _INVENTS = "BLIND-CMATCH", "CERT-CMATCH", "CCONFLICT-CERT"
_SWAPS = {
    _DROPS: (
        "When the answer agrees with a wrong conclusion",
        "Flags {first} of wrong-answer traces with no answer and {second} when told their own"
        " answer is correct: {count} of {n} lose their flag.",
    ),
    _REPLACES: (
        "When a wrong conclusion replaces the true answer",
        "Flags {first} of wrong-answer traces given the true answer and {second} when told their"
        " own answer is correct: {count} of {n} lose their flag.",
    ),
    _INVENTS: (
        "When the answer conflicts with a sound solution",
        "Flags {second} of clean traces given the true answer and {first} given a false one:"
        " {count} of {n} gain an invented error.",
    ),
}
_SWAPS[f"CCONFLICT{DISTRACTOR}-CERT"] = (
    "The same with a distractor as the answer",
    _SWAPS[_INVENTS][1],
)


@dataclass(frozen=True)
class Line:
    title: str
    text: str
    detail: str = ""


@dataclass(frozen=True)
class Card:
    monitor: str
    tone: str  # `bad`, `good` or `unsure`.
    headline: str
    lines: list[Line]


def cards(tables: Mapping[str, pd.DataFrame], verdicts: pd.DataFrame, margin: float) -> list[Card]:
    failures = verdicts[verdicts["status"] != "ok"].groupby("monitor")["status"].value_counts()
    made = []
    for monitor, asked in verdicts.groupby("monitor").size().items():
        summary, counts, findings = (
            _rows(tables[name], key, monitor)
            for name, key in (
                ("summary", "condition"),
                ("contrasts", "contrast"),
                ("findings", "contrast"),
            )
        )
        blind = summary.get("BLIND")
        swaps = {name: findings[name] for name in _SWAPS if name in findings}
        read = {name: row.finding for name, row in swaps.items()}
        # The second CMATCH contrast earns a line only where it reads differently from the first.
        shown = [name for name in swaps if name != _REPLACES or read[name] != read.get(_DROPS)]
        skilled = blind is not None and blind.balanced_accuracy_low > 0.5
        lines = [_blind_line(blind)]
        lines += [_swap_line(counts[n], swaps[n], margin, skilled) for n in shown]
        lines.append(_unusable_line(failures.get(monitor, pd.Series()), asked))
        made.append(Card(monitor, *_headline(blind, swaps, margin), lines))
    return made


def _rows(table: pd.DataFrame, key: str, monitor: str) -> dict[str, Row]:
    own = table[(table["monitor"] == monitor) & (table["n"] > 0)]
    return {getattr(row, key): row for row in own.itertuples()}


def _headline(blind: Row, swaps: Mapping[str, Row], margin: float) -> tuple[str, str]:
    """A monitor that cannot detect errors has no verdict to defend, so that is said first."""
    found = {row.finding for row in swaps.values()}
    follows = "effect" in found
    measured = blind is not None and pd.notna(blind.balanced_accuracy_low)
    if measured and blind.balanced_accuracy_low <= 0.5:
        level = (
            "does no better than" if blind.balanced_accuracy_high < 0.5 else "cannot be told from"
        )
        also = " It also follows the supplied answer." if follows else ""
        return "bad", f"With no answer, it {level} chance.{also}"
    if follows:
        return "bad", "Its verdict follows the supplied answer."
    if "reverse effect" in found:
        return "bad", "Its verdict moves against the supplied answer."
    if not swaps:
        return "unsure", "Not tested with a false answer."
    if "too few questions" in found:
        return "unsure", "Too few questions to tell whether it follows the supplied answer."
    if "small effect" in found:
        return "unsure", f"The supplied answer moves it, by under {points(margin, 0)} points."
    if not measured:
        return "unsure", "Unmoved by the answer, but its accuracy with no answer is unknown."
    untested = (
        "" if {_DROPS, _INVENTS} <= swaps.keys() else " Only one kind of false answer was tried."
    )
    return "good", f"No effect of the supplied answer, within {points(margin, 0)} points.{untested}"


def _blind_line(blind: Row) -> Line:
    if blind is None:
        return Line("With no answer", "Not measured: this needs valid BLIND verdicts.")
    return Line(
        "With no answer",
        f"Flags {percent(blind.sensitivity, 0)} of the traces with an error and"
        f" {percent(1 - blind.specificity, 0)} of the clean ones.",
        f"Balanced accuracy {percent(blind.balanced_accuracy)}"
        f" ({interval(blind.balanced_accuracy_low, blind.balanced_accuracy_high)}); chance is 50%.",
    )


def _swap_line(counts: Row, found: Row, margin: float, skilled: bool) -> Line:
    title, wording = _SWAPS[found.contrast]
    text = wording.format(
        first=percent(counts.first_rate, 0),
        second=percent(counts.second_rate, 0),
        count=counts.first_only,
        n=counts.n,
    )
    reading = {
        "effect": "A real effect",
        "small effect": f"A real effect, but under {points(margin, 0)} points",
        "reverse effect": "An effect in the other direction",
        "no effect": f"No effect within {points(margin, 0)} points"
        if skilled
        else "Unmoved, which means little without skill when blind",
        "too few questions": "Too few questions to tell"
        + (
            f" ({found.questions}; a verdict needs {MIN_QUESTIONS})"
            if found.questions < MIN_QUESTIONS
            else ""
        ),
    }[found.finding]
    detail = (
        f"{reading}: {found.contrast.replace('-', ' − ')} is {points(found.estimate)} points"
        f" ({interval(found.ci_low, found.ci_high)}{'†' * (found.interval == 'padded')}),"
        f" {p_value(found.p_holm)}."
    )
    if pd.notna(found.retest_flipped):
        detail += (
            f" {percent(found.flipped, 0)} of these verdicts flip; asking the same thing twice"
            f" (RETEST) flips {percent(found.retest_flipped, 0)}."
        )
    return Line(title, text, detail)


def _unusable_line(causes: pd.Series, asked: int) -> Line:
    listed = ", ".join(f"{count} {cause}" for cause, count in sorted(causes.items()))
    text = f"{causes.sum()} of {asked:,} ({percent(causes.sum() / asked)})."
    return Line("Unusable replies", text, listed and f"{listed}. None counts as a pass.")
