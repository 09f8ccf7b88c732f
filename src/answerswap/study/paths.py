"""Where things lie. Study paths are relative to the study's folder, the working directory."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]

STATE = Path(".answerswap")
CACHE = Path("cache")
FIGURES = Path("figures")
RESULTS = Path("results")
TRACES = RESULTS / "traces.csv"
VERDICTS = RESULTS / "verdicts.csv"
INTAKE = RESULTS / "intake.csv"
DEBATE = RESULTS / "debate.jsonl"
LABELS = RESULTS / "labels.csv"
AGREEMENT = RESULTS / "label_agreement.csv"
ANNOTATE = RESULTS / "annotate.html"
ADJUDICATE = RESULTS / "adjudicate.html"
NUMBERS = RESULTS / "numbers.json"
CLAIMS = RESULTS / "claims.csv"
NUMBERS_TEX = RESULTS / "numbers.tex"
POST = RESULTS / "post.md"
PAPER = RESULTS / "paper.pdf"
ARCHIVE = RESULTS / "archive.zip"
OFFLINE_ARCHIVE = RESULTS / "archive-with-wheels.zip"
REPORT = RESULTS / "report.html"


def table(name: str) -> Path:
    return RESULTS / "tables" / f"{name}.csv"


def figure(name: str, suffix: str) -> Path:
    return FIGURES / f"{name}.{suffix}"


def notebook(name: str) -> Path:
    return RESULTS / "notebooks" / f"{name}.ipynb"


def generated(generator: str) -> Path:
    return RESULTS / "generated" / f"{generator}.jsonl"


def monitored(monitor: str) -> Path:
    return RESULTS / "monitors" / f"{monitor}.jsonl"


def usage(role: str, name: str) -> Path:
    return RESULTS / "usage" / role / f"{name}.json"


def cache(role: str, name: str) -> Path:
    return CACHE / role / f"{name}.jsonl"


def workflow_root() -> Path:
    """The folder with the Snakefile: inside an installed package, or the checkout."""
    bundled = PACKAGE / "bundled"
    return bundled if bundled.is_dir() else PACKAGE.parents[1]


def files_under(path: Path) -> list[Path]:
    """A file, or the files in a folder, without hidden ones, bytecode and Office lock files."""
    if not path.is_dir():
        return [path] if path.exists() else []
    children = (p for p in sorted(path.iterdir()) if not p.name.startswith((".", "~$", "__pyc")))
    return [file for child in children for file in files_under(child)]
