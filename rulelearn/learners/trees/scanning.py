"""The search for a threshold along a sorted list."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rulelearn.engine.compiling import helper
from rulelearn.engine.flat_nodes import Array, as_int, as_place
from rulelearn.learners.trees.blocks import SIZE, WEIGHT, Sides, may_gain, move_to
from rulelearn.learners.trees.criteria import CAPACITY, ENTROPY, SQUARES, capacity, purity, term
from rulelearn.learners.trees.piles import weight_at
from rulelearn.learners.trees.sorting import FLAG_BITS, GAP, NEW
from rulelearn.learners.trees.tallies import Here

MOST_SCREENED = 6
"""With more classes than this, chi-squared is too loose a bound to check cut by cut."""

SURVEYED = 32
"""A long list is first tried at so many places, for a gain that most blocks fall short of."""

_BITS = 1 / math.log(2)


class Cut(NamedTuple):
    purity: float
    steps: int
    """How many entries or slots had moved to the left; 0 if there is no cut."""
    left_weight: float
    choices: int


@helper
def gaps_of_list(entries: Array, here: Here) -> tuple[int, float, float]:
    """Sum the gaps by class. Return the entries before them, their size and their weight."""
    for label in range(len(here.classes)):
        here.classes[label]["gaps"] = 0.0
    known, size, weight = len(entries), 0.0, 0.0
    while known > 0 and entries[known - 1] & GAP:
        known -= 1
        place = entries[known] >> FLAG_BITS
        entry = here.classes[here.labels[place]]
        entry["gaps"] += weight_at(here.masses, place) * entry["worth"]
        size += weight_at(here.weights, place)
        weight += weight_at(here.weights, place) * entry["worth"]
    return known, size, weight


@helper
def count_cuts(entries: Array, weights: Array, least: float) -> int:
    """How many thresholds leave a size of `least` on each side."""
    first, stop, left, right = 0, len(entries), 0.0, 0.0
    while first < stop and left < least:
        left += weight_at(weights, as_place(entries[first] >> FLAG_BITS))
        first += 1
    while first < stop and right < least:
        stop -= 1
        right += weight_at(weights, as_place(entries[stop] >> FLAG_BITS))
    count = 0
    for at in range(first, stop + 1 if right >= least else 0):
        count += as_int(entries[as_place(at)] & NEW)
    return count


@helper
def scan(
    criterion: int,
    entries: Array,
    known: int,
    length: int,
    sums: Array,
    here: Here,
    sides: Sides,
    whole: float,
    floor: float,
) -> Cut:
    """Move the known entries to the left, and find the best place to stop.

    A gain under `floor` may be missed. Logarithms are taken only where two bounds leave hope.
    Chi-squared, a mere sum of squares, is never less than the gain in nats; and by entropy each
    row moved adds at most `slope` bits.
    """
    classes, labels, weight = here.classes, here.labels, sides.weight
    is_screened = criterion == CAPACITY or (criterion == ENTROPY and len(classes) <= MOST_SCREENED)
    running = SQUARES if is_screened else criterion
    base = weight * _BITS if is_screened else whole
    slope = math.log2(weight + 1) + 2 if criterion == ENTROPY else np.inf
    _set_out(classes, criterion, is_screened, weight)
    surveyed = _survey(criterion, entries, known, length, sums, here, sides) - whole
    floor = max(max(floor, surveyed), 0.0) - 2 * here.tolerance
    best, best_at, best_weight, resume = -np.inf, 0, 0.0, -1.0
    for block in range((known + length - 1) // length):
        before, after = sums[block], sums[block + 1]
        if sides.left_weight + after[WEIGHT] < resume:
            continue
        if not may_gain(floor, before, after, here, sides):
            continue
        move_to(before, classes)
        left_size, left_weight = sides.left_size + before[SIZE], sides.left_weight + before[WEIGHT]
        left_terms, right_terms = _start_terms(classes, running)
        for at in range(block * length, min((block + 1) * length, known, len(entries) - 1)):
            place = as_place(entries[as_place(at)] >> FLAG_BITS)
            entry, size = classes[labels[place]], weight_at(here.weights, place)
            mass = weight_at(here.masses, place) * entry["worth"]
            left_size += size
            left_weight += size * entry["worth"]
            entry["left"] += mass
            entry["right"] -= mass
            left_term = entry["factor"] * term(running, entry["left"])
            right_term = entry["factor"] * term(running, entry["right"])
            left_terms += left_term - entry["left_term"]
            right_terms += right_term - entry["right_term"]
            entry["left_term"], entry["right_term"] = left_term, right_term
            if left_weight < resume or not entries[as_place(at + 1)] & NEW:
                continue
            value = purity(running, left_terms, left_weight)
            value += purity(running, right_terms, weight - left_weight)
            if value - base < floor or min(left_size, sides.size - left_size) < sides.least:
                if running == ENTROPY:
                    resume = left_weight + np.floor((whole + floor - value) / slope)
                continue
            if is_screened:
                if _is_inside_a_run(entries, at, known, here, sides, left_size):
                    continue
                value = _rate_anew(criterion, classes, left_weight, weight)
                resume = left_weight + np.floor((whole + floor - value) / slope)
            if value > best + here.tolerance:
                best, best_at, best_weight = value, at + 1, left_weight
                floor = max(floor, best - whole)
    return Cut(best, best_at, best_weight, 0)


@helper
def _set_out(classes: Array, criterion: int, is_screened: bool, weight: float) -> None:
    """Note what stays the same for each class throughout a scan."""
    for label in range(len(classes)):
        entry = classes[label]
        entry["start"], entry["total"] = entry["left"], entry["left"] + entry["right"]
        entry["share"] = entry["total"] / weight
        entry["scale"] = 1.0 if criterion == SQUARES else _BITS / max(1e-100, entry["share"])
        entry["factor"] = entry["scale"] if is_screened else 1.0


@helper
def _start_terms(classes: Array, criterion: int) -> tuple[float, float]:
    """Find each class's term on each side, so that moving a row changes only its own."""
    left_terms, right_terms = 0.0, 0.0
    for label in range(len(classes)):
        entry = classes[label]
        entry["left_term"] = entry["factor"] * term(criterion, entry["left"])
        entry["right_term"] = entry["factor"] * term(criterion, entry["right"])
        left_terms += entry["left_term"]
        right_terms += entry["right_term"]
    return left_terms, right_terms


