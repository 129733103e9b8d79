"""Quinlan's windowing: grow on a few rows, add those that the tree gets wrong, and repeat."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rulelearn.data.table import Categories
from rulelearn.engine.flat_nodes import NONE, Array, Nodes
from rulelearn.learners.task import Task
from rulelearn.learners.trees.cost_complexity import Grow, node_losses
from rulelearn.learners.trees.finishing import leaves_of
from rulelearn.learners.trees.sampling import distinct_rows, in_table_order
from rulelearn.operators.log import Log


def windowed(task: Task, grow: Grow, size: int, log: Log) -> Grow:
    """`grow`, by windows. It ends when every row outside the window is right, as it must."""

    def grow_by_windows(rows: Array, weights: Array | None) -> Nodes:
        distinct, weights = distinct_rows(replace(task.take(rows), weights=weights))
        shuffle = np.random.default_rng(0).permutation(len(distinct))
        rows, weights = rows[distinct[shuffle]], weights[shuffle]
        part = task.take(rows)
        inside = _first_window(part, size)
        for turn in range(1, len(rows) + 1):
            shape = grow(*in_table_order(rows[inside], weights[inside]))
            wrong = np.flatnonzero(_is_wrong(shape, part) & ~inside)
            log.step(
                f"round {turn}: a window of {inside.sum()} rows; "
                f"{len(wrong)} of the other {(~inside).sum()} are misclassified"
            )
            if len(wrong) == 0:
                break
            inside[wrong[: max(size, len(wrong) // 2)]] = True
        shape.nodes["risk"] = node_losses(shape, task, rows, weights)
        return shape

    return grow_by_windows


def _first_window(task: Task, size: int) -> Array:
    """The first row of each class, and then the first rows of all."""
    inside = np.zeros(len(task), bool)
    if isinstance(task.target, Categories):
        inside[np.unique(task.target.codes, return_index=True)[1]] = True
    inside[np.flatnonzero(~inside)[: max(0, size - int(inside.sum()))]] = True
    return inside


def _is_wrong(shape: Nodes, task: Task) -> Array:
    leaves = leaves_of(shape, task)
    truth = task.target.codes if isinstance(task.target, Categories) else task.target.numbers
    return np.asarray((leaves == NONE) | (shape.nodes["answer"][leaves] != truth))
