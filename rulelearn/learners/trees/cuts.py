"""The best way to part a column's values in two: a threshold, or a set of values."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rulelearn.engine.compiling import helper
from rulelearn.engine.flat_nodes import NONE, Array, Record
from rulelearn.learners.trees.criteria import CAPACITY, capacity, purity, term, x_log_x
from rulelearn.learners.trees.encoding import FLAG_BITS, GAP, NEW
from rulelearn.learners.trees.piles import weight_at
from rulelearn.learners.trees.recipes import Recipe
from rulelearn.learners.trees.tallies import TIE, Here, Slots

LEFT, RIGHT = 0, 1

MOST_EXHAUSTED = 10
"""Up to so many values, every way to part them among three or more classes is tried."""

MOST_ORDERINGS = 8
"""Beyond that they are sorted by their share of one class, for each of the largest classes."""

_GRAY = np.array([(s & -s).bit_length() - 1 for s in range(1, 2 ** (MOST_EXHAUSTED - 1))])
"""Which value changes sides at each step of a Gray code."""


class Sides(NamedTuple):
    """Where a search starts. The class sums of each side are in `Here.classes`."""

    left_size: float
    left_weight: float
    size: float
    weight: float
    least: float
    """The size that each side must have."""


class Cut(NamedTuple):
    purity: float
    steps: int
    """How many entries or slots had moved to the left; 0 if there is no cut."""
    left_weight: float
    choices: int


@helper
def find_threshold(
    recipe: Recipe,
    least: float,
    column: Record,
    entries: Array,
    here: Here,
    slots: Slots,
    order: Array,
    found: Record,
) -> None:
    """The best cut of an ordered column. Gaps try each side, or for C4.5 stand aside."""
    criterion, known = recipe.criterion, 0
    if column["listed"]:
        known, gap_size, gap_weight = _gaps_of_list(entries, here)
    else:
        gap_slot = column["slot"]
        known = present_slots(slots, gap_slot + 1, gap_slot + column["slots"], order)
        gap_size, gap_weight = slots.sizes[gap_slot], slots.weights[gap_slot]
        for label in range(len(here.classes)):
            here.classes[label]["gaps"] = slots.counts[label, gap_slot]
    aside = 1.0 if recipe.release_8 else 0.0
    size, weight = here.size - aside * gap_size, here.weight - aside * gap_weight
    if recipe.release_8:
        least = max(least, min(25.0, 0.1 * size / len(slots.counts)) - 1e-6)
    for turn in range(2 if gap_size > 0 and not recipe.release_8 else 1):
        terms = 0.0
        for entry in here.classes:
            entry["left"] = turn * entry["gaps"]
            entry["right"] = entry["sum"] - (turn + aside) * entry["gaps"]
            terms += term(criterion, entry["left"] + entry["right"])
        sides = Sides(turn * gap_size, turn * gap_weight, size, weight, least)
        if column["listed"]:
            cut = _scan(criterion, entries[: known if turn + aside else len(entries)], here, sides)
        else:
            cut = _sweep(criterion, order, known, np.bool_(False), here, slots, sides)
        if cut.steps == 0:
            continue
        gain = cut.purity - (purity(criterion, terms, weight) if recipe.release_8 else here.purity)
        if recipe.release_8:
            gain -= math.log2(cut.choices)
            parts = x_log_x(cut.left_weight) + x_log_x(weight - cut.left_weight)
            found["spread"] = x_log_x(here.weight) - parts - x_log_x(gap_weight)
        if gain > (1e-6 * here.weight if recipe.release_8 else found["gain"] + here.tolerance):
            found["gain"], found["cut"] = gain, cut.steps
            found["gap"] = NONE if gap_size == 0 or recipe.release_8 else LEFT if turn else RIGHT


@helper
def find_set(
    criterion: int,
    least: float,
    start: int,
    here: Here,
    slots: Slots,
    order: Array,
    ratios: Array,
    found: Record,
) -> None:
    """The best two sets of a column's values, left in `slots.sides`. A gap is one more value.

    For two classes or a quantity, the best cut of the sorted values is the best of all (Breiman).
    """
    count, classes = present_slots(slots, start, found["stop"], order), here.classes
    exhaustive = len(classes) > 2 and count <= MOST_EXHAUSTED
    orderings = 1 if exhaustive or len(classes) <= 2 else len(classes)
    for label in range(orderings):
        if orderings > MOST_ORDERINGS and _larger_classes(classes, label) >= MOST_ORDERINGS:
            continue
        if not exhaustive:
            for slot in order[:count]:
                ratios[slot] = slots.counts[label, slot] / slots.weights[slot]
            _sort(order[:count], ratios)
        for entry in classes:
            entry["left"], entry["right"] = 0.0, entry["sum"]
        steps = (1 << (count - 1)) - 1 if exhaustive else count - 1
        sides = Sides(0.0, 0.0, here.size, here.weight, least)
        cut = _sweep(criterion, order, steps, exhaustive, here, slots, sides)
        if cut.steps > 0 and cut.purity - here.purity > found["gain"] + here.tolerance:
            found["gain"] = cut.purity - here.purity
            for place in range(count):
                is_left = _is_left(place, cut.steps, exhaustive)
                slots.sides[order[place]] = LEFT if is_left else RIGHT


@helper
def present_slots(slots: Slots, start: int, stop: int, order: Array) -> int:
    """List the slots that hold rows, and return how many do."""
    count = 0
    for slot in range(start, stop):
        order[count] = slot
        count += slots.sizes[slot] > 0
    return count


@helper
def _gaps_of_list(entries: Array, here: Here) -> tuple[int, float, float]:
    """Sum the gaps by class. Return the entries before them, their size and their weight."""
    for entry in here.classes:
        entry["gaps"] = 0.0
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
def _scan(criterion: int, entries: Array, here: Here, sides: Sides) -> Cut:
    """Move a sorted list's rows to the left, and find the best place to stop.

    The best place is never inside a run of one class (Fayyad and Irani), so those are skipped.
    """
    labels, weights, masses, classes = here.labels, here.weights, here.masses, here.classes
    first, last = _allowed_cuts(entries, weights, sides)
    left_terms, right_terms, left_weight = 0.0, 0.0, sides.left_weight
    for entry in classes:
        entry["left_term"] = term(criterion, entry["left"])
        entry["right_term"] = term(criterion, entry["right"])
        left_terms += entry["left_term"]
        right_terms += entry["right_term"]
    best, best_at, best_weight, at = -np.inf, 0, 0.0, 0
    while at < last:
        place = entries[np.uintp(at)] >> FLAG_BITS
        label, run = labels[place], weight_at(masses, place)
        at += 1
        if entries[np.uintp(at - 1)] & entries[np.uintp(at)] & NEW and not here.is_quantity:
            stop = first if at <= first else last
            while at < stop:
                following = entries[np.uintp(at)] >> FLAG_BITS
                if labels[following] != label or not entries[np.uintp(at + 1)] & NEW:
                    break
                run += weight_at(masses, following)
                at += 1
        entry = classes[label]
        run *= entry["worth"]
        entry["left"] += run
        entry["right"] -= run
        left_weight += weight_at(weights, place) if here.is_quantity else run
        left_term, right_term = term(criterion, entry["left"]), term(criterion, entry["right"])
        left_terms += left_term - entry["left_term"]
        right_terms += right_term - entry["right_term"]
        entry["left_term"], entry["right_term"] = left_term, right_term
        if entries[np.uintp(at)] & NEW and at >= first:
            value = _rate(criterion, classes, left_terms, right_terms, left_weight, sides.weight)
            if value > best + here.tolerance:
                best, best_at, best_weight = value, at, left_weight
    choices = 0
    for flags in entries[first : last + 1]:
        choices += int(flags & NEW)
    return Cut(best, best_at, best_weight, choices)


@helper
def _allowed_cuts(entries: Array, weights: Array, sides: Sides) -> tuple[int, int]:
    """The first and last entry that the right side may start at; the last is 0 if none may."""
    first, size = 0, sides.left_size
    while first < len(entries) and (first == 0 or size < sides.least or not entries[first] & NEW):
        size += weight_at(weights, entries[first] >> FLAG_BITS)
        first += 1
    size = 0.0
    for last in range(len(entries) - 1, first - 1, -1):
        size += weight_at(weights, entries[last] >> FLAG_BITS)
        if size >= sides.least and entries[last] & NEW:
            return first, last
    return first, 0


@helper
def _sweep(
    criterion: int,
    order: Array,
    steps: int,
    exhaustive: bool,
    here: Here,
    slots: Slots,
    sides: Sides,
) -> Cut:
    """Move slots to the left in order, or to and fro through every subset, and find the best."""
    classes, left_size, left_weight = here.classes, sides.left_size, sides.left_weight
    best, best_at, best_weight, choices = -np.inf, 0, 0.0, 0
    for step in range(1, steps + 1):
        place = int(_GRAY[step - 1]) if exhaustive else step - 1
        slot, sign = np.uintp(order[place]), 1.0 if _is_left(place, step, exhaustive) else -1.0
        left_size += sign * slots.sizes[slot]
        left_weight += sign * slots.weights[slot]
        left_terms, right_terms = 0.0, 0.0
        for label in range(len(classes)):
            entry, moved = classes[label], sign * slots.counts[label, slot]
            entry["left"] += moved
            entry["right"] -= moved
            left_terms += term(criterion, entry["left"])
            right_terms += term(criterion, entry["right"])
        if min(left_size, sides.size - left_size) >= sides.least:
            choices += 1
            value = _rate(criterion, classes, left_terms, right_terms, left_weight, sides.weight)
            if value > best + here.tolerance:
                best, best_at, best_weight = value, step, left_weight
    return Cut(best, best_at, best_weight, choices)


@helper
def _is_left(place: int, step: int, exhaustive: bool) -> bool:
    return (step ^ step >> 1) >> place & 1 == 1 if exhaustive else place < step


@helper
def _rate(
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


@helper
def _larger_classes(classes: Array, label: int) -> int:
    """How many come before this one, by weight and then by label."""
    count, own = 0, classes[label]["sum"]
    for other in range(len(classes)):
        count += classes[other]["sum"] > own * (1 - TIE if other < label else 1 + TIE)
    return count


@helper
def _sort(order: Array, ratios: Array) -> None:
    """Shell's sort, in place: nearly all are a handful of slots, and a few are thousands."""
    stride = 1
    while stride < len(order) // 9:
        stride = 3 * stride + 1
    while stride > 0:
        for end in range(stride, len(order)):
            slot, at = order[end], end
            while at >= stride and ratios[order[at - stride]] > ratios[slot]:
                order[at] = order[at - stride]
                at -= stride
            order[at] = slot
        stride //= 3
