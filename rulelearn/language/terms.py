"""What conditions are made of: values, variables, columns and formulas."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class Variable:
    """`?x`; the name is kept without its question mark."""

    name: str


@dataclass(frozen=True, slots=True)
class Column:
    """A table's column, by name."""

    name: str


@dataclass(frozen=True, slots=True)
class Compound:
    """A structured value such as `point(1, 2)`. A list `[a, b]` has the functor `LIST`."""

    functor: str
    arguments: tuple[Value, ...]


LIST = "[]"

Value: TypeAlias = str | int | float | date | Compound
Term: TypeAlias = Value | Variable


@dataclass(frozen=True, slots=True)
class Chain:
    """A sum (`+`, `-`) or a product (`*`, `/`), worked from left to right."""

    first: Formula
    rest: tuple[tuple[str, Formula], ...]


@dataclass(frozen=True, slots=True)
class Call:
    """One of `FUNCTIONS`, or `neg`, `pow` or `pi`, which have a notation of their own."""

    function: str
    arguments: tuple[Formula, ...] = ()


Formula: TypeAlias = Chain | Call | Column | Variable | int | float

PI = Call("pi")
_UNARY = "sqrt exp log abs floor sin cos tan asin acos atan sinh cosh tanh"
FUNCTIONS = dict.fromkeys(_UNARY.split(), 1) | {"min": 2, "max": 2, "mod": 2}
"""The number of arguments of each named function."""


def leaves(formula: Formula | Term) -> Iterator[Column | Term]:
    """The columns, variables and constants of a formula, from left to right."""
    match formula:
        case Chain(first, rest):
            for part in (first, *(operand for _, operand in rest)):
                yield from leaves(part)
        case Call(_, arguments):
            for part in arguments:
                yield from leaves(part)
        case _:
            yield formula


def sort_key(value: Value) -> tuple[int, float, str]:
    """One order over all values: numbers, then dates, text and compounds."""
    match value:
        case int() | float():
            return 0, value, ""
        case date():
            return 1, value.toordinal(), ""
        case str():
            return 2, 0, value
    return 3, 0, repr(value)
