"""One self-contained HTML page, which can load nothing and run no script but its own."""

import base64
import hashlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

HERE = Path(__file__).parent


def render_page(
    template: Path, data: object, filters: Mapping[str, Callable[..., Any]] = {}, **values: object
) -> str:
    """Return `template` filled in, with the scripts and styles beside it and `data` as JSON."""
    script, style = (
        "\n".join(
            path.read_text(encoding="utf-8")
            for path in (HERE / f"page{suffix}", *sorted(template.parent.glob(f"*{suffix}")))
        )
        for suffix in (".js", ".css")
    )
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, HERE]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(filters)
    embedded = json.dumps(data, separators=(",", ":"), allow_nan=False, ensure_ascii=False)
    return environment.get_template(template.name).render(
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=Markup(style),
        data=Markup(embedded.replace("<", r"\u003c")),
        **values,
    )
