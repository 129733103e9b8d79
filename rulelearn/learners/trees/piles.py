"""The rows of the nodes that wait to be split, and how a split divides them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rulelearn.engine.compiling import helper
from rulelearn.engine.flat_nodes import NONE, Array, Record, as_int, as_place
from rulelearn.engine.memory import AHEAD, prefetch
from rulelearn.learners.trees.sorting import FLAG_BITS, GAP, NEW, TAG

SHARED = 2**32 - 1
"""In place of a row's branch: a part of the row takes each branch."""

MOST_SHARING = 200_000
"""Sharing may add this many rows, and four times the node's own. Past that, as it would with
thousands of values, rows with a gap take the heaviest branch whole."""

COLD_ROWS, COLD_PLACES = 2000, 100_000
"""In a larger node, the table's rows are not in the cache; and in this large, nor are its own."""

LOPSIDED = 12
"""Where one side has this many times the other's rows, the processor can guess a row's side."""

_PLACE, _OWN = 2**32 - 2**FLAG_BITS, GAP | TAG
"""The bits of an entry that hold its place, and those that stay with its row."""

BRANCH = np.dtype(
    [
        ("weight", "f8"),  # Of the rows that take it whole.
        ("share", "f8"),  # Its part of a shared row.
        ("whole", "i8"),
        ("start", "i8"),  # Its span, from the start of the first branch.
        ("stop", "i8"),
        ("next", "i8"),
        ("value", "i8"),  # Which of a list's values it was given last.
    ]
)


class Pile(NamedTuple):
    """Each node has a span of these arrays; the node that is next has the last one.

    So its children can take its place, and overrun it when they share rows.
    """

    rows: Array
    weights: Array
    """Empty when every row weighs 1."""
    lists: Array

    def span(self, start: int, stop: int, room: int = 0) -> Pile:
        """A copy of some places, with room for more."""
        size = stop - start
        copies = [
            np.empty((*a.shape[:-1], size + room if a.shape[-1] else 0), a.dtype) for a in self
        ]
        for copy, array in zip(copies, self, strict=True):
            copy[..., :size] = array[..., start:stop]
        return Pile(*copies)


class Divider(NamedTuple):
    """Working space for dividing a node."""

    marks: Array
    """For each of the node's rows: its class while a split is sought, and then its branch."""
    places: Array
    """Its place in its branch, as in a list's entry; the lowest bit is that of the branch."""
    spare: Array
    spare_weights: Array
    branches: Array

    @classmethod
    def of(cls, pile: Pile, size: int, most_branches: int, for_quantity: bool = False) -> Divider:
        """For nodes whose children take at most `size` places."""
        marks, spare = np.empty(size, np.uint32), np.empty(size, np.uint32)
        places = np.empty(size if len(pile.lists) else 0, np.uint32)
        return cls(
            marks,
            places,
            spare,
            np.empty(size if for_quantity or len(pile.weights) else 0),
            np.zeros(most_branches, BRANCH),
        )


@helper
def weight_at(weights: Array, place: int) -> float:
    return float(weights[place]) if len(weights) else 1.0


@helper
def last_ahead(places: Array, cold: int) -> int:
    """How far a loop over these should look ahead: not at all unless they are many."""
    return len(places) - AHEAD if len(places) > cold else 0


@helper
def copy_over(source: Array, target: Array) -> None:
    for place in range(len(target)):
        target[place] = source[place]


@helper
def lay_out(marks: Array, weights: Array, branches: Array) -> int:
    """Give each branch its span and its share, and return the places that they need in all."""
    shared, total, used = _count_marks(marks, weights, branches), 0.0, 0
    for branch in branches:
        total += branch["weight"]
        used += branch["whole"] > 0
    only = (
        heaviest(branches) if total == 0 or shared * used > MOST_SHARING + 4 * len(marks) else NONE
    )
    size = 0
    for index in range(len(branches)):
        branch = branches[index]
        branch["share"] = (
            branch["weight"] / total if only == NONE else 1.0 if index == only else 0.0
        )
        branch["start"] = branch["next"] = size
        size += branch["whole"] + (shared if branch["share"] > 0 else 0)
        branch["stop"] = size
    return size


@helper
def _count_marks(marks: Array, weights: Array, branches: Array) -> int:
    """Count and weigh the rows that take each branch whole, and return how many are shared."""
    second, shared = 0, 0
    for branch in branches:
        branch["weight"], branch["whole"] = 0.0, 0
    if len(branches) == 2 and len(weights) == 0:  # A mere sum is many times as quick.
        for place in range(len(marks)):
            second += as_int(marks[place])
        branches[0]["weight"] = branches[0]["whole"] = len(marks) - second
        branches[1]["weight"] = branches[1]["whole"] = second
        return 0
    for place in range(len(marks)):
        if marks[place] == SHARED:
            shared += 1
        else:
            branches[marks[place]]["whole"] += 1
            branches[marks[place]]["weight"] += weight_at(weights, place)
    return shared


