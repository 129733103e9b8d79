"""Turning the rows that the grower names into the values and thresholds of the tests."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from rulelearn.data.table import Categories, Numbers, Series, as_number
from rulelearn.engine.flat_nodes import NONE, Array, Nodes, spans


def settle_values(shape: Nodes, inputs: Sequence[Series], columns: Array) -> Nodes:
    """In place: the tests on listed categories name each value by a row; give them its code."""
    nodes, links, votes = shape
    for index in np.flatnonzero(columns["listed"] & ~columns["ordered"]).tolist():
        column = inputs[index]
        assert isinstance(column, Categories)
        own = nodes["column"] == index
        places = spans(nodes["link"][own], nodes["links"][own])
        links["key"][places] = column.codes[links["key"][places]]
        own = (votes["column"] == index) & ~np.isnan(votes["value"])
        votes["value"][own] = column.codes[votes["value"][own].astype(int)]
    return shape


def settle_thresholds(shape: Nodes, inputs: Sequence[Series], rounded: bool = True) -> Nodes:
    """In place: set each threshold between the rows around it, rounded or else half way."""
    nodes, links, votes = shape
    tests = np.flatnonzero((nodes["column"] >= 0) & ~np.isnan(nodes["threshold"]))
    rows = (links["key"][nodes["link"][tests] + side] for side in (0, 1))
    nodes["threshold"][tests] = _between(inputs, nodes["column"][tests], *rows, rounded=rounded)
    own = votes["ordered"]
    rows = (votes[side][own] for side in ("low", "high"))
    votes["value"][own] = _between(inputs, votes["column"][own], *rows, rounded=rounded)
    return shape


def _between(inputs: Sequence[Series], columns: Array, *rows: Array, rounded: bool) -> Array:
    """Infinite where only gaps lie above."""
    low, high, result = np.empty((3, len(columns)))
    is_date = np.zeros(len(columns), bool)
    for column, own in _by_column(inputs, columns):
        low[own], high[own] = column.numbers[rows[0][own]], column.numbers[rows[1][own]]
        is_date[own] = column.are_dates
    is_open = rows[1] == NONE
    result[:] = np.where(is_open, np.inf, halfway(low, high))
    if rounded:
        result[~is_open] = np.where(is_date, np.nan, quick_thresholds(low, high))[~is_open]
        unsure = np.flatnonzero(np.isnan(result))
        for column, own in _by_column(inputs, columns[unsure]):
            gaps = list(zip(low[unsure[own]].tolist(), high[unsure[own]].tolist(), strict=True))
            exact = {gap: as_number(column.threshold(*gap)) for gap in set(gaps)}
            result[unsure[own]] = [exact[gap] for gap in gaps]
    return result


def _by_column(inputs: Sequence[Series], columns: Array) -> Iterator[tuple[Numbers, Array]]:
    order = np.argsort(columns)
    for own in np.split(order, np.flatnonzero(np.diff(columns[order])) + 1) if len(order) else ():
        column = inputs[columns[own[0]]]
        assert isinstance(column, Numbers)
        yield column, own


def halfway(low: Array, high: Array) -> Array:
    middle = low / 2 + high / 2
    return np.where((low <= middle) & (middle < high), middle, low)


def quick_thresholds(low: Array, high: Array) -> Array:
    """What `numbers.threshold` gives for many gaps; NaN where floats are too coarse to be sure.

    It works in whole units of the fifteenth digit, so for numbers that short it is exact.
    """
    with np.errstate(all="ignore"):
        digits = np.minimum(22, 14 - np.floor(np.log10(np.maximum(np.abs(low), np.abs(high)))))
        scale = np.where(digits >= 0, 10.0**digits, np.nan)
        start, end = np.rint(low * scale), np.rint(high * scale)
        doubt = np.where((start / scale == low) & (end / scale == high), 0, 8)
        middle, reach = 2 * (start + end), end - start  # Both four times over.
        result, is_sought = np.full(len(low), np.nan), reach > 20
        # At most one multiple of the first unit is in reach, and at least one of the last.
        for power in (2, 1, 0):
            unit = 10.0 ** (np.floor(np.log10(reach / 2)) + power)
            nearest = np.rint(middle / (4 * unit)) * unit
            miss = np.abs(4 * nearest - middle)
            is_sure = is_sought & (miss <= np.minimum(reach, 2 * unit) - doubt)
            result[is_sure] = (nearest / scale)[is_sure] + 0.0
            is_sought &= miss > reach + doubt
    return result
