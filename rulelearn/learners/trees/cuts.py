"""The best way to part a column's values in two: a threshold, or a set of values."""

from __future__ import annotations

import math

import numpy as np

from rulelearn.engine.compiling import helper
from rulelearn.engine.flat_nodes import NONE, Array, Record, as_bool, as_place
from rulelearn.learners.trees.blocks import Sides, block_length, sum_blocks
from rulelearn.learners.trees.criteria import purity, term, x_log_x
from rulelearn.learners.trees.recipes import Recipe
from rulelearn.learners.trees.scanning import Cut, count_cuts, gaps_of_list, rate_sides, scan
from rulelearn.learners.trees.tallies import TIE, Here, Slots

LEFT, RIGHT = 0, 1

MOST_EXHAUSTED = 10
"""Up to so many values, every way to part them among three or more classes is tried."""

MOST_ORDERINGS = 8
"""Beyond that they are sorted by their share of one class, for each of the largest classes."""

_GRAY = np.array([(s & -s).bit_length() - 1 for s in range(1, 2 ** (MOST_EXHAUSTED - 1))])
"""Which value changes sides at each step of a Gray code."""


@helper
def find_threshold(
    recipe: Recipe,
    least: float,
    column: Record,
    entries: Array,
    here: Here,
    slots: Slots,
    order: Array,
    sums: Array,
    floor: float,
    found: Record,
) -> None:
    """The best cut of an ordered column. Gaps try each side, or for C4.5 stand aside.

    A gain under `floor` may be missed.
    """
    criterion, classes, gap_slot = recipe.criterion, here.classes, column["slot"]
    if column["listed"]:
        known, gap_size, gap_weight = gaps_of_list(entries, here)
    else:
        known = present_slots(slots, gap_slot + 1, gap_slot + column["slots"], order)
        gap_size, gap_weight = slots.sizes[gap_slot], slots.weights[gap_slot]
        for label in range(len(classes)):
            classes[label]["gaps"] = slots.counts[label, gap_slot]
    if known == 0:
        return
    aside = 1.0 if recipe.release_8 else 0.0
    size, weight = here.size - aside * gap_size, here.weight - aside * gap_weight
    if recipe.release_8:
        least = max(least, min(25.0, 0.1 * size / len(slots.counts)) - 1e-6)
    length, choices = block_length(known, len(slots.counts)), 0
    if column["listed"]:
        if recipe.release_8:
            choices = count_cuts(entries[:known], here.weights, least)
            if choices == 0:
                return
            floor = math.log2(choices)
        sum_blocks(entries[:known], length, here, slots, sums)
    whole = here.purity
    for turn in range(2 if gap_size > 0 and not recipe.release_8 else 1):
        terms = 0.0
        for label in range(len(classes)):
            entry = classes[label]
            entry["left"] = turn * entry["gaps"]
            entry["right"] = entry["sum"] - (turn + aside) * entry["gaps"]
            terms += term(criterion, entry["left"] + entry["right"]) if recipe.release_8 else 0.0
        if recipe.release_8:
            whole = purity(criterion, terms, weight)
        sides = Sides(turn * gap_size, turn * gap_weight, size, weight, least)
        if column["listed"]:
            floor = max(floor, found["gain"])
            cut = scan(criterion, entries, known, length, sums, here, sides, whole, floor)
        else:
            cut = _sweep(criterion, order, known, as_bool(False), here, slots, sides)
            choices = cut.choices
        if cut.steps == 0:
            continue
        gain = cut.purity - whole
        if recipe.release_8:
            gain -= math.log2(choices)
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
        slot, sign = as_place(order[place]), 1.0 if _is_left(place, step, exhaustive) else -1.0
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
            value = rate_sides(
                criterion, classes, left_terms, right_terms, left_weight, sides.weight
            )
            if value > best + here.tolerance:
                best, best_at, best_weight = value, step, left_weight
    return Cut(best, best_at, best_weight, choices)


@helper
def _is_left(place: int, step: int, exhaustive: bool) -> bool:
    return (step ^ step >> 1) >> place & 1 == 1 if exhaustive else place < step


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
