"""Counting a node's rows: by class, and by class and value."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rulelearn.engine.compiling import helper
from rulelearn.engine.flat_nodes import Array, Record, as_place
from rulelearn.engine.memory import AHEAD, prefetch
from rulelearn.learners.trees.criteria import CAPACITY, ENTROPY, TABLED, X_LOG_X, purity, term
from rulelearn.learners.trees.encoding import Data
from rulelearn.learners.trees.piles import COLD_ROWS, last_ahead, weight_at
from rulelearn.learners.trees.sorting import FLAG_BITS, GAP, NEW

TIE = 1e-10
"""Figures nearer than this share of their scale are equal, whatever the order of their sums."""

LANES = 4
"""Rows take turns among so many sums for a class, so that one need not wait for the last."""

CLASS = np.dtype(
    [
        ("worth", "f8"),
        ("sum", "f8"),
        ("gaps", "f8"),
        ("left", "f8"),
        ("right", "f8"),
        ("start", "f8"),  # On the left before a scan,
        ("total", "f8"),  # on both sides,
        ("share", "f8"),  # and that as a share of all classes.
        ("scale", "f8"),  # What its squares are multiplied by: to bound a gain,
        ("factor", "f8"),  # and in the terms below.
        ("left_term", "f8"),
        ("right_term", "f8"),
    ]
)


class Here(NamedTuple):
    """The node being split. Its classes are labelled from 0, so absent ones cost nothing.

    A *size* is in the user's rows, and a *weight* is that times each class's worth.
    """

    rows: Array
    labels: Array
    weights: Array
    masses: Array
    """What each row adds to its class: its weight, or for a quantity its weighted deviation."""
    classes: Array
    is_quantity: bool
    size: float
    weight: float
    purity: float
    impurity: float
    """The gain of a perfect split."""
    tolerance: float


class Slots(NamedTuple):
    """The figures of each value at the node."""

    counts: Array
    """By label and slot. For a quantity the lines are the masses and the weights."""
    sizes: Array
    weights: Array
    purities: Array
    keys: Array
    sides: Array
    """The branch of each slot under its column's best split, or NONE."""
    lanes: Array
    labels: Array
    """The label of each class's code."""

    @classmethod
    def of(cls, data: Data) -> Slots:
        size = len(data.keys)
        counts = np.empty((max(2, len(data.worth)), size))
        sizes, weights, purities = np.empty((3, size))
        sides, lanes = np.empty(size, np.int64), np.empty(LANES * len(counts))
        labels = np.zeros(len(data.worth), np.uint32)
        return cls(counts, sizes, weights, purities, data.keys.copy(), sides, lanes, labels)


@helper
def clear(sums: Array) -> None:
    for place in range(len(sums)):
        sums[place] = 0.0


@helper
def sum_of_lanes(lanes: Array, label: int) -> float:
    first = LANES * label
    return float(lanes[first] + lanes[first + 1] + lanes[first + 2] + lanes[first + 3])


@helper
def weigh_classes(
    data: Data,
    criterion: int,
    rows: Array,
    weights: Array,
    labels: Array,
    classes: Array,
    slots: Slots,
    node: Record,
) -> Here:
    """Label a node's rows, and give the node its answer and its risk."""
    lanes = slots.lanes
    clear(lanes)
    far = last_ahead(rows, COLD_ROWS)
    for place in range(len(rows)):
        if place < far:
            prefetch(data.classes, rows[place + AHEAD])
        labels[place] = data.classes[rows[place]]
        lanes[as_place(LANES * labels[place] + place % LANES)] += weight_at(weights, place)
    count, size, weight, terms, most = 0, 0.0, 0.0, 0.0, 0.0
    for code in range(len(data.worth)):
        rows_of_class = sum_of_lanes(lanes, code)
        total = rows_of_class * data.worth[code]
        if total > 0:
            slots.labels[code] = count
            classes[count]["worth"], classes[count]["sum"] = data.worth[code], total
            count += 1
            size += rows_of_class
            weight += total
            terms += term(criterion, total)
        if total > most * (1 + TIE):
            most, node["answer"] = total, code
    node["risk"] = weight - most
    for place in range(len(rows) if 1 < count < len(data.worth) else 0):
        labels[place] = slots.labels[labels[place]]
    whole = purity(criterion, terms, weight)
    impurity = 0.0 if count < 2 else -whole if criterion == ENTROPY else weight - whole
    if criterion == CAPACITY and count > 1:
        whole, impurity = 0.0, weight
    present = classes[:count]
    return Here(
        rows, labels, weights, weights, present, False, size, weight, whole, impurity, TIE * weight
    )


