"""The places in a study's folder that code other than a rule needs to know."""

from pathlib import Path

from answerswap.analysis.catalogue import FIGURES, TABLES

CACHE = Path("cache")
STATE = Path(".answerswap")
RESULTS = Path("results")
FORMATS = ("pdf", "svg", "png")

# Every file that some study's rules could write. No other file is ever removed.
_OUTPUTS = (
    *(
        f"results/{name}.jsonl"
        for name in ("loaded", "labelled", "debate", "generated/*", "monitors/*")
    ),
    *(f"results/{name}.csv" for name in ("traces", "verdicts", "intake", "claims", "labels")),
    *(f"results/{name}.csv" for name in ("label_agreement", "labellers", "remarks")),
    *(f"results/{name}.html" for name in ("report", "annotate", "adjudicate")),
    *(f"results/{name}" for name in ("numbers.json", "numbers.tex", "post.md", "paper.pdf")),
    *(f"results/{name}" for name in ("methods.md", "main_results.md", "main_results.tex")),
    *("results/usage/*/*.json", "results/without_text/*", "results/archive*.zip"),
    *(f"results/tables/{name}.csv" for name in TABLES),
    *(f"results/notebooks/{name}.ipynb" for name in FIGURES),
    *(f"figures/{name}.{suffix}" for name in FIGURES for suffix in FORMATS),
)


def existing_outputs() -> list[Path]:
    """Return the outputs that lie in the study's folder now."""
    return [file for pattern in _OUTPUTS for file in Path().glob(pattern) if file.is_file()]
