"""One spelling for names that people and models write in many."""

import re
from unicodedata import normalize


def snake_case(name: object) -> str:
    """Return `trace_id` for `Trace ID`, `trace-id` and `traceId`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalize("NFKC", str(name)))
    return re.sub(r"[\W_]+", "_", words).strip("_").lower()


def folded(name: str) -> str:
    """Return one spelling for all that differ only in letter case, Unicode form or spacing."""
    return " ".join(normalize("NFKC", name).casefold().split())
