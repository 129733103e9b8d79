"""Chooses the set of rules that describes the labels most briefly."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rulelearn.data.rows import Codes
from rulelearn.language.conditions import Conjunction
from rulelearn.learners.relational.scoring import gain, label_bits
from rulelearn.learners.relational.task import Task

MOST_DISCOUNT = 50.0
RIVALS = 6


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


def unexplained(task: Task, theory: Theory) -> float:
    """The share of the labels' bits that a theory leaves."""
    return float(_labels(task, theory.p, theory.n) / _labels(task, 0, 0))


def exact_price(task: Task, price: float) -> float:
    """Rules that leave no error at all are seldom chance, so they pay less."""
    return task.thrift * (price - min(price / 2, MOST_DISCOUNT))


def _labels(task: Task, p: Any, n: Any) -> Any:
    """The mean of two counts of bits: of the labels, and of the errors with balanced classes."""
    positives, negatives = task.positives, max(task.negatives, 1)
    plain = label_bits(positives, negatives) - gain(p, n, positives, negatives)
    if not task.effort.weighs_classes:
        return plain
    size = 4 * positives * negatives / (positives + negatives)  # The effective sample size.
    error = np.minimum(0.5, (1 - p / positives + n / negatives) / 2)
    return (plain + size * label_bits(error, 1 - error)) / 2


def selected(task: Task, pool: Iterable[Conjunction], start: Sequence[Conjunction]) -> Theory:
    """Hill-climb from a set of rules by adding, dropping or swapping one."""
    known = {body: cover for body in (*start, *pool) if (cover := task.cover(body)) is not None}
    bodies, covers = list(known), np.array([*known.values()], bool).reshape(-1, len(task.rows))
    classes = [np.packbits(part, axis=1) for part in np.split(covers, [task.positives], axis=1)]
    prices = np.array([task.thrift * task.features.prices.of_rules([body]) for body in bodies])

    def judged(members: list[int]) -> Theory:
        p, n = (int(np.bitwise_count(_union(bits[members])).sum()) for bits in classes)
        return theory(task, [bodies[k] for k in members], p, n)

    chosen = list(range(sum(body in known for body in dict.fromkeys(start))))
    while not task.fits([bodies[k] for k in chosen]):
        chosen.pop()
    while True:
        rests = [chosen, *([k for k in chosen if k != gone] for gone in chosen)]
        p, n = (
            np.array([np.bitwise_count(bits | _union(bits[r])).sum(1, dtype=int) for r in rests])
            for bits in classes
        )
        # Rules share conditions, so their prices only say which changes to look at.
        guesses = _labels(task, p, n) + 0.7 * (prices - np.append(0, prices[chosen])[:, None])
        guesses[:, chosen] = math.inf
        likely = (divmod(int(k), len(bodies)) for k in guesses.argsort(None, "stable")[:RIVALS])
        rivals = [*rests, *([*rests[rest], k] for rest, k in likely if k not in chosen)]
        best = min(rivals, key=lambda members: round(judged(members).cost, 6))
        if best is chosen:
            return judged(chosen)
        chosen = best


def _union(bits: Codes) -> Codes:
    return np.bitwise_or.reduce(bits, axis=0)  # type: ignore[no-any-return]
