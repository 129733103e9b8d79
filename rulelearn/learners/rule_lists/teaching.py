"""A forest as a teacher. It labels made-up rows between the real ones, which shows the
search where the boundaries lie, and it doubts real rows that look like noise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulelearn.learners.rule_lists.climber import Goal
from rulelearn.learners.rule_lists.features import Codes, Feature, Thresholds
from rulelearn.learners.rule_lists.making_up import make_up
from rulelearn.learners.rule_lists.prices import when_taught
from rulelearn.learners.rule_lists.random_trees import Forest
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.state import MOST_CODES, Examples, Floats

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
        votes = self._forest.shares(self._with_axes(made_up)) * rows.worth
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
        rows, codes = self.rows, self._with_axes(self._codes)
        is_ordered = np.ones(len(codes), bool)
        is_ordered[: len(self.features)] = [isinstance(f, Thresholds) for f in self.features]
        size = min(max(50, 400_000 // len(rows)), 120)
        return Forest.grown(rows, codes, is_ordered, size, self.threads)

    @cached_property
    def _beliefs(self) -> Floats:
        beliefs = self._forest.out_of_bag() * self.rows.worth
        return np.asarray(beliefs / beliefs.sum(axis=1, keepdims=True))

    def _with_axes(self, codes: Codes) -> Codes:
        """What the forest sees: the codes, and each row's place along the slanted axes."""
        if not len(self._axes):
            return codes
        places = self._axes @ self._numbers(codes)
        bins = np.round(MOST_CODES / 2 + 12 * places).clip(1, MOST_CODES - 1)
        return np.vstack([codes, bins.astype(np.uint8)])

    def _numbers(self, codes: Codes) -> Floats:
        """[column of numbers, row]: the middle of each cell's bin."""
        return np.array([middles[codes[number]] for number, middles in self._middles.items()])

    @cached_property
    def _middles(self) -> dict[int, Floats]:
        """For each feature of numbers, what its codes stand for, in a range of 1 around 0."""
        found = {}
        for number, feature in enumerate(self.features):
            if isinstance(feature, Thresholds) and len(feature.cuts):
                edges = feature.edges / np.abs(feature.edges).max()
                middles = (edges[1:] + edges[:-1] - 2 * edges[0]) / (2 * np.ptp(edges))
                middles = np.r_[np.median(middles), middles]
                found[number] = middles - middles[feature.codes].mean()
        return found

    @cached_property
    def _axes(self) -> Floats:
        """Fisher's discriminants between the commonest classes, with which the forest can follow
        slanted boundaries. With few rows to a column they would only learn the rows by heart."""
        if not 2 <= len(self._middles) <= min(len(self.rows) / 6, 300):
            return np.zeros(0)
        numbers, labels = self._numbers(self._codes), self.rows.labels
        sizes = np.maximum(np.bincount(labels), 1)
        means = np.array([np.bincount(labels, column) / sizes for column in numbers])
        residuals = numbers - means[:, labels]
        ridge = np.diag(0.1 * len(numbers) * numbers.var(axis=1) + 1e-12)
        weights = np.linalg.solve(residuals @ residuals.T + ridge, means).T
        classes = self.rows.commonest()[:MOST_AXES]
        axes = [weights[a] - weights[b] for n, a in enumerate(classes) for b in classes[:n]]
        chosen = np.array(axes[:MOST_AXES])
        return np.asarray(chosen / np.maximum((chosen @ numbers).std(axis=1, keepdims=True), 1e-9))
