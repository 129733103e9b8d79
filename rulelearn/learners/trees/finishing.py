"""From a grown and pruned shape to the tree that is printed, whatever the method."""

from __future__ import annotations

import numpy as np

from rulelearn.data.table import Categories, Numbers
from rulelearn.engine.compiling import Kernel, borrows, helper
from rulelearn.engine.flat_nodes import BALLOT, NONE, Array, Nodes, Record
from rulelearn.engine.flat_tree import FlatTree, Tallies
from rulelearn.engine.routes import Routes
from rulelearn.learners.task import Task
from rulelearn.learners.trees.tallies import TIE

Entries = tuple[Array, Array, Array]
"""`Tallies`, as a kernel can take them."""

UNUSED = -1.0
"""In place of the size of a branch that nothing leads to."""


def finish(shape: Nodes, task: Task, min_leaf: float, threads: int) -> FlatTree:
    """Send the training rows down as `predict` will, and let them decide and count each leaf.

    Splits that decide nothing go, and so do leaves of fewer than `min_leaf` rows.
    """
    worth = task.class_weights() if isinstance(task.target, Categories) else np.zeros(0)
    rows_moved = True
    while rows_moved:
        shape = shape.compacted()
        tallies = _count_leaves(shape, task, leaves_of(shape, task, threads))
        sizes, tidy = np.zeros(len(shape.nodes)), _tidy.sized(6 * len(shape.nodes))
        entries = (tallies.starts, tallies.classes, tallies.weights)
        rows_moved = tidy(shape.nodes, shape.links, entries, worth, sizes, min_leaf - 1e-9)
    if isinstance(task.target, Numbers):
        totals = np.array([len(task) if task.weights is None else task.weights.sum()])
        everywhere = np.zeros(len(task), np.int32)
        default = _means(task.target.numbers, task.weights, everywhere, 1)[0]
    else:
        totals = np.bincount(task.target.codes, task.weights, len(task.target.values))
        default = np.argmax(totals >= totals.max() * (1 - TIE))
    if len(shape.nodes) == 1:  # It is printed as the ELSE alone.
        shape.nodes["answer"] = default
    empty = task.take(np.zeros(0, np.intp))
    return FlatTree(
        shape, empty.inputs, empty.target, tallies, float(default), totals.astype(float)
    )


def leaves_of(shape: Nodes, task: Task, threads: int = 1) -> Array:
    routes = Routes.of(shape, task.inputs)
    return routes.leaves(routes.tested, len(task), threads)


def _count_leaves(shape: Nodes, task: Task, leaves: Array) -> Tallies:
    """For a quantity, this also gives each leaf that has rows their mean."""
    if (leaves == NONE).any():  # The rows of a leaf that was too small may find no other.
        task, leaves = task.take(leaves != NONE), leaves[leaves != NONE]
    size, classes = len(shape.nodes), 1
    if isinstance(task.target, Numbers):
        means = _means(task.target.numbers, task.weights, leaves, size)
        np.copyto(shape.nodes["answer"], means, where=~np.isnan(means))
    else:
        classes = len(task.target.values)
        leaves = leaves.astype(np.int64 if size * classes >= 2**31 else np.int32, copy=False)
        leaves *= classes
        leaves += task.target.codes
    if task.weights is None:
        cells, weights = np.unique(leaves, return_counts=True)
    else:
        cells, cell_of_row = np.unique(leaves, return_inverse=True)
        weights = np.bincount(cell_of_row, task.weights)
    del leaves
    starts = cells.searchsorted(np.arange(0, size * classes + 1, classes, dtype=cells.dtype))
    return Tallies(starts, (cells % classes).astype(np.int32), weights.astype(float))


