"""Regions of a table: the best way to part some rows, and the ordered rules for the parts.

A split is judged by a loss on the summed statistics of each side, so it serves both the fit of
linear formulas and the telling apart of exact laws.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias, cast

import numpy as np

from rulelearn.data.table import Categories, Numbers, Series
from rulelearn.language.conditions import Comparison, Conjunction, Membership, Missing, one_of
from rulelearn.language.rules import Equation, Rule, RuleSet
from rulelearn.language.terms import Column, Formula, Value
from rulelearn.learners.formulas.rows import Array, Indices, Mask
from rulelearn.learners.options import Options

Loss: TypeAlias = Callable[[Array, str | None], Array]
"""Takes rows of summed statistics, and the column that the split shows to have no gap there."""
Test: TypeAlias = Comparison | Membership | Missing

_COARSE_CUTS = 16


@dataclass(frozen=True, eq=False)
class Split:
    """`first` marks the rows that pass the test; `complete` says of each side whether the split
    makes sure that the column has no gap there."""

    loss: float
    column: Series
    test: Test
    first: Mask
    complete: tuple[bool, bool]


def best_split(
    columns: Sequence[Series], statistics: Array, loss: Loss, order_by: Array, fewest: int = 1
) -> Split | None:
    """The split of least loss with so many rows a side, or any number if they are the gaps.

    Categories are cut in the order of their means of each row of `order_by`.
    """
    splits = (s for c in columns for s in _splits(c, statistics, loss, order_by, fewest))
    return min(splits, key=lambda split: split.loss, default=None)


def _splits(
    column: Series, statistics: Array, loss: Loss, order_by: Array, fewest: int
) -> Iterator[Split]:
    gaps = column.missing
    known, in_gaps = np.flatnonzero(~gaps), statistics[gaps].sum(axis=0)
    if len(known) < fewest:
        return
    if gaps.any():
        rest = statistics[known].sum(axis=0)
        total = loss(in_gaps[None], None)[0] + loss(rest[None], column.name)[0]
        yield Split(total, column, Missing(Column(column.name)), gaps, (False, True))

    def losses(sums: Array, gaps_first: bool, cuts: Indices) -> Array:
        low, high = sums[cuts - 1], sums[-1] - sums[cuts - 1]
        if gaps_first:
            return loss(low + in_gaps, None) + loss(high, column.name)
        return loss(low, column.name) + loss(high + in_gaps, None)

    for keys in _orders(column, order_by):
        order = known[np.argsort(keys[known], kind="stable")]
        cuts = np.flatnonzero(np.diff(keys[order])) + 1
        if not len(cuts := cuts[(cuts >= fewest) & (cuts <= len(known) - fewest)]):
            continue
        sums = np.cumsum(statistics[order], axis=0)
        for gaps_first in (False, True) if gaps.any() else (False,):
            cut, total = _least(cuts, partial(losses, sums, gaps_first))
            low, high = keys[order[cut - 1 : cut + 1]]
            first = np.where(gaps, gaps_first, keys <= low)
            if isinstance(column, Numbers):
                test = Comparison(
                    Column(column.name), "<=", column.threshold(low, high), gaps_first
                )
                yield Split(total, column, test, first, (not gaps_first, gaps_first))
            else:
                yield _value_split(total, column, first)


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
        tried = np.unique(np.linspace(0, len(cuts) - 1, _COARSE_CUTS).round().astype(int))
        found = losses(cuts[tried])
        best = int(found.argmin())
        if len(tried) == len(cuts):
            return int(cuts[tried[best]]), float(found[best])
        cuts = cuts[tried[max(best - 1, 0)] : tried[min(best + 1, len(tried) - 1)] + 1]


def _value_split(loss: float, column: Categories, first: Mask) -> Split:
    """The test names the side with fewer values, so that new values go with the many."""

    def values(rows: Mask) -> list[Value]:
        return [column.values[code] for code in np.unique(column.codes[rows]) if code >= 0]

    first = min(first, ~first, key=lambda side: len(values(side)))
    test = cast(Comparison | Membership, one_of(Column(column.name), values(first)))
    test = replace(test, or_missing=bool((first & column.missing).any()))
    return Split(loss, column, test, first, (False, False))


@dataclass(frozen=True, eq=False)
class Region:
    """Rows that one rule decides. Earlier rules rule out the rest, so `conditions` holds only the
    tests that these rows passed. `complete` names the columns that are sure to have no gap."""

    rows: Indices
    conditions: tuple[Test, ...]
    complete: frozenset[str]

    def parted(self, split: Split) -> tuple[Region, Region]:
        more = self.complete | {split.column.name}
        first, second = (more if is_sure else self.complete for is_sure in split.complete)
        # A further test on a column says all that an earlier one on it did.
        tests = {test.subject: test for test in (*self.conditions, split.test)}
        return (
            Region(self.rows[split.first], tuple(tests.values()), first),
            Region(self.rows[~split.first], self.conditions, second),
        )


def whole_table(columns: Sequence[Series], rows: int) -> Region:
    complete = frozenset(column.name for column in columns if not column.missing.any())
    return Region(np.arange(rows), (), complete)


def ordered_rules(target: str, parts: Iterable[tuple[Conjunction, Formula]]) -> RuleSet:
    """The last part has no conditions, and is the ELSE unless it is alone."""
    *rules, last = (Rule(conditions, Equation(target, formula)) for conditions, formula in parts)
    return RuleSet(tuple(rules), last) if rules else RuleSet((last,))


def is_allowed(rules: RuleSet, options: Options) -> bool:
    """Whether they keep the user's limits. A lone formula always does."""
    return (options.max_rules is None or len(rules.with_default) - 1 <= options.max_rules) and (
        options.max_conditions is None or rules.size <= options.max_conditions
    )
