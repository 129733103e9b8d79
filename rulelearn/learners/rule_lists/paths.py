"""A tree's paths, written out only as they are asked for: a large tree has far too many."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rulelearn.engine.flat_nodes import NONE, Array, spans
from rulelearn.engine.flat_tests import branch_conditions
from rulelearn.engine.flat_tree import FlatTree
from rulelearn.language.conditions import Conjunction
from rulelearn.language.merging import Region, conditions_of, narrowed
from rulelearn.language.rules import Rule
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.state import Floats


class Paths:
    """A path goes by the number of its leaf. `written` holds those asked for so far."""

    def __init__(self, tree: FlatTree, rows: Rows) -> None:
        self.tree, self.rows = tree, rows
        self.labels = tree.shape.nodes["answer"].astype(int)
        self.written: dict[int, Rule] = {}
        self._leaves, self._parents = tree.leaves(rows.table), _parents(tree.shape.nodes)

    def gains(self, is_right: NDArray[np.bool_]) -> Floats:
        """For each node, the weight that its path would put right, less what it would put wrong,
        among the first rows. `is_right` tells which of those are right without it."""
        part = slice(len(is_right))
        leaves, labels = self._leaves[part], self.rows.labels[part]
        gains = self.rows.weights[part] * np.subtract(
            self.labels[leaves] == labels, is_right, dtype=float
        )
        return np.bincount(leaves - NONE, gains, len(self.labels) + 1)[1:].astype(float)

    def in_order(self, leaves: Iterable[int]) -> list[int]:
        """As the tree prints them."""
        return sorted(leaves, key=self._lineage)

    def rules(self, leaves: Iterable[int]) -> tuple[Rule, ...]:
        regions: dict[int, Region] = {0: {}}
        branches, rules = cache(self._branches), []
        for leaf in leaves:
            if leaf not in self.written:
                for parent, node in pairwise(self._lineage(leaf)):
                    if node not in regions:
                        regions[node] = narrowed(regions[parent], branches(parent)[node]) or {}
                verdict = self.rows.verdict(self.labels[leaf])
                self.written[leaf] = Rule(conditions_of(regions[leaf]), verdict)
            rules.append(self.written[leaf])
        return tuple(rules)

    def _branches(self, index: int) -> dict[int, Conjunction]:
        """The conditions that lead from a node to each of its children."""
        node = self.tree.shape.nodes[index]
        tests = branch_conditions(self.tree.shape, node, self.tree.inputs)
        return {int(node["first"]) + branch: conditions for branch, conditions in tests.items()}

    def _lineage(self, leaf: int) -> list[int]:
        """The nodes from the root down to a leaf."""
        nodes = [leaf]
        while nodes[-1]:
            nodes.append(self._parents.item(nodes[-1]))
        return nodes[::-1]


def _parents(nodes: Array) -> Array:
    inner = np.flatnonzero(nodes["column"] != NONE)
    parents, branches = np.zeros(len(nodes), int), nodes["branches"][inner]
    parents[spans(nodes["first"][inner], branches)] = np.repeat(inner, branches)
    return parents
