"""A random forest as a teacher. It labels made-up rows between the real ones, which shows the
search where the boundaries lie, and it doubts real rows that look like noise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulelearn.data.table import Categories, Numbers, Series
from rulelearn.learners.rule_lists.climber import Goal
from rulelearn.learners.rule_lists.features import Codes, Feature, Thresholds
from rulelearn.learners.rule_lists.making_up import make_up
from rulelearn.learners.rule_lists.prices import when_taught
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.state import GAP, Examples, Floats
from rulelearn.learners.task import Task
from rulelearn.learners.trees.forest import Forest, grow_forest

MADE_UP = 7000
"""How many rows are made up, or half as many again as there are real ones if that is more."""

MOST_AXES = 12


@dataclass(frozen=True, eq=False)
class Teacher:
    rows: Rows
    features: Sequence[Feature]
    threads: int

    @cached_property
    def errors(self) -> float:
        """The weight that it gets wrong, when each row is left to the trees that never saw it."""
        return float(self.rows.weights[self._beliefs.argmax(axis=1) != self.rows.labels].sum())

    def goal(self) -> Goal:
        """The real rows less its doubts, and made-up rows weighed by the margin of its vote."""
        rows, classes = self.rows, self.rows.classes
        totals = np.bincount(rows.labels, rows.weights)
        # 0 if the forest is always right, 1 if it does no better than the commonest class.
        noise = min(1.0, self.errors / (totals.sum() - totals.max()))
        made_up, mothers = make_up(self.features, max(MADE_UP, len(rows) * 3 // 2))
        votes = self._forest.probabilities(self._columns(made_up)) * rows.worth
        second, best = np.partition(votes, -2, axis=1)[:, -2:].T
        trust = (0.25 + 4 * (1 - noise)) * len(rows) / len(mothers)
        doubts = self._beliefs.max(axis=1) - self._beliefs[np.arange(len(rows)), rows.labels]
        examples = Examples.of(
            np.hstack([self._codes, made_up]),
            [feature.fees for feature in self.features],
            np.r_[rows.labels, votes.argmax(axis=1)],
            np.r_[rows.weights * (1 - doubts), trust * rows.repeats[mothers] * (best - second)],
            classes,
        )
        prices = when_taught(noise).after(self._beliefs.argmax(axis=1), rows)
        return Goal(examples, lambda *_: prices)

    @cached_property
    def _codes(self) -> Codes:
        return np.array([feature.codes for feature in self.features])

    @cached_property
    def _forest(self) -> Forest:
        task = Task(self._columns(self._codes), self.rows.target, self.rows.repeats)
        trees = min(max(25, 200_000 // len(task)), 60)
        return grow_forest(task, trees, threads=self.threads)

    @cached_property
    def _beliefs(self) -> Floats:
        beliefs = self._forest.out_of_bag * self.rows.worth
        return np.asarray(beliefs / beliefs.sum(axis=1, keepdims=True))

    def _columns(self, codes: Codes) -> tuple[Series, ...]:
        """What the forest sees: the codes, on which it grows fastest, and the slanted axes."""
        columns: list[Series] = [
            Numbers(str(number), np.where(cells == GAP, np.nan, cells))
            if isinstance(feature, Thresholds)
            else Categories(str(number), cells.view(np.int8) - 1, tuple(range(len(feature.fees))))
            for number, (feature, cells) in enumerate(zip(self.features, codes, strict=True))
        ]
        if len(self._axes):
            places = np.round(12 * self._axes @ self._numbers(codes))
            columns += [Numbers(f"axis {number}", cells) for number, cells in enumerate(places)]
        return tuple(columns)

    def _numbers(self, codes: Codes) -> Floats:
        """[column of numbers, row]: the middle of each cell's bin, on a scale from 0 to 1."""
        numbers = []
        for feature, cells in zip(self.features, codes, strict=True):
            if isinstance(feature, Thresholds) and len(feature.cuts):
                edges = feature.edges / np.abs(feature.edges).max()
                middles = (edges[1:] + edges[:-1] - 2 * edges[0]) / (2 * np.ptp(edges))
                numbers.append(np.r_[np.median(middles), middles][cells])
        return np.array(numbers)

    @cached_property
    def _axes(self) -> Floats:
        """Fisher's discriminants between the commonest classes, with which the forest can follow
        slanted boundaries. With few rows to a column they would only learn the rows by heart."""
        numbers, labels, rows = self._numbers(self._codes), self.rows.labels, len(self.rows)
        if not 2 <= len(numbers) <= min(rows / 6, 300):
            return np.zeros(0)
        sizes = np.maximum(np.bincount(labels), 1)
        means = np.array([np.bincount(labels, column) / sizes for column in numbers])
        residuals = numbers - means[:, labels]
        ridge = np.diag(0.1 * len(numbers) * numbers.var(axis=1) + 1e-12)
        weights = np.linalg.solve(residuals @ residuals.T + ridge, means).T
        classes = self.rows.commonest()[:MOST_AXES]
        axes = [weights[a] - weights[b] for n, a in enumerate(classes) for b in classes[:n]]
        chosen = np.array(axes[:MOST_AXES])
        return np.asarray(chosen / np.maximum((chosen @ numbers).std(axis=1, keepdims=True), 1e-9))
