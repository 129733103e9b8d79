"""Drawing rows at random, in a way that neither their order nor their repeats can change."""

from __future__ import annotations

import numpy as np

from rulelearn.data.table import Categories, Series
from rulelearn.engine.flat_nodes import Array
from rulelearn.learners.task import Task

_ODD = np.uint64(0x9E3779B97F4A7C15)
_BLOCK = 32_768


def distinct_rows(task: Task) -> tuple[Array, Array]:
    """One of each set of equal rows, and the set's weight; by class, and shuffled within each.

    The shuffle is by a 64-bit hash of the cells, and rows of one hash count as equal.
    """
    hashes = np.zeros(len(task), np.uint64)
    for start in range(0, len(task), _BLOCK):
        block = slice(start, start + _BLOCK)
        for column in (*task.inputs, task.target):
            _stir(hashes[block], column.take(block))
    if isinstance(task.target, Categories):
        bits = len(task.target.values).bit_length()
        hashes >>= np.uint64(bits)
        hashes |= task.target.codes.astype(np.uint64) << np.uint64(64 - bits)
    order = np.argsort(hashes).astype(np.uint32)
    hashes.sort()
    starts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
    del hashes
    if task.weights is None:
        return order[starts], np.diff(starts, append=len(order)).astype(float)
    return order[starts], np.add.reduceat(task.weights[order], starts)


def _stir(hashes: Array, column: Series) -> None:
    if isinstance(column, Categories):
        hashes += (column.codes + 1.0).view(np.uint64)
    else:
        hashes += np.fmax(column.numbers + 0.0, -np.inf).view(np.uint64)  # One zero, one gap.
    hashes ^= hashes >> np.uint64(32)
    hashes *= _ODD
    hashes ^= hashes >> np.uint64(29)


def in_table_order(task: Task, rows: Array, weights: Array) -> tuple[Array, Array | None]:
    """The rows of positive weight, sorted for the sake of the cache. None means all weigh 1."""
    by_row = np.zeros(len(task))
    by_row[rows] = weights
    kept = np.flatnonzero(by_row).astype(np.uint32)
    return kept, None if ((by_row == 0) | (by_row == 1)).all() else by_row[kept]
