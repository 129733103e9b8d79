"""A beam search from the empty rule to the ones that best set positives apart."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rulelearn.data.rows import Codes
from rulelearn.language.conditions import Conjunction
from rulelearn.learners.relational.paths import chains
from rulelearn.learners.relational.refining import HOPE, refinements
from rulelearn.learners.relational.scoring import gain, label_bits
from rulelearn.learners.relational.task import Task

MOST_STEPS = 10

PURITY_BITS = 10.0
"""What it is worth that a rule covers no negative at all: the labels may be exact."""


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


def search(task: Task, examples: Codes, start: Conjunction = ()) -> list[Node]:
    """The rules met on the way, for examples that `start` covers."""
    root = Node(start, examples, *task.counts(examples), price=task.price(start))
    width = task.effort.beam
    found, beam = [root], [root]
    seen = {examples.tobytes(): root.price}
    for step in range(MOST_STEPS):
        children = [
            child
            for rank, node in enumerate(beam)
            for child in _children(
                task,
                node,
                refinements(
                    task, node.body, node.cover, width + 1 if rank == 0 else max(2, width // 2)
                ),
            )
        ]
        if step == 0 and not start and not any(_is_perfect(child, root) for child in children):
            children += _children(task, root, filter(task.fits, chains(task, examples, width)))
        children = list(_novel(sorted(children, key=lambda node: -node.promise), seen))
        found += children
        best = max(node.merit + PURITY_BITS * task.thrift * (node.n == 0) for node in found)
        # No refinement can save more than the bits that are left in what a rule covers.
        beam = [
            c
            for c in children
            if c.n and c.merit + label_bits(c.p, c.n) + PURITY_BITS * task.thrift > best
        ][:width]
        if not beam or any(_is_perfect(child, root) for child in children):
            break
    return found


def _is_perfect(node: Node, root: Node) -> bool:
    return node.p == root.p and not node.n


def _children(task: Task, parent: Node, bodies: Iterable[Conjunction]) -> Iterator[Node]:
    for body in bodies:
        if (cover := task.covered(body, parent.cover)) is not None:
            p, n = task.counts(cover)
            saved = parent.saved + float(gain(p, n, parent.p, parent.n))
            child = Node(body, cover, p, n, saved, task.price(body))
            if p and child.promise > parent.promise:
                yield child


def _novel(nodes: list[Node], seen: dict[bytes, float]) -> Iterator[Node]:
    """Those whose cover no cheaper rule has had."""
    for node in nodes:
        key = node.cover.tobytes()
        if node.price < seen.get(key, float("inf")):
            seen[key] = node.price
            yield node
