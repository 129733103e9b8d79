"""A task's numbers, and samples of its rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.table import Numbers
from rulelearn.learners.task import Task

Array: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]

_MOST_SORTED = 20_000


def target_of(task: Task) -> Numbers:
    return cast(Numbers, task.target)


def row_weights(task: Task) -> Array:
    return np.ones(len(task)) if task.weights is None else task.weights


def quantities(task: Task) -> list[Numbers]:
    """The inputs that a formula can use: numbers that vary. Dates serve only in conditions."""
    numbers = (c for c in task.inputs if isinstance(c, Numbers) and not c.are_dates)
    return [c for c in numbers if np.fmin.reduce(c.numbers) < np.fmax.reduce(c.numbers)]


def numbers_of(task: Task, names: Sequence[str]) -> Array:
    """One row for each of these columns."""
    table = task.table
    return np.array([cast(Numbers, table[name]).numbers for name in names]).reshape(
        len(names), len(task)
    )


def complete_rows(task: Task, names: list[str]) -> Task:
    gaps = np.any([np.zeros(len(task), bool), *(task.table[n].missing for n in names)], axis=0)
    return task.take(~gaps) if gaps.any() else task


def some_rows(task: Task, most: int) -> Task:
    """A seeded sample. It keeps a gap of each column that has one, so that rules allow for it."""
    if len(task) <= most:
        return task
    rows = np.random.default_rng(0).choice(len(task), most, replace=False)
    return task.take(np.union1d(rows, first_gaps(task)))


def first_gaps(task: Task) -> Indices:
    """The first row with a gap in each column that has one."""
    gaps = (column.missing for column in task.inputs)
    return np.array([missing.argmax() for missing in gaps if missing.any()], np.int64)


def distinct_rows(task: Task) -> Task:
    """With repeated rows as weights, shuffled in a way that does not depend on their order.

    A repeat is no further evidence for a law's shape. A large table is left as it is.
    """
    if len(task) > _MOST_SORTED:
        return task
    columns = task.table.columns
    cells = np.array([c.numbers if isinstance(c, Numbers) else c.codes for c in columns], float)
    cells = np.nan_to_num(cells, nan=np.inf).T
    _, rows, which = np.unique(cells, return_index=True, return_inverse=True, axis=0)
    weights = np.bincount(which.ravel(), task.weights).astype(float)
    merged = replace(task.take(rows), weights=None if (weights == 1).all() else weights)
    return merged.take(np.random.default_rng(0).permutation(len(rows)))


def canonical(task: Task) -> Task:
    """The same for rows in any order, and for whole weights in place of repeated rows."""
    task = distinct_rows(task)
    weights = row_weights(task)
    if weights.sum() > _MOST_SORTED or (weights % 1).any():
        return task
    rows = np.repeat(np.arange(len(task)), weights.astype(int))
    return replace(task, weights=None).take(np.random.default_rng(0).permutation(rows))