def _means(numbers: Array, weights: Array | None, groups: Array, count: int) -> Array:
    """Each group's mean: exact if its numbers are equal, else to nine digits of their range."""
    least, most = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(least, groups, numbers)
    np.maximum.at(most, groups, numbers)
    excess = (numbers - least[groups]) * (1 if weights is None else weights)
    with np.errstate(all="ignore"):
        means = least + np.bincount(groups, excess, count) / np.bincount(groups, weights, count)
        digits = 8 - np.floor(np.log10(most - least))
        up, down = 10.0 ** np.maximum(digits, 0), 10.0 ** np.maximum(-digits, 0)
        rounded = np.floor(means * up / down + 0.5001) * down / up  # Means often end in a half.
    return np.asarray(np.where(np.isfinite(rounded), rounded, means))


@Kernel
@borrows
def _tidy(
    nodes: Array, links: Array, tallies: Entries, worth: Array, sizes: Array, min_leaf: float
) -> bool:
    """From the leaves up, give each its class and remove what is small or needless.

    Return whether the tree's shape changed.
    """
    changed = False
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        if node["column"] == NONE:
            sizes[index] = _weigh_leaf(node, tallies, index, worth)
            continue
        span = slice(node["first"], node["first"] + node["branches"])
        children, own = nodes[span], links[node["link"] : node["link"] + node["links"]]
        if node["column"] != BALLOT:
            changed |= _pool_small_leaves(node, children, sizes[span], own, min_leaf)
        count, last, agree = 0, 0, True
        for branch in range(len(children)):
            if sizes[span][branch] != UNUSED:
                sizes[index] += sizes[span][branch]
                agree &= children[branch]["column"] == NONE
                agree &= count == 0 or children[branch]["answer"] == children[last]["answer"]
                count, last = count + 1, branch
        if count == 1 or agree:
            nodes[index] = children[last]
            changed = True
    return changed


@helper
def _weigh_leaf(leaf: Record, tallies: Entries, index: int, worth: Array) -> float:
    """Return its size, and give it the first of its heaviest classes."""
    (starts, classes, weights), size, most = tallies, 0.0, 0.0
    for entry in range(starts[index], starts[index + 1]):
        code, weight = classes[entry], weights[entry]
        size += weight
        if len(worth) and weight * worth[code] > most * (1 + TIE):
            leaf["answer"], most = code, weight * worth[code]
    return size


@helper
def _pool_small_leaves(
    node: Record, children: Array, sizes: Array, links: Array, least: float
) -> bool:
    """Give one branch the values of all leaves that are empty or small, and them the size UNUSED.

    It is a leaf of the node's own answer if there is one, or else a leaf of their own if they
    are enough, or else the largest branch. Return whether any rows moved.
    """
    by_value = node["threshold"] != node["threshold"]
    host, first, largest, pooled = NONE, NONE, 0, 0.0
    for branch in range(len(children)):
        if sizes[branch] > sizes[largest] * (1 + TIE):
            largest = branch
    for branch in range(len(children)):
        if children[branch]["column"] != NONE:
            continue
        is_usual = children[branch]["answer"] == node["answer"]
        if sizes[branch] < least or (sizes[branch] == 0 and by_value and is_usual):
            pooled += sizes[branch]
            sizes[branch] = UNUSED
        elif host == NONE and is_usual:
            host = branch
    for link in links:
        if first == NONE and link["branch"] != NONE and sizes[link["branch"]] == UNUSED:
            first = link["branch"]
    for branch in (node["other"], node["gap"]):
        if first == NONE and branch != NONE and sizes[branch] == UNUSED:
            first = branch
    if first == NONE:
        return False
    if host == NONE:
        host = first if pooled >= least else largest
    sizes[host] = max(0.0, sizes[host]) + pooled
    for link in links:
        if link["branch"] != NONE and sizes[link["branch"]] == UNUSED:
            link["branch"] = host
    if node["gap"] != NONE and sizes[node["gap"]] == UNUSED:
        node["gap"] = host
    if node["other"] != NONE and sizes[node["other"]] == UNUSED:
        node["other"] = host
    return pooled > 0
