"""Making a column's list: its rows in the order of their values, gaps last.

Sorting is several times as quick as `argsort`, so each number carries its place in its last bits.
Those that the other bits do not tell apart are then put in order one by one.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from rulelearn.engine.compiling import Kernel, borrows
from rulelearn.engine.flat_nodes import Array, as_place
from rulelearn.engine.memory import AHEAD, prefetch

NEW, GAP, FLAG_BITS = 1, 2, 2
"""A list's entry is a row's place in its node, above flags for a new value and for a gap."""


def fill_lists(lists: Iterable[tuple[Array, Array]], rows: Array) -> None:
    """For each column's cells and its list, write the entries of some rows."""
    cells, keys, rows = np.empty(len(rows)), np.empty(len(rows)), rows.astype(np.intp)
    bits, places = keys.view(np.uint64), np.arange(len(rows), dtype=np.uint32)
    mask = np.uint64((1 << len(rows).bit_length()) - 1)
    for column, entries in lists:
        column.take(rows, out=cells, mode="clip")
        np.fmin(cells, np.finfo(float).max, out=keys)
        bits &= ~mask
        bits |= places
        keys.sort()
        bits &= mask
        while not _write_entries.sized(2 * len(rows))(cells, bits, keys, entries[: len(rows)]):
            bits[:] = np.argsort(cells)


@Kernel
@borrows
def _write_entries(cells: Array, order: Array, numbers: Array, entries: Array) -> bool:
    """Finish sorting by insertion, unless that takes long. `numbers` may lie over `order`."""
    moves = 0
    for at in range(len(order)):
        if at + AHEAD < len(order):
            prefetch(cells, order[at + AHEAD])
        place, spot = np.uint32(order[at]), at
        number = cells[place] if cells[place] == cells[place] else np.inf
        while spot > 0 and numbers[as_place(spot - 1)] > number:
            numbers[spot], entries[spot] = numbers[spot - 1], entries[spot - 1]
            spot -= 1
        numbers[as_place(spot)], entries[as_place(spot)] = number, place << FLAG_BITS
        moves += at - spot
        if moves > 8 * len(order):
            return False
    previous = -np.inf
    for at in range(len(order)):
        entries[at] |= NEW * (numbers[at] != previous) | GAP * (numbers[at] == np.inf)
        previous = numbers[at]
    return True
