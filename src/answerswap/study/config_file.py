"""Reading config.yaml, with errors that name the line."""

from collections.abc import Sequence
from pathlib import Path

import yaml
from pydantic import ValidationError

from answerswap.errors import InputError, suggest
from answerswap.settings.conditions import Settings
from answerswap.study.config import Config

LOCATIONS = (Path("config.yaml"), Path("config/config.yaml"))
MAX_BYTES = 1_000_000


def config_path() -> Path:
    for path in LOCATIONS:
        if path.is_file():
            return path
    raise InputError(Path.cwd(), "no config.yaml here; `answerswap init DIR` starts a study")


def load_config() -> Config:
    """The config in the working directory. Messages quote no value, since it may be a key."""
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
    try:
        # A key whose entries are all commented out is as good as absent.
        return Config.model_validate({k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        raise _explained(path, root, error) from None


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


def _explained(path: Path, root: yaml.Node, error: ValidationError) -> InputError:
    first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    keys = [str(key) for key in first["loc"] if key != "[key]"]
    cause = first["msg"].removeprefix("Value error, ")
    if first["type"] == "extra_forbidden":
        cause = "unknown key" + suggest(keys[-1], _keys_of(Settings) - {keys[-1]})
    if not keys:  # A check across settings opens its message with the key to look at.
        key, _, cause = cause.partition(": ")
        keys = [key]
    return InputError(path, f"{'.'.join(keys)}: {cause}", _line_of(root, keys))


def _keys_of(block: type[Settings]) -> set[str]:
    return set(block.model_fields).union(*map(_keys_of, block.__subclasses__()))


def _line_of(node: yaml.Node, keys: Sequence[str]) -> str | None:
    for key, value in node.value if keys and isinstance(node, yaml.MappingNode) else ():
        if key.value == keys[0]:
            return _line_of(value, keys[1:]) or f"line {key.start_mark.line + 1}"
    return None
