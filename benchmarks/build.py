"""A cold build against its floor: as many notebooks that import seaborn and save an empty figure.

Each is run several times, in turn, and the medians are compared.
"""

import shutil
import tempfile
from pathlib import Path
from statistics import median

import nbformat
from timing import timed

# isort: split
from helpers import BIN, ROOT

from answerswap.analysis.catalogue import FIGURES

REPEATS = 3
FLOOR_NOTEBOOK = "import seaborn\nimport matplotlib.pyplot as plt\nplt.figure().savefig(figure)"
FLOOR_WORKFLOW = f"""
rule all:
    input: expand("figures/{{name}}.pdf", name={list(FIGURES)})

rule draw:
    output: "figures/{{name}}.pdf"
    shell:
        "{BIN}/papermill empty.ipynb {{wildcards.name}}.ipynb"
        " -k python3 -l python -p figure {{output}}"
"""


def floor(folder, target):
    cells = [nbformat.v4.new_code_cell(FLOOR_NOTEBOOK)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / "empty.ipynb")
    (folder / "Snakefile").write_text(FLOOR_WORKFLOW)
    return timed(BIN / "snakemake", target, "--cores", "8", "--retries", "2", cwd=folder).seconds


def build(folder, target):
    return timed(
        BIN / "snakemake", target, "--cores", "8", "-s", ROOT / "Snakefile", cwd=folder
    ).seconds


for target in ("all", "figures/congruence.pdf"):
    runs = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as a, tempfile.TemporaryDirectory() as b:
            for name in ("config", "data"):
                shutil.copytree(ROOT / name, Path(a, name))
            runs.append((build(Path(a), target), floor(Path(b), target), build(Path(a), target)))
    cold, least, idle = map(median, zip(*runs, strict=True))
    print(
        f"{target}: {cold / least:.2f} times the floor ({cold:.1f} s against {least:.1f} s);"
        f" with nothing to do, {idle:.1f} s"
    )
