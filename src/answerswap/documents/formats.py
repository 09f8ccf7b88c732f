"""How numbers are written in the post and the report. No value is a dash, never a zero."""

import pandas as pd


def points(share: float | None, digits: int = 1) -> str:
    if share is None or pd.isna(share):
        return "–"
    return f"{round(100 * share, digits) + 0:.{digits}f}".replace("-", "−")


def percent(share: float | None, digits: int = 1) -> str:
    return "–" if pd.isna(share) else f"{points(share, digits)}%"


def interval(low: float | None, high: float | None, digits: int = 1) -> str:
    return "no interval" if pd.isna(low) else f"{points(low, digits)} to {points(high, digits)}"


def brief(value: float | None) -> str:
    if value is None or pd.isna(value):
        return "–"
    return f"{value:,.0f}" if float(value).is_integer() else f"{value:.4g}"


def p_value(p: float) -> str:
    text = "–" if pd.isna(p) else "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
    return text.replace(" ", "\N{NO-BREAK SPACE}")
