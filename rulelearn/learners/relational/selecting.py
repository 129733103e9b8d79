"""Chooses the set of rules that describes the labels most briefly."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rulelearn.language.conditions import Conjunction
from rulelearn.learners.relational.scoring import gain, label_bits
from rulelearn.learners.relational.task import Task

MOST_DISCOUNT = 50.0


@dataclass(frozen=True)
class Theory:
    """Rule bodies, how many positives and negatives they cover, and their description length."""

    bodies: tuple[Conjunction, ...]
    p: int
    n: int
    is_exact: bool
    cost: float


def theory(task: Task, bodies: Sequence[Conjunction], p: int, n: int) -> Theory:
    price = task.features.prices.of_rules(bodies)
    is_clean = not n and p >= 0.95 * task.positives
    cost = _labels(task, p, n) + (exact_price(task, price) if is_clean else task.thrift * price)
    is_exact = p == task.positives and not n
    return Theory(tuple(bodies), p, n, is_exact, float(cost) if task.fits(bodies) else math.inf)


def flat_theory(task: Task, bodies: Sequence[Conjunction]) -> Theory:
    return theory(task, bodies, *task.tally(task.covered_by(bodies)))


def exact_price(task: Task, price: float) -> float:
    """Rules that leave no error at all are seldom chance, so they pay less."""
    return task.thrift * (price - min(price / 2, MOST_DISCOUNT))


def _labels(task: Task, p: Any, n: Any) -> Any:
    """The mean of two counts of bits: of the labels, and of the errors with the classes balanced."""
    positives, negatives = task.positives, max(task.negatives, 1)
    plain = label_bits(positives, negatives) - gain(p, n, positives, negatives)
    error = np.minimum(0.5, (1 - p / positives + n / negatives) / 2)
    return (plain + 2 * math.sqrt(positives * negatives) * label_bits(error, 1 - error)) / 2


def selected(task: Task, pool: Iterable[Conjunction], start: Sequence[Conjunction]) -> Theory:
    """Hill-climb from a set of rules by adding, dropping or swapping one."""
    known = {body: cover for body in (*start, *pool) if (cover := task.cover(body)) is not None}
    bodies, covers = list(known), np.array([*known.values()], bool).reshape(-1, len(task.rows))
    classes = slice(task.positives), slice(task.positives, None)
    packed = [np.packbits(covers[:, part], axis=1) for part in classes]
    likely_prices = 0.75 * np.array(list(map(task.price, bodies)))
    best = flat_theory(task, [body for body in start if body in known])
    while not task.fits(best.bodies):
        best = flat_theory(task, best.bodies[:-1])
    while True:
        rivals = []
        for gone in (None, *best.bodies):
            rest = [body for body in best.bodies if body != gone]
            covered = task.covered_by(rest)
            p, n = (
                np.bitwise_count(bits | np.packbits(covered[part])).sum(axis=1, dtype=int)
                for bits, part in zip(packed, classes, strict=True)
            )
            rivals.append(theory(task, rest, *task.tally(covered)))
            for k in np.argsort(_labels(task, p, n) + likely_prices, kind="stable")[:3].tolist():
                rivals.append(theory(task, [*rest, bodies[k]], int(p[k]), int(n[k])))
        rival = min(rivals, key=lambda theory: theory.cost)
        if rival.cost > best.cost - 1e-6:
            return best
        best = rival
