"""Where the project's own files lie: the workflow, the notebooks and the published data."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# Inside an installed package, or the checkout.
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
