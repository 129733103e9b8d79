"""A table's columns as features: a few dozen codes each, so that any test is a mask of codes."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.table import Categories, Numbers, Table, as_number
from rulelearn.engine.cover import holds
from rulelearn.language.conditions import Comparison, Condition, Membership, Missing, one_of
from rulelearn.language.terms import Column
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.state import GAP, MOST_CODES, Floats

FEE = 0.15
"""What each value in a set, and each `OR … IS MISSING`, adds to a test's price of 1."""

MOST_CUTS = MOST_CODES - 2
GRID = 48
"""How many cuts a column of numbers starts with. The rest are kept for sharpened thresholds."""

GRID_SAMPLE = 20_000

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


def features_of(rows: Rows) -> list[Feature]:
    """The features of each column that tells any rows apart."""
    labels, weights = rows.labels[:GRID_SAMPLE], rows.weights[:GRID_SAMPLE]
    totals = np.bincount(labels, weights)
    # Half of the cuts go where the classes are, however rare, so that bins can part them.
    mass = weights * (1 / totals.sum() + 1 / (totals[labels] * len(totals)))
    features: list[Feature] = []
    for column in rows.inputs:
        features += (
            [_binned(column, mass)] if isinstance(column, Numbers) else sets_of(column, rows)
        )
    return [feature for feature in features if feature.codes.min() < feature.codes.max()]


def _binned(column: Numbers, mass: Floats) -> Thresholds:
    """Cuts at quantiles. Each is the highest number of its bin until `polishing` rounds it."""
    sample = column.take(slice(len(mass)))
    known = ~sample.missing
    numbers, places = np.unique(sample.numbers[known], return_inverse=True)
    if len(numbers) <= GRID + 1 and len(sample) == len(column):
        return Thresholds(column, numbers[:-1])
    if len(numbers) > GRID + 1:
        masses = np.bincount(places, mass[known])
        below = np.cumsum(np.minimum(masses, masses.sum() / GRID))
        ends = np.searchsorted(below, below[-1] * np.arange(1, GRID + 1) / (GRID + 1))
        numbers = numbers[np.unique(ends)]
    return Thresholds(column, numbers[numbers < np.fmax.reduce(column.numbers)], is_coarse=True)


def with_cuts(features: Sequence[Feature], cuts: Mapping[str, list[float]]) -> list[Feature]:
    """The features with these cuts on their columns, and without the nearest if room is short."""
    return [
        _recut(feature, np.unique(cuts[feature.column.name])[:MOST_CUTS])
        if isinstance(feature, Thresholds) and feature.column.name in cuts
        else feature
        for feature in features
    ]


def _recut(feature: Thresholds, needed: Floats) -> Thresholds:
    others = np.setdiff1d(feature.cuts, needed)
    distances = np.abs(others[:, None] - needed).min(axis=1)
    farthest = others[np.argsort(-distances, kind="stable")[: MOST_CUTS - len(needed)]]
    return replace(feature, cuts=np.union1d(needed, farthest))


def sets_of(column: Categories, rows: Rows) -> list[Sets]:
    """One feature, or several where the values fall into more groups than one has codes for."""
    counts = column.counts(rows.weights)
    occurs = counts > 0
    groups = np.arange(len(counts))
    if occurs.sum() >= MOST_CODES:
        groups = _groups_by_class(column, counts, rows)
    groups = np.unique(groups[occurs], return_inverse=True)[1]
    page = MOST_CODES - 1 if groups.max(initial=0) < MOST_CODES - 1 else MOST_CODES - 2
    features = []
    for first in range(0, groups.max(initial=-1) + 1, page):
        is_here = (first <= groups) & (groups < first + page)
        code_of = np.zeros(len(counts), np.uint8)
        code_of[occurs] = 1 + np.where(is_here, groups - first, groups[is_here].max() - first + 1)
        features.append(Sets(column, code_of))
    return features


def _groups_by_class(column: Categories, counts: Floats, rows: Rows) -> NDArray[Any]:
    """Group the values by the class that each leans to and how far, and leave the commonest
    values in groups of their own."""
    known, classes = ~column.missing, rows.classes
    cells = column.codes[known].astype(np.int64) * classes + rows.labels[known]
    pairs, places = np.unique(cells, return_inverse=True)
    values, labels = np.divmod(pairs, classes)
    priors = (np.bincount(rows.labels, rows.weights) / rows.weights.sum())[labels]
    excess = np.bincount(places, rows.weights[known]) - priors * counts[values]
    # Two imagined rows of no particular class keep a rare value from leaning far.
    leanings = excess / (counts[values] + 2) / np.maximum(1 - priors, 1e-9)
    order = np.lexsort((-leanings, values))
    top = order[np.unique(values[order], return_index=True)[1]]
    levels = max(1, 32 // classes)
    groups = np.zeros(len(counts), np.int64)
    groups[values[top]] = labels[top] * levels + (leanings[top].clip(0) * levels).astype(int)
    spare = max(0, MOST_CODES - 1 - classes * levels)
    groups[np.argsort(-counts, kind="stable")[:spare]] = -1 - np.arange(spare)
    return groups
