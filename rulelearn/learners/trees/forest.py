"""A random forest (Breiman, 2001): not for reading, but as a teacher for other learners."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rulelearn.data.table import Categories, Series
from rulelearn.engine.flat_nodes import NONE, Array, Nodes
from rulelearn.engine.routes import Routes
from rulelearn.engine.side_by_side import side_by_side
from rulelearn.learners.task import Task
from rulelearn.learners.trees.encoding import encode
from rulelearn.learners.trees.jobs import Grower
from rulelearn.learners.trees.recipes import AT_RANDOM, CART
from rulelearn.learners.trees.thresholds import settle_thresholds


@dataclass(frozen=True, eq=False)
class Forest:
    """Each tree has one vote. `is_drawn[tree, row]` tells whether the tree was grown on the row."""

    task: Task
    trees: list[Nodes]
    is_drawn: Array

    def probabilities(self, inputs: Sequence[Series]) -> Array:
        """Each class's share of the votes, for rows with the task's columns."""
        return self._shares(inputs, np.ones((len(self.trees), 1), bool))

    @property
    def out_of_bag(self) -> Array:
        """The same for the task's own rows, each by the trees that were grown without it."""
        return self._shares(self.task.inputs, ~self.is_drawn)

    def _shares(self, inputs: Sequence[Series], may_vote: Array) -> Array:
        assert isinstance(self.task.target, Categories)
        rows, classes = len(inputs[0]), len(self.task.target.values)
        votes, starts = np.full(rows * classes, 1e-9), np.arange(rows) * classes
        for tree, counts in zip(self.trees, may_vote, strict=True):
            columns = [inputs[index] for index in tree.tested()]
            leaves = Routes.of(tree, self.task.inputs).leaves(columns, rows)
            votes[starts + tree.nodes["answer"].astype(int)[leaves]] += counts & (leaves != NONE)
        by_row = votes.reshape(rows, classes)
        return np.asarray(by_row / by_row.sum(axis=1, keepdims=True))


def grow_forest(task: Task, trees: int, seed: int = 0, threads: int = 1) -> Forest:
    """Whole CART trees on bootstrap samples, each node choosing among a few random columns."""
    candidates = max(1, round(math.sqrt(len(task.inputs))))
    grower = Grower(task, encode(task), CART._replace(order=AT_RANDOM, candidates=candidates))
    random = np.random.default_rng(seed)
    shares = np.ones(len(task)) if task.weights is None else task.weights
    draws = random.multinomial(max(len(task), int(shares.sum())), shares / shares.sum(), trees)
    seeds = random.integers(1, 2**31 - 1, trees).tolist()

    def grow(tree: int) -> Nodes:
        rows = np.flatnonzero(draws[tree])
        shape = grower.grow(rows, draws[tree, rows], seeds[tree])
        return settle_thresholds(shape, task.inputs, rounded=False)

    return Forest(task, side_by_side(grow, range(trees), threads), draws > 0)
