"""A block of settings, and errors that name the key. They quote no value: it may be a secret."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from answerswap.errors import InputError, suggest


class Block(BaseModel):
    """Settings that belong together. An unknown key is an error."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
        serialize_by_alias=True,
    )

    @classmethod
    def parse(
        cls,
        given: Mapping[str, Any],
        source: object = "settings",
        place_of: Callable[[Sequence[str]], str | None] = lambda keys: None,
    ) -> Self:
        """Return the validated settings, or raise an InputError that names `source` and the key.

        A key set to None is as good as absent. `place_of` finds the line of a key in `source`.
        """
        try:
            return cls.model_validate({k: v for k, v in given.items() if v is not None})
        except ValidationError as error:
            first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        keys = [str(key) for key in first["loc"] if key != "[key]"]
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            cause = "unknown key" + suggest(keys[-1], _keys_of(Block) - {keys[-1]})
        if not keys:  # A check across settings opens its message with the key to look at.
            key, _, cause = cause.partition(": ")
            keys = [key]
        raise InputError(source, f"{'.'.join(keys)}: {cause}", place_of(keys))


def _keys_of(block: type[Block]) -> set[str]:
    own = {field.alias or name for name, field in block.model_fields.items()}
    return own.union(*map(_keys_of, block.__subclasses__()))
