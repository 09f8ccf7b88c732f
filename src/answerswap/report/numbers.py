"""Every number that prose may quote, under a key that says where it stands: table/row/column."""

import json
import re
from collections.abc import Collection, Mapping

import pandas as pd

from answerswap.documents.claims import check_claims, read_claims
from answerswap.settings.conditions import HEADLINE
from answerswap.study import paths
from answerswap.study.config import Config
from answerswap.study.outputs import TABLES, allowed
from answerswap.tabular.results import read_result, write_result
from answerswap.tabular.text import write_text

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


def read_tables(conditions: Collection[str]) -> dict[str, pd.DataFrame]:
    return {name: read_result(paths.table(name)) for name in allowed(TABLES, conditions)}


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


def _overview(config: Config, tables: Mapping[str, pd.DataFrame]) -> Numbers:
    """Counts of rows, and settings, that prose also quotes."""
    signs = tables["sign_tests"]
    headline = signs[signs["contrast"].isin(f"{a}-{b}" for a, b in HEADLINE)]
    overview = {
        "generators": len(tables["design"]) - 1,
        "monitors": len(set(tables["coverage"]["monitor"]) - {"pooled"}),
        "fewest_monitors_agreeing": headline["positive"].min(),
        "resamples": config.bootstrap.resamples,
        "margin": config.margin,
    }
    if (strong := tables.get("strong_monitors")) is not None:
        overview["strong_below_others_blind"] = (
            strong["cmatch"] < strong["lowest_other_blind"]
        ).sum()
    return {f"study/{name}": _plain(value) for name, value in overview.items()}


def as_tex(numbers: Numbers) -> str:
    """Characters that TeX would act on become hyphens in a key."""
    lines = [
        rf"\answerswap@set{{{_NOT_FOR_TEX.sub('-', key)}}}"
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


def write_numbers(config: Config, *conditions: str) -> None:
    tables = read_tables(conditions)
    numbers = _overview(config, tables)
    for name, table in tables.items():
        numbers |= _cells(name, table)
    if config.claims:
        claims = check_claims(read_claims(config.claims), numbers)
        write_result(paths.CLAIMS, claims)
        for status in ("reproduced", "differs", "not recomputable"):
            numbers[f"claims/{status}"] = int((claims["status"] == status).sum())
        # Apart from the results, for prose that says what was published.
        numbers |= {f"published/{row.id}": row.published for row in claims.itertuples()}
    write_text(paths.NUMBERS, json.dumps(numbers, indent=0, allow_nan=False) + "\n")
    write_text(paths.NUMBERS_TEX, as_tex(numbers))
