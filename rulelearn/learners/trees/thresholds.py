"""Turning the rows that the grower names into the values and thresholds of the tests."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from rulelearn.data.table import Categories, Numbers, Series, as_number
from rulelearn.engine.flat_nodes import NONE, Array, Nodes, spans


def settle_values(shape: Nodes, inputs: Sequence[Series], columns: Array) -> Nodes:
    """In place: the tests on listed categories name each value by a row; give them its code."""
    nodes, links, votes = shape
    for index in np.flatnonzero(columns["listed"] & ~columns["ordered"]):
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
    """What `numbers.threshold` gives for many gaps; NaN where floats are too coarse to be sure."""
    with np.errstate(all="ignore"):
        middle, reach = low / 2 + high / 2, high / 4 - low / 4
        # At most one multiple of the first unit is in reach, and at least one of the second.
        digits = -np.floor(np.log10(2 * reach)) - 1
        result = np.full(len(low), np.nan)
        is_sought = (np.abs(digits) < 20) & (reach > 0)
        for places in (digits, digits + 1):
            up, down = 10.0 ** np.maximum(places, 0), 10.0 ** np.maximum(-places, 0)
            exact, allowed = middle * up / down, reach * up / down
            nearest, doubt = np.rint(exact), 1e-14 * (np.abs(exact) + 1)
            miss = np.abs(nearest - exact)
            is_sure = is_sought & (miss < np.minimum(allowed, 0.5) - doubt)
            result[is_sure] = (nearest * down / up)[is_sure] + 0.0
            is_sought &= miss > allowed + doubt
    return result
