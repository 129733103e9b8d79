"""A random forest as a teacher. It labels made-up rows between the real ones, which shows the
search where the boundaries lie, and it doubts real rows that look like noise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rulelearn.learners.rule_lists.features import Feature, Thresholds
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.state import Examples, Floats
from rulelearn.learners.task import Task
from rulelearn.learners.trees.forest import Forest, grow_forest

TREES = 60
MADE_UP = 10000
MULT = 1.5
NEIGHBOURS = 6
BLOCK = 1024
TW = 4.0
T0 = 0.25
SOFT = 1.0
MIX = 0.5
OWN = 0.0


@dataclass(frozen=True, eq=False)
class Teacher:
    rows: Rows
    forest: Forest
    beliefs: Floats
    """[row, class], by the trees that did not see the row."""

    @classmethod
    def of(cls, rows: Rows, threads: int) -> Teacher:
        task = Task(rows.inputs, rows.target, rows.weights / rows.worth[rows.labels])
        trees = int(np.clip(400_000 // len(rows), 25, TREES))
        forest = grow_forest(task, trees, threads=threads)
        beliefs = forest.out_of_bag * rows.worth
        return cls(rows, forest, beliefs / beliefs.sum(axis=1, keepdims=True))

    @property
    def confusion(self) -> Floats:
        """The weight of [class said, true class]."""
        classes = self.rows.classes
        cells = self.beliefs.argmax(axis=1) * classes + self.rows.labels
        return np.bincount(cells, self.rows.weights, classes**2).reshape(classes, classes)

    @property
    def errors(self) -> float:
        return float(self.rows.weights[self.beliefs.argmax(axis=1) != self.rows.labels].sum())

    @property
    def trust(self) -> float:
        """What the made-up rows weigh beside the real: more, the more the forest has learned."""
        totals = np.bincount(self.rows.labels, self.rows.weights)
        return float(T0 + TW * max(0.0, 1 - self.errors / (totals.sum() - totals.max())))

    def examples(self, features: Sequence[Feature]) -> Examples:
        """The real rows, and made-up ones that weigh as much in all where the forest is sure."""
        rows, random = self.rows, np.random.default_rng(0)
        codes = np.array([feature.codes for feature in features])
        mothers = np.arange(max(MADE_UP, int(MULT * len(rows)))) % len(rows)
        near = _neighbours(features, random)
        fathers = near[mothers, random.integers(near.shape[1], size=len(mothers))]
        sources = {
            column.name: np.where(random.random(len(mothers)) < MIX, fathers, mothers)
            for column in rows.inputs
        }
        made_up = [column.take(sources[column.name]) for column in rows.inputs]
        worths = self.forest.probabilities(made_up) * rows.worth
        second, best = np.partition(worths, -2, axis=1)[:, -2:].T
        shares = (rows.weights / rows.worth[rows.labels])[mothers] * len(rows) / len(mothers)
        doubts = self.beliefs.max(axis=1) - self.beliefs[np.arange(len(rows)), rows.labels]
        return Examples.of(
            np.hstack([codes, [f.codes[sources[f.column.name]] for f in features]]),
            [feature.fees for feature in features],
            np.r_[rows.labels, worths.argmax(axis=1)],
            np.r_[rows.weights * (1 - SOFT * doubts), self.trust * shares * (best - second)],
            rows.classes,
        )


def _neighbours(features: Sequence[Feature], random: np.random.Generator) -> NDArray[np.intp]:
    """A few near rows for each row, from among those on its side of some random planes."""
    points = np.hstack([_coordinates(feature) for feature in features])
    blocks = [np.arange(len(points))]
    while len(blocks[0]) > BLOCK:
        halves = []
        for block in blocks:
            one, other = points[random.choice(block, 2, replace=False)]
            halves += np.array_split(
                block[np.argsort(points[block] @ (one - other), kind="stable")], 2
            )
        blocks = halves
    near = np.zeros((len(points), NEIGHBOURS), np.intp)
    for block in blocks:
        products = points[block] @ points[block].T
        distances = np.diag(products) - 2 * products
        for place in range(NEIGHBOURS + 1):
            nearest = distances.argmin(axis=1)
            distances[np.arange(len(block)), nearest] = np.inf
            near[block, place - 1] = block[nearest]
    return near


def _coordinates(feature: Feature) -> NDArray[np.float32]:
    """Small whole numbers, so that distances are exact in any order of adding."""
    codes = feature.codes
    if isinstance(feature, Thresholds):
        counts = np.bincount(codes)
        ranks = np.round(32 * (np.cumsum(counts) - counts / 2) / len(codes))
        return ranks.astype(np.float32)[codes, None]
    return 11 * np.eye(8, min(8, int(codes.max()) + 1), dtype=np.float32)[codes % 8]
