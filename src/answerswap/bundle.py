"""Where the project's own files lie: the workflow, the notebooks and the published data."""

import platform
from importlib.metadata import version
from pathlib import Path

from answerswap import __version__

PACKAGE = Path(__file__).resolve().parent
# Inside an installed package, or the checkout.
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
_LIBRARIES = ("snakemake", "numpy", "pandas", "scipy", "matplotlib", "seaborn")


def versions() -> dict[str, str]:
    """Return the versions of the software that decides the results."""
    own = {"answerswap": __version__, "Python": platform.python_version()}
    return own | {name: version(name) for name in _LIBRARIES}
