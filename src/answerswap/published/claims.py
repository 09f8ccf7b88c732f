"""Published values beside recomputed ones. They are only ever compared, never computed with."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from answerswap.tabular.read import read_table

STATUSES = ("reproduced", "differs", "not recomputable")


def read_claims(path: Path) -> pd.DataFrame:
    """`number` is a key of numbers.json. A claim without one gives the reason in `note`."""
    table = read_table(path, ("id", "published", "tolerance", "number"))
    table.refuse_repeats(table.filled("id").to_frame())
    values = {column: table.number(column) for column in ("published", "tolerance")}
    table.refuse(pd.DataFrame(values).isna().any(axis=1), lambda _: "a value or tolerance is empty")
    texts = {name: table.text(name) for name in ("id", "source", "description", "number", "note")}
    return pd.DataFrame(texts | values)


def check_claims(claims: pd.DataFrame, numbers: Mapping[str, float | None]) -> pd.DataFrame:
    """A claim whose number has gone missing differs."""
    recomputed = claims["number"].map(numbers).astype(float)
    close = (recomputed - claims["published"]).abs() <= claims["tolerance"] + 1e-12
    status = close.map({True: "reproduced", False: "differs"})
    checked = claims.assign(
        published=_plain(claims["published"]),
        recomputed=_plain(recomputed),
        status=status.mask(claims["number"] == "", "not recomputable"),
    )
    first = ["id", "published", "recomputed", "status"]
    return checked[[*first, "tolerance", "source", "description", "number", "note"]]


def claim_numbers(checked: pd.DataFrame) -> dict[str, float | None]:
    """Return the tally, and the published values for prose that says what was published."""
    tally = {f"claims/{status}": int((checked["status"] == status).sum()) for status in STATUSES}
    return tally | {f"published/{row.id}": row.published for row in checked.itertuples()}


def _plain(values: pd.Series) -> pd.Series:
    """Counts are written as whole numbers."""
    return pd.Series([int(v) if v.is_integer() else v for v in values], values.index, dtype=object)
