"""Drawing rows at random, in a way that neither their order nor their repeats can change."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rulelearn.data.table import Categories, Series
from rulelearn.engine.flat_nodes import Array
from rulelearn.learners.task import Task

MANY_ALIKE = 10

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
    is_first = np.append(True, hashes[1:] != hashes[:-1])
    del hashes
    if task.weights is not None:
        return order[is_first], np.add.reduceat(task.weights[order], np.flatnonzero(is_first))
    firsts, repeats = order[is_first], np.flatnonzero(~is_first)
    weights = np.ones(len(firsts))
    np.add.at(weights, repeats - np.arange(1, len(repeats) + 1), 1.0)
    return firsts, weights


def _stir(hashes: Array, column: Series) -> None:
    if isinstance(column, Categories):
        hashes += (column.codes + 1.0).view(np.uint64)
    else:
        hashes += np.fmax(column.numbers + 0.0, -np.inf).view(np.uint64)  # One zero, one gap.
    hashes ^= hashes >> np.uint64(32)
    hashes *= _ODD
    hashes ^= hashes >> np.uint64(29)


class Fold(NamedTuple):
    """Rows and their weights, to grow a tree on and to judge it by."""

    kept: tuple[Array, Array | None]
    held_out: tuple[Array, Array]

    @classmethod
    def of(cls, rows: Array, weights: Array, turn: int, folds: int) -> Fold:
        """Equal rows stay together, lest they vouch for each other, unless they are many."""
        is_many = weights >= MANY_ALIKE
        out = np.append(np.flatnonzero(is_many), np.flatnonzero(~is_many)[turn::folds])
        whole = weights[out]
        held_out = whole / np.where(is_many[out], folds, 1)
        weights[out] -= held_out  # Put back below: a copy would be 8 bytes more for each row.
        kept = in_table_order(rows, weights)
        weights[out] = whole
        return cls(kept, (rows[out], held_out))


def in_table_order(rows: Array, weights: Array) -> tuple[Array, Array | None]:
    """The rows of positive weight, sorted for the sake of the cache. None means all weigh 1."""
    kept = rows[weights > 0]
    kept.sort()
    if np.count_nonzero(weights == 1) == len(kept):
        return kept, None
    by_row = np.empty(rows.max() + 1)
    by_row[rows] = weights
    return kept, by_row[kept]
