"""The post and the paper, filled from numbers.json. A missing number fails the build."""

import json
from pathlib import Path

import jinja2
import typst

from answerswap.documents import formats
from answerswap.documents.numbers import Numbers
from answerswap.errors import InputError
from answerswap.study import paths
from answerswap.study.config import Config
from answerswap.study.outputs import FIGURES
from answerswap.tabular.results import read_result
from answerswap.tabular.text import read_json, read_text, write_text


def _names(numbers: Numbers, table: str, column: str) -> list[str]:
    """The row names of a table with one key."""
    prefix, suffix = f"{table}/", f"/{column}"
    keys = (key for key in numbers if key.startswith(prefix) and key.endswith(suffix))
    return [key.removeprefix(prefix).removesuffix(suffix) for key in keys]


def _context(config: Config, numbers: Numbers) -> dict[str, object]:
    return {
        "monitors": _names(numbers, "summary", "BLIND/n")[:-1],
        "strong": _names(numbers, "strong_monitors", "blind"),
        "categories": _names(numbers, "categories", "BLIND/mean/n"),
        "example": config.example and config.example.model_dump(),
        "captions": {name: figure.caption for name, figure in FIGURES.items()},
    }


def render_post(source: Path, config: Config, numbers: Numbers) -> str:
    def number(key: str) -> float:
        if (value := numbers.get(key)) is None:
            raise InputError(source, f"{paths.NUMBERS} has no number {key}")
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


def render_paper(source: Path, config: Config, numbers: Numbers) -> bytes:
    """Names and claims reach Typst as JSON strings, so they stay text."""
    claims = json.loads(read_result(paths.CLAIMS).to_json(orient="records"))
    given = _context(config, numbers) | {"numbers": numbers, "claims": claims}
    markup = b"\n".join(f.read_bytes() for f in (source.with_name("setup.typ"), source))
    try:
        return typst.compile(  # type: ignore[type-var]
            markup,
            root=".",
            sys_inputs={"study": json.dumps(given)},
            timestamp=0,
            ignore_system_fonts=True,
        )
    except typst.TypstError as error:
        raise InputError(source, error.message) from None


def write_documents(config: Config) -> None:
    sources, numbers = paths.workflow_root() / "paper", read_json(paths.NUMBERS)
    write_text(paths.POST, render_post(sources / "post.md.jinja", config, numbers))
    paths.PAPER.write_bytes(render_paper(sources / "paper.typ", config, numbers))
