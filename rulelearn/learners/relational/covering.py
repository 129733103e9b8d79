"""Finds rules one after another, each for the positives that the earlier ones leave."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from operator import attrgetter

from rulelearn.engine.datalog.relations import Mask
from rulelearn.language.conditions import Conjunction, Membership
from rulelearn.learners.relational.bodies import without
from rulelearn.learners.relational.polishing import advantage, polished
from rulelearn.learners.relational.scoring import gain
from rulelearn.learners.relational.search import MOST_STEPS, Node, search
from rulelearn.learners.relational.selecting import Theory, exact_price, flat_theory
from rulelearn.learners.relational.task import Task

MOST_RULES = 40

PURITY_BITS = 8.0
"""What it is worth that a rule covers no negative at all: the labels may be exact."""

Pool = dict[Conjunction, None]


def likely_rules(
    task: Task, pool: Pool, kept: Sequence[Conjunction]
) -> Iterator[list[Conjunction]]:
    """Add the rule that saves most bits on the examples not yet covered, and yield each list.

    Its rivals go into the pool.
    """
    bodies = list(kept)
    while (examples := _left(task, bodies)) is not None:
        bonus = PURITY_BITS * task.thrift * examples[task.positives :].all()
        worth = partial(_likelihood, task, bonus)
        nodes = search(task, examples.nonzero()[0], worth, task.effort.patience)
        rivals = [node for node in nodes[1:] if _is_general(task, node)]
        for merit in (attrgetter("merit"), partial(_balanced_gain, task)):
            pool |= {node.body: None for node in sorted(rivals, key=merit)[-task.effort.beam :]}
        best = max(nodes, key=worth)
        if best.n and not best.body:
            return
        pool[body := polished(task, best.body, examples, keep_pure=False)] = None
        pool |= dict.fromkeys(without(body, condition) for condition in body)
        if bonus and not best.n:
            pool[pure := polished(task, best.body, examples, keep_pure=True)] = None
            body = pure if advantage(task, pure, body, examples) + bonus > 0 else body
        if body in bodies:
            return
        bodies.append(body)
        yield bodies


def stricter_rules(task: Task, pool: Pool, theory: Theory) -> Iterator[list[Conjunction]]:
    """The theory with further conditions in one rule, first in the one that errs most."""
    for body in sorted(theory.bodies, key=lambda body: -flat_theory(task, [body]).n):
        others = [other for other in theory.bodies if other != body]
        examples = ~task.covered_by(others)
        covered = examples & task.covered_by([body])
        p, n = task.tally(covered)
        if p and n > p / 50:
            worth = partial(_likelihood, task, PURITY_BITS * task.thrift / 2)
            best = max(search(task, covered.nonzero()[0], worth, 1, body), key=worth)
            if best.body != body:
                pool[stricter := polished(task, best.body, examples, keep_pure=False)] = None
                pool[best.body] = None
                yield [*others, stricter]


def _likelihood(task: Task, bonus: float, node: Node) -> float:
    return node.merit + bonus * (node.n == 0) if _is_general(task, node) else -math.inf


def _balanced_gain(task: Task, node: Node) -> float:
    return node.p / task.positives - node.n / task.negatives


def _is_general(task: Task, node: Node) -> bool:
    """A rule for one example would only restate it, unless there are hardly any."""
    return node.p > 1 or not node.body or task.positives <= 8


def exact_rules(task: Task, pool: Pool, rival: Theory) -> Iterator[list[Conjunction]]:
    """Add rules that cover no negative, for as long as they may end up cheaper than the rival."""
    bodies = sound_rules(task, rival) if rival.is_exact else _pure_cover(task, pool)
    while (examples := _left(task, bodies)) is not None:
        if bodies and not rival.is_exact and _projected_cost(task, bodies) > rival.cost:
            return
        worth, started = partial(_pure_worth, task, task.tally(examples)), task.meter.spent
        best = max(search(task, examples.nonzero()[0], worth, MOST_STEPS), key=worth)
        if worth(best) == -math.inf:
            return
        pool[body := polished(task, best.body, examples, keep_pure=True)] = None
        bodies.append(body)
        yield bodies
        task.meter.extend(task.meter.spent - started)


def _left(task: Task, bodies: Sequence[Conjunction]) -> Mask | None:
    """The examples that no rule covers, unless no further rule is called for."""
    examples = ~task.covered_by(bodies)
    return examples if examples[: task.positives].any() and len(bodies) < MOST_RULES else None


def _pure_cover(task: Task, pool: Pool) -> list[Conjunction]:
    """Known rules that cover no negative, each with the most new positives for its price."""
    pure = [body for body in pool if not task.tally(task.covered_by([body]))[1]]
    bodies: list[Conjunction] = []
    while (examples := _left(task, bodies)) is not None:
        new = {body: task.tally(examples & task.covered_by([body]))[0] for body in pure}
        best = max(pure, key=lambda body: new[body] / (task.price(body) + 10), default=None)
        if best is None or new[best] < 3:
            break
        bodies.append(best)
    return bodies


def _projected_cost(task: Task, bodies: Sequence[Conjunction]) -> float:
    """A hopeful cost of covering the other positives at the rate of the last rule."""
    before, now = (flat_theory(task, some).p for some in (bodies[:-1], bodies))
    earlier, spent = map(task.features.prices.of_rules, (bodies[:-1], bodies))
    return exact_price(
        task, spent + 0.6 * (spent - earlier) * (task.positives - now) / max(now - before, 1)
    )


def sound_rules(task: Task, theory: Theory) -> list[Conjunction]:
    """The rules that save well over their price on the examples that no other covers."""

    def is_sound(body: Conjunction) -> bool:
        examples = task.left_to(body, theory.bodies)
        saved = gain(*task.tally(examples & task.covered_by([body])), *task.tally(examples))
        return bool(saved > 1.5 * task.features.prices(body)) and not lists_many([body])

    return list(filter(is_sound, theory.bodies))


def lists_many(bodies: Sequence[Conjunction]) -> bool:
    """Whether a value set is so long that it may stand for a reason not yet found."""
    return any(isinstance(c, Membership) and len(c.values) > 5 for body in bodies for c in body)


def repolished(task: Task, theory: Theory) -> Pool:
    """Each rule polished for the examples that the others leave to it."""
    pool: Pool = {}
    for body in theory.bodies:
        examples = task.left_to(body, theory.bodies)
        pool[polished(task, body, examples, not flat_theory(task, [body]).n)] = None
    return pool


def _pure_worth(task: Task, totals: tuple[int, int], node: Node) -> float:
    if node.n or not _is_general(task, node):
        return -math.inf
    return float(gain(node.p, 0, *totals)) - node.price / 2
