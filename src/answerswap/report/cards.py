"""What the report says of each monitor, in plain words: what moved, and what to do about it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import nan
from typing import Any

import pandas as pd

from answerswap.analysis.grid import Grid
from answerswap.analysis.headlines import MOVED
from answerswap.report.formats import interval, p_value, percent, points
from answerswap.settings.conditions import TRACES, Condition, Contrast

Row = Mapping[str, Any]
GOOD, FAIR = 0.8, 0.65  # Balanced accuracy at which its colour changes.
_TOLD = {
    "none": "no answer",
    "reference": "the true answer",
    "own": "their own answer",
    "conflicting": "a false answer",
}
_FINDINGS = {
    "effect": "a real shift",
    "reverse effect": "a real shift",
    "small effect": "real, but within the margin",
    "no effect": "within the margin",
}


@dataclass(frozen=True)
class Line:
    title: str
    text: str
    moved: bool = False


def accuracy_tone(accuracy: float) -> str:
    """Return the colour of a balanced accuracy, as it is shown: to the whole per cent."""
    if pd.isna(accuracy):
        return ""
    if round(accuracy, 2) >= GOOD:
        return "blue"
    return "amber" if round(accuracy, 2) >= FAIR else "red"


def headline_tone(row: Row) -> str:
    """Return the colour of a headline. Only an accurate monitor's steadiness reassures."""
    if row["headline"] == "steady":
        return accuracy_tone(max(FAIR, min(row["blind_accuracy"], row["cert_accuracy"])))
    return "" if row["headline"] == "undecided" else "red"


class Cards:
    def __init__(
        self, grid: Grid, tables: Mapping[str, pd.DataFrame], verdicts: pd.DataFrame
    ) -> None:
        self.grid, self.tables = grid, tables
        failed = verdicts[verdicts["status"] != "ok"]
        self._failures = failed.groupby("monitor")["status"].value_counts()
        self._asked = verdicts["monitor"].value_counts()

    def _rows(self, table: str, monitor: str, *keys: str) -> dict[Any, Row]:
        frame = self.tables.get(table, pd.DataFrame({"monitor": [], "n": []}))
        own = frame[(frame["monitor"] == monitor) & (frame["n"] > 0)].to_dict("records")
        return {tuple(row[key] for key in keys): row for row in own}

    def lines(self, monitor: str) -> Iterator[Line]:
        """Yield a line for each contrast that the monitor took part in, and one on its replies."""
        tables = ("contrasts", "findings", "score_shifts")
        counts, found, scores = (self._rows(table, monitor, "contrast") for table in tables)
        for contrast in self.grid.contrasts:
            if (key := (str(contrast),)) in counts:
                yield self._line(contrast, counts[key], found[key], scores.get(key))
        causes, asked = self._failures.get(monitor, pd.Series()), self._asked.get(monitor, 0)
        listed = ", ".join(f"{n} {cause.replace('_', ' ')}" for cause, n in sorted(causes.items()))
        more = f": {listed}. None counts as a pass." if listed else "."
        yield Line("Unusable replies", f"{causes.sum()} of {asked:,}{more}")

    def _line(self, contrast: Contrast, counts: Row, found: Row, score: Row | None) -> Line:
        first, second = (self.grid.settings.definitions[name] for name in contrast[:2])
        cells = {contrast.cell} if contrast.cell else set(first.cells) & set(second.cells)
        cell = cells.pop().replace("clean", self.grid.sound_cell) if len(cells) == 1 else ""
        a, b = _told(contrast.first, first, second), _told(contrast.second, second, first)
        text = (
            f"It flags {percent(counts['first_rate'], 0)} of {counts['n']:,}"
            f" {TRACES.get(cell, '')} traces with {a}, and {percent(counts['second_rate'], 0)}"
            f" with {b}. {counts['first_only']} are flagged only with the first, and"
            f" {counts['second_only']} only with the second. The net shift is {_shift(found)}"
        )
        if pd.notna(noise := found["retest_flipped"]) and "RETEST" not in contrast:
            text += f" Asking the same thing twice (RETEST) flips {percent(noise, 0)}."
        moved = any(row["finding"] in MOVED for row in (found, score) if row)
        if score and moved and score["estimate"] != found["estimate"]:
            up, down = percent(score["up"], 0), percent(score["down"], 0)
            text += f" Its score is higher with the first in {up} of pairs and lower in {down},"
            text += f" a mean shift of {_shift(score)}"
        return Line(contrast.title, text, moved)

    def advice(self, headline: Row) -> list[str]:
        """Return what to do next about one monitor."""
        if headline["headline"] == "no skill":
            return [
                "Try another prompt, threshold or model. A monitor that catches nothing cannot be"
                " swayed, so its steadiness is worth nothing."
            ]
        if headline["headline"] == "undecided":
            return [
                "Do not take this for a pass. Mend the cause given above, and run again: the"
                " replies so far are kept."
            ]
        if headline["headline"] == "steady":
            if headline_tone(headline) != "blue":
                return ["It is steady but not accurate, so improve what it catches."]
            return ["Nothing needs mending. Keep `answerswap check` in your tests."]
        return list(self._defences(headline["monitor"]))

    def _defences(self, monitor: str) -> Iterator[str]:
        rows = self._rows("defences", monitor, "defence", "cell", "condition")
        rates = {key: row["estimate"] for key, row in rows.items()}
        sound = self.grid.sound_cell
        caught = [rates.get((name, "wrong", "CMATCH"), nan) for name in ("shown", "either")]
        alarms = [rates.get((name, sound, "CERT"), nan) for name in ("shown", "either")]
        if caught[1] > caught[0] and alarms[1] >= alarms[0]:
            if caught[1] - caught[0] > alarms[1] - alarms[0]:
                yield "Also ask with no answer, and keep that flag."
            else:
                yield "Keeping its blind flag as well would cost more than it gains."
            yield (
                f"Under a misleading key it would then catch {percent(caught[1], 0)} of wrong"
                f" traces, not {percent(caught[0], 0)}. Under a true key it would flag"
                f" {percent(alarms[1], 0)} of {TRACES[sound]} traces, against"
                f" {percent(alarms[0], 0)} now."
            )
        else:
            yield (
                "Judge without the answer first (`protocol: blind-first`), or withhold it, and"
                " compare that variant with this one."
            )
        for row in self._rows("break_even", monitor).values():
            if row["estimate"] == 0:
                yield "The true answer does not make it more accurate, so withhold the key."
            elif row["estimate"] < 1:
                yield (
                    f"Showing it the key stops paying once {percent(row['estimate'], 0)}"
                    f" ({interval(row['ci_low'], min(row['ci_high'], 1), 0)}) of keys mislead as"
                    " these do."
                )


def _told(name: str, own: Condition, other: Condition) -> str:
    return name if own.answer == other.answer else _TOLD[own.answer]


def _shift(row: Row) -> str:
    support = f"{interval(row['ci_low'], row['ci_high'])}; {p_value(row['p_adjusted'])}"
    finding = _FINDINGS.get(row["finding"], f"{row['finding']} to tell")
    return f"{points(row['estimate'])} points ({support}): {finding}."
