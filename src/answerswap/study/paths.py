"""The places in a study's folder that code other than a rule needs to know."""

from pathlib import Path

from answerswap.analysis.catalogue import FIGURES, TABLES

CACHE = Path("cache")
STATE = Path(".answerswap")
RESULTS = Path("results")
OUTDATED = STATE / "outdated"
SET_ASIDE = Path("set-aside")
FORMATS = ("pdf", "svg", "png")

# Every file that some study's rules could write. No other file is ever moved or removed.
_RESULTS = """
    loaded.jsonl labelled.jsonl debate.jsonl generated/*.jsonl monitors/*.jsonl usage/*/*.json
    traces.csv verdicts.csv intake.csv claims.csv labels.csv label_agreement.csv labellers.csv
    remarks.csv annotate.html adjudicate.html numbers.json numbers.tex main_results.md
    main_results.tex post.md paper.pdf report.html methods.md without_text/report.html
    without_text/methods.md archive.zip archive-with-wheels.zip tables/published_monitors.csv
"""
_LOGS = """
    generate/* load debate annotate merge label monitor/* collect analyse/* draw/* quote publish
    results/report results/without_text/report all freeze add_wheels
"""
_OUTPUTS = (
    *(f"results/{name}" for name in _RESULTS.split()),
    *(f"results/tables/{name}.csv" for name in TABLES),
    *(f"results/notebooks/{name}.ipynb" for name in FIGURES),
    *(f"figures/{name}.{suffix}" for name in FIGURES for suffix in FORMATS),
    *(f"logs/{name}.log" for name in _LOGS.split()),
)


def existing_outputs() -> list[Path]:
    """Return whatever lies at those places now."""
    return [file for pattern in _OUTPUTS for file in sorted(Path().glob(pattern))]
