"""The last lines of a run: the headlines, what was skipped, and where to read on."""

import csv
import json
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
        with files["labelled"].open("rb") as file:
            counts = json.loads(next(file))  # As `Intake.save` wrote them.
        scope = f", a pilot on {pilot} questions" if pilot else ""
        yield f"{counts['traces']:,} traces{scope}. Brackets hold 95% intervals."
        yield from (f"{n:>7}  left out: {why}" for why, n in sorted(counts["left_out"].items()))
        headlines = csv_rows(files["headlines"])
        yield from headline_lines(headlines, brief=len(headlines) > 3)
        yield from skipped(has)
        places = f"The figures are in figures/, and the tables in {files['headlines'].parent}/."
        yield f"Read on in {files['report']}. {places}"
    if "annotate" in files:
        pages = f"{files['annotate']} and {files['adjudicate']}"
        yield f"The labels are in {files['labels']}. People label in {pages}."
    if "paper" in files:
        yield f"The post is {files['post']}, and the paper {files['paper']}."
    if "claims" in files:
        claims = csv_rows(files["claims"])
        statuses = Counter(claim["status"] for claim in claims)
        counted = (f"{statuses[s]} {s}" for s in ("reproduced", "differs", "not recomputable"))
        tally = f"Claims: {', '.join(counted)} ({files['claims']})"
        if differing := [claim["id"] for claim in claims if claim["status"] == "differs"]:
            raise StudyError(f"{tally}. These differ: {', '.join(differing)}")
        yield tally
