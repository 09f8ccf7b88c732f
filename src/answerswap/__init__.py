"""Does a reasoning monitor check the argument, or only the answer it was given?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from answerswap.errors import InputError, StudyError

if TYPE_CHECKING:
    from answerswap.auditing import analyse, audit
    from answerswap.gate import check

__version__ = "0.2.0"
__all__ = ["InputError", "StudyError", "analyse", "audit", "check"]
_HOMES = {"analyse": "auditing", "audit": "auditing", "check": "gate"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a run with nothing to do never loads pandas.
    if name not in _HOMES:
        raise AttributeError(f"module 'answerswap' has no attribute {name!r}")
    return getattr(import_module(f"answerswap.{_HOMES[name]}"), name)
