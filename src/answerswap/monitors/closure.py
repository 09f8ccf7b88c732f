"""What a function that is already in memory depends on: its code, and the values that it names.

No file shows these for a closure, or for a function that was defined in a notebook.
"""

import functools
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from pathlib import PurePath
from re import Pattern
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from answerswap.hashing import digest

_DEEPEST = 8
_LARGEST_DICT = 200  # A larger one gets one hash, not one for each key.
_PLAIN = (str, bytes, int, float, complex, type(None), PurePath, Enum, range)


def values_of(function: Any) -> dict[str, str]:
    """Return a hash of each piece of code and each value that a callable can reach, by a name."""
    found = _walk(function, "", frozenset(), set(), 0)
    return {f"value:{digest(path)[:16]}": digest(value) for path, value in found}


def _code(code: CodeType) -> list[Any]:
    constants = [
        _code(c)
        if isinstance(c, CodeType)
        else sorted(map(repr, c))
        if isinstance(c, frozenset)
        else repr(c)
        for c in code.co_consts
    ]
    return [code.co_code.hex(), code.co_names, constants]


def _names(code: CodeType) -> frozenset[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return frozenset(code.co_names).union(*inner)


def _is_library(module: str | None) -> bool:
    top = (module or "").partition(".")[0]
    file = getattr(sys.modules.get(top), "__file__", None) or ""
    return top in sys.stdlib_module_names or "-packages" in file


def _walk(
    value: Any, path: str, names: frozenset[str], seen: set[int], depth: int
) -> Iterator[tuple[str, object]]:
    if isinstance(value, (*_PLAIN, Pattern)):
        yield path, getattr(value, "pattern", None) or repr(value)
        return
    if id(value) in seen or depth > _DEEPEST:
        return
    seen.add(id(value))
    parts: dict[Any, Any] = {}
    if isinstance(value, FunctionType):
        yield path, _code(value.__code__)
        names = _names(value.__code__)
        parts = {"defaults": value.__defaults__, "keywords": value.__kwdefaults__}
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            with suppress(ValueError):
                parts[name] = cell.cell_contents
        if not depth or not _is_library(value.__globals__.get("__name__")):
            parts |= {n: value.__globals__[n] for n in sorted(names) if n in value.__globals__}
    elif isinstance(value, MethodType):
        parts = {"function": value.__func__, "self": value.__self__}
    elif isinstance(value, functools.partial):
        parts = {"function": value.func, "arguments": value.args, "keywords": value.keywords}
    elif isinstance(value, ModuleType):
        yield path, [value.__name__, vars(value).get("__version__")]
        if not _is_library(value.__name__):
            parts = {name: vars(value)[name] for name in sorted(names) if name in vars(value)}
    elif isinstance(value, dict) and len(value) <= _LARGEST_DICT:
        parts = {
            repr(key): item
            for key, item in value.copy().items()
            if isinstance(key, (*_PLAIN, tuple))
        }
    elif isinstance(value, dict | list | tuple | set | frozenset):
        items = list(value.items() if isinstance(value, dict) else value)
        hashes = [digest(list(_walk(item, "", names, set(seen), depth + 1))) for item in items]
        yield path, sorted(hashes) if isinstance(value, set | frozenset) else hashes
    elif not isinstance(value, type) and hasattr(type(value), "__array__"):
        with suppress(Exception):
            array = value.__array__()
            content = repr(array.tolist()).encode() if array.dtype == object else array.tobytes()
            yield path, hashlib.sha256(content).hexdigest()
    else:
        kind = value if isinstance(value, type) else type(value)
        yield path, kind.__qualname__
        for own in (k for k in reversed(kind.__mro__) if not _is_library(k.__module__)):
            parts |= {
                n: getattr(v, "__func__", v)
                for n, v in vars(own).items()
                if n == "__call__" or n[:2] != "__"
            }
        if kind is not value:
            # A library's object shows its settings in public, and keeps its running state private.
            fields = getattr(value, "__dict__", {}).items()
            private = _is_library(kind.__module__)
            parts |= {
                n: v for n, v in fields if n == "__wrapped__" or not (private and n[:1] == "_")
            }
    for name, part in parts.items():
        yield from _walk(part, f"{path}.{name}", names, seen, depth + 1)
