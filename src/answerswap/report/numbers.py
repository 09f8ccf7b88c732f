"""Every number that prose may quote, under a key that says where it stands: table/row/column."""

import json
import re
from collections import Counter
from collections.abc import Mapping

import pandas as pd

from answerswap.analysis.catalogue import TABLES
from answerswap.settings.audit import Analysis
from answerswap.settings.conditions import SWAPS

Numbers = dict[str, float | None]

_NOT_FOR_TEX = re.compile(r"[^A-Za-z0-9_./+-]")
_TEX_HEADER = r"""% Written by answerswap from numbers.json. An unknown or empty key is an error.
% \result{KEY} gives the value, and \resultpercent{KEY} a hundred times the value.
\makeatletter
\newcommand{\answerswap@set}[3]{\@namedef{answerswap@\detokenize{#1}}{{#2}{#3}}}
\newcommand{\answerswap@get}[2]{\@ifundefined{answerswap@\detokenize{#2}}%
  {\PackageError{answerswap}{No number \detokenize{#2}}{See numbers.json.}}%
  {\ensuremath{\expandafter\expandafter\expandafter#1\csname answerswap@\detokenize{#2}\endcsname}}}
\DeclareRobustCommand{\result}[1]{\answerswap@get\@firstoftwo{#1}}
\DeclareRobustCommand{\resultpercent}[1]{\answerswap@get\@secondoftwo{#1}}
"""


def _cells(name: str, table: pd.DataFrame) -> Numbers:
    keys = TABLES[name].keys
    columns = [column for column in table.select_dtypes("number") if column not in keys]
    return {
        "/".join([name, *(str(row[key]) for key in keys), column]): _plain(row[column])
        for row in table.to_dict("records")
        for column in columns
    }


def _plain(value: float) -> float | None:
    return None if pd.isna(value) else int(value) if float(value).is_integer() else value


def all_numbers(settings: Analysis, tables: Mapping[str, pd.DataFrame]) -> Numbers:
    """Return every numeric cell of the tables, and some counts and settings that prose quotes."""
    overview = {
        "generators": len(tables["design"]) - 1,
        "monitors": len(tables["headlines"]),
        "resamples": settings.bootstrap.resamples,
        "margin": settings.margin,
        "partial": "partial" in tables["headlines"],
    }
    if (signs := tables.get("sign_tests")) is not None:
        swaps = signs[signs["contrast"].isin(map(str, SWAPS))]
        overview["fewest_monitors_agreeing"] = swaps["positive"].min()
    if (strong := tables.get("strong_monitors")) is not None:
        below = strong["cmatch"] < strong["lowest_other_blind"]
        overview["strong_below_others_blind"] = below.sum()
    numbers = {f"study/{name}": _plain(value) for name, value in overview.items()}
    for name, table in tables.items():
        numbers |= _cells(name, table)
    return numbers


def as_json(numbers: Numbers) -> str:
    """Return the text of numbers.json."""
    return json.dumps(numbers, indent=0, allow_nan=False) + "\n"


def as_tex(numbers: Numbers) -> str:
    """Return the text of numbers.tex. Characters that TeX would act on become hyphens in a key.

    Where two keys would then be one, those characters are spelt by code: `m:8b` as `m-3a-8b`.
    """
    keys = {key: _NOT_FOR_TEX.sub("-", key) for key in numbers}
    uses = Counter(keys.values())
    for key in [key for key, plain in keys.items() if uses[plain] > 1]:
        keys[key] = _NOT_FOR_TEX.sub(lambda char: f"-{ord(char[0]):x}-", key)
    lines = [
        rf"\answerswap@set{{{keys[key]}}}"
        rf"{{{value if isinstance(value, int) else _decimal(value)}}}{{{100 * value:.1f}}}"
        for key, value in numbers.items()
        if value is not None
    ]
    return _TEX_HEADER + "\n".join([*lines, r"\makeatother", ""])


def _decimal(value: float) -> str:
    if abs(value) >= 0.001:
        return f"{value:.3f}"
    digits, exponent = f"{value:.1e}".split("e")
    return rf"{digits}\times10^{{{int(exponent)}}}"
