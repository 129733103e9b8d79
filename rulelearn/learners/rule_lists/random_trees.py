"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006) on coded rows, to vote with.

No cut is searched for. A node draws a few tests, each of which parts two random rows of different
classes (Cutler and Zhao, 2001), and keeps the best by Gini. That is little code to compile.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulelearn.engine.compiling import Kernel, borrows, helper
from rulelearn.engine.flat_nodes import as_int
from rulelearn.engine.side_by_side import side_by_side
from rulelearn.learners.rule_lists.choosing import draw
from rulelearn.learners.rule_lists.features import Codes
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.state import GAP, Floats, Integers

START, STOP, FEATURE, MASK, CHILD, LABEL = range(6)
"""A node's fields: its span of the drawn rows, its test, and its commonest class. Rows that fail
the test go to `CHILD` and the others to the next node. A leaf's mask is 0."""

_COINS = np.int64(2**31)


class Forest(NamedTuple):
    """Codes are by [feature, row]. `is_drawn[tree, row]` tells whether a tree grew on a row."""

    rows: Rows
    codes: Codes
    trees: list[Integers]
    is_drawn: NDArray[np.bool_]

    @classmethod
    def grown(
        cls, rows: Rows, codes: Codes, is_ordered: NDArray[np.bool_], size: int, threads: int
    ) -> Forest:
        """So many whole trees, each on a bootstrap sample of the rows."""
        random, labels = np.random.default_rng(0), rows.labels.astype(np.int64)
        drawn, order = max(len(rows), int(rows.repeats.sum())), np.argsort(labels, kind="stable")
        draws = random.multinomial(drawn, rows.repeats / rows.repeats.sum(), size)
        seeds, tries = random.integers(1, _COINS - 1, (size, 1)), round(3 * math.sqrt(len(codes)))
        grow = _grow.sized(10 * size * drawn * tries)

        def tree(number: int) -> Integers:
            sample = np.repeat(order, draws[number, order]).astype(np.uint32)
            nodes, room = np.zeros((2 * drawn, 6), np.int64), np.zeros(drawn + 1, np.uint32)
            used = grow(codes, is_ordered, labels, sample, nodes, room, seeds[number], tries)
            return nodes[:used].copy()

        return cls(rows, codes, side_by_side(tree, range(size), threads), draws > 0)

    def shares(self, codes: Codes) -> Floats:
        """Each class's share of the votes on other rows."""
        return self._votes(codes, np.ones((len(self.trees), codes.shape[1]), bool)) / len(
            self.trees
        )

    def out_of_bag(self) -> Floats:
        """The same for its own rows, each by the trees that were grown without it.

        A row that repeats so often that every tree saw it vouches for itself.
        """
        votes, always_seen = self._votes(self.codes, ~self.is_drawn), self.is_drawn.all(axis=0)
        votes[always_seen, self.rows.labels[always_seen]] = 1
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def _votes(self, codes: Codes, may_vote: NDArray[np.bool_]) -> Floats:
        votes, vote = np.zeros((codes.shape[1], self.rows.classes)), _vote.sized(10 * may_vote.size)
        codes = np.ascontiguousarray(codes)
        for nodes, allowed in zip(self.trees, may_vote, strict=True):
            vote(nodes, codes, np.flatnonzero(allowed), votes)
        return votes


@Kernel
@borrows
def _vote(nodes: Any, codes: Any, rows: Any, votes: Any) -> None:
    for place in range(len(rows)):
        row, node = rows[place], 0
        while nodes[node, MASK]:
            node = nodes[node, CHILD] + (nodes[node, MASK] >> codes[nodes[node, FEATURE], row] & 1)
        votes[row, nodes[node, LABEL]] += 1


