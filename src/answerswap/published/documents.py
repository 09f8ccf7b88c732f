"""The post and the paper, filled from numbers.json. A missing number fails the build."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import typst

from answerswap.analysis.catalogue import FIGURES
from answerswap.errors import InputError
from answerswap.report import formats
from answerswap.settings.audit import Analysis
from answerswap.tabular.text import read_text

Numbers = Mapping[str, float | None]


def _names(numbers: Numbers, table: str, column: str) -> list[str]:
    """The row names of a table with one key."""
    prefix, suffix = f"{table}/", f"/{column}"
    keys = (key for key in numbers if key.startswith(prefix) and key.endswith(suffix))
    return [key.removeprefix(prefix).removesuffix(suffix) for key in keys]


def _context(config: Analysis, numbers: Numbers) -> dict[str, object]:
    return {
        "monitors": _names(numbers, "summary", "BLIND/n")[:-1],
        "strong": _names(numbers, "strong_monitors", "blind"),
        "categories": _names(numbers, "categories", "BLIND/mean/n"),
        "example": config.example and config.example.model_dump(),
        "captions": {name: figure.caption for name, figure in FIGURES.items()},
    }


def render_post(source: Path, config: Analysis, numbers: Numbers) -> str:
    """Return the post as Markdown."""

    def number(key: str) -> float:
        if (value := numbers.get(key)) is None:
            raise InputError(source, f"numbers.json has no number {key}")
        return value

    template = jinja2.Template(
        read_text(source),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return template.render(
        _context(config, numbers),
        number=number,
        n=lambda key: formats.brief(number(key)),
        points=lambda key: formats.points(number(key)),
        percent=lambda key: formats.percent(number(key)),
        interval=lambda row: formats.interval(number(f"{row}/ci_low"), number(f"{row}/ci_high")),
    )


def render_paper(
    sources: Sequence[Path], config: Analysis, numbers: Numbers, claims: Sequence[Mapping[str, Any]]
) -> bytes:
    """Return the paper as a PDF. Names and claims reach Typst as JSON, so they stay text."""
    given = _context(config, numbers) | {"numbers": numbers, "claims": claims}
    try:
        return typst.compile(  # type: ignore[type-var]
            b"\n".join(source.read_bytes() for source in sources),
            root=".",
            sys_inputs={"study": json.dumps(given)},
            timestamp=0,
            ignore_system_fonts=True,
        )
    except typst.TypstError as error:
        raise InputError(sources[-1], error.message) from None
