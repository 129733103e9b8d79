"""Choosing a node's test, and marking each row with its branch."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rulelearn.engine.compiling import helper
from rulelearn.engine.flat_nodes import NONE, Array, Record, as_int, as_place
from rulelearn.engine.memory import AHEAD, prefetch
from rulelearn.learners.trees.blocks import room_for_sums
from rulelearn.learners.trees.criteria import CAPACITY, capacity, purity, term, x_log_x
from rulelearn.learners.trees.cuts import LEFT, RIGHT, find_set, find_threshold, present_slots
from rulelearn.learners.trees.encoding import Data
from rulelearn.learners.trees.piles import COLD_ROWS, SHARED, last_ahead
from rulelearn.learners.trees.recipes import MOST_SCORES, Recipe
from rulelearn.learners.trees.sorting import FLAG_BITS, GAP, NEW
from rulelearn.learners.trees.tallies import (
    CLASS,
    Here,
    Slots,
    count_bytes,
    count_list,
    rate_slots,
)

FINDING = np.dtype(
    [
        ("gain", "f8"),  # Times the node's weight; minus infinity if the column cannot split it.
        ("spread", "f8"),  # C4.5's split information, times the node's weight.
        ("cut", "i8"),  # The entries or values that lie below a threshold.
        ("gap", "i8"),  # The side of the gaps at a threshold, or NONE.
        ("stop", "i8"),  # The end of its slots.
    ]
)


class Search(NamedTuple):
    """Working space for choosing a test."""

    findings: Array
    classes: Array
    slots: Slots
    order: Array
    ratios: Array
    scores: Array
    sums: Array

    @classmethod
    def of(cls, data: Data, most_rows: int) -> Search:
        findings = np.zeros(len(data.columns), FINDING)
        classes = np.zeros(max(2, len(data.worth)), CLASS)
        order, ratios = np.empty(len(data.keys) + 1, np.int64), np.empty(len(data.keys))
        scores, sums = np.empty((2, MOST_SCORES + 1)), room_for_sums(most_rows, len(classes))
        return cls(findings, classes, Slots.of(data), order, ratios, scores, sums)


@helper
def best_column(
    data: Data,
    recipe: Recipe,
    lists: Array,
    job: Record,
    here: Here,
    search: Search,
) -> int:
    """The column of the best test (the first tried, on a tie), or NONE."""
    slots, findings = search.slots, search.findings
    least = max(recipe.least_branch - 1e-6, 1e-12 * here.size)
    wants_all = recipe.release_8 or recipe.shows_working or recipe.criterion == CAPACITY
    count_bytes(data, here, slots.counts)
    rate_slots(recipe.criterion, here, slots, as_int(0), as_int(data.first_slots[-1]))
    best, best_gain = NONE, -np.inf
    for found in findings:
        found["gain"] = -np.inf
    for turn in range(len(findings)):
        index = (job["turn"] + turn) % len(findings) if recipe.in_turn else turn
        column, found = data.columns[index], findings[index]
        first = column["slot"]
        found["stop"] = first + column["slots"]
        (entries,) = entries_of(column, lists, job["start"], here)
        if column["ordered"]:
            floor = -np.inf if wants_all else best_gain
            find_threshold(
                recipe, least, column, entries, here, slots, search.order, search.sums, floor, found
            )
        else:
            if column["listed"]:
                found["stop"] = count_list(entries, here, slots, first)
                rate_slots(recipe.criterion, here, slots, first, found["stop"])
            _rate_values(recipe, least, first, here, slots, found)
            # No two sets gain more than a branch for each value does.
            if recipe.binary and (found["gain"] > best_gain + here.tolerance or wants_all):
                found["gain"] = -np.inf
                find_set(
                    recipe.criterion, least, first, here, slots, search.order, search.ratios, found
                )
        if found["gain"] > best_gain + here.tolerance:
            best, best_gain = index, found["gain"]
        is_perfect = best_gain >= here.impurity - here.tolerance
        if (recipe.in_turn and best != NONE) or (is_perfect and not wants_all):
            break
    if recipe.release_8:
        best = _by_gain_ratio(data.columns, findings, here.weight)
    if best == NONE or findings[best]["gain"] + 2 * here.tolerance < recipe.min_gain * here.weight:
        return NONE
    return best


@helper
def entries_of(column: Record, lists: Array, start: int, here: Here) -> tuple[Array]:
    """A node's part of a column's list; empty for a byte column."""
    if column["listed"]:
        return (lists[column["place"]][start : start + len(here.rows)],)
    return (here.rows[:0],)


@helper
def _rate_values(
    recipe: Recipe, least: float, gap: int, here: Here, slots: Slots, found: Record
) -> None:
    """The gain from a branch for each value. A gap is one more value, but not to C4.5."""
    if recipe.criterion == CAPACITY:
        _rate_single_values(least, gap, here, slots, found)
        return
    if recipe.binary:
        least = min(least, 1e-12 * here.size)  # Small values can join others.
    parts, large = 0.0, 0
    for slot in range(gap + recipe.release_8, found["stop"]):
        parts += slots.purities[as_place(slot)]
        large += slots.sizes[as_place(slot)] >= least
    if large < 2:
        return
    whole = here.purity
    if recipe.release_8:
        terms, found["spread"] = 0.0, x_log_x(here.weight)
        for label in range(len(here.classes)):
            terms += term(recipe.criterion, here.classes[label]["sum"] - slots.counts[label, gap])
        whole = purity(recipe.criterion, terms, here.weight - slots.weights[gap])
        for weight in slots.weights[gap : found["stop"]]:
            found["spread"] -= x_log_x(weight)
    found["gain"] = parts - whole


@helper
def _rate_single_values(least: float, gap: int, here: Here, slots: Slots, found: Record) -> None:
    """IBLE's feature of a column: the value that, against all others, has most capacity."""
    one, rest = here.classes[0]["sum"], here.classes[1]["sum"]
    for slot in range(gap + 1, found["stop"] + 1):
        slot = gap if slot == found["stop"] else slot  # A gap loses a tie.
        if least <= slots.sizes[slot] <= here.size - least:
            a, b = slots.counts[0, slot] / one, slots.counts[1, slot] / rest
            # Of two values, `= x` reads better than `!= y`.
            gain = here.weight * capacity(a, b) - (1.5 * here.tolerance if a < b else 0.0)
            if gain > found["gain"] + here.tolerance:
                found["gain"], found["cut"] = gain, slot


