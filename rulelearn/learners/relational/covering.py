"""Finds rules one after another, then chooses the set that describes the labels most briefly."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rulelearn.engine.datalog.store import Mask
from rulelearn.language.conditions import Conjunction
from rulelearn.learners.relational.polishing import polished
from rulelearn.learners.relational.scoring import gain, label_bits
from rulelearn.learners.relational.search import PURITY_BITS, Node, search
from rulelearn.learners.relational.task import Task

MOST_RULES = 40

EXACT_DISCOUNT = 0.35
"""Rules that leave no error at all are seldom chance, so they pay this share of their price."""


@dataclass(frozen=True)
class Theory:
    """Rule bodies, how many positives and negatives they cover, and their description length."""

    bodies: tuple[Conjunction, ...]
    p: int
    n: int
    is_exact: bool
    cost: float


def theory(task: Task, bodies: Sequence[Conjunction], cover: Mask) -> Theory:
    """The labels are counted twice, as they are and with both classes of equal weight."""
    p, n = task.tally(cover)
    positives, negatives = task.positives, task.negatives
    is_exact = p == positives and not n
    labels = 0.0
    size = np.sqrt(positives * negatives)
    for a, b in (1, 1), (size / positives, size / max(negatives, 1)):
        labels += label_bits(a * positives, b * negatives)
        labels -= gain(a * p, b * n, a * positives, b * negatives)
    price = sum(task.price(body) + 2 * task.thrift for body in bodies)
    return Theory(
        tuple(bodies), p, n, is_exact, labels / 2 + price * (EXACT_DISCOUNT if is_exact else 1)
    )


def flat_theory(task: Task, bodies: Sequence[Conjunction]) -> Theory:
    covers = [cover for body in bodies if (cover := task.cover(body)) is not None]
    return theory(task, bodies, np.logical_or.reduce([np.zeros(len(task.rows), bool), *covers]))


def covering(
    task: Task, pool: dict[Conjunction, None], kept: Sequence[Conjunction] = ()
) -> Iterator[list[Conjunction]]:
    """Add rules for the positives not yet covered, and yield the list after each.

    Their rivals go into the pool.
    """
    bodies = list(kept)
    examples = np.ones(len(task.rows), bool)
    for body in bodies:
        examples &= ~task.cover(body)
    while examples[: task.positives].any() and len(bodies) < MOST_RULES:
        is_pure = bool(examples[task.positives :].all())
        nodes = search(task, examples.nonzero()[0])
        best = max(nodes, key=lambda node: _rank(task, node, is_pure))
        rivals = sorted(nodes[1:], key=lambda node: -node.merit)[: task.effort.beam]
        pool |= dict.fromkeys(node.body for node in rivals)
        if best is nodes[0] and best.n:
            return
        body = polished(task, best.body, examples, keep_pure=is_pure and not best.n)
        pool |= dict.fromkeys([body, polished(task, body, examples, keep_pure=False)])
        if (cover := task.cover(body)) is None:
            return
        p, n = task.tally(cover & examples)
        bodies.append(body)
        examples &= ~cover
        yield bodies
        if p * task.negatives <= n * task.positives or not p:
            return


def _rank(task: Task, node: Node, is_pure: bool) -> float:
    """A rule for one example would only restate it, unless there are hardly any."""
    if node.body and node.p < 2 and task.positives > 4:
        return -np.inf
    if is_pure and not node.n:
        return max(
            node.merit + PURITY_BITS * task.thrift, min(1, node.saved - EXACT_DISCOUNT * node.price)
        )
    return node.merit


def selected(
    task: Task, pool: Iterable[Conjunction], start: Sequence[Conjunction], most: int | None
) -> Theory:
    """Hill-climb from a set of rules by adding, dropping and swapping one."""
    pool = [body for body in pool if task.cover(body) is not None]
    best = flat_theory(task, start[:most])
    while True:
        fewer = [[body for body in best.bodies if body != gone] for gone in best.bodies]
        roomy = [*fewer, best.bodies] if most is None or len(best.bodies) < most else fewer
        more = [[*rest, body] for rest in roomy for body in pool if body not in best.bodies]
        rival = min(
            (flat_theory(task, b) for b in [best.bodies, *fewer, *more]), key=lambda t: t.cost
        )
        if rival.cost > best.cost - 1e-6:
            return best
        best = rival
