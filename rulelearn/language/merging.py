"""Several tests on one column as one: what they allow together, and the fewest tests for that."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, TypeAlias, cast

from rulelearn.language.conditions import (
    OPPOSITE,
    Comparison,
    Condition,
    Conjunction,
    Membership,
    Missing,
    Score,
    one_of,
)
from rulelearn.language.terms import Column, Value

COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

Bound: TypeAlias = tuple[str, Any]
"""An operator and a number or a date."""


def within(value: object, bound: Bound | None) -> bool:
    """Whether a value meets a bound. Text meets none, and a date meets no bound on numbers."""
    if bound is None:
        return True
    kinds = date if isinstance(bound[1], date) else int | float
    return isinstance(value, kinds) and bool(COMPARE[bound[0]](value, bound[1]))


@dataclass(frozen=True, slots=True)
class Allowed:
    """The cells that pass: those in `only` if it is given, else those between the bounds and
    not `barred`; and empty cells if `missing`."""

    only: tuple[Value, ...] | None = None
    barred: tuple[Value, ...] = ()
    low: Bound | None = None
    high: Bound | None = None
    missing: bool = True

    @classmethod
    def by(cls, test: Comparison | Membership | Missing) -> Allowed:
        if isinstance(test, Missing):
            return cls(missing=False) if test.negated else cls(only=())
        missing = test.or_missing
        if isinstance(test, Membership):
            values, negated = test.values, test.negated
        elif test.operator in ("=", "!="):
            values, negated = (cast(Value, test.value),), test.operator == "!="
        elif ">" in test.operator:
            return cls(low=(test.operator, test.value), missing=missing)
        else:
            return cls(high=(test.operator, test.value), missing=missing)
        return cls(barred=values, missing=missing) if negated else cls(values, missing=missing)

    def __contains__(self, value: object) -> bool:
        if self.only is not None:
            return value in self.only
        return value not in self.barred and within(value, self.low) and within(value, self.high)

    def __bool__(self) -> bool:
        return self.missing or self.only != ()

    def __and__(self, other: Allowed) -> Allowed:
        missing = self.missing and other.missing
        if (only := other.only if self.only is None else self.only) is not None:
            return Allowed(tuple(v for v in only if v in self and v in other), missing=missing)
        low, high = _tighter(self.low, other.low), _tighter(self.high, other.high)
        if low and high and not (within(low[1], high) and within(high[1], low)):
            return Allowed((), missing=missing)
        barred = dict.fromkeys(self.barred + other.barred)
        inside = tuple(value for value in barred if within(value, low) and within(value, high))
        return Allowed(None, inside, low, high, missing)

    def complement(self) -> list[Allowed]:
        """Parts that together allow every other cell."""
        if self.only is not None:
            parts = [Allowed(barred=self.only, missing=False)]
        else:
            parts = [Allowed(self.barred, missing=False)] if self.barred else []
            if self.low:
                parts.append(Allowed(high=(OPPOSITE[self.low[0]], self.low[1]), missing=False))
            if self.high:
                parts.append(Allowed(low=(OPPOSITE[self.high[0]], self.high[1]), missing=False))
        first, *rest = parts or [Allowed(())]
        return [part for part in (replace(first, missing=not self.missing), *rest) if part]

    def tests(self, column: Column) -> Conjunction:
        if self.only == ():
            return (Missing(column),)
        gaps = self.missing
        found = [one_of(column, self.only, or_missing=gaps)] if self.only else []
        found += [Comparison(column, *bound, gaps) for bound in (self.low, self.high) if bound]
        found += [one_of(column, self.barred, True, gaps)] if self.barred else []
        return tuple(found) if found or gaps else (Missing(column, negated=True),)


def _tighter(first: Bound | None, second: Bound | None) -> Bound | None:
    if first is None or second is None:
        return first or second
    return first if within(first[1], second) else second


Votes: TypeAlias = tuple[tuple[Condition, int | float], ...]
Key: TypeAlias = Column | Votes | Condition
Region: TypeAlias = dict[Key, Allowed]
"""A conjunction, by what it tests: a column, a vote's score, or a condition taken whole."""

_SCORE = Column("score")


def narrowed(region: Region, conditions: Iterable[Condition]) -> Region | None:
    """The region with more conditions, or None when no row can be in it."""
    region = dict(region)
    for condition in conditions:
        key: Key
        match condition:
            case Comparison(Column() as key) | Membership(Column() as key) | Missing(key):
                allowed = Allowed.by(condition)
            case Score(key, sign, value):
                allowed = Allowed.by(Comparison(_SCORE, sign, value))
            case _:
                key, allowed = condition, Allowed()
        region[key] = region[key] & allowed if key in region else allowed
        if not region[key]:
            return None
    return region


def conditions_of(region: Region) -> Conjunction:
    """The fewest tests for a region, with its columns in order of first use."""
    found: list[Condition] = []
    for key, allowed in region.items():
        if isinstance(key, Column):
            found += allowed.tests(key)
        elif isinstance(key, tuple):
            found += _score_tests(key, allowed)
        else:
            found.append(key)
    return tuple(found)


def _score_tests(votes: Votes, allowed: Allowed) -> list[Score]:
    listed = [("=", value) for value in allowed.only or ()] + [("!=", v) for v in allowed.barred]
    bounds: list[Bound | None] = [*listed, allowed.low, allowed.high]
    return [Score(votes, *bound) for bound in bounds if bound]
