"""Does a reasoning monitor check the argument, or only the answer it was given?"""

from typing import TYPE_CHECKING, Any

from answerswap.study.errors import InputError

if TYPE_CHECKING:
    from answerswap.analysis.api import analyse

__version__ = "0.1.0"
__all__ = ["InputError", "analyse"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a run with nothing to do never loads pandas.
    if name == "analyse":
        from answerswap.analysis.api import analyse

        return analyse
    raise AttributeError(f"module 'answerswap' has no attribute {name!r}")