@helper
def _by_gain_ratio(columns: Array, findings: Array, weight: float) -> int:
    """The best gain ratio among tests of at least average gain, with C4.5's own margins."""
    total, count = 0.0, 0
    for index in range(len(findings)):
        if findings[index]["gain"] > -np.inf and columns[index]["averaged"]:
            total += findings[index]["gain"]
            count += 1
    best, best_ratio = NONE, 0.0
    for index in range(len(findings) if count else 0):
        gain, spread = findings[index]["gain"], findings[index]["spread"]
        if gain >= total / count - 1e-3 * weight and gain > (best_ratio + 1e-6) * spread:
            best, best_ratio = index, gain / spread
    return best


@helper
def write_threshold(
    column: Record,
    entries: Array,
    here: Here,
    search: Search,
    found: Record,
    node: Record,
    links: Array,
) -> None:
    """Make the node test a threshold, which is known so far by the rows around it."""
    cut, slots, order = found["cut"], search.slots, search.order
    if column["listed"]:
        low, high = here.rows[entries[cut - 1] >> FLAG_BITS], here.rows[entries[cut] >> FLAG_BITS]
        links[0]["key"], links[1]["key"] = low, NONE if entries[cut] & GAP else as_int(high)
    else:
        count = present_slots(slots, column["slot"] + 1, found["stop"], order)
        links[0]["key"] = slots.keys[order[cut - 1]]
        links[1]["key"] = slots.keys[order[cut]] if cut < count else NONE
        for place in range(count):
            slots.sides[order[place]] = LEFT if place < cut else RIGHT
    links[0]["branch"], links[1]["branch"] = LEFT, RIGHT
    node["threshold"], node["branches"], node["links"], node["gap"] = 0.0, 2, 2, found["gap"]


@helper
def write_values(
    recipe: Recipe, column: Record, slots: Slots, stop: int, node: Record, links: Array
) -> None:
    """Make the node test values, and number the branches in `slots.sides`."""
    gap, count = column["slot"], 0
    if recipe.binary:
        _put_lighter_first(column, slots, stop, node)
    for slot in range(gap + 1, stop):
        if slots.sizes[slot] == 0 and not recipe.release_8:
            slots.sides[slot] = NONE
        elif not recipe.binary:
            slots.sides[slot] = count
            count += 1
        link = links[slot - gap - 1]
        link["key"], link["branch"] = slots.keys[slot], slots.sides[slot]
    if recipe.release_8:
        if stop < gap + column["slots"]:  # Pruning may yet send rows to the values not here.
            node["other"] = count
            count += 1
    elif slots.sizes[gap] > 0:
        node["gap"] = slots.sides[gap] if recipe.binary else count
        count += 1
    node["branches"], node["links"] = 2 if recipe.binary else count, stop - gap - 1


@helper
def _put_lighter_first(column: Record, slots: Slots, stop: int, node: Record) -> None:
    """Values unseen here join the heavier set, unless each set is one of a column's two values."""
    gap, lead, values, sides = column["slot"], 0.0, 0, 0
    for slot in range(gap + 1, stop):
        if slots.sizes[slot] > 0:
            lead += slots.weights[slot] if slots.sides[slot] == LEFT else -slots.weights[slot]
            values, sides = values + 1, sides | 1 << slots.sides[slot]
    is_pair = column["slots"] == 3 and sides == 3
    node["other"] = NONE if is_pair else RIGHT
    if slots.sides[gap + 1] == RIGHT if is_pair else lead > 1e-9:
        for slot in range(gap, stop):
            slots.sides[slot] = 1 - slots.sides[slot]


@helper
def mark_rows(
    data: Data, column: Record, entries: Array, here: Here, slots: Slots, cut: int, gap_branch: int
) -> None:
    """Replace each row's label with its branch. Gaps without a branch are shared."""
    marks, slot = here.labels, column["slot"]
    gap_mark = SHARED if gap_branch == NONE else gap_branch
    if not column["listed"]:
        slots.sides[slot] = gap_mark
        sides, far = slots.sides[slot:], last_ahead(here.rows, COLD_ROWS)
        byte, shift, mask = column["place"], column["shift"], column["mask"]
        for place in range(len(marks)):
            if place < far:
                prefetch(data.codes, here.rows[place + AHEAD])
            marks[place] = sides[as_place(data.codes[here.rows[place], byte] >> shift & mask)]
    for at in range(len(entries)):
        slot += int(entries[at] & NEW)
        if entries[at] & GAP:
            marks[entries[at] >> FLAG_BITS] = gap_mark
        else:
            marks[entries[at] >> FLAG_BITS] = at >= cut if column["ordered"] else slots.sides[slot]
