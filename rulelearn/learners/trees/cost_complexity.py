"""CART's pruning: each leaf has a price, and the price is chosen on rows kept from the tree."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from rulelearn.data.table import Categories
from rulelearn.engine.compiling import Kernel, borrows
from rulelearn.engine.flat_nodes import NONE, Array, Nodes, spans
from rulelearn.learners.task import Task
from rulelearn.learners.trees.finishing import leaves_of
from rulelearn.learners.trees.sampling import distinct_rows, in_table_order
from rulelearn.operators.log import Log

FOLDS = 10

MOST_CROSS_VALIDATED = 20_000
"""With more distinct rows than this, one fold is enough to choose the price."""

PRICES = np.geomspace(1e-9, 1, 150)
"""The prices tried, as shares of the root's risk."""

Grow = Callable[[Array, Array | None], Nodes]


def grow_and_prune(task: Task, grow: Grow, grow_quietly: Grow, log: Log) -> Nodes:
    """The subtree whose price has the least loss on held-out rows; of equals, the smallest."""
    rows, weights = distinct_rows(task)
    is_large = len(rows) > MOST_CROSS_VALIDATED
    if len(rows) < 2:
        return grow(rows, weights)
    losses = np.zeros(len(PRICES))
    for fold in range(1 if is_large else min(FOLDS, len(rows))):
        held_out = _held_out(weights, fold)
        kept = in_table_order(task, rows, weights - held_out)
        tested = task.take(rows[held_out > 0]), held_out[held_out > 0]
        if is_large:
            del rows, weights, held_out
        shape = (grow if is_large else grow_quietly)(*kept)
        losses += _losses_by_price(shape, node_losses(shape, *tested, task))
    if not is_large:
        shape = grow(*in_table_order(task, rows, weights))
    price = PRICES[np.flatnonzero(losses <= losses.min() * (1 + 1e-9))[-1]] * shape.nodes["risk"][0]
    how = "a held-out tenth of the rows" if is_large else f"{FOLDS}-fold cross-validation"
    log.step(f"pruning: a leaf must save {price:.4g} in training loss, as chosen by {how}")
    return cut_back(shape, price)


def cut_back(shape: Nodes, price: float) -> Nodes:
    """In place: the subtree of least risk plus `price` for each leaf."""
    size = len(shape.nodes)
    prices, totals = np.array([price]), np.zeros(1)
    kept = np.flatnonzero(shape.nodes["column"] != NONE)
    count = _raise_prices.sized(size)(
        shape.nodes, np.zeros(size), prices, kept, np.empty((size, 2)), totals
    )
    columns = shape.nodes["column"][kept[:count]]
    shape.nodes["column"] = NONE
    shape.nodes["column"][kept[:count]] = columns
    return shape


def node_losses(shape: Nodes, part: Task, weights: Array, task: Task) -> Array:
    """What each node would lose, as a leaf, on those rows of a part of the task that reach it."""
    nodes = shape.nodes
    inner = np.flatnonzero(nodes["column"] != NONE)
    parents = np.full(len(nodes), NONE, np.int32)
    first, branches = nodes["first"][inner], nodes["branches"][inner]
    parents[spans(first, branches)] = np.repeat(inner, branches)
    if isinstance(part.target, Categories):
        truth, weights = part.target.codes, weights * task.class_weights()[part.target.codes]
    else:
        truth = part.target.numbers
    losses, at, answers = np.zeros(len(nodes)), leaves_of(shape, part), nodes["answer"].copy()
    while (going := at != NONE).any():
        at, truth, weights = at[going], truth[going], weights[going]
        misses = answers[at] - truth
        np.add.at(losses, at, weights * (misses != 0 if truth.dtype.kind == "i" else misses**2))
        at = parents[at]
    return losses


def _held_out(weights: Array, fold: int) -> Array:
    """Equal rows stay together, lest they vouch for each other, unless each fold can have some."""
    held_out = np.where(weights >= FOLDS, weights / FOLDS, 0.0)
    whole = np.flatnonzero(weights < FOLDS)[fold::FOLDS]
    held_out[whole] = weights[whole]
    return held_out


def _losses_by_price(shape: Nodes, losses: Array) -> Array:
    size, totals = len(shape.nodes), np.zeros(len(PRICES))
    inner, prices = np.flatnonzero(shape.nodes["column"] != NONE), PRICES * shape.nodes["risk"][0]
    _raise_prices.sized(len(PRICES) * size)(
        shape.nodes, losses, prices, inner, np.empty((size, 2)), totals
    )
    return totals


@Kernel
@borrows
def _raise_prices(
    nodes: Array, losses: Array, prices: Array, inner: Array, best: Array, totals: Array
) -> int:
    """Find the loss of the cheapest subtree at each price, from the lowest up.

    `best` holds each node's risk less its splits' price, and its loss. A split that is not worth
    one price is worth no higher one, so it leaves `inner`; return how many splits stay.
    """
    for index in range(len(nodes)):
        best[index, 0], best[index, 1] = nodes[index]["risk"], losses[index]
    count = len(inner)
    for turn in range(len(prices)):
        for place in range(count - 1, -1, -1):
            index = inner[place]
            node = nodes[index]
            cost, loss = prices[turn] * (node["branches"] - 1), 0.0
            for child in range(node["first"], node["first"] + node["branches"]):
                cost += best[child, 0]
                loss += best[child, 1]
            if cost >= node["risk"] * (1 - 1e-12):
                cost, loss, inner[place] = node["risk"], losses[index], NONE
            best[index, 0], best[index, 1] = cost, loss
        totals[turn], left = best[0, 1], 0
        for place in range(count):
            inner[left] = inner[place]
            left += inner[left] != NONE
        count = left
    return count
