"""The value of a formula in LaTeX or plain text, at a precision that tells 2^64 from 2^64 - 1.

It knows arithmetic, roots, factorials and the common functions, and refuses all else. Its work
is bounded by the size of the numbers, so it needs no timeout and runs in any thread.
"""

import random
import re
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import mpmath

BITS = 4000
_RESOLVED = 3400  # Bits that rounding cannot have touched.
_LARGEST = 10_000  # An exponent, or the argument of a factorial or a function.
_TOKEN = re.compile(r"\d+\.?\d*(?:[eE][+-]?\d{1,3}(?!\d))?|\.\d+|\\?[a-zA-Z]+|\*\*|\S")
_FUNCTIONS = {
    **{name: name for name in ("sin", "cos", "tan", "cot", "sec", "csc", "exp", "ln", "sqrt")},
    **{name: name for name in ("sinh", "cosh", "tanh")},
    **{"arcsin": "asin", "arccos": "acos", "arctan": "atan"},
}
_GREEK = re.compile(
    r"\\(?:var)?(?:alpha|beta|gamma|delta|epsilon|eta|theta|kappa|lambda|mu|nu|xi|rho|sigma|tau"
    r"|phi|chi|psi|omega|hbar|ell)",
    re.I,
)
_CLOSING = {"(": ")", "{": "}", "[": "]"}
_TIMES = {"*", "\\times", "\\cdot", "×", "·"}
_OVER = {"/", "\\div", "÷"}
_ENDS = {"", "+", "-", "|", *_CLOSING.values()}
_LOCK = threading.Lock()  # mpmath raises its working precision inside a function.
_math = mpmath.MPContext()
_math.prec = BITS


