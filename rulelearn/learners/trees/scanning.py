"""The search for a threshold along a sorted list, where a tree on numbers spends its time."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rulelearn.engine.compiling import helper
from rulelearn.engine.flat_nodes import Array, as_int
from rulelearn.learners.trees.criteria import (
    CAPACITY,
    ENTROPY,
    SQUARES,
    capacity,
    purity,
    term,
    x_log_x,
)
from rulelearn.learners.trees.encoding import FLAG_BITS, GAP, NEW
from rulelearn.learners.trees.piles import weight_at
from rulelearn.learners.trees.tallies import Here

MOST_SCREENED = 6
"""With more classes than this, chi-squared is too loose a bound on the gain to save time."""

LEAST_SURVEYED = 1000


class Runs(NamedTuple):
    """Stretches of a list that no best cut can fall inside."""

    ends: Array
    labels: Array
    totals: Array
    """The weight of all entries up to each end; unused when every row weighs 1."""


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
def find_runs(
    entries: Array, here: Here, least: float, runs: Runs, counts_cuts: bool
) -> tuple[int, int]:
    """Return the number of runs, and if asked that of the cuts that leave `least` on each side.

    The best cut is never between two rows of one class, each with a value of its own (Fayyad and
    Irani, 1992), unless it is the nearest to an end that is allowed.
    """
    if len(entries) == 0:  # A byte column.
        return 0, 0
    labels, weights, (ends, run_labels, totals) = here.labels, here.weights, runs
    first, last = _allowed_cuts(entries, weights, least)
    margin = len(entries) if here.is_quantity else first
    is_weighed = len(weights) > 0 and not here.is_quantity
    count, total, flags = 0, 0.0, NEW
    place = entries[0] >> FLAG_BITS
    label = labels[place]
    for at in range(1, len(entries)):
        if is_weighed:
            total += weights[place]
            totals[np.uintp(count)] = total
        ends[np.uintp(count)], run_labels[np.uintp(count)] = at, label
        place, previous = entries[at] >> FLAG_BITS, label
        label, flags = labels[place], flags << 1 & 2 | as_int(entries[at] & NEW)
        if margin < at < last:
            # A run ends where the class changes, and at both ends of a stretch of equal values.
            around = flags << 1 | as_int(entries[at + 1] & NEW)
            count += (label != previous) | (flags & 1 == 1) & (around != 7)
        else:
            count += 1
    ends[count], run_labels[count] = len(entries), label
    if is_weighed:
        totals[count] = total + weights[place]
    choices = 0
    for at in range(first, last + 1 if counts_cuts else 0):
        choices += as_int(entries[np.uintp(at)] & NEW)
    return count + 1, choices


@helper
def _allowed_cuts(entries: Array, weights: Array, least: float) -> tuple[int, int]:
    """The first and last entry that the right side may start at; the last is 0 if none may."""
    first, size = 0, 0.0
    while first < len(entries) and (size < least or not entries[first] & NEW):
        size += weight_at(weights, entries[first] >> FLAG_BITS)
        first += 1
    size = 0.0
    for last in range(len(entries) - 1, first - 1, -1):
        size += weight_at(weights, entries[last] >> FLAG_BITS)
        if size >= least and entries[last] & NEW:
            return first, last
    return first, 0


@helper
def scan(
    criterion: int,
    entries: Array,
    runs: Runs,
    count: int,
    here: Here,
    sides: Sides,
    whole: float,
    floor: float,
) -> Cut:
    """Move runs to the left, and find the best place to stop. A gain under `floor` may be missed.

    Entropy's logarithms are taken only where two bounds leave hope. Chi-squared, a mere sum of
    squares, is never less than the gain in nats; and each row moved adds at most `slope` bits.
    """
    classes, (ends, labels, totals) = here.classes, runs
    is_screened = criterion == ENTROPY and len(classes) <= MOST_SCREENED
    running = SQUARES if is_screened else criterion
    left_terms, right_terms = 0.0, 0.0
    for label in range(len(classes)):
        entry = classes[label]
        entry["scale"] = 1 / max(1e-100, entry["left"] + entry["right"]) if is_screened else 1.0
        entry["left_term"] = entry["scale"] * term(running, entry["left"])
        entry["right_term"] = entry["scale"] * term(running, entry["right"])
        left_terms += entry["left_term"]
        right_terms += entry["right_term"]
    if is_screened and count > LEAST_SURVEYED:
        floor = max(floor, _survey(entries, runs, count, here, sides) - whole - 1)
    best, best_at, best_weight, resume = -np.inf, 0, 0.0, -1.0
    nats, slope = (
        math.log(2) / sides.weight,
        math.log2(sides.weight + 1) + 2 if is_screened else 0.0,
    )
    bar = 1 + floor * nats if is_screened else -np.inf
    left_size, left_weight, before = sides.left_size, sides.left_weight, 0.0
    for run in range(count):
        end, entry = ends[run], classes[labels[run]]
        if here.is_quantity:
            place = entries[run] >> FLAG_BITS
            size, mass = weight_at(here.weights, place), here.masses[place]
        else:
            total = totals[run] if len(here.weights) else float(end)
            size, mass, before = total - before, (total - before) * entry["worth"], total
        left_size += size
        left_weight += size * entry["worth"]
        entry["left"] += mass
        entry["right"] -= mass
        left_term = entry["scale"] * term(running, entry["left"])
        right_term = entry["scale"] * term(running, entry["right"])
        left_terms += left_term - entry["left_term"]
        right_terms += right_term - entry["right_term"]
        entry["left_term"], entry["right_term"] = left_term, right_term
        if left_weight < resume or end == len(entries) or not entries[end] & NEW:
            continue
        value = rate_sides(running, classes, left_terms, right_terms, left_weight, sides.weight)
        if value > bar and min(left_size, sides.size - left_size) >= sides.least:
            if is_screened:
                value = _by_entropy(classes, left_weight, sides.weight)
                resume = left_weight + np.floor((whole + floor - value) / slope)
            if value > best + here.tolerance:
                best, best_at, best_weight = value, as_int(end), left_weight
                floor = max(floor, best - whole)
                bar = 1 + floor * nats if is_screened else best
    return Cut(best, best_at, best_weight, 0)


@helper
def _survey(entries: Array, runs: Runs, count: int, here: Here, sides: Sides) -> float:
    """The best purity by entropy among a few evenly spaced cuts, for the scan to beat."""
    classes, stride = here.classes, count // 32
    best, before = -np.inf, 0.0
    for label in range(len(classes)):
        classes[label]["moved"] = 0.0
    for stop in range(stride, count, stride):
        for run in range(stop - stride, stop):
            total = (
                runs.totals[np.uintp(run)] if len(here.weights) else float(runs.ends[np.uintp(run)])
            )
            classes[runs.labels[np.uintp(run)]]["moved"] += total - before
            before = total
        terms, size, weight = 0.0, sides.left_size + before, sides.left_weight
        for label in range(len(classes)):
            entry = classes[label]
            moved = entry["moved"] * entry["worth"]
            terms += x_log_x(entry["left"] + moved) + x_log_x(entry["right"] - moved)
            weight += moved
        if entries[runs.ends[stop - 1]] & NEW and min(size, sides.size - size) >= sides.least:
            best = max(best, terms - x_log_x(weight) - x_log_x(sides.weight - weight))
    return best


@helper
def _by_entropy(classes: Array, left_weight: float, weight: float) -> float:
    terms = 0.0
    for label in range(len(classes)):
        terms += x_log_x(classes[label]["left"]) + x_log_x(classes[label]["right"])
    return terms - x_log_x(left_weight) - x_log_x(weight - left_weight)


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
