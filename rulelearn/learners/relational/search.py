"""A beam search from the empty rule to the ones that best set positives apart."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from rulelearn.data.rows import Codes
from rulelearn.language.conditions import Conjunction
from rulelearn.learners.relational.paths import chains
from rulelearn.learners.relational.refining import HOPE, refinements
from rulelearn.learners.relational.scoring import gain, label_bits
from rulelearn.learners.relational.task import Task

MOST_STEPS = 10

LEAST_STEP_BITS = 0.5


@dataclass(frozen=True, eq=False)
class Node:
    """A body, the examples it covers, and the label bits saved by the splits that led to it."""

    body: Conjunction
    cover: Codes
    p: int
    n: int
    saved: float = 0.0
    price: float = 0.0

    @property
    def merit(self) -> float:
        return self.saved - self.price

    @property
    def promise(self) -> float:
        return self.saved - HOPE * self.price


Worth = Callable[[Node], float]


def search(
    task: Task, examples: Codes, worth: Worth, patience: int, start: Conjunction = ()
) -> list[Node]:
    """The rules met on the way to the one worth most, from a start that covers the examples."""
    root = Node(start, examples, *task.counts(examples), price=task.price(start))
    found, beam = [root], [root]
    seen = {examples.tobytes(): root.price}
    record, stale = worth(root), 0
    for _ in range(MOST_STEPS):
        afforded = takewhile(lambda _: not task.meter.is_spent, beam)
        children = [child for node in afforded for child in _children(task, node, node is root)]
        children = list(_novel(sorted(children, key=lambda node: -node.promise), seen))
        found += children
        best = max(map(worth, children), default=record)
        record, stale = (best, 0) if best > record else (record, stale + 1)
        beam = [c for c in children if c.n and worth(_at_best(c)) > record][: task.effort.beam]
        if not beam or stale >= patience or any(c.p == root.p and not c.n for c in children):
            break
    return found


def _at_best(node: Node) -> Node:
    """What a refinement that lost no positive and kept no negative would be."""
    saved = node.saved + float(label_bits(node.p, node.n))
    return replace(node, n=0, saved=saved, price=node.price + LEAST_STEP_BITS)


def _children(task: Task, parent: Node, is_root: bool) -> Iterator[Node]:
    key = parent.body, parent.cover.tobytes()
    if key not in task.refined:
        width = task.effort.beam
        most = 2 + (width if is_root else width // 2)
        found = _covers(task, parent, refinements(task, parent.body, parent.cover, most, is_root))
        if not (parent.body or task.meter.is_spent) and all(
            task.counts(cover) != (parent.p, 0) for _, cover in found
        ):
            found += _covers(task, parent, chains(task, parent.cover, min(width, 3)))
        task.refined[key] = found
    for body, cover in task.refined[key]:
        p, n = task.counts(cover)
        saved = parent.saved + float(gain(p, n, parent.p, parent.n))
        child = Node(body, cover, p, n, saved, task.price(body))
        if p and child.promise > parent.promise:
            yield child


def _covers(
    task: Task, parent: Node, bodies: Iterable[Conjunction]
) -> list[tuple[Conjunction, Codes]]:
    covers = ((body, task.covered(body, parent.cover)) for body in bodies if task.fits([body]))
    return [(body, cover) for body, cover in covers if cover is not None]


def _novel(nodes: list[Node], seen: dict[bytes, float]) -> Iterator[Node]:
    """Those whose cover no cheaper rule has had."""
    for node in nodes:
        key = node.cover.tobytes()
        if node.price < seen.get(key, math.inf):
            seen[key] = node.price
            yield node
