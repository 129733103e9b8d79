"""A task's rows as the search takes them: equal rows merged, in an order that only they decide."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.table import Categories, Series, Table
from rulelearn.language.rules import Assignment
from rulelearn.learners.rule_lists.state import Floats
from rulelearn.learners.task import Task
from rulelearn.learners.trees.sampling import distinct_rows

LITTLE = 32
"""The most rows of a textbook's table, in which every row is meant."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Distinct rows in random order. A weight is in typical rows, times its class's `worth`."""

    inputs: tuple[Series, ...]
    target: Categories
    weights: Floats
    worth: Floats

    @classmethod
    def of(cls, task: Task) -> Rows:
        firsts, weights = distinct_rows(task)
        order = _interleaved(cast(Categories, task.target).codes[firsts])
        firsts, weights = firsts[order], weights[order]
        merged = task.take(firsts)
        target, worth = cast(Categories, merged.target), task.class_weights()
        weights *= worth[target.codes] / _typical(merged, weights)
        return cls(merged.inputs, target, weights, np.where(worth > 0, worth, 1.0))

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, part: slice) -> Rows:
        inputs = tuple(column.take(part) for column in self.inputs)
        return Rows(inputs, self.target.take(part), self.weights[part], self.worth)

    @property
    def labels(self) -> NDArray[Any]:
        return self.target.codes

    @cached_property
    def repeats(self) -> Floats:
        """How many typical rows each stands for, whatever its class is worth."""
        return np.asarray(self.weights / self.worth[self.labels])

    @cached_property
    def are_few(self) -> bool:
        return bool(self.repeats.sum() <= LITTLE)

    @property
    def classes(self) -> int:
        return len(self.target.values)

    @cached_property
    def table(self) -> Table:
        return Table(self.inputs)

    def verdict(self, label: int) -> Assignment:
        return Assignment(self.target.name, self.target.values[label])

    def commonest(self) -> list[int]:
        """The classes that occur, the heaviest first."""
        totals = np.bincount(self.labels, self.weights)
        return [int(label) for label in np.argsort(-totals, kind="stable") if totals[label] > 0]


def _interleaved(labels: NDArray[Any]) -> NDArray[np.intp]:
    """An order for rows sorted by class, in which every beginning has its share of each class."""
    sizes = np.bincount(labels)
    places = np.arange(len(labels)) - (np.cumsum(sizes) - sizes)[labels]
    return np.argsort(places / sizes[labels], kind="stable")


def _typical(merged: Task, weights: Floats) -> float:
    """The weight that stands for one observation, whatever scale the weights are on.

    It is the median, unless most rows recur with another class: weights then count observations.
    """
    median = float(np.sort(weights)[(len(weights) - 1) // 2])
    if median == weights.min() == 1:
        return median
    _, repeats = distinct_rows(Task(merged.inputs[:-1], merged.inputs[-1]))
    are_counts = 2 * (repeats > 1).sum() > len(repeats) and (weights == np.round(weights)).all()
    return 1.0 if are_counts else median