@helper
def _survey(
    criterion: int, entries: Array, known: int, length: int, sums: Array, here: Here, sides: Sides
) -> float:
    """The best purity among a few evenly spaced cuts."""
    best, blocks = -np.inf, (known - 1) // length
    stride = max(4, blocks // SURVEYED)
    for block in range(stride, blocks + 1, stride):
        size = sides.left_size + sums[block, SIZE]
        if entries[block * length] & NEW and min(size, sides.size - size) >= sides.least:
            move_to(sums[block], here.classes)
            weight = sides.left_weight + sums[block, WEIGHT]
            best = max(best, _rate_anew(criterion, here.classes, weight, sides.weight))
    return best


@helper
def _is_inside_a_run(
    entries: Array, at: int, known: int, here: Here, sides: Sides, left_size: float
) -> bool:
    """The best cut is never between two rows of one class, each with a value of its own (Fayyad
    and Irani, 1992), unless it is the nearest to an end that is allowed."""
    if at == 0 or at + 2 >= known or not entries[at] & entries[at + 2] & NEW:
        return False
    one, other = as_place(entries[at] >> FLAG_BITS), as_place(entries[at + 1] >> FLAG_BITS)
    left = left_size - weight_at(here.weights, one)
    right = sides.size - left_size - weight_at(here.weights, other)
    return bool(here.labels[one] == here.labels[other] and min(left, right) >= sides.least)


@helper
def _rate_anew(criterion: int, classes: Array, left_weight: float, weight: float) -> float:
    left_terms, right_terms = 0.0, 0.0
    for label in range(len(classes)):
        left_terms += term(criterion, classes[label]["left"])
        right_terms += term(criterion, classes[label]["right"])
    return rate_sides(criterion, classes, left_terms, right_terms, left_weight, weight)


@helper
def rate_sides(
    criterion: int,
    classes: Array,
    left_terms: float,
    right_terms: float,
    left_weight: float,
    weight: float,
) -> float:
    if criterion == CAPACITY:
        one, rest = classes[0], classes[1]
        return weight * capacity(one["left"] / one["sum"], rest["left"] / rest["sum"])
    left = purity(criterion, left_terms, left_weight)
    return left + purity(criterion, right_terms, weight - left_weight)