@helper
def heaviest(branches: Array) -> int:
    """The last of the heaviest, as in Weka."""
    best = 0
    for index in range(len(branches)):
        if branches[index]["weight"] >= branches[best]["weight"] * (1 - 1e-9):
            best = index
    return best


@helper
def deal_rows(pile: Pile, start: int, stop: int, divider: Divider, count: int, target: int) -> None:
    """Write a node's rows out from `target` on, by branch: whole rows first, then shared ones."""
    rows, weights = pile.rows[start:stop], pile.weights[start:stop]
    marks, places, spare, spare_weights, branches = divider
    shared = 0
    for place in range(len(rows)):
        if marks[place] == SHARED:
            for branch in branches[:count]:
                if branch["share"] > 0:
                    spot = branch["start"] + branch["whole"] + shared
                    spare[spot], spare_weights[spot] = rows[place], weights[place] * branch["share"]
            new_place = shared << FLAG_BITS
            shared += 1
        else:
            branch = branches[marks[place]]
            spot = branch["next"]
            branch["next"] = spot + 1
            spare[spot] = rows[place]
            if len(weights):
                spare_weights[spot] = weights[place]
            new_place = (spot - branch["start"]) << FLAG_BITS | marks[place] & 1
        if len(places):
            places[place] = new_place
    end = target + branches[count - 1]["stop"]
    copy_over(spare, pile.rows[target:end])
    copy_over(spare_weights, pile.weights[target:end])


@helper
def deal_list(entries: Array, size: int, divider: Divider, count: int) -> None:
    """Rewrite the first `size` entries of a list by branch, so that each part is sorted."""
    marks, places, spare, _, branches = divider
    if count == 2 and branches[1]["stop"] == size:
        _deal_in_two(entries[:size], places, spare, branches[0]["stop"])
        return
    for index in range(count):
        branches[index]["next"], branches[index]["value"] = branches[index]["start"], -1
    value, far = 0, last_ahead(entries[:size], COLD_PLACES)
    for at in range(size):
        if at < far:
            prefetch(places, entries[at + AHEAD] >> FLAG_BITS)
            prefetch(marks, entries[at + AHEAD] >> FLAG_BITS)
        place, own = entries[at] >> FLAG_BITS, entries[at] & _OWN
        value += int(entries[at] & NEW)
        if marks[place] != SHARED:
            branch = branches[marks[place]]
            _append(branch, spare, places[place] & _PLACE | own, value)
            continue
        for index in range(count):
            branch = branches[index]
            if branch["share"] > 0:
                _append(
                    branch,
                    spare,
                    np.uint32(branch["whole"] << FLAG_BITS) + places[place] | own,
                    value,
                )
    copy_over(spare, entries[: branches[count - 1]["stop"]])


@helper
def _deal_in_two(entries: Array, places: Array, spare: Array, left_size: int) -> None:
    """The usual case. To spare a wrong guess, write each entry to both sides and keep it on one."""
    left, right, left_is_new, right_is_new = 0, 0, NEW, NEW
    is_lopsided = LOPSIDED * min(left_size, len(entries) - left_size) < len(entries)
    far = last_ahead(entries, COLD_PLACES)
    for at in range(len(entries) if is_lopsided else 0):
        if at < far:
            prefetch(places, entries[at + AHEAD] >> FLAG_BITS)
        entry = as_int(entries[at])
        place, flags = as_int(places[entry >> FLAG_BITS]), entry & (_OWN | NEW)
        if place & 1:
            spare[as_place(right)] = place - 1 | flags | right_is_new
            right, left_is_new, right_is_new = right + 1, left_is_new | entry & NEW, 0
        else:
            entries[as_place(left)] = place | flags | left_is_new
            left, left_is_new, right_is_new = left + 1, 0, right_is_new | entry & NEW
    for at in range(0 if is_lopsided else len(entries)):
        if at < far:
            prefetch(places, entries[at + AHEAD] >> FLAG_BITS)
        entry = as_int(entries[at])
        place = as_int(places[entry >> FLAG_BITS])
        goes_right, moved = place & 1, place & _PLACE | entry & _OWN
        left_is_new |= entry & NEW
        right_is_new |= entry & NEW
        entries[as_place(left)], spare[as_place(right)] = moved | left_is_new, moved | right_is_new
        left += 1 - goes_right
        right += goes_right
        left_is_new &= goes_right
        right_is_new &= 1 - goes_right
    copy_over(spare, entries[left_size:])


@helper
def _append(branch: Record, spare: Array, entry: int, value: int) -> None:
    spare[as_place(branch["next"])] = entry | (branch["value"] != value)
    branch["next"] += 1
    branch["value"] = value
