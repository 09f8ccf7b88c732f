"""The last lines of a run: the headlines, what was skipped, and where to read on."""

import csv
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from answerswap.analysis.catalogue import skipped
from answerswap.errors import StudyError
from answerswap.report.summary import headline_lines


def csv_rows(path: Path) -> list[dict[str, str]]:
    """Return the rows of a table that the workflow wrote, without importing pandas."""
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def closing_lines(
    files: Mapping[str, Path], has: Collection[str], pilot: int | None
) -> Iterator[str]:
    """Yield the summary of a run that built `files`, given by name. Raise if a claim differs."""
    if "headlines" in files:
        counts = {row["note"]: int(row["traces"]) for row in csv_rows(files["intake"])}
        used = sum(n for note, n in counts.items() if note.startswith("in the cell"))
        yield (
            f"{used:,} traces{f', a pilot on {pilot} questions' if pilot else ''}. Brackets hold"
            " 95% intervals."
        )
        yield from (f"{n:>7}  {note}" for note, n in counts.items() if note.startswith("left out:"))
        headlines = csv_rows(files["headlines"])
        yield from headline_lines(headlines, brief=len(headlines) > 3)
        yield from skipped(has)
        yield (
            f"Read on in {files['report']}. The figures are in figures/, and the tables in"
            f" {files['headlines'].parent}/."
        )
    if "annotate" in files:
        yield (
            f"The labels are in {files['labels']}. People label in {files['annotate']} and"
            f" {files['adjudicate']}."
        )
    if "claims" in files:
        claims = csv_rows(files["claims"])
        statuses = Counter(claim["status"] for claim in claims)
        tally = ", ".join(
            f"{statuses[s]} {s}" for s in ("reproduced", "differs", "not recomputable")
        )
        yield f"The post is {files['post']}, and the paper {files['paper']}."
        if differing := [claim["id"] for claim in claims if claim["status"] == "differs"]:
            raise StudyError(
                f"Claims: {tally} ({files['claims']}). These differ: {', '.join(differing)}"
            )
        yield f"Claims: {tally} ({files['claims']})"