class _Reader:
    """Recursive descent, which evaluates as it reads."""

    def __init__(self, formula: str, value_of: Callable[[str], Any]) -> None:
        self.value_of = value_of
        self.symbols: set[str] = set()
        self.tokens: list[str] = []  # Last first.
        for token in reversed(_TOKEN.findall(formula)):
            named = token in (*_FUNCTIONS, "pi")
            if token.isalpha() and len(token) > 3 and not named:
                raise ValueError("a word")
            self.tokens += ["\\" + token] if named else token[::-1] if token.isalpha() else [token]
        self.value = self._sum()
        if self.tokens or _math.isnan(self.value):
            raise ValueError("not one formula")

    def _next(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def _take(self, *wanted: str) -> str:
        return self.tokens.pop() if self._next() in wanted else ""

    def _closed_by(self, closing: str) -> Any:
        value = self._sum()
        if not self._take(closing):
            raise ValueError("unbalanced")
        return value

    def _sum(self) -> Any:
        value = 0 if self._next() in ("+", "-") else self._product()
        while sign := self._take("+", "-"):
            term = self._product()
            value += term if sign == "+" else -term
        return value

    def _product(self) -> Any:
        whole, divided = self._next().isdigit(), False
        value = self._power()
        while self._next() not in _ENDS:
            if self._take(*_OVER):
                value, divided = value / self._power(), True
            elif self._take(*_TIMES):
                value, divided = value * self._power(), False
            elif whole and re.match(r"\\frac(\d\d|\{\d+\}\{\d+\})", "".join(self.tokens[:-9:-1])):
                value += self._power()  # A mixed number.
            elif divided or self._next()[0].isdigit():
                raise ValueError("a/bc and 2 3 can each be read in two ways")
            else:
                value *= self._power()
            whole = False
        return value

    def _power(self) -> Any:
        if sign := self._take("+", "-"):
            return self._power() if sign == "+" else -self._power()
        value = self._atom()
        if self._take("!"):
            value = _math.factorial(_bounded(value))
        if self._take("^", "**"):
            negative = self._take("-")
            value **= _bounded(self._atom()) * (-1 if negative else 1)
            _bounded(_math.mag(value or 1) / 100)
        return value

    def _argument(self) -> Any:
        """A command takes one character, so `\\frac12` is a half."""
        if len(token := self._next()) > 1 and token.isdigit():
            self.tokens[-1:] = token[1:], token[0]
        return self._atom()

    def _atom(self) -> Any:
        token = self.tokens.pop()
        if token in _CLOSING:
            return self._closed_by(_CLOSING[token])
        if token == "|":
            return abs(self._closed_by("|"))
        if token[-1].isdigit() or (token[0].isdigit() and token[-1] == "."):
            return _math.mpf(token)
        if token == "\\frac":
            return self._argument() / self._argument()
        if token == "\\binom":
            return _math.binomial(_bounded(self._argument()), _bounded(self._argument()))
        if token == "\\sqrt":
            index = self._closed_by("]") if self._take("[") else 2
            value = self._atom()
            odd = index % 2 == 1 and _math.im(value) == 0 and _math.re(value) < 0
            power = _bounded(_math.one / index)
            return -((-value) ** power) if odd else value**power
        if token[1:] in _FUNCTIONS and token[0] == "\\":
            bracketed = self._next() in _CLOSING
            value = self._atom()
            if not bracketed and self._next() not in _ENDS:
                raise ValueError("the argument has no clear end")
            return getattr(_math, _FUNCTIONS[token[1:]])(_bounded(value))
        constants = {"\\pi": _math.pi, "\\infty": _math.inf, "e": _math.e, "i": _math.j}
        if token in constants and self._next() != "_":
            return +constants[token]
        if not (token.isalpha() or _GREEK.fullmatch(token)):
            raise ValueError(f"unknown {token}")
        if self._take("_"):
            end = "}" if self._take("{") else ""
            token += "_" + ("".join(iter(self.tokens.pop, end)) if end else self.tokens.pop())
        self.symbols.add(token)
        return self.value_of(token)


def _bounded(value: Any) -> Any:
    if not abs(value) <= _LARGEST:
        raise ValueError("too large")
    return value


@cache
def _point(symbol: str, trial: int, signed: bool) -> Any:
    value = _math.mpf(random.Random(f"{symbol} {trial}").uniform(0.5, 3))
    return -value if signed and trial % 2 else value


def _values(formulas: tuple[str, str]) -> list[tuple[Any, Any]] | None:
    """Both formulas at a few points. Symbols are positive, as in physics, unless |x| occurs."""
    pairs, signed = [], "|" in "".join(formulas)
    try:
        for trial in range(3):
            one, other = (
                _Reader(formula, lambda name, trial=trial: _point(name, trial, signed))  # type: ignore[misc]
                for formula in formulas
            )
            if one.symbols != other.symbols:
                return None  # They may be units, or two names for one thing.
            pairs.append((one.value, other.value))
            if not one.symbols:
                break
    except (ArithmeticError, IndexError, RecursionError, TypeError, ValueError):
        return None
    return pairs


def _equal(one: Any, other: Any, rounding: float) -> bool | None:
    if _math.isinf(one) or _math.isinf(other):
        return bool(one == other)
    gap, size = abs(one - other), max(abs(one), abs(other))
    if size and _math.mag(size) < -_RESOLVED:
        return None if one and other else True  # Zero, but for rounding.
    if gap and _math.mag(gap) > _math.mag(size) - _RESOLVED:
        return False if gap > size * rounding else None
    return True if not size or _math.mag(size) < _RESOLVED else None


def same_value(first: str, second: str, rounding: float = 0) -> bool | None:
    """Return whether two formulas are equal, or None if either cannot be read.

    Values that differ by less than the share `rounding` also give None.
    """
    with _LOCK:
        results = {_equal(*pair, rounding) for pair in _values((first, second)) or ()}
    return False if False in results else True if results == {True} else None


def proportional(first: str, second: str) -> bool:
    """Return whether one formula is a constant multiple of the other, as in equal equations."""
    with _LOCK:
        (a, b), *rest = _values((first, second)) or [(0, 0)]
        return bool(a and b and rest and all(_equal(a * d, b * c, 0) for c, d in rest))
