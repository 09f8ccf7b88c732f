"""The project's own files. They go by a list, so that nothing of a user's can pass for one."""

from pathlib import Path

from answerswap.bundle import PACKAGE, ROOT

CHECKSUMS = "SHA256SUMS"
FROZEN = "frozen"  # Outputs lie here in an archive, apart from those of a rebuild.
_SOURCE = "src/answerswap/"


def project_files() -> dict[str, Path]:
    """Return the listed files by their place in a checkout. An installed package lacks some."""
    names = (ROOT / "envs" / "files.txt").read_text(encoding="utf-8").splitlines()
    files = {name: ROOT / name for name in names}
    files |= {name: PACKAGE / name[len(_SOURCE) :] for name in names if name.startswith(_SOURCE)}
    return {name: file for name, file in files.items() if file.is_file()}
