"""Making a column's list: its rows in the order of their values, gaps last.

Sorting is several times as quick as `argsort`, so each number carries its place in its last bits.
Those that the other bits do not tell apart are then put in order one by one.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from rulelearn.engine.compiling import Kernel, borrows
from rulelearn.engine.flat_nodes import Array, as_int, as_place
from rulelearn.engine.memory import AHEAD, prefetch

NEW, GAP, TAG, FLAG_BITS = 1, 2, 28, 5
"""A list's entry is a row's place in its node, above flags for a new value and for a gap, and a
tag. That is the code of the row's class, so that a list can be summed without looking elsewhere."""

MOST_TAGS = 7
"""With more classes than this the tags go unused."""

_TAG_BITS = FLAG_BITS - 2
MOST_ROWS = 2 ** (32 - FLAG_BITS)


def fill_lists(lists: Iterable[tuple[Array, Array]], rows: Array, tags: Array | int) -> None:
    """For each column's cells and its list, write the entries of some rows."""
    cells, keys, rows = np.empty(len(rows)), np.empty(len(rows)), rows.astype(np.intp)
    bits, places = keys.view(np.uint64), np.arange(len(rows), dtype=np.uint32) << _TAG_BITS | tags
    mask = np.uint64((1 << len(rows).bit_length() + _TAG_BITS) - 1)
    for column, entries in lists:
        column.take(rows, out=cells, mode="clip")
        np.fmin(cells, np.finfo(float).max, out=keys)
        bits &= ~mask
        bits |= places
        keys.sort()
        bits &= mask
        while not _write_entries.sized(2 * len(rows))(cells, bits, keys, entries[: len(rows)]):
            bits[:] = places[np.argsort(cells)]


@Kernel
@borrows
def _write_entries(cells: Array, order: Array, numbers: Array, entries: Array) -> bool:
    """Finish sorting by insertion, unless that takes long. `numbers` may lie over `order`."""
    moves = 0
    for at in range(len(order)):
        if at + AHEAD < len(order):
            prefetch(cells, as_int(order[at + AHEAD]) >> _TAG_BITS)
        tagged, spot = as_int(order[at]), at
        cell = cells[as_place(tagged >> _TAG_BITS)]
        number = cell if cell == cell else np.inf
        while spot > 0 and numbers[as_place(spot - 1)] > number:
            numbers[spot], entries[spot] = numbers[spot - 1], entries[spot - 1]
            spot -= 1
        numbers[as_place(spot)], entries[as_place(spot)] = number, tagged << 2
        moves += at - spot
        if moves > 8 * len(order):
            return False
    previous = -np.inf
    for at in range(len(order)):
        entries[at] |= NEW * (numbers[at] != previous) | GAP * (numbers[at] == np.inf)
        previous = numbers[at]
    return True
