"""The last lines of a run: what was built and skipped, and the tally of claims."""

import csv
from collections import Counter
from pathlib import Path

from answerswap.errors import StudyError
from answerswap.study import paths
from answerswap.study.config import Config
from answerswap.study.outputs import skipped


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def conclude(config: Config, *conditions: str) -> None:
    lines = []
    if config.builds_labels:
        lines += [f"Labels: {paths.LABELS}", f"For people: {paths.ANNOTATE}, {paths.ADJUDICATE}"]
    if config.debaters:
        from answerswap.labels.debate import double_roles

        lines += double_roles(config)
    if config.has_verdicts:
        lines += ["Traces:", *(f"{r['traces']:>7}  {r['note']}" for r in _rows(paths.INTAKE))]
        lines += [*skipped(conditions), f"Figures: {paths.FIGURES}/", f"Report: {paths.REPORT}"]
    if config.claims:
        claims = _rows(paths.CLAIMS)
        counts = Counter(claim["status"] for claim in claims)
        tally = ", ".join(f"{counts[s]} {s}" for s in ("reproduced", "differs", "not recomputable"))
        lines += [f"Documents: {paths.POST}, {paths.PAPER}", f"Claims: {tally} ({paths.CLAIMS})"]
        if differing := [claim["id"] for claim in claims if claim["status"] == "differs"]:
            raise StudyError(f"{lines[-1]}. These differ: {', '.join(differing)}")
    print("", *lines, "", sep="\n")
