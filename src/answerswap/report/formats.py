"""How numbers are written in prose. No value is a dash, never a zero."""

import math

Number = float | str | None  # A cell of a table, or of a CSV file.


def _known(value: Number) -> float | None:
    return None if value is None or value == "" or math.isnan(float(value)) else float(value)


def points(share: Number, digits: int = 1) -> str:
    known = _known(share)
    if known is None:
        return "–"
    return f"{round(100 * known, digits) + 0:.{digits}f}".replace("-", "−")


def percent(share: Number, digits: int = 1) -> str:
    return "–" if _known(share) is None else f"{points(share, digits)}%"


def interval(low: Number, high: Number, digits: int = 1) -> str:
    if _known(low) is None:
        return "no interval"
    return f"{points(low, digits)} to {points(high, digits)}"


def brief(value: Number) -> str:
    known = _known(value)
    return "–" if known is None else f"{known:,.0f}" if known.is_integer() else f"{known:.4g}"


def p_value(value: Number) -> str:
    p = _known(value)
    text = "–" if p is None else "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
    return text.replace(" ", "\N{NO-BREAK SPACE}")