@helper
def weigh_quantity(
    data: Data,
    rows: Array,
    weights: Array,
    labels: Array,
    masses: Array,
    classes: Array,
    node: Record,
) -> Here:
    """As `weigh_classes`. Deviations keep the sums exact where the quantity is far from 0."""
    origin, weight, total, squares = data.quantities[rows[0]], 0.0, 0.0, 0.0
    for place in range(len(rows)):
        masses[place] = data.quantities[rows[place]] - origin
        weight += weight_at(weights, place)
        total += weight_at(weights, place) * masses[place]
    for place in range(len(rows)):
        deviation = masses[place] - total / weight
        labels[place], masses[place] = 0, weight_at(weights, place) * deviation
        squares += masses[place] * deviation
    node["answer"], node["risk"] = origin + total / weight, squares
    classes[0]["worth"], classes[0]["sum"] = 1.0, 0.0
    return Here(
        rows,
        labels,
        weights,
        masses,
        classes[:1],
        True,
        weight,
        weight,
        0.0,
        squares,
        TIE * squares,
    )


@helper
def count_bytes(data: Data, here: Here, counts: Array) -> None:
    """Fill the slots of every byte column."""
    codes, first_slots = data.codes, data.first_slots
    for label in range(max(2, len(here.classes))):
        clear(counts[label][: first_slots[-1]])
    pairs = len(first_slots) - 1 - codes.shape[1]
    far = last_ahead(here.rows, COLD_ROWS)
    for is_weights in range(2 if here.is_quantity else 1):
        amounts = here.weights if is_weights else here.masses
        for place in range(len(here.rows) if codes.shape[1] else 0):
            if place < far:
                prefetch(codes, here.rows[place + AHEAD])
            line, amount = counts[here.labels[place] + is_weights], weight_at(amounts, place)
            row = codes[here.rows[place]]
            for byte in range(pairs):
                code = row[byte]
                line[as_place(first_slots[2 * byte] + (code & 15))] += amount
                line[as_place(first_slots[2 * byte + 1] + (code >> 4))] += amount
            for byte in range(pairs, len(row)):
                line[first_slots[as_place(pairs + byte)] + row[as_place(byte)]] += amount


@helper
def count_list(entries: Array, here: Here, slots: Slots, start: int) -> int:
    """Fill a slot for each value of a listed column that the node holds; return their end."""
    counts, lines, stop = slots.counts, max(2, len(here.classes)), start + 1
    for label in range(lines):
        counts[label, start] = 0.0
    for entry in entries:
        place = entry >> FLAG_BITS
        if entry & (NEW | GAP) == NEW:
            for label in range(lines):
                counts[label, stop] = 0.0
            slots.keys[stop] = here.rows[place]
            stop += 1
        slot = start if entry & GAP else stop - 1
        counts[here.labels[place], slot] += weight_at(here.masses, place)
        if here.is_quantity:
            counts[1, slot] += weight_at(here.weights, place)
    return stop


@helper
def rate_slots(criterion: int, here: Here, slots: Slots, start: int, stop: int) -> None:
    """Turn some slots' counts into class sums, and find each one's size, weight and purity."""
    sizes, weights = slots.sizes[start:stop], slots.weights[start:stop]
    purities = slots.purities[start:stop]
    is_tabled = criterion == ENTROPY and here.size < TABLED and len(here.weights) == 0
    for label in range(len(here.classes)):
        is_tabled &= here.classes[label]["worth"] == 1
    for slot in range(len(sizes)):
        sizes[slot] = weights[slot] = purities[slot] = 0.0
    for label in range(len(here.classes)):
        line, worth = slots.counts[label][start:stop], here.classes[label]["worth"]
        for slot in range(len(sizes)):
            sizes[slot] += line[slot]
            line[slot] *= worth
            weights[slot] += line[slot]
            # A loop that might take a logarithm takes it every time, once it is vectorised.
            if is_tabled:
                purities[slot] += X_LOG_X[np.uint32(line[slot])]
            else:
                purities[slot] += term(criterion, line[slot])
    for slot in range(len(sizes)):
        if here.is_quantity:
            sizes[slot] = weights[slot] = slots.counts[1, start + slot]
        if is_tabled:
            purities[slot] -= X_LOG_X[np.uint32(weights[slot])]
        else:
            purities[slot] = purity(criterion, purities[slot], weights[slot])
