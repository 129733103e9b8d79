"""CART's pruning: each leaf has a price, and the price is chosen on rows kept from the tree."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from rulelearn.data.table import Categories
from rulelearn.engine.compiling import Kernel, borrows
from rulelearn.engine.flat_nodes import NONE, Array, Nodes, as_int
from rulelearn.learners.task import Task
from rulelearn.learners.trees.encoding import as_cells
from rulelearn.learners.trees.finishing import leaves_of
from rulelearn.learners.trees.sampling import Fold, distinct_rows, in_table_order
from rulelearn.operators.log import Log

FOLDS = 10

MOST_CROSS_VALIDATED = 20_000
"""With more distinct rows than this, one fold is enough to choose the price."""

WIDE_ROWS, WIDE_CELLS = 2000, 1_000_000
"""Past both of these, one fold will do, and ten would be slow."""

MOST_HELD_OUT = 10_000

PRICES = np.geomspace(1e-9, 1, 150)
"""The prices tried, as shares of the root's risk."""

Grow = Callable[[Array, Array | None], Nodes]


def prune_by_cost(task: Task, grow: Grow, grow_quietly: Grow, log: Log) -> Nodes:
    """The subtree whose price has the least loss on held-out rows; of equals, the smallest."""
    rows, weights = distinct_rows(task)
    is_wide = len(rows) > WIDE_ROWS and len(rows) * len(task.inputs) > WIDE_CELLS
    if len(rows) > MOST_CROSS_VALIDATED or is_wide:
        how, fold = (
            "held-out rows",
            Fold.of(rows, weights, 0, max(FOLDS, len(rows) // MOST_HELD_OUT)),
        )
        del rows, weights
        shape = grow(*fold.kept)
        held_out = node_losses(shape, task, *fold.held_out)
        losses = _losses_by_price(shape, held_out)
        prices = PRICES * shape.nodes["risk"][0]
        shape.nodes["risk"] += held_out
    else:
        how, losses = f"{FOLDS}-fold cross-validation", np.zeros(len(PRICES))
        for turn in range(min(FOLDS, len(rows)) if len(rows) > 1 else 0):
            fold = Fold.of(rows, weights, turn, FOLDS)
            shape = grow_quietly(*fold.kept)
            losses += _losses_by_price(shape, node_losses(shape, task, *fold.held_out))
        shape = grow(*in_table_order(rows, weights))
        prices = PRICES * shape.nodes["risk"][0]
    price = prices[np.flatnonzero(losses <= losses.min() * (1 + 1e-9))[-1]]
    log.step(f"pruning: each leaf must save {price:.4g} in training loss, as chosen by {how}")
    return cut_back(shape, price)


def cut_back(shape: Nodes, price: float) -> Nodes:
    """In place: the subtree of least risk plus `price` for each leaf."""
    size = len(shape.nodes)
    prices, totals = np.array([price]), np.zeros(1)
    kept = np.flatnonzero(shape.nodes["column"] != NONE)
    count = _raise_prices.sized(size)(
        shape.nodes, np.zeros(size), prices, kept, np.zeros((size, 3)), totals
    )
    columns = shape.nodes["column"][kept[:count]]
    shape.nodes["column"] = NONE
    shape.nodes["column"][kept[:count]] = columns
    return shape


def node_losses(shape: Nodes, task: Task, rows: Array, weights: Array) -> Array:
    """What each node would lose, as a leaf, on those of some rows that reach it."""
    part, size = task.take(rows), len(shape.nodes)
    is_class = isinstance(task.target, Categories)
    if isinstance(task.target, Categories):
        weights = weights * task.class_weights()[task.target.codes[rows]]
    truth, losses, parents = as_cells(part.target), np.zeros(size), np.full(size, NONE, np.int32)
    add_losses = _add_losses.sized(size + len(rows) * np.log2(size))
    add_losses(shape.nodes, leaves_of(shape, part), truth, weights, is_class, parents, losses)
    return losses


@Kernel
@borrows
def _add_losses(
    nodes: Array,
    leaves: Array,
    truth: Array,
    weights: Array,
    is_class: bool,
    parents: Array,
    losses: Array,
) -> None:
    for index in range(len(nodes)):
        node = nodes[index]
        for branch in range(node["branches"] if node["column"] != NONE else 0):
            parents[node["first"] + branch] = index
    for row in range(len(leaves)):
        index = as_int(leaves[row])
        while index != NONE:
            miss = nodes[index]["answer"] - truth[row]
            losses[index] += weights[row] * (min(1.0, miss * miss) if is_class else miss * miss)
            index = parents[index]


def _losses_by_price(shape: Nodes, losses: Array) -> Array:
    size, totals = len(shape.nodes), np.zeros(len(PRICES))
    inner, prices = np.flatnonzero(shape.nodes["column"] != NONE), PRICES * shape.nodes["risk"][0]
    _raise_prices.sized(len(PRICES) * size / 2)(
        shape.nodes, losses, prices, inner, np.zeros((size, 3)), totals
    )
    return totals


@Kernel
@borrows
def _raise_prices(
    nodes: Array, losses: Array, prices: Array, inner: Array, best: Array, totals: Array
) -> int:
    """Find the loss of the cheapest subtree at each price, from the lowest up.

    `best` holds each node's risk less its splits' price, its loss, and the leaves that its splits
    add. A split that is not worth one price is worth no higher one, so it leaves `inner`; return
    how many splits stay.
    """
    for index in range(len(nodes)):
        best[index, 0], best[index, 1] = nodes[index]["risk"], losses[index]
    count, weakest = len(inner), -np.inf
    for turn in range(len(prices)):
        totals[turn] = best[0, 1]
        if prices[turn] < weakest * 0.999:
            continue
        weakest = np.inf
        for place in range(count - 1, -1, -1):
            index = inner[place]
            node = nodes[index]
            added = node["branches"] - 1.0
            cost, loss = prices[turn] * added, 0.0
            for child in range(node["first"], node["first"] + node["branches"]):
                cost += best[child, 0]
                loss += best[child, 1]
                added += best[child, 2]
            if cost >= node["risk"] * (1 - 1e-12):
                cost, loss, added, inner[place] = node["risk"], losses[index], 0.0, NONE
            else:
                weakest = min(weakest, prices[turn] + (node["risk"] - cost) / added)
            best[index, 0], best[index, 1], best[index, 2] = cost, loss, added
        totals[turn], left = best[0, 1], 0
        for place in range(count):
            inner[left] = inner[place]
            left += inner[left] != NONE
        count = left
    return count
