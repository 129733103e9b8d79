"""Chains of links between an example's arguments, found from both ends.

A chain gains nothing until it closes, so no step-by-step search would start it (Richards and
Mooney 1992, "Learning relations by pathfinding").
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement

import numpy as np

from rulelearn.data.rows import Codes, distinct, spread, stable_order
from rulelearn.language.conditions import Conjunction
from rulelearn.language.terms import Term, Variable
from rulelearn.learners.relational.bodies import atom_with, normal
from rulelearn.learners.relational.features import MOST_FAN_OUT
from rulelearn.learners.relational.overlaps import Argument
from rulelearn.learners.relational.schema import Domain
from rulelearn.learners.relational.task import Task

SEEDS = 32
"""Examples of each class from which chains are followed."""

LONGEST = 6

Step = tuple[Argument, Argument]


@dataclass(frozen=True)
class Walks:
    """Walks of one length: each row has its example, its route, and its last two values."""

    routes: list[tuple[Step, ...]]
    domains: list[Domain]
    example: Codes
    route: Codes
    before: Codes
    at: Codes


def chains(task: Task, examples: Codes, most: int) -> Iterator[Conjunction]:
    """Bodies of three links or more that many of the positives have and fewer negatives."""
    split, _ = task.counts(examples)
    positives, negatives = examples[:split][:SEEDS], examples[split:][:SEEDS]
    rows = task.rows[np.concatenate([positives, negatives])]
    choose = combinations_with_replacement if task.effort.is_wide else combinations
    walks = [[_standing(task, rows, position)] for position in range(rows.shape[1])]
    for left, right in choose(range(rows.shape[1]), 2):
        for length in range(3, LONGEST + 1):
            one = _walks(task, walks[left], length - length // 2)
            other = _walks(task, walks[right], length // 2)
            if not (one and other and (met := _meetings(task, one, other))):
                break
            routes, example = met
            for route in _telling(routes, example, len(positives), len(negatives), most):
                i, j = divmod(route, len(other.routes))
                ends = task.head.arguments[left], task.head.arguments[right]
                yield _body(one.routes[i], other.routes[j], ends)


def _standing(task: Task, rows: Codes, position: int) -> Walks:
    domain = task.schema.home[Argument(task.schema.target, position)]
    none = np.zeros(len(rows), int)
    return Walks([()], [domain], np.arange(len(rows)), none, none - 1, rows[:, position])


def _walks(task: Task, known: list[Walks], length: int) -> Walks | None:
    while len(known) <= length and known[-1].routes:
        known.append(_further(task, known[-1]))
    return known[length] if length < len(known) and known[length].routes else None


def _further(task: Task, walks: Walks) -> Walks:
    """The walks one step longer, without turning back. There are none if they are too many."""
    routes: list[tuple[Step, ...]] = []
    domains: list[Domain] = []
    parts: list[tuple[Codes, ...]] = []
    room = task.effort.path_rows
    for domain in dict.fromkeys(walks.domains):
        here = np.array([d is domain for d in walks.domains])[walks.route].nonzero()[0]
        for start, end in task.features.steps(domain):
            reached = task.schema.home[end]
            if (
                reached.is_ordered
                or task.schema.fan_out(start.predicate, (start.position,)) > 3 * MOST_FAN_OUT
            ):
                continue
            relation = task.database[start.predicate]
            index = relation.index((start.position,))
            groups = index.groups([walks.at[here]], len(here))
            if (room := room - index.counts[groups].sum()) < 0:
                return Walks([], [], *[here[:0]] * 4)
            owners, members = spread(index.starts[groups], index.counts[groups])
            owners, at = here[owners], relation.rows[index.order[members], end.position]
            onward = at != walks.before[owners]
            owners, at = owners[onward], at[onward]
            task.meter.rows(len(here) // 4 + len(at))
            used = distinct(walks.route[owners])
            route = len(routes) + used.searchsorted(walks.route[owners])
            parts.append((walks.example[owners], route, walks.at[owners], at))
            routes += [(*walks.routes[r], (start, end)) for r in used.tolist()]
            domains += [reached] * len(used)
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    return Walks(routes, domains, *(columns or [np.zeros(0, int)] * 4))


def _meetings(task: Task, one: Walks, other: Walks) -> tuple[Codes, Codes] | None:
    """Each pair of routes, as one number, with each example for which they meet."""
    left, right = (w.at.astype(np.int64) * 2 * SEEDS + w.example for w in (one, other))
    order = stable_order(right)
    starts = right[order].searchsorted(left)
    counts = right[order].searchsorted(left, "right") - starts
    if counts.sum() > 4 * task.effort.path_rows:
        return None
    task.meter.rows(len(left) + len(right) + int(counts.sum()))
    i, members = spread(starts, counts)
    j = order[members]
    onward = one.before[i] != other.before[j]
    routes = (one.route[i] * len(other.routes) + other.route[j])[onward]
    return divmod(distinct(routes * 2 * SEEDS + one.example[i][onward]), 2 * SEEDS)


def _telling(routes: Codes, example: Codes, positives: int, negatives: int, most: int) -> list[int]:
    names, numbers = np.unique(routes, return_inverse=True)
    p = np.bincount(numbers[example < positives], minlength=len(names)) / positives
    n = np.bincount(numbers[example >= positives], minlength=len(names)) / max(negatives, 1)
    scores = (p - 0.8 * n) * (p > n) * (p * positives >= min(positives, 3))
    best = np.argsort(-scores, kind="stable")[:most]
    return names[best[scores[best] > 0.1]].tolist()  # type: ignore[no-any-return]


def _body(one: tuple[Step, ...], other: tuple[Step, ...], ends: tuple[Term, Term]) -> Conjunction:
    steps = [*one, *((end, start) for start, end in reversed(other))]
    stops = [ends[0], *(Variable(f"_p{k}") for k in range(1, len(steps))), ends[1]]
    return normal(
        atom_with(start.predicate, {start.position: stops[k], end.position: stops[k + 1]}, f"_{k}_")
        for k, (start, end) in enumerate(steps)
    )
