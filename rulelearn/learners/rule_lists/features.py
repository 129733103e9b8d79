"""A table's columns as features: a few dozen codes each, so that any test is a mask of codes."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.table import Categories, Numbers, Table, as_number
from rulelearn.engine.cover import holds
from rulelearn.language.conditions import Comparison, Condition, Membership, Missing, one_of
from rulelearn.language.terms import Column
from rulelearn.learners.rule_lists.state import GAP, MOST_CODES, Floats

FEE = 0.15
"""What each value in a set, and each `OR … IS MISSING`, adds to a test's price of 1."""

MOST_CUTS = MOST_CODES - 2

Codes: TypeAlias = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Thresholds:
    """Numbers in bins. Code `c` is above `cuts[c - 2]`, and at most `cuts[c - 1]`."""

    column: Numbers
    cuts: Floats
    is_coarse: bool = False
    """Whether some bin holds several numbers that a threshold may need to part."""

    @cached_property
    def codes(self) -> Codes:
        # For a few dozen cuts this is several times faster than a binary search.
        codes = (~self.column.missing).view(np.uint8)
        for cut in self.cuts:
            codes += (self.column.numbers > cut).view(np.uint8)
        return codes

    @property
    def fees(self) -> Floats:
        return np.append(FEE, np.zeros(len(self.cuts) + 1))

    @cached_property
    def edges(self) -> Floats:
        """The cuts, between the least and the greatest number."""
        numbers = self.column.numbers
        return np.hstack([np.nanmin(numbers), self.cuts, np.nanmax(numbers)])

    def condition(self, mask: int) -> Condition:
        subject, values = Column(self.column.name), mask >> 1
        if values.bit_count() in (0, len(self.cuts) + 1):
            return Missing(subject, negated=values > 0)
        is_low, passing = bool(values & 1), values.bit_count()
        cut = self.column.value(self.cuts[passing - 1 if is_low else -passing])
        return Comparison(subject, "<=" if is_low else ">", cut, bool(mask & 1))

    def mask(self, condition: Condition) -> int | None:
        match condition:
            case Missing():
                return self.least_mask(condition)
            case Comparison(_, "<=" | ">", value) if as_number(cast(Any, value)) in self._cuts:
                return self.least_mask(condition)
        return None

    def least_mask(self, condition: Condition) -> int:
        """The fewest codes that hold all that passes a test on gaps, or any threshold."""
        values = (4 << len(self.cuts)) - 2
        if isinstance(condition, Missing):
            return values if condition.negated else 1
        assert isinstance(condition, Comparison)
        number = as_number(cast(Any, condition.value))
        if condition.operator == "<=":
            return ((4 << bisect_left(self._cuts, number)) - 2) | condition.or_missing
        return (values ^ ((2 << bisect_right(self._cuts, number)) - 2)) | condition.or_missing

    @cached_property
    def _cuts(self) -> list[float]:
        return list(self.cuts.tolist())


@dataclass(frozen=True, eq=False)
class Sets:
    """Categories in groups, mostly of one value. A value that never occurs has the gap's code."""

    column: Categories
    code_of: Codes

    @cached_property
    def codes(self) -> Codes:
        return np.append(self.code_of, np.uint8(GAP)).take(self.column.codes)

    @property
    def fees(self) -> Floats:
        return np.append(FEE, FEE * np.bincount(self.code_of)[1:])

    def condition(self, mask: int) -> Condition:
        """The test, written by its shorter side."""
        subject, passes = Column(self.column.name), _flags(mask)[self.code_of]
        inside, outside = (np.flatnonzero(s & (self.code_of != GAP)) for s in (passes, ~passes))
        if not (len(inside) and len(outside)):
            return Missing(subject, negated=len(inside) > 0)
        negated = len(outside) < len(inside)
        named = (self.column.values[value] for value in (outside if negated else inside))
        test = cast(Comparison | Membership, one_of(subject, named, negated))
        return replace(test, or_missing=bool(mask & 1))

    def mask(self, condition: Condition) -> int | None:
        passes = holds(condition, self._each_value)
        known = self.code_of != GAP
        codes, passing = self.code_of[known], passes[:-1][known]
        mask = sum(1 << code for code in np.unique(codes[passing]).tolist())
        return mask | bool(passes[-1]) if (_flags(mask)[codes] == passing).all() else None

    @cached_property
    def _each_value(self) -> Table:
        return Table((replace(self.column, codes=np.r_[: len(self.code_of), -1]),))


@dataclass(frozen=True, eq=False)
class Verdicts:
    """A condition taken whole, such as a `SCORE`: a rule can only keep it or drop it."""

    whole: Condition
    codes: Codes

    @property
    def fees(self) -> Floats:
        return np.zeros(3)

    def condition(self, mask: int) -> Condition:
        return self.whole


Feature: TypeAlias = Thresholds | Sets | Verdicts

HOLDS = 0b100
"""The mask of a `Verdicts` feature, whose codes are 1 for false and 2 for true."""


def _flags(mask: int) -> NDArray[np.bool_]:
    return np.asarray(mask >> np.arange(MOST_CODES) & 1, bool)
