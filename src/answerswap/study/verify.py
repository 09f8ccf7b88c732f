"""Checking an unpacked archive, in the working directory."""

import math
from pathlib import Path

from answerswap.archive.contents import CHECKSUMS, FROZEN
from answerswap.errors import InputError
from answerswap.hashing import file_digest
from answerswap.study import paths
from answerswap.tabular.text import read_json, read_text


def check_checksums() -> str:
    lines = read_text(Path(CHECKSUMS)).splitlines()
    for expected, _, name in (line.partition("  ") for line in lines):
        if not Path(name).is_file() or file_digest(Path(name)) != expected:
            raise InputError(name, f"missing, or not the file that {CHECKSUMS} lists")
    return f"All {len(lines)} checksums match."


def compare_with_frozen() -> str:
    """numbers.json holds every cell of every table. Last digits may vary between platforms."""
    frozen, rebuilt = read_json(FROZEN / paths.NUMBERS), read_json(paths.NUMBERS)
    for key in frozen | rebuilt:
        old, new = frozen.get(key), rebuilt.get(key)
        if old != new and (None in (old, new) or not math.isclose(old, new, abs_tol=1e-12)):
            raise InputError(paths.NUMBERS, f"{key} is {new}, but was frozen as {old}")
    return f"All {len(frozen):,} numbers equal the frozen ones."
