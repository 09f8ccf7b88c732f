"""Content hashes. Stored reply keys and label files depend on their exact form."""

import hashlib
import io
import json
from pathlib import Path

_ENCODER = json.JSONEncoder(sort_keys=True, default=str)


def digest(*values: object) -> str:
    """Return the SHA-256 of the values as JSON."""
    return hashlib.sha256(_ENCODER.encode(values).encode()).hexdigest()


def file_digest(path: Path, size: int | None = None) -> str:
    """Return the SHA-256 of a file's bytes, or of the first `size` of them."""
    with path.open("rb") as file:
        content = io.BytesIO(file.read(size)) if size else file
        return hashlib.file_digest(content, "sha256").hexdigest()
