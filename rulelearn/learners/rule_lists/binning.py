"""From columns to features: where numbers are cut, and which categories share a code."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rulelearn.data.table import Categories, Numbers
from rulelearn.learners.rule_lists.features import MOST_CUTS, Feature, Sets, Thresholds
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.state import MOST_CODES, Floats, Integers

GRID = 48
"""How many cuts a column of numbers starts with. The rest are kept for sharpened thresholds."""

GRID_SAMPLE = 20_000
"""How many rows place them."""

FEW_CLASSES = 5
"""With no more, a feature has a code for each pair of classes."""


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


def _groups_by_class(column: Categories, counts: Floats, rows: Rows) -> Integers:
    """Group the values by the class that each leans to and how far, and leave the commonest
    values in groups of their own."""
    known, classes = ~column.missing, rows.classes
    cells = column.codes[known].astype(np.int64) * classes + rows.labels[known]
    shares = np.bincount(rows.labels, rows.weights, classes) / rows.weights.sum()
    (groups, leanings), kinds = _leanings(cells, rows.weights[known], counts, shares), classes
    if 2 < classes <= FEW_CLASSES:
        # Where the column matters together with another, the class that a value shuns tells more.
        seen = np.bincount(cells, rows.weights[known], len(counts) * classes).reshape(-1, classes)
        ratios = (seen + 0.5) / (np.outer(counts, shares) + 0.5)
        ratios[np.arange(len(counts)), groups] = np.inf
        groups, kinds = groups * classes + ratios.argmin(axis=1), classes * (classes - 1)
    levels = max(1, 32 // kinds)
    groups = groups * levels + (leanings.clip(0) * levels).astype(int)
    spare = max(0, MOST_CODES - 1 - kinds * levels)
    groups[np.argsort(-counts, kind="stable")[:spare]] = -1 - np.arange(spare)
    return np.asarray(groups)


def _leanings(
    cells: Integers, weights: Floats, counts: Floats, shares: Floats
) -> tuple[Integers, Floats]:
    """For each value, the class that it leans to most, and how far, below 1. A row's cell is its
    value times the number of classes, plus its class."""
    pairs, places = np.unique(cells, return_inverse=True)
    values, labels = np.divmod(pairs, len(shares))
    excess = np.bincount(places, weights) - shares[labels] * counts[values]
    # Two imagined rows of no particular class keep a rare value from leaning far.
    leanings = excess / (counts[values] + 2) / np.maximum(1 - shares[labels], 1e-9)
    order = np.lexsort((-leanings, values))
    top = order[np.unique(values[order], return_index=True)[1]]
    favourites, farthest = np.zeros(len(counts), np.int64), np.zeros(len(counts))
    favourites[values[top]], farthest[values[top]] = labels[top], leanings[top]
    return favourites, farthest
