"""A sorted list in blocks, most of which cannot hold the best threshold.

Adding up a block's classes is several times as quick as rating each cut in it, and the sums at its
two ends bound what any of those cuts can gain.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rulelearn.engine.compiling import helper
from rulelearn.engine.flat_nodes import Array, as_int, as_place
from rulelearn.engine.memory import AHEAD, prefetch
from rulelearn.learners.trees.piles import COLD_PLACES, last_ahead, weight_at
from rulelearn.learners.trees.sorting import FLAG_BITS, MOST_TAGS, TAG
from rulelearn.learners.trees.tallies import LANES, Here, Slots, clear, sum_of_lanes

SIZE, WEIGHT, SWING, MASSES = range(4)
"""What is known at a block's end: the size and weight so far, how far a quantity's mass strayed
within the block, and then the mass so far of each class."""

MOST_PACKED_ROWS = 255
"""Where rows have tags and no weights, a block's count of each class is a byte of one register."""


class Sides(NamedTuple):
    """Where a search starts. The class sums of each side are in `Here.classes`."""

    left_size: float
    left_weight: float
    size: float
    weight: float
    least: float
    """The size that each side must have."""


def room_for_sums(rows: int, classes: int) -> Array:
    """Enough for any list of at most so many rows."""
    blocks = max(rows // block_length(rows, classes), 2 * MOST_PACKED_ROWS)
    return np.zeros((blocks + 2, MASSES + classes))


@helper
def block_length(rows: int, classes: int) -> int:
    """Chance moves a sum by about the root of the rows, so a longer block could hide a cut."""
    return max(min(int(0.8 * math.sqrt(rows)), MOST_PACKED_ROWS), 4 * classes)


@helper
def sum_blocks(entries: Array, length: int, here: Here, slots: Slots, sums: Array) -> None:
    """Line `b` of `sums` becomes what is known before block `b`."""
    classes, labels, weights = here.classes, here.labels, here.weights
    lanes, labels_by_code = slots.lanes, slots.labels
    packs = len(weights) == 0 and len(labels_by_code) <= MOST_TAGS
    clear(lanes[: LANES * len(classes)])
    far = last_ahead(entries, COLD_PLACES)
    for block in range((len(entries) + length - 1) // length):
        part, after = entries[block * length : (block + 1) * length], sums[block + 1]
        if here.is_quantity:
            _sum_quantity(part, here, sums[block], after)
            continue
        packed = 0
        for at in range(len(part) if packs else 0):
            packed += 1 << 2 * as_int(part[at] & TAG)
        for code in range(len(labels_by_code) if packs else 0):
            lanes[LANES * labels_by_code[code]] += packed >> 8 * code & 255
        for at in range(0 if packs else len(part)):
            if block * length + at < far:
                later = entries[as_place(block * length + at + AHEAD)] >> FLAG_BITS
                prefetch(labels, later)
                prefetch(weights, later)
            place = as_place(part[at] >> FLAG_BITS)
            lanes[as_place(LANES * labels[place] + at % LANES)] += weight_at(weights, place)
        size, weight = 0.0, 0.0
        for label in range(len(classes)):
            total = sum_of_lanes(lanes, label)
            after[MASSES + label] = total * classes[label]["worth"]
            size += total
            weight += after[MASSES + label]
        after[SIZE], after[WEIGHT] = size, weight


@helper
def _sum_quantity(entries: Array, here: Here, before: Array, after: Array) -> None:
    size, mass, swing = before[SIZE], 0.0, 0.0
    for entry in entries:
        place = as_place(entry >> FLAG_BITS)
        size += weight_at(here.weights, place)
        mass += here.masses[place]
        swing = max(swing, abs(mass))
    after[SIZE], after[WEIGHT], after[SWING] = size, size, swing
    after[MASSES] = before[MASSES] + mass


@helper
def may_gain(floor: float, before: Array, after: Array, here: Here, sides: Sides) -> bool:
    """Whether a cut in a block might gain `floor`.

    A cut gains at most the sum of `scale * lead²`, times `weight / (left weight * right weight)`,
    where a class's lead is what the left side has of it beyond its share.
    """
    low, high = sides.left_weight + before[WEIGHT], sides.left_weight + after[WEIGHT]
    squares = 0.0
    for label in range(len(here.classes)):
        entry = here.classes[label]
        share, moved = entry["share"], after[MASSES + label] - before[MASSES + label]
        lead = entry["start"] + before[MASSES + label] - share * low
        if here.is_quantity:
            most = abs(lead) + after[SWING]
        else:
            most = max(lead + moved * (1 - share), (high - low - moved) * share - lead)
        squares += entry["scale"] * most * most
    least = min(low * (sides.weight - low), high * (sides.weight - high))
    return bool(floor <= 0 or squares * sides.weight >= floor * least)


@helper
def move_to(line: Array, classes: Array) -> None:
    """Give each side the class sums that it has at a block's end."""
    for label in range(len(classes)):
        entry = classes[label]
        entry["left"] = entry["start"] + line[MASSES + label]
        entry["right"] = entry["total"] - entry["left"]