@Kernel
@borrows
def _grow(
    codes: Any,
    is_ordered: Any,
    labels: Any,
    rows: Any,
    nodes: Any,
    room: Any,
    random: Any,
    tries: int,
) -> int:
    """Fill `nodes`, and return how many there are. Each node's rows stay sorted by class."""
    node, size, nodes[0, STOP] = 0, 1, len(rows)
    while node < size:
        own = rows[nodes[node, START] : nodes[node, STOP]]
        runs, nodes[node, LABEL] = _find_runs(own, labels, room)
        feature, mask = _best_draw(codes, is_ordered, own, room, runs, random, tries)
        if mask:
            middle = nodes[node, START] + _deal(own, codes[feature], mask, room)
            nodes[node, FEATURE], nodes[node, MASK], nodes[node, CHILD] = feature, mask, size
            nodes[size, START], nodes[size, STOP] = nodes[node, START], middle
            nodes[size + 1, START], nodes[size + 1, STOP] = middle, nodes[node, STOP]
            size += 2
        node += 1
    return size


@helper
@borrows
def _find_runs(rows: Any, labels: Any, bounds: Any) -> tuple[Any, Any]:
    """Note where each class's rows begin and end. Returns how many classes, and the commonest."""
    runs, longest, label, bounds[0] = 0, 0, 0, 0
    for end in range(1, len(rows) + 1):
        if end == len(rows) or labels[rows[end]] != labels[rows[end - 1]]:
            if end - bounds[runs] > longest:
                longest, label = end - bounds[runs], labels[rows[end - 1]]
            runs += 1
            bounds[runs] = end
    return runs, label


@helper
@borrows
def _best_draw(
    codes: Any, is_ordered: Any, rows: Any, bounds: Any, runs: Any, random: Any, tries: int
) -> tuple[Any, Any]:
    """The feature and mask of the best of so many tests. The mask is 0 if none parts the rows."""
    best, best_feature, best_mask, draws = 0.0, 0, 0, 4 * (tries + len(codes))
    while runs > 1 and tries and draws:
        feature, place, run, draws = draw(random, len(codes)), draw(random, len(rows)), 0, draws - 1
        while bounds[run + 1] <= place:
            run += 1
        alike, cells = np.int64(bounds[run + 1] - bounds[run]), codes[feature]
        other = draw(random, len(rows) - alike)
        other += alike * (other >= bounds[run])
        one, two = np.int64(cells[rows[place]]), np.int64(cells[rows[other]])
        if one != two:
            mask, tries = _parting(one, two, is_ordered[feature], random), tries - 1
            purity = _purity(cells, mask, rows, bounds, runs)
            if purity > best:
                best, best_feature, best_mask = purity, feature, mask
    return best_feature, best_mask


@helper
@borrows
def _parting(one: Any, two: Any, is_ordered: Any, random: Any) -> Any:
    """A random mask with just one of two codes: a threshold where they are ordered."""
    low, high = (one, two) if one < two else (two, one)
    if is_ordered:
        below = (2 << low + draw(random, high - low)) - 1
        return below if low == GAP else below - draw(random, _COINS) % 2  # Gaps go either way.
    return (draw(random, _COINS) << 31 | draw(random, _COINS) | 1 << low) & ~(1 << high)


@helper
@borrows
def _purity(cells: Any, mask: Any, rows: Any, bounds: Any, runs: Any) -> Any:
    """The more of this a test has, the less Gini impurity it leaves."""
    passing, inside, outside = 0, 0, 0
    for run in range(runs):
        start, stop, passed = bounds[run], bounds[run + 1], 0
        for place in range(start, stop):
            passed += mask >> cells[rows[place]] & 1
        failed = as_int(stop - start) - passed
        passing += passed
        inside, outside = inside + passed * passed, outside + failed * failed
    return inside / passing + outside / (len(rows) - passing)


@helper
@borrows
def _deal(rows: Any, cells: Any, mask: Any, room: Any) -> int:
    """Put the rows that fail a test first, keeping their order. Returns how many they are."""
    failed = 0
    for place in range(len(rows)):
        rows[failed] = room[place - failed] = row = rows[place]
        failed += ~mask >> cells[row] & 1
    for place in range(failed, len(rows)):
        rows[place] = room[place - failed]
    return failed
