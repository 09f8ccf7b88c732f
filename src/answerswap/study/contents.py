"""Which of the project's own files go into an archive."""

import tomllib
from pathlib import Path

from answerswap.study import paths

CHECKSUMS = "SHA256SUMS"
FROZEN = "frozen"  # Outputs lie here, or Snakemake would find nothing to do.
# An installed package lacks these, and rebuilds without them.
_CHECKOUT_ONLY = ("tests", "benchmarks", ".ci/run", "figures/README.md")


def project_files() -> dict[str, Path]:
    """By their place in a checkout."""
    root = paths.workflow_root()
    settings = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
    bundled = settings["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    files = {
        file.relative_to(root).as_posix(): file
        for name in (*bundled, *_CHECKOUT_ONLY)
        for file in paths.files_under(root / name)
    }
    for file in paths.files_under(paths.PACKAGE):
        if (name := file.relative_to(paths.PACKAGE)).parts[0] != "bundled":
            files[f"src/answerswap/{name.as_posix()}"] = file
    return files
