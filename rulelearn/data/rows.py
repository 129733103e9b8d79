"""Sets of rows of integer codes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Codes: TypeAlias = NDArray[Any]
"""Whole numbers: a column of codes, row numbers, or a matrix with one row for each fact."""

LARGEST_KEY = 2**62


def row_keys(columns: Iterable[Codes], size: int) -> Codes:
    """One number for each row: equal for equal rows, and ordered as the rows are."""
    keys, span = np.zeros(size, np.int64), 1
    for column in columns:
        radix = int(column.max(initial=0)) + 2
        if span * radix > LARGEST_KEY:
            keys, span = np.unique(keys, return_inverse=True)[1], size
        keys, span = keys * radix + column, span * radix
    return keys


def run_starts(values: Codes) -> Codes:
    """Where each run of equal values begins."""
    differs = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs.nonzero()[0]


def distinct(values: Codes) -> Codes:
    """The distinct values in order. Sorting is several times quicker than `np.unique`."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def stable_order(keys: Codes) -> Codes:
    """A stable argsort. Sorting the keys with their places packed in is far quicker."""
    shift = len(keys).bit_length()
    if len(keys) < 256 or max(int(keys.max()), -int(keys.min())) << shift > LARGEST_KEY:
        return keys.argsort(kind="stable")
    packed = keys.astype(np.int64) << shift | np.arange(len(keys))
    packed.sort()
    return packed & (1 << shift) - 1


def first_rows(keys: Codes) -> Codes | slice:
    """Picks the first row with each key, and keeps their order."""
    if (keys[1:] >= keys[:-1]).all():
        starts = run_starts(keys)
        return slice(None) if len(starts) == len(keys) else starts
    order = stable_order(keys)
    starts = run_starts(keys[order])
    return slice(None) if len(starts) == len(keys) else np.sort(order[starts])


def distinct_rows(rows: Codes) -> Codes:
    """The rows without repeats, in order of first use."""
    return rows[first_rows(row_keys(rows.T, len(rows)))]


def spread(starts: Codes, counts: Codes) -> tuple[Codes, Codes]:
    """For every member of some ranges: which range it is in, and the member."""
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) + (starts - counts.cumsum() + counts)[owners]


def marked(places: Codes, size: int) -> NDArray[np.bool_]:
    mask = np.zeros(size, bool)
    mask[places] = True
    return mask
