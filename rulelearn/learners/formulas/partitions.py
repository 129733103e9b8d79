"""Regions of a table: the best way to part some rows, and the ordered rules for the parts.

A split is judged by a loss on the summed statistics of each side, so it serves both the fit of
linear formulas and the telling apart of exact laws.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.table import Categories, Numbers, Series
from rulelearn.language.conditions import Comparison, Condition, Conjunction, Missing, one_of
from rulelearn.language.rules import Equation, Rule, RuleSet
from rulelearn.language.terms import Column
from rulelearn.learners.formulas.kernels import Array, Indices, Mask

Loss: TypeAlias = Callable[[Array, str | None], Array]
"""Takes rows of summed statistics, and the column that the split shows to have no gap there."""

_COARSE_CUTS = 24


@dataclass(frozen=True, eq=False)
class Split:
    """`first` marks the rows that meet the condition; `complete` says which side has no gap in
    the column, if the split makes sure of that."""

    loss: float
    column: Series
    condition: Condition
    first: Mask
    complete: tuple[bool, bool]
    gap: tuple[float, float] | None = None
    """The neighbouring numbers that a threshold parts."""


def best_split(
    columns: Sequence[Series], statistics: Array, loss: Loss, order_by: Array
) -> Split | None:
    """The split of least loss. Categories are cut in the order of their means of `order_by`."""
    splits = [split for c in columns for split in _splits(c, statistics, loss, order_by)]
    return min(splits, key=lambda split: split.loss, default=None)


def _splits(column: Series, statistics: Array, loss: Loss, order_by: Array) -> Iterator[Split]:
    gaps = column.missing
    known, in_gaps = np.flatnonzero(~gaps), statistics[gaps].sum(axis=0)
    if not len(known):
        return
    if gaps.any():
        rest = statistics[known].sum(axis=0)
        total = loss(in_gaps[None], None)[0] + loss(rest[None], column.name)[0]
        yield Split(total, column, Missing(Column(column.name)), gaps, (False, True))
    for keys in _orders(column, order_by):
        order = known[np.argsort(keys[known], kind="stable")]
        cuts = np.flatnonzero(np.diff(keys[order])) + 1
        sums = np.cumsum(statistics[order], axis=0)
        for gaps_first in (False, True) if gaps.any() else (False,):

            def losses(at: Indices, first: bool = gaps_first, sums: Array = sums) -> Array:
                low, high = sums[at - 1], sums[-1] - sums[at - 1]
                if first:
                    return loss(low + in_gaps, None) + loss(high, column.name)
                return loss(low, column.name) + loss(high + in_gaps, None)

            if len(cuts):
                cut, total = _least(cuts, losses)
                low, high = keys[order[cut - 1]], keys[order[cut]]
                first = np.where(gaps, gaps_first, keys <= low)
                yield _described(column, first, gaps_first, (low, high), total)


def _orders(column: Series, order_by: Array) -> Iterator[Array]:
    """Numbers as they are. Categories by each mean, and a few of them one against the rest."""
    if isinstance(column, Numbers):
        yield column.numbers
        return
    codes = np.maximum(column.codes, 0)
    counts = np.bincount(codes)
    for values in order_by:
        means = np.bincount(codes, values) / (counts + 1)
        yield np.argsort(np.argsort(means, kind="stable"))[codes].astype(float)
    if 2 < np.count_nonzero(counts) <= 6:
        yield from ((codes != code).astype(float) for code in np.flatnonzero(counts))


def _least(cuts: Indices, losses: Callable[[Indices], Array]) -> tuple[int, float]:
    """Try evenly spread cuts, and then those around the best, down to single rows."""
    while True:
        tried = np.unique(np.linspace(0, len(cuts) - 1, _COARSE_CUTS).astype(int))
        found = losses(cuts[tried])
        best = int(found.argmin())
        if len(tried) == len(cuts):
            return int(cuts[best]), float(found[best])
        cuts = cuts[tried[max(best - 1, 0)] : tried[min(best + 1, len(tried) - 1)] + 1]


def _described(
    column: Series, first: Mask, gaps_first: bool, gap: tuple[float, float], loss: float
) -> Split:
    subject = Column(column.name)
    if isinstance(column, Numbers):
        test = Comparison(subject, "<=", column.threshold(*gap), gaps_first)
        return Split(loss, column, test, first, (not gaps_first, gaps_first), gap)
    # The rule names the side with fewer values, so that new values go with the many.
    sides = [(side, _values(column, side)) for side in (first, ~first)]
    first, values = min(sides, key=lambda side: len(side[1]))
    named: Any = one_of(subject, values)
    named = replace(named, or_missing=bool((first & column.missing).any()))
    return Split(loss, column, named, first, (False, False))


def _values(column: Categories, rows: Mask) -> list[Any]:
    return [column.values[code] for code in np.unique(column.codes[rows]) if code >= 0]


@dataclass(frozen=True, eq=False)
class Region:
    """Rows that one rule decides. Earlier rules rule out the rest, so `conditions` holds only the
    tests that these rows passed. `complete` names the columns that are sure to have no gap."""

    rows: NDArray[np.intp]
    conditions: Conjunction
    complete: frozenset[str]

    def parted(self, split: Split) -> tuple[Region, Region]:
        first, second = (
            self.complete | {split.column.name} if sure else self.complete
            for sure in split.complete
        )
        conditions = _narrowed(self.conditions, split.condition)
        return (
            Region(self.rows[split.first], conditions, first),
            Region(self.rows[~split.first], self.conditions, second),
        )


def _narrowed(conditions: Conjunction, new: Any) -> Conjunction:
    """A further test on a column that is already tested says all that the earlier one did."""
    for place, old in enumerate(conditions):
        if getattr(old, "subject", None) == new.subject:
            return (*conditions[:place], new, *conditions[place + 1 :])
    return (*conditions, new)


def whole_table(columns: Sequence[Series], rows: int) -> Region:
    complete = frozenset(column.name for column in columns if not column.missing.any())
    return Region(np.arange(rows), (), complete)


def ordered_rules(parts: Sequence[tuple[Conjunction, Equation]]) -> RuleSet:
    """The last part has no conditions, and is the ELSE unless it is alone."""
    *rules, last = (Rule(conditions, equation) for conditions, equation in parts)
    return RuleSet(tuple(rules), last) if rules else RuleSet((last,))


def is_within(
    parts: Sequence[Conjunction], max_rules: int | None, max_conditions: int | None
) -> bool:
    """Whether rules with these conditions, the last being the ELSE, keep the user's limits."""
    return (max_rules is None or len(parts) - 1 <= max_rules) and (
        max_conditions is None or sum(map(len, parts)) <= max_conditions
    )
