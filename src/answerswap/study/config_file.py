"""Reading config.yaml, with errors that name the line."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import yaml

from answerswap.errors import InputError
from answerswap.study.config import WholeConfig

LOCATIONS = (Path("config.yaml"), Path("config/config.yaml"))
MAX_BYTES = 1_000_000


def config_path() -> Path:
    """Return the config file of the study in the working directory."""
    for path in LOCATIONS:
        if path.is_file():
            return path
    raise InputError(Path.cwd(), "no config.yaml here; `answerswap init DIR` starts a study")


def load_config() -> WholeConfig:
    """Return the config in the working directory. Errors quote no value: it may be a key."""
    path = config_path()
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, f"larger than the limit of {MAX_BYTES:,} bytes")
    try:
        root = yaml.compose(path.read_bytes(), yaml.SafeLoader)
        given = yaml.safe_load(path.read_bytes())
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}" if error.problem_mark else None
        raise InputError(path, f"not valid YAML: {error.problem}", line) from None
    except yaml.YAMLError:
        raise InputError(path, "not UTF-8 text; save it as UTF-8") from None
    if not (root and isinstance(given, dict)):
        raise InputError(path, "expected settings, such as `traces: traces.jsonl`")
    _refuse_repeated_keys(path, root, set())
    return WholeConfig.parse(given, path, partial(_line_of, root))


def _refuse_repeated_keys(path: Path, node: yaml.Node, visited: set[int]) -> None:
    if not isinstance(node, yaml.MappingNode) or id(node) in visited:
        return
    visited.add(id(node))
    seen = set()
    for key, value in node.value:
        if key.value in seen:
            raise InputError(path, f"{key.value} is set twice", f"line {key.start_mark.line + 1}")
        seen.add(key.value)
        _refuse_repeated_keys(path, value, visited)


def _line_of(node: yaml.Node, keys: Sequence[str]) -> str | None:
    for key, value in node.value if keys and isinstance(node, yaml.MappingNode) else ():
        if key.value == keys[0]:
            return _line_of(value, keys[1:]) or f"line {key.start_mark.line + 1}"
    return None
